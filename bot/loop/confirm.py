"""Measures the winner afresh: the best of several noisy scores can look like a gain."""

import threading
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import TypeVar

from bot.concurrency import settle, spawn
from bot.errors import SimmerError
from bot.frozen import Frozen
from bot.loop.artifact import Artifact
from bot.loop.briefing import paragraphs, prompt, show_facts, show_files, task
from bot.loop.checks import Checks
from bot.loop.record import Confirmation, Factor, Iteration, Run
from bot.loop.reflect import (
    Comparison,
    compare,
    compare_iterations,
    measured,
    metric_lead,
)
from bot.loop.scoring import Scorecard, Scored
from bot.model.caller import Caller, sharing_a_prefix
from bot.model.conversation import BadReply, Conversation, Tool, block, record
from bot.model.transport import Json
from bot.workspace.files import changed_paths

T = TypeVar("T")
Pair = tuple[Iteration, Iteration]  # what a gain is measured against, and the winner

REQUIRED_GAIN = 0.5
CALLS_PER_ORDER = 2
CALLS_PER_ORDER_ON_PRIMARY = 4  # one criterion is noisier than the mean of several


class _Version(Frozen):
    scores: dict[str, Scored]
    meets_contract: bool = True


class _Submission(Frozen):
    a: _Version
    b: _Version


@dataclass(frozen=True)
class _Reading:
    score: float
    meets_contract: bool


class Confirmer:
    def __init__(self, caller: Caller, checks: Checks, run: Run, artifact: Artifact) -> None:
        self._caller = caller
        self._checks = checks
        self._run = run
        self._artifact = artifact
        self._old, self._new = run.iterations[run.baseline], run.winner
        self._before = f"iteration {run.baseline}" if run.baseline else "the seed"

    def confirm(self) -> Confirmation:
        options = self._run.options
        factor = compare_iterations(self._new, self._old, options).factor or "composite"
        try:
            if factor in ("primary", "composite"):
                holds, detail = self._by_scores(factor)
            elif factor == "contract" and options.contract_is_prose:
                holds, detail = self._by_reading_the_contract()
            else:
                holds, detail = self._by_running_again(factor)
        except BadReply as error:
            holds, detail = False, f"The blind comparison could not be completed: {error}."
        if holds and options.holdout:
            holds, on_holdout = self._by_holdout()
            detail = f"{detail} {on_holdout}"
        return Confirmation(confirmed=holds, decided_by=factor, detail=detail)

    def _by_scores(self, factor: Factor) -> tuple[bool, str]:
        options = self._run.options
        samples = [self._fresh_pair(), self._fresh_pair()]
        for old_one, new_one in samples:
            if new_one.facts.failure and not old_one.facts.failure:
                return False, f"Run again, the winner failed a check that {self._before} passed."
        if factor == "primary" and options.primary:
            pairs = self._read_blind(samples, [options.primary], CALLS_PER_ORDER_ON_PRIMARY)
            what = f" on {options.primary}"
        else:
            pairs, what = self._read_blind(samples, list(options.criteria), CALLS_PER_ORDER), ""
        if sum(new.meets_contract - old.meets_contract for old, new in pairs) < 0:
            return (
                False,
                f"Read blind, the winner broke the contract more often than {self._before}.",
            )
        old, new = (fmean(reading.score for reading in side) for side in zip(*pairs, strict=True))
        holds = new - old >= REQUIRED_GAIN - 1e-9
        return holds, (
            f"In {len(pairs)} blind comparisons{what}, {self._before} averaged {old:.1f} and the "
            f"winner {new:.1f}: {new - old:+.2f}, where {REQUIRED_GAIN:+.1f} confirms."
        )

    def _by_reading_the_contract(self) -> tuple[bool, str]:
        samples = [self._fresh_pair(), self._fresh_pair()]
        pairs = self._read_blind(samples, list(self._run.options.criteria), CALLS_PER_ORDER)
        agreeing = sum(new.meets_contract and not old.meets_contract for old, new in pairs)
        return agreeing == len(pairs), (
            f"In {agreeing} of {len(pairs)} blind comparisons, the winner met the contract "
            f"and {self._before} did not."
        )

    def _by_running_again(self, factor: Factor) -> tuple[bool, str]:
        options = self._run.options
        repeats = options.metric.repeats if options.metric and factor == "metric" else 1
        pairs = [self._measured_pair() for _ in range(repeats)]
        olds, news = (
            [measured(it.facts, options) for it in side] for side in zip(*pairs, strict=True)
        )
        found = {compare(new, old, options) for new in news for old in olds}
        holds = found == {Comparison(1, factor)}
        if factor != "metric":
            if holds:
                return (
                    True,
                    f"Run again, {self._before} failed the {factor} check and the winner passed.",
                )
            return (
                False,
                f"Run again, the {factor} check did not tell the winner from {self._before}.",
            )
        old, new = (", ".join(_number(s.metric) for s in side) for side in (olds, news))
        if holds:
            reading = "its worst beats their best"
        elif Comparison(-1, "metric") in found:
            reading = "its worst does not beat their best"
        else:
            reading = (
                "too close to tell apart" if Comparison(0) in found else "a check was unsteady"
            )
        return holds, f"Measured again, {self._before} gave {old} and the winner {new}: {reading}."

    def _fresh_pair(self) -> Pair:
        """Judges who read the evaluator's output must not get the very output that won."""
        is_read = self._run.options.mode != "judge"
        return self._measured_pair() if is_read else (self._old, self._new)

    def _measured_pair(self) -> Pair:
        """One right after the other, so that a machine's drift falls on both."""
        old, new = (
            it.but(facts=self._checks.measure(self._artifact.candidates[it.n], it.n))
            for it in (self._old, self._new)
        )
        return old, new

    def _by_holdout(self) -> tuple[bool, str]:
        metric, candidates = self._run.options.metric, self._artifact.candidates
        (passed, old), (passes, new) = (
            self._checks.holdout(candidates[it.n], it.n) for it in (self._old, self._new)
        )
        is_worse = passed > passes or bool(metric and metric_lead(new, old, metric) < 0)
        if not (passed or passes) and old is None and new is None:
            return True, "The holdout fails on both versions, so it shows nothing."
        change = f"{_outcome(passed, old)} → {_outcome(passes, new)}"
        return not is_worse, f"The holdout {'got worse' if is_worse else 'is no worse'}: {change}."

    def _read_blind(
        self, samples: list[Pair], criteria: list[str], calls: int
    ) -> list[tuple[_Reading, _Reading]]:
        """Each call's reading of the old and the new. Both orders, to cancel position bias."""

        def in_order(a: Iteration, b: Iteration) -> list[tuple[_Reading, _Reading]]:
            ask = partial(self._compare, Scorecard(criteria), self._versions(a, b))
            return _all_of(*settle(sharing_a_prefix([ask] * calls)))

        orders = (samples[0], samples[1][::-1])
        forward, backward = _all_of(*settle(spawn(partial(in_order, *order)) for order in orders))
        return forward + [(old, new) for new, old in backward]

    def _versions(self, a: Iteration, b: Iteration) -> str:
        artifact, mode = self._artifact, self._run.options.mode
        first, second = artifact.candidates[a.n], artifact.candidates[b.n]
        differing = changed_paths(first, second)
        common = show_files("file", artifact, first, (p for p in first if p not in differing))
        parts = [task(self._run.brief)]
        if common and mode != "runnable":
            parts += ["Files that both versions share:", common]
        for label, iteration, files in (("a", a, first), ("b", b, second)):
            present = [path for path in differing if path in files]
            parts += [
                f"Version {label.upper()}:",
                ""
                if mode == "runnable"
                else show_files(f"version-{label}", artifact, files, present),
                "" if mode == "judge" else show_facts(iteration.facts, f"version {label.upper()}"),
            ]
        return paragraphs(*parts)

    def _compare(
        self, scorecard: Scorecard, versions: str, answering: threading.Event
    ) -> tuple[_Reading, _Reading]:
        def read(version: _Version) -> _Reading:
            scores = (entry.score for entry in scorecard.read(version.scores).values())
            return _Reading(fmean(scores), version.meets_contract)

        def accept(arguments: Json) -> tuple[_Reading, _Reading]:
            given = _Submission.model_validate(arguments)
            return read(given.a), read(given.b)

        fields = {"scores": scorecard.schema()}
        if self._run.options.contract_is_prose:
            fields["meets_contract"] = {"type": "boolean"}
        schema = record(a=record(**fields), b=record(**fields))
        submit = Tool("submit_comparison", "Submit both versions' scores.", schema, accept)
        talk = Conversation(self._caller, prompt("comparison", "scale", "material"), submit)
        return talk.ask([block(versions, cached=True)], answering)


def _all_of(results: list[T], errors: list[SimmerError]) -> list[T]:
    """Fewer readings, or more in one order, would not give the error rate that is promised."""
    if errors:
        raise errors[0]
    return results


def _number(value: float | None) -> str:
    return "no metric" if value is None else f"{value:g}"


def _outcome(passed: bool, metric: float | None) -> str:
    return ("pass" if passed else "fail") + ("" if metric is None else f" ({metric:g})")
