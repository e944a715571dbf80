"""What lands is what was tested: after the branch has moved, the checks run on the merged tree."""

from dataclasses import replace
from pathlib import Path

from bot.evaluate.checks import Checks
from bot.evaluate.evidence import Evidence
from bot.git.files import Tree
from bot.loop.wiring import Host, RunControl, open_scripts
from bot.markup import code, one_line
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

    def measure(files_of: Tree) -> Evidence | None:
        paths = tuple(path for path in run.head.files if path in files_of.kinds)
        if not paths:
            return None
        target = replace(run.brief.target, paths=paths, sections={})
        boundary, options = open_boundary(target, run.options, files_of), run.options
        place = directory.with_name(f"{directory.name}-retest")
        runner = (
            open_scripts(options, boundary, host, control.halt, place) if options.scripts else None
        )
        try:
            return Checks(options, run.head.files, runner).measure(
                boundary.original, run.head.n, run.unit
            )
        finally:
            remove(place)

    try:
        merged = measure(tree)
        if merged and (worse := _fails_anew(merged, run.head.evidence)):
            return f"{_MOVED} {worse}"
        needs_comparing = merged and (merged.suites or merged.samples)
        present = measure(head_tree) if needs_comparing else None
    except SetupFailure as error:
        return f"{_MOVED} the checks cannot run: {error}".removesuffix(".")
    worse = _is_worse(merged, present, run) if merged and present else ""
    return worse and f"{_MOVED} {worse}"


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
