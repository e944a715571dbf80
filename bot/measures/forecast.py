"""What a run is likely to cost, before it is paid for."""

from dataclasses import dataclass, field

from bot.model.caller import Caller
from bot.model.meter import USUAL_OUTPUT_TOKENS
from bot.model.usage import Tokens, Usage

PROMPT_TOKENS = 1_500


@dataclass(frozen=True)
class Estimate:
    """From judges who agree at once, to judges who deliberate in every round."""

    low: Usage = field(default_factory=Usage)
    extra: Usage = field(default_factory=Usage)
    facts: tuple[str, ...] = ()  # sentences for the plan

    @property
    def high(self) -> Usage:
        return self.low + self.extra

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.low + other.low, self.extra + other.extra, self.facts + other.facts)


@dataclass(frozen=True)
class Forecast:
    drafts: int
    reviews: int  # fewer, where only the best of an iteration's drafts is read
    file_tokens: int

    def calls(self, caller: Caller, count: int, copies: float, answers: int = 0) -> Usage:
        """Calls that each hold so many copies of the target, and share so many answers."""
        written = USUAL_OUTPUT_TOKENS * max(answers, count) // max(count, 1)
        tokens = Tokens(PROMPT_TOKENS + round(copies * self.file_tokens), written)
        return sum([caller.price(tokens)] * count, Usage())
