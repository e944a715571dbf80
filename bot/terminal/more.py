"""`simmer run --more`: goes on from the records. They are data, and the config decides."""

import re
from dataclasses import replace
from pathlib import Path

from bot.config.layers import options_for
from bot.config.schema import Options
from bot.errors import Refusal
from bot.git.local_tree import LocalTree
from bot.report import wording
from bot.report.records import evidence_path
from bot.run.candidate import Candidate
from bot.run.continuation import changed_measure, continued
from bot.run.instructions import with_instructions
from bot.run.state import Run
from bot.stored.format import parse_run, with_evidence
from bot.target.boundary import Boundary, OutOfBounds, normalise, open_boundary
from bot.terminal.candidates_record import (
    CANDIDATES,
    CandidatesRecord,
    parse_candidates,
    with_all_files,
)
from bot.terminal.new_run import (
    LocalRun,
    Project,
    Selection,
    allowed_options,
    guarded,
    located_keys,
    named_files,
    new_run,
    select,
)
from bot.terminal.order import Order
from bot.terminal.rewound_tree import RewoundTree

RESTARTED = "The files have changed since the last run, so this is a new run from your version."

_START_ANEW = "Start a new run, without `--more`."
_CHOICE = re.compile(r"([a-h]|\d{1,6}[a-h])\s*(?:[,:]\s*|\.?$)", re.IGNORECASE)
_PER_COMMAND = ("iterations", "variants")


def more(order: Order, project: Project) -> LocalRun:
    if "criteria" in order.keys:
        raise Refusal(f"`--criteria` cannot change in the middle of a run. {_START_ANEW}")
    asked = select(order, project) if order.paths else None
    run, record = read_records(_records_directory(project, asked), project.root)
    earlier = record.selection
    if asked and (asked.paths, asked.paths or asked.profile) != (
        earlier.paths,
        earlier.paths or earlier.profile,
    ):
        raise Refusal(
            f"The last run was of {wording.subject(run)}. To go on with it, leave out the path."
        )
    inherited = {key: value for key, value in earlier.keys.items() if key not in _PER_COMMAND}
    selection = replace(earlier, keys=inherited | located_keys(order, project.root))
    start, words = named_choice(run, order.guidance)
    baseline = _on_disk(run, project)
    if baseline is None:
        return _afresh(run, project, selection, order.guidance)
    if start is None and baseline.id != record.on_disk:  # a person applied it, or went back to it
        start = baseline
    options, notices = allowed_options(project, selection)
    run = run.with_options(_comparable(options, run.options, selection)).noting(*notices)
    boundary = _boundary(run, project, selection, baseline)
    run = continued(run, options.iterations, words=words, start=start, baseline=baseline)
    return LocalRun(guarded(run, project), boundary, selection)


def named_choice(run: Run, words: str) -> tuple[Candidate | None, str]:
    """The variant or rival that the words start with, as in "B, shorter", and the other words."""
    match = _CHOICE.match(words.strip())
    if match is None or (match[1].isalpha() and not run.variants):
        return None, words
    chosen = run.find(match[1].lower())
    if chosen is None or not chosen.digest:
        raise Refusal(f"The run has no candidate `{match[1]}` to take.")
    return chosen, words.strip()[match.end() :]


def _records_directory(project: Project, asked: Selection | None) -> Path:
    """With no path to say which profile is meant, that of the latest run."""
    config = project.config
    names = [options_for(config, asked.profile).output_dir] if asked else project.output_dirs()
    found = [file for name in names if (file := project.root / name / "run.json").is_file()]
    if not found:
        raise Refusal(f"There is no run in `{names[0]}` to go on with. {_START_ANEW}")
    return max(found, key=lambda file: file.stat().st_mtime).parent


def read_records(directory: Path, root: Path) -> tuple[Run, CandidatesRecord]:
    name = directory.relative_to(root)
    try:
        run = parse_run((directory / "run.json").read_bytes())
        record = parse_candidates((directory / CANDIDATES).read_bytes())
        bulky = {it.n: directory / Path(evidence_path(run, it.n)).name for it in run.iterations}
        evidence = {n: file.read_bytes() for n, file in bulky.items() if file.is_file()}
        run = with_all_files(with_evidence(run, evidence), record)
        for path in {*record.selection.paths, *run.brief.target.paths, *_all_paths(run)} - {"."}:
            normalise(path)
    except OSError as error:
        file = name / Path(error.filename or "").name
        raise Refusal(f"`{file}` cannot be read: {error.strerror}. {_START_ANEW}") from error
    except OutOfBounds as error:
        raise Refusal(f"In the run in `{name}`, {error}. {_START_ANEW}") from error
    if not run.iterations:
        raise Refusal(f"The run in `{name}` scored nothing. {_START_ANEW}")
    return run, record


def _all_paths(run: Run) -> list[str]:
    return sorted({path for one in run.candidates for path in one.files})


def _on_disk(run: Run, project: Project) -> Candidate | None:
    paths = _all_paths(run)
    present = LocalTree(project.root, paths, project.private_paths()).read(paths)
    for one in (run.head, *run.candidates):
        if one.digest and {path: text.encode() for path, text in one.files.items()} == present:
            return one
    return None


def _afresh(run: Run, project: Project, selection: Selection, words: str) -> LocalRun:
    """The run's scores no longer describe the files, but the new one aims at the same thing."""
    if run.brief.criteria_from != "config" and run.options.criteria:
        selection = replace(selection, keys={**selection.keys, "criteria": run.options.criteria})
    fresh = new_run(project, selection, "\n\n".join((run.brief.guidance, words)))
    lasting = (replace(one, given_at=0) for one in run.brief.instructions if not one.refers_to)
    brief = replace(
        fresh.run.brief,
        instructions=with_instructions(lasting, fresh.run.brief.instructions),
        criteria_from=run.brief.criteria_from,
    )
    return replace(fresh, run=replace(fresh.run, brief=brief).noting(RESTARTED))


def _comparable(options: Options, recorded: Options, selection: Selection) -> Options:
    if key := changed_measure(options, recorded):
        raise Refusal(f"The last run used another `{key}` than it would get now. {_START_ANEW}")
    kept = Options(
        criteria=recorded.criteria,
        primary=recorded.primary,
        floors=recorded.floors,
        variants=options.variants if "variants" in selection.keys else None,
    )
    return options.overlaid(kept)


def _boundary(run: Run, project: Project, selection: Selection, on_disk: Candidate) -> Boundary:
    named = named_files(project, selection, run.options)
    tree = RewoundTree(project.root, named, project.private_paths(), run.original, on_disk.files)
    boundary = open_boundary(run.brief.target, run.options, tree)
    for one in run.candidates:
        try:
            boundary.check_whole(one.files)
        except OutOfBounds as error:
            raise Refusal(
                f"Under today's config, iteration {one.id} is not allowed: {error}. {_START_ANEW}"
            ) from error
    return boundary
