"""The baseline, and the winner on each model under test, all on the same cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from bot.concurrency import Stopped
from bot.errors import SimmerError
from bot.evaluate.cases.case import Case, digest
from bot.evaluate.cases.runner import CaseRunner
from bot.markup import code
from bot.measures.case_runs import CaseRuns
from bot.measures.case_views import dollars_per_thousand, in_seconds
from bot.run.findings import Point, SideBySide
from bot.run.state import Run


def side_by_side(run: Run, runs: CaseRuns, old: str, new: str) -> SideBySide | None:
    """None unless there are several models, or a `goal` and two versions."""
    options, runner = run.options, runs.runner(run)
    first, *others = options.case_models
    if run.offers_variants or not (others or (options.goal != "quality" and old != new)):
        return None
    is_whole = not (options.iterations and runner.held_back)
    cases = runner.shown + runner.held_back if is_whole else runner.held_back
    table = _Table(cases, run.side_by_side.points if run.side_by_side else ())
    before, after = _names(run, old == new)
    on_first = f" on {code(first)}" if others else ""
    points = [table.point(f"{before}{on_first}", runner, old)] if old != new else []
    points.append(table.point(f"{after}{on_first}", runner, new))
    for model in others:
        points.append(table.point(f"{after} on {code(model)}", runs.on_model(run, model), new))
    return SideBySide(f"on {'all' if is_whole else 'the held-back'} cases", tuple(points))


def _names(run: Run, are_the_same: bool) -> tuple[str, str]:
    if not run.options.iterations:
        return "The base branch's version", "This version"
    before = f"Iteration {run.baseline.id}" if run.baseline.n else "The original"
    return before, before if are_the_same else f"Iteration {run.head.id}"


@dataclass(frozen=True)
class _Table:
    cases: Sequence[Case]
    earlier: Sequence[Point]  # from the run's last command, which are not paid for again

    def point(self, name: str, runner: CaseRunner, version: str) -> Point:
        key = digest(runner.results(version).key, [case.id for case in self.cases])
        if known := next((it for it in self.earlier if it.key == key), None):
            return replace(known, name=name)
        try:
            counts = runner.compare_on(version, version, self.cases)
        except Stopped:
            raise
        except SimmerError as error:  # the verdict does not depend on it
            return Point(name=name, said=f"not measured. {error}")
        figures = [after for _, after in counts.figures]
        usd = fmean(it.usd for it in figures) if figures else None
        said = f"{counts.noun} {counts.rate(counts.after)}"
        if usd is not None:
            said += f", {dollars_per_thousand(usd)} per 1,000 cases"
            said += f", {in_seconds(fmean(it.seconds for it in figures))} a case"
        said = " ".join([f"{said}.", *counts.remarks(has_before=False)])
        return Point(name=name, said=said, score=counts.after / counts.cases, usd=usd, key=key)
