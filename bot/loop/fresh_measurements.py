"""Runs the scripts again on the baseline and the head, for confirmation."""

from dataclasses import replace

from bot.evaluate.checks import Checks
from bot.evaluate.metrics import read_metric
from bot.evaluate.paired_test import PairedResult, confirm_gain
from bot.evaluate.suite import read_suite, regression
from bot.loop.measuring import metric_is_noisy
from bot.roles.comparison import Pair
from bot.run.candidate import Candidate
from bot.run.ranking import metric_lead
from bot.run.state import Run
from bot.target.protection import exempt_tests

_LOSSES_BEYOND_LUCK = 5  # in a row, which noise alone gives once in 32 times


class GotWorse(Exception):
    """Something that was measured is worse under the head. The message says what."""


class FreshMeasurements:
    """Every pair is checked for what got worse, whatever it was taken for."""

    def __init__(self, run: Run, checks: Checks) -> None:
        self._run = run
        self._checks = checks
        self.pairs: list[Pair] = []

    def pair(self, new_first: bool = False) -> Pair:
        """One right after the other, so that a machine's drift falls on both."""
        run = self._run
        if new_first:
            new, old = self._again(run.head), self._again(run.baseline)
        else:
            old, new = self._again(run.baseline), self._again(run.head)
        self.pairs.append((old, new))
        if worse := new.evidence.regression_from(old.evidence, exempt_tests(run.brief.target)):
            raise GotWorse(f"when run again, {worse}")
        if new.failure and not old.failure:
            raise GotWorse("when run again, the winner failed a check that passed before it")
        if old.evidence.samples and not new.evidence.samples:
            raise GotWorse("when run again, the winner gave no metric")
        return old, new

    def metric_gain(self) -> PairedResult:
        run, metric = self._run, self._run.options.metric
        assert metric is not None

        def sample(new_first: bool) -> tuple[float, float]:
            old, new = (one.evidence.metric for one in self.pair(new_first))
            if old is None or new is None:
                raise GotWorse("when run again, the evaluator did not always give a metric")
            return old, new

        earlier = (run.baseline.evidence.samples, run.head.evidence.samples)
        return confirm_gain(sample, metric, noisy=metric_is_noisy(run), earlier=earlier)

    def check_metric(self) -> None:
        """For a gain that something else decided. One unlucky sample does not make it worse."""
        run, metric = self._run, self._run.options.metric
        while metric:
            pairs = ((run.baseline, run.head), *self.pairs)
            values = [(new.evidence.metric, old.evidence.metric) for old, new in pairs]
            if any(metric_lead(new, old, metric) >= 0 for new, old in values):
                return
            if len(set(values)) == 1 or len(values) >= _LOSSES_BEYOND_LUCK:
                raise GotWorse("the metric got worse")
            self.pair(new_first=len(values) % 2 == 0)

    def holdout(self) -> str:
        """What was seen. Only its status, its metric and its counts leave here."""
        run, metric = self._run, self._run.options.metric
        before, after = (self._checks.holdout(one.files, one.n) for one in (run.baseline, run.head))
        old, new = (
            read_metric(it.stdout, it.stderr, metric, run.unit).value if metric else None
            for it in (before, after)
        )
        change = f"{_outcome(before.status, old)} → {_outcome(after.status, new)}"
        if regression(read_suite(after.raw_output), read_suite(before.raw_output)):
            raise GotWorse(f"a test in the holdout got worse: {change}")
        if (after.status and not before.status) or (metric and metric_lead(new, old, metric) < 0):
            raise GotWorse(f"the holdout got worse: {change}")
        if before.status and after.status and old is None and new is None:
            return "The holdout fails on both versions, so it shows nothing."
        return f"The holdout is no worse: {change}."

    def _again(self, one: Candidate) -> Candidate:
        evidence = self._checks.measure(one.files, one.n, self._run.unit)
        return replace(one, evidence=evidence, judgement=None, rejudged=None)


def _outcome(status: int, metric: float | None) -> str:
    return ("fail" if status else "pass") + ("" if metric is None else f" ({metric:g})")
