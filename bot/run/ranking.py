"""The one rule for what is kept, and when to stop. Plain code: facts outrank opinions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import inf
from statistics import fmean

from bot.config.schema import Metric, Options
from bot.run.state import Factor, Facts, Iteration, Outcome, Run

DEFAULT_GROWTH = 2
DEFAULT_ROOM_CHARACTERS = 2_000  # so that a two-line seed can become a paragraph or two
PLATEAU = 3

_LOST_ON: dict[Factor, str] = {
    "validate": "it fails `validate`",
    "contract": "it breaks the output contract",
    "evaluator": "it fails the evaluator",
    "metric": "its metric is worse",
    "primary": "it was judged worse on the primary criterion",
    "composite": "it was judged worse overall",
}


@dataclass(frozen=True)
class Standing:
    """All that ranks a candidate. Without scores, it is ranked on the facts alone."""

    scores: Mapping[str, float] = field(default_factory=dict)
    valid: bool = True
    meets_contract: bool = True
    passes: bool = True
    metric: float | None = None


@dataclass(frozen=True)
class Comparison:
    sign: int
    factor: Factor | None = None


def measured(facts: Facts, options: Options) -> Standing:
    return Standing(
        valid=facts.validation is None or facts.validation.passed,
        meets_contract=not facts.contract_failure,
        passes=facts.evaluation.passed if facts.evaluation else not options.evaluator,
        metric=facts.metric,
    )


def standing(iteration: Iteration, options: Options) -> Standing:
    facts, judged = measured(iteration.facts, options), iteration.latest
    if judged is None:
        return facts
    meets_contract = facts.meets_contract and not judged.contract_failure
    return replace(facts, scores=judged.scores, meets_contract=meets_contract)


def compare(a: Standing, b: Standing, options: Options) -> Comparison:
    for factor, lead in _leads(a, b, options):
        if abs(lead) > 1e-9:
            return Comparison(1 if lead > 0 else -1, factor)
    return Comparison(0)


def _leads(a: Standing, b: Standing, options: Options) -> Iterator[tuple[Factor, float]]:
    yield "validate", a.valid - b.valid
    yield "contract", a.meets_contract - b.meets_contract
    yield "evaluator", a.passes - b.passes
    if options.metric:
        yield "metric", metric_lead(a.metric, b.metric, options.metric)
    if a.scores and b.scores:
        if options.primary:
            yield "primary", a.scores[options.primary] - b.scores[options.primary]
        yield "composite", fmean(a.scores.values()) - fmean(b.scores.values())


def metric_lead(a: float | None, b: float | None, metric: Metric) -> float:
    if a is None or b is None:
        return 0 if a is b else -inf if a is None else inf
    lead = a - b if metric.goal == "max" else b - a
    if lead == 0 or abs(lead) < metric.min_delta * (1 - 1e-9):  # 0.3 - 0.1 is just under 0.2
        return 0
    return 1 if lead > 0 else -1


def compare_iterations(a: Iteration, b: Iteration, options: Options) -> Comparison:
    """Scores count only if the same judges gave them."""
    first = standing(a, options)
    if a.latest and b.latest and a.latest.by != b.latest.by:
        first = replace(first, scores={})
    return compare(first, standing(b, options), options)


def decide(candidate: Iteration, run: Run) -> tuple[Outcome, str]:
    """What becomes of a judged candidate, and why."""
    options, best = run.options, run.winner
    new, old = standing(candidate, options).scores, standing(best, options).scores
    for name, floor in options.floors.items():
        if new[name] < floor <= old[name]:
            return "vetoed", f"it falls under the floor for {name}"
    against_best = compare_iterations(candidate, best, options)
    if against_best.factor is None:
        return "tied", "it ranks level with the best so far"
    if against_best.sign < 0:
        return "regressed", _LOST_ON[against_best.factor]
    # Steps that are each under `min_delta` could otherwise add up to a loss.
    if compare_iterations(candidate, run.iterations[0], options).sign < 0:
        return "regressed", "it ranks below the seed"
    return "kept", ""


def growth_veto(size: int, seed_size: int, options: Options) -> str | None:
    if size <= size_limit(seed_size, options):
        return None
    return f"it outgrows `max_growth`: {size:,} characters, from a seed of {seed_size:,}"


def size_limit(seed_size: int, options: Options) -> int:
    if options.max_growth:
        return int(seed_size * options.max_growth)
    return max(seed_size * DEFAULT_GROWTH, seed_size + DEFAULT_ROOM_CHARACTERS)


def meets_until(run: Run) -> bool:
    until = run.options.until
    if until is None or run.best is None or run.winner.failure or not run.winner.latest:
        return False
    return until == "pass" or run.winner.latest.composite >= until


def missed_until(run: Run) -> bool:
    return run.options.until is not None and not meets_until(run)


def fell_short(run: Run) -> bool:
    """Whether a process that made this run exits with a failure."""
    return run.status == "failed" or run.best is None or missed_until(run)


def reason_to_stop(run: Run) -> str | None:
    best = run.winner
    if meets_until(run):
        return "`until` was met."
    if best.latest and best.latest.composite == 10 and not best.failure and not run.options.metric:
        return "The score is perfect."
    return "" if len(run.iterations) > run.planned else None


def on_plateau(run: Run) -> bool:
    return run.best is not None and len(run.iterations) - 1 - run.best >= PLATEAU


def lands_by_itself(run: Run) -> int | None:
    """The iteration that is applied without being asked for, if any."""
    if run.status != "done" or missed_until(run) or run.brief.target.kind == "pasted":
        return None
    trusted = run.verdict == "confirmed" or not run.options.confirm
    if trusted and run.best != run.baseline:
        return run.best
    is_first_draft = run.brief.target.kind == "seedless" and run.baseline == 0
    return 0 if is_first_draft else None
