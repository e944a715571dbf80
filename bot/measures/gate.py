"""Whether a change passes the gate, from its scores on cases."""

from dataclasses import dataclass

from bot.concurrency import Stopped
from bot.errors import SimmerError
from bot.evaluate.cases.chance import chance_of_gain
from bot.evaluate.cases.confirmation import SIGNIFICANCE, PairedCounts
from bot.measures.case_pair import CasePair
from bot.model.meter import OutOfBudget


@dataclass(frozen=True, kw_only=True)
class Gated:
    """One application, or one prompt."""

    name: str
    score: float
    at_least: float
    counts: PairedCounts
    why_alone: str = ""  # why the base was not measured, as a sentence

    @property
    def baseline_score(self) -> float | None:
        return None if self.why_alone else self.counts.before / self.counts.cases

    @property
    def chance(self) -> float:
        """Of such a fall, if nothing had changed."""
        return chance_of_gain([-difference for difference in self.counts.differences])

    @property
    def is_too_low(self) -> bool:
        return self.score < self.at_least - 1e-9


@dataclass(frozen=True, kw_only=True)
class GateResult:
    gated: tuple[Gated, ...] = ()
    error: SimmerError | None = None  # that kept the rest from being measured
    cost_usd: float = 0
    notices: tuple[str, ...] = ()

    @property
    def level(self) -> float:
        """The comparisons share the 5%."""
        return SIGNIFICANCE / max(sum(not one.why_alone for one in self.gated), 1)

    def fell(self, one: Gated) -> bool:
        return one.chance <= self.level

    def fails(self, one: Gated) -> bool:
        return self.fell(one) or one.is_too_low

    @property
    def passes(self) -> bool:
        return not (self.error or any(map(self.fails, self.gated)))

    @property
    def worst(self) -> Gated | None:
        """One that fails, if any does, and among those the one that fell furthest."""

        def standing(one: Gated) -> tuple[bool, float]:
            return not self.fails(one), one.counts.rise / one.counts.cases

        return min(self.gated, key=standing, default=None)


def measured(name: str, pair: CasePair, at_least: float, why_alone: str) -> Gated:
    """A base that cannot run at all, as on a retired model, must not block its own mend."""
    found = why_alone or _compared(pair)
    if isinstance(found, str):
        counts = pair.measure_the_newer()
        found = why_alone or _compared(pair)  # again, since it may have been a short outage
    if isinstance(found, str):
        return Gated(name=name, score=pair.score, at_least=at_least, counts=counts, why_alone=found)
    return Gated(name=name, score=pair.score, at_least=at_least, counts=found)


def _compared(pair: CasePair) -> PairedCounts | str:
    try:
        return pair.compare()
    except (Stopped, OutOfBudget):
        raise
    except SimmerError as error:
        if pair.has_the_older_answered:
            raise
        return f"The base could not run. {error}"
