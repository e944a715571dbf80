"""The steps before any model call: measure the seed, and see that the scripts see the target."""

from collections.abc import Collection
from dataclasses import replace

from bot.evaluate.damage import damaged, is_data, is_source
from bot.evaluate.detect_evaluator import needs_tests
from bot.evaluate.evidence import Evidence
from bot.evaluate.preflight import (
    Sight,
    check_seed,
    checks_decide,
    differs_beyond_the_metric,
    sight,
)
from bot.evaluate.script_faults import why_unseen
from bot.git.files import changed_paths
from bot.loop.context import LoopContext
from bot.markup import code
from bot.run.candidate import Candidate, digest
from bot.run.state import Run
from bot.sandbox.runner import SetupFailure
from bot.target.boundary import open_boundary
from bot.target.definition import Target
from bot.target.from_failures import source_behind

MOST_RUNS = 2  # of the scripts, that the preflight and its repeat add to a run
_BEYOND_ANY_NOISE = 0.5  # of the seed's metric


def measure_seed(run: Run, context: LoopContext) -> Run:
    if run.options.evaluator:
        context.announce(run, "evaluating")
    evidence = context.checks.measure(run.original, 0, None)
    check_seed(evidence, run.options, run.original)
    if target := _behind_the_failures(run, evidence, context):
        original = open_boundary(target, run.options, context.boundary.tree).original
        run = replace(run, brief=replace(run.brief, target=target), original=original)
    files = run.original
    seed = Candidate(
        id="0", key_change="seed", files=files, digest=digest(files), evidence=evidence
    )
    return replace(run, unjudged_seed=seed)


def probe_seed(run: Run, context: LoopContext) -> Run:
    seed, options = run.unjudged_seed, run.options
    assert seed is not None
    broken = damaged(seed.files) if options.preflight and context.checks.runs_scripts else None
    if broken is None:
        return replace(run, sight="unknown")
    intact, probe, runs = seed.evidence, context.checks.run_scripts(broken, 0, run.unit), 1
    if _could_be_noise(intact, probe):
        again = context.checks.measure(seed.files, 0, run.unit)
        intact, runs = replace(intact, samples=intact.samples + again.samples), MOST_RUNS
    paths = changed_paths(seed.files, broken)
    is_code = any(map(is_source, paths))
    found = sight(intact, probe, options, is_code)
    run = replace(
        run, sight=found, preflight_runs=runs, unjudged_seed=replace(seed, evidence=intact)
    )
    if found != "unseen":
        return run
    unseen = f"The scripts do not see {named(paths)}: damaging it did not change their result."
    if not checks_decide(intact, options):
        return run.noting(f"{unseen} {why_unseen(options)}" if is_code else unseen)
    # They may be meant for the rest of the target, such as a prompt beside an unused script.
    rest = damaged(seed.files, list(filter(is_data, seed.files)))
    if is_code and rest and runs < MOST_RUNS:
        probe = context.checks.run_scripts(rest, 0, run.unit)
        if sight(intact, probe, options, is_source=False) == "seen":
            return replace(run, preflight_runs=MOST_RUNS).noting(unseen)
    raise SetupFailure(f"{unseen} {why_unseen(options)} `preflight: false` skips this test.")


def probe_change(
    run: Run, intact: Evidence, scripts_decided: bool, context: LoopContext
) -> tuple[Sight, list[str]]:
    """Whether the scripts see the files that the head changed, and which those are."""
    files, before = run.head.files, run.baseline.files
    # A script that only looks for a fault would pass a file that holds nothing but the damage.
    broken = damaged(files, changed_paths(before, files), before if scripts_decided else None)
    if broken is None:
        return "unknown", []
    paths = changed_paths(files, broken)
    is_code = any(map(is_source, paths))
    if run.preflight_runs >= MOST_RUNS:
        return "unseen" if is_code and run.sight == "unseen" else "unknown", paths
    probe = context.checks.run_scripts(broken, run.head.n, run.unit)
    return sight(intact, probe, run.options, is_code), paths


def named(paths: Collection[str]) -> str:
    first = code(min(paths))
    return first if len(paths) == 1 else f"the target ({first} and {len(paths) - 1:,} more)"


def _could_be_noise(intact: Evidence, probe: Evidence) -> bool:
    if intact.metric is None or probe.metric is None or differs_beyond_the_metric(intact, probe):
        return False
    return 0 < abs(probe.metric - intact.metric) < _BEYOND_ANY_NOISE * abs(intact.metric)


def _behind_the_failures(run: Run, seed: Evidence, context: LoopContext) -> Target | None:
    brief, paths = run.brief, run.brief.target.paths
    has_failed = seed.fails_a_script or seed.failed_tests
    if not (brief.follows_failures and has_failed) or run.options.workspace or run.options.cases:
        return None
    # A linter that objects to a document leads to that document, and not to the project's code.
    is_about_code = needs_tests(brief.guidance) or any(map(is_source, paths))
    if not is_about_code and (not seed.suites or any(path in seed.output for path in paths)):
        return None
    return source_behind(seed.output, context.boundary.tree, run.options, paths)
