"""What lands is what was tested: after the branch has moved, the checks run on the merged tree."""

from dataclasses import replace
from pathlib import Path

from bot.evaluate.checks import Checks
from bot.evaluate.evidence import Evidence
from bot.git.files import Tree
from bot.loop.wiring import Host, RunControl, open_scripts
from bot.markup import code, one_line
from bot.run.candidate import Candidate
from bot.run.ranking import metric_lead
from bot.run.state import Run
from bot.sandbox.finished import failure_line
from bot.sandbox.runner import SetupFailure
from bot.sandbox.working_copy import remove
from bot.target.boundary import open_boundary
from bot.target.protection import exempt_tests

_MOVED = "the branch moved during the run, and with the new commits"


def retest(
    run: Run, tree: Tree, head_tree: Tree, host: Host, control: RunControl, directory: Path
) -> str:
    """Why the gain is held, or nothing. `tree` would land, and `head_tree` is there now."""

    def measure(files_of: Tree) -> Evidence:
        return measure_tree(run, run.head, files_of, host, control, directory)

    try:
        merged = measure(tree)
        if worse := _fails_anew(merged, run.head.evidence):
            return f"{_MOVED} {worse}"
        present = measure(head_tree) if merged.suites or merged.samples else None
    except SetupFailure as error:
        return f"{_MOVED} the checks cannot run: {error}".removesuffix(".")
    worse = _is_worse(merged, present, run) if present else ""
    return worse and f"{_MOVED} {worse}"


def measure_tree(
    run: Run, candidate: Candidate, tree: Tree, host: Host, control: RunControl, directory: Path
) -> Evidence:
    """Runs the checks on `tree` as it is. The candidate says which of its files are the target."""
    target, options = run.brief.target, run.options
    paths = tuple(path for path in candidate.files if path in tree.kinds) or target.paths
    boundary = open_boundary(replace(target, paths=paths, sections={}), options, tree)
    place = directory.with_name(f"{directory.name}-retest")
    runner = open_scripts(options, boundary, host, control.halt, place) if options.scripts else None
    try:
        return Checks(options, candidate.files, runner).measure(
            boundary.original, candidate.n, run.unit
        )
    finally:
        remove(place)


def broken_check(new: Evidence, old: Evidence, run: Run) -> str:
    """A test or a check that passes in `old` and not in `new`; or nothing."""
    if new.suites and (tests := new.regression_from(old, exempt_tests(run.brief.target))):
        return tests
    if _checks_passed(new) < _checks_passed(old):
        return (
            f"a check that passes now would fail: {code(one_line(failure_line(new.failure), 300))}"
        )
    return ""


def _checks_passed(evidence: Evidence) -> tuple[bool, ...]:
    """In the order in which they run, since one that fails keeps the later ones from running."""
    keeps_contract = evidence.is_valid and not evidence.contract_failure
    return not evidence.syntax_failure, evidence.is_valid, keeps_contract, not evidence.failure


def _fails_anew(merged: Evidence, tested: Evidence) -> str:
    if failing := sorted(_failing_tests(merged) - _failing_tests(tested)):
        more = f" and {len(failing) - 3:,} more" if len(failing) > 3 else ""
        return f"the winner fails {', '.join(map(code, failing[:3]))}{more}"
    if merged.failure and not tested.failure:
        return f"the winner fails a check: {code(one_line(failure_line(merged.failure), 300))}"
    return "the winner gives no metric" if tested.samples and not merged.samples else ""


def _failing_tests(evidence: Evidence) -> set[str]:
    results = (result for suite in evidence.suites for result in suite.results.items())
    return {name for name, status in results if status == "failed"}


def _is_worse(merged: Evidence, present: Evidence, run: Run) -> str:
    metric = run.options.metric
    is_steady = run.confirmation is not None and run.confirmation.is_steady
    if metric and is_steady and metric_lead(merged.metric, present.metric, metric) < 0:
        return "the winner makes the metric worse"
    return merged.regression_from(present, exempt_tests(run.brief.target))
