"""Measures the winner afresh: the best of several noisy scores can look like a gain."""

import logging
from dataclasses import replace
from statistics import fmean

from bot.concurrency import spawn
from bot.errors import SimmerError
from bot.loop.context import LoopContext
from bot.loop.judging import call_clerk
from bot.model.conversation import BadReply
from bot.roles.comparison import BlindReader, Pair, Reading
from bot.run.ranking import Comparison, Factor, compare, metric_lead
from bot.run.state import Confirmation, Run

log = logging.getLogger(__name__)

REQUIRED_GAIN = 0.5
CALLS_PER_ORDER = 2
CALLS_PER_ORDER_ON_PRIMARY = 4  # one criterion is noisier than the mean of several

Finding = tuple[bool, str]  # whether the gain holds, and what was seen


def confirm(run: Run, context: LoopContext) -> Run:
    context.announce(run, "confirming")
    confirming = spawn(_Confirmer(run, context).confirm)
    try:
        run = call_clerk(run, context)
    except SimmerError as error:  # the last note is not worth losing a confirmation for
        log.warning("the last iteration has no clerk: %s", error)
    confirmation = confirming.result()
    context.halt.check()
    return replace(run, confirmation=confirmation)


class _Confirmer:
    def __init__(self, run: Run, context: LoopContext) -> None:
        self._context = context
        self._checks = context.checks
        self._brief = run.brief
        self._options = run.options
        self._old, self._new = run.baseline, run.head
        self._before = f"iteration {run.baseline.id}" if run.baseline.n else "the seed"

    def confirm(self) -> Confirmation:
        factor = compare(self._new, self._old, self._options).factor or "composite"
        try:
            holds, detail = self._by(factor)
        except BadReply as error:
            holds, detail = False, f"The blind comparison could not be completed: {error}."
        if holds and self._options.holdout:
            holds, on_holdout = self._by_holdout()
            detail = f"{detail} {on_holdout}"
        return Confirmation(confirmed=holds, decided_by=factor, detail=detail)

    def _by(self, factor: Factor) -> Finding:
        if factor in ("primary", "composite"):
            return self._by_scores(self._options.primary if factor == "primary" else None)
        if factor == "contract" and self._options.contract_is_prose:
            return self._by_reading_the_contract()
        return self._by_metric() if factor == "metric" else self._by_check(factor)

    def _by_scores(self, only: str | None) -> Finding:
        samples = self._samples()
        if any(new.evidence.failure and not old.evidence.failure for old, new in samples):
            return False, f"Run again, the winner failed a check that {self._before} passed."
        pairs = self._read_blind(samples, only)
        if sum(new.meets_contract - old.meets_contract for old, new in pairs) < 0:
            return False, f"Read blind, the winner met the contract less often than {self._before}."
        old, new = (fmean(reading.score for reading in side) for side in zip(*pairs, strict=True))
        what = f"{len(pairs)} blind comparisons" + (f" on {only}" if only else "")
        return new - old >= REQUIRED_GAIN - 1e-9, (
            f"In {what}, {self._before} averaged {old:.1f} and the winner {new:.1f}: "
            f"{new - old:+.2f}, where {REQUIRED_GAIN:+.1f} confirms."
        )

    def _by_reading_the_contract(self) -> Finding:
        pairs = self._read_blind(self._samples(), None)
        agreeing = sum(new.meets_contract and not old.meets_contract for old, new in pairs)
        return agreeing == len(pairs), (
            f"In {agreeing} of {len(pairs)} blind comparisons, the winner met the contract "
            f"and {self._before} did not."
        )

    def _by_check(self, factor: Factor) -> Finding:
        old, new = self._measure_again()
        check = f"the {factor} check"
        if compare(new, old, self._options) == Comparison(1, factor):
            return True, f"Run again, {self._before} failed {check} and the winner passed."
        return False, f"Run again, {check} did not put the winner ahead of {self._before}."

    def _by_metric(self) -> Finding:
        options = self._options
        assert options.metric is not None
        olds, news = zip(
            *(self._measure_again() for _ in range(options.metric.repeats)), strict=True
        )
        found = {compare(new, old, options) for new in news for old in olds}
        holds = found == {Comparison(1, "metric")}
        if holds:
            reading = "its worst beats their best"
        elif Comparison(-1, "metric") in found:
            reading = "its worst does not beat their best"
        else:
            reading = "too close to call" if Comparison(0) in found else "a check was unsteady"
        old, new = (", ".join(_number(s.evidence.metric) for s in side) for side in (olds, news))
        return holds, f"Measured again, {self._before} gave {old} and the winner {new}: {reading}."

    def _by_holdout(self) -> Finding:
        metric = self._options.metric
        (passed, old), (passes, new) = (
            self._checks.holdout(it.files, it.n) for it in (self._old, self._new)
        )
        if not (passed or passes) and old is None and new is None:
            return True, "The holdout fails on both versions, so it shows nothing."
        is_worse = passed > passes or bool(metric and metric_lead(new, old, metric) < 0)
        change = f"{_outcome(passed, old)} → {_outcome(passes, new)}"
        return not is_worse, f"The holdout {'got worse' if is_worse else 'is no worse'}: {change}."

    def _read_blind(self, samples: list[Pair], only: str | None) -> list[tuple[Reading, Reading]]:
        criteria = [only] if only else list(self._options.criteria)
        reader = BlindReader(self._context.reader, self._brief, self._context.boundary, criteria)
        first, second = samples
        return reader.read(first, second, CALLS_PER_ORDER_ON_PRIMARY if only else CALLS_PER_ORDER)

    def _samples(self) -> list[Pair]:
        """One for each order. Readers of the evaluator's output must not get the one that won."""
        if self._options.mode == "judge":
            return [(self._old, self._new)] * 2
        return [self._measure_again(), self._measure_again()]

    def _measure_again(self) -> Pair:
        """One right after the other, so that a machine's drift falls on both."""
        old, new = (
            replace(
                it, evidence=self._checks.measure(it.files, it.n), judgement=None, rejudged=None
            )
            for it in (self._old, self._new)
        )
        return old, new


def _number(value: float | None) -> str:
    return "no metric" if value is None else f"{value:g}"


def _outcome(passed: bool, metric: float | None) -> str:
    return ("pass" if passed else "fail") + ("" if metric is None else f" ({metric:g})")
