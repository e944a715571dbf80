"""The one rule for which of two candidates is better. Evidence outranks opinion."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import inf
from typing import Literal

from bot.config.schema import Metric, Options
from bot.evaluate.suite import progress
from bot.run.candidate import Candidate, Outcome
from bot.run.judgement import Judgement

Factor = Literal[
    "validate",
    "contract",
    "evaluator",
    "tests",
    "metric",
    "cases",
    "instructions",
    "primary",
    "composite",
    "defects",
]

DEFAULT_GROWTH = 2
DEFAULT_ROOM_CHARACTERS = 2_000  # so that a two-line seed can become a paragraph or two

_LOST_ON: dict[Factor, str] = {
    "validate": "it fails `validate`",
    "contract": "it breaks the output contract",
    "evaluator": "it fails the evaluator",
    "tests": "more tests fail",
    "cases": "it passes fewer cases",
    "instructions": "it meets fewer of the instructions",
    "defects": "it has more plain defects",
    "metric": "its metric is worse",
    "primary": "it was judged worse on the primary criterion",
    "composite": "it was judged worse overall",
}


@dataclass(frozen=True)
class Comparison:
    sign: int
    factor: Factor | None = None


def compare(a: Candidate, b: Candidate, options: Options) -> Comparison:
    for factor, lead in _leads(a, b, options):
        if abs(lead) > 1e-9:
            return Comparison(1 if lead > 0 else -1, factor)
    return Comparison(0)


def _leads(a: Candidate, b: Candidate, options: Options) -> Iterator[tuple[Factor, float]]:
    """How far `a` is ahead of `b` on each factor, the weightiest first."""
    yield "validate", a.evidence.is_valid - b.evidence.is_valid
    yield "contract", _meets_contract(a) - _meets_contract(b)
    yield "evaluator", _passes(a) - _passes(b)
    yield "tests", _test_lead(a, b)
    if options.metric:
        yield "metric", metric_lead(a.evidence.metric, b.evidence.metric, options.metric)
    if a.evidence.case_gain is not None and b.evidence.case_gain is not None:
        yield "cases", a.evidence.case_gain - b.evidence.case_gain
    if a.latest and b.latest and a.latest.by == b.latest.by:
        yield from _judged_leads(a.latest, b.latest, options)


def _test_lead(a: Candidate, b: Candidate) -> int:
    new, old = a.evidence, b.evidence
    # A script may exit with 0 although tests fail, as it does when piped into another.
    has_failures = new.suite and old.suite and (new.suite.failed or old.suite.failed)
    if not (has_failures or (a.failure and b.failure)):
        return 0
    return progress(new.validation_suite, old.validation_suite) or progress(new.suite, old.suite)


def _judged_leads(a: Judgement, b: Judgement, options: Options) -> Iterator[tuple[Factor, float]]:
    yield "instructions", len(a.met & b.unmet) - len(b.met & a.unmet)
    if options.primary:
        yield "primary", a.scores[options.primary] - b.scores[options.primary]
    yield "composite", a.composite - b.composite
    yield "defects", b.defect_count - a.defect_count


def disqualification(
    candidate: Candidate, head: Candidate, exempt_tests: Collection[str], is_variant: bool = False
) -> str:
    """Why no judgement could keep it, so that none is paid for; or nothing."""
    new, old = candidate.evidence, head.evidence
    if new.syntax_failure:
        return f"a file no longer parses: {new.syntax_failure}"
    if old.is_valid and not new.is_valid:
        return _LOST_ON["validate"]
    if broken := new.regression_from(old, exempt_tests):
        return broken
    is_behind = (new.case_gain or 0) < (old.case_gain or 0) and new.case_gain is not None
    return _LOST_ON["cases"] if is_behind and not (head.failure or is_variant) else ""


def _meets_contract(candidate: Candidate) -> bool:
    judged = candidate.latest
    return not (candidate.evidence.contract_failure or (judged and judged.contract_failure))


def _passes(candidate: Candidate) -> bool:
    return bool(candidate.evidence.evaluation and candidate.evidence.evaluation.passed)


def metric_lead(a: float | None, b: float | None, metric: Metric) -> float:
    if a is None or b is None:
        return 0 if a is b else -inf if a is None else inf
    lead = a - b if metric.goal == "max" else b - a
    if lead == 0 or abs(lead) < metric.min_delta * (1 - 1e-9):  # 0.3 - 0.1 is just under 0.2
        return 0
    return 1 if lead > 0 else -1


def decide(
    candidate: Candidate, head: Candidate, baseline: Candidate, options: Options
) -> tuple[Outcome, str]:
    """What becomes of a judged candidate, and why."""
    if candidate.latest and head.latest:
        for name, floor in options.floors.items():
            if candidate.latest.scores[name] < floor <= head.latest.scores[name]:
                return "vetoed", f"it falls under the floor for {name}"
    against_head = compare(candidate, head, options)
    if against_head.factor is None:
        return "tied", "it ranks level with the best so far"
    if against_head.sign < 0:
        return "regressed", _LOST_ON[against_head.factor]
    # Steps that are each under `min_delta` could otherwise add up to a loss.
    if compare(candidate, baseline, options).sign < 0:
        return "regressed", "it ranks below the version that the run began with"
    return "kept", ""


def growth_veto(size: int, seed_size: int, options: Options) -> str | None:
    if size <= size_limit(seed_size, options):
        return None
    return f"it outgrows `max_growth`: {size:,} characters, from a seed of {seed_size:,}"


def size_limit(seed_size: int, options: Options) -> int:
    if options.max_growth:
        return int(seed_size * options.max_growth)
    return max(seed_size * DEFAULT_GROWTH, seed_size + DEFAULT_ROOM_CHARACTERS)
