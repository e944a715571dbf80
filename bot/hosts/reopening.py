"""Picks a kept run up again, and holds it to what the config allows today."""

from dataclasses import replace

from bot.config.ceilings import without_scripts
from bot.config.measuring import changed_measure
from bot.config.schema import Options
from bot.errors import Refusal
from bot.hosts.place import OpenedRun, Place, Records
from bot.run.candidate import digest
from bot.stored.format import with_evidence
from bot.target.boundary import OutOfBounds, open_boundary


def reopen(place: Place, records: Records) -> OpenedRun:
    """For further iterations, which have to compare with the earlier ones."""
    options, notices = place.options()
    if records.run.brief.target.kind == "pasted":
        options = without_scripts(options)
    if key := changed_measure(options, records.run.options):
        advice = " ".join([*notices, records.start_anew])
        raise Refusal(f"This run used another `{key}` than it would get now. {advice}")
    run, boundary = with_files(records, options)
    run = replace(
        with_evidence(run, records.evidence()),
        planned=min(run.planned, len(run.iterations) - 1 + place.settings.max_iterations),
        spent_before=min(run.spent_before, run.usage.cost_usd),
    )
    return OpenedRun(place.guarded(run).noting(*notices), boundary)


def with_files(records: Records, options: Options) -> OpenedRun:
    """`options` are today's. They say what may change, and each candidate is held to them."""
    run, changes = records.run, records.changes()
    target, recorded = run.brief.target, run.options
    kept = Options(
        criteria=recorded.criteria,
        primary=recorded.primary,
        floors=recorded.floors,
        output_dir=recorded.output_dir,
        # The run may also hide a file that its pull request renamed.
        holdout_paths=tuple(dict.fromkeys((*options.holdout_paths, *recorded.holdout_paths))),
    )
    run = run.with_options(options.overlaid(kept)).guarded_by({})
    pasted = changes.get(run.seed.id, {}).get(target.paths[0], "")
    boundary = open_boundary(target, run.options, records.tree(run.options), pasted)
    run = replace(run, original=boundary.original)
    for one in records.run.candidates:
        if not one.digest:
            parent = run.find(one.parent)
            run = run.updating(replace(one, files=parent.files if parent else {}))
            continue
        unchanged = {path: text for path, text in run.original.items() if path not in one.changed}
        files = dict(sorted({**unchanged, **changes.get(one.id, {})}.items()))
        if digest(files) != one.digest:
            raise Refusal(f"{records.damage} {records.start_anew}")
        try:
            boundary.check_whole(files)
        except OutOfBounds as error:
            said = f"Under today's config, iteration {one.id} is not allowed: {error}."
            raise Refusal(f"{said} {records.start_anew}") from error
        run = run.updating(replace(one, files=files))
    return OpenedRun(run, boundary)
