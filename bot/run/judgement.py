"""What judges said about one candidate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median_low
from typing import Annotated

from pydantic import Field


@dataclass(frozen=True, kw_only=True)
class Defect:
    quote: str = ""
    problem: str
    is_new: bool = False  # the judge says that the change brought it

    def __str__(self) -> str:
        return f"“{self.quote}”: {self.problem}" if self.quote else self.problem


@dataclass(frozen=True, kw_only=True)
class Opinion:
    """One judge's."""

    judge: str
    scores: dict[str, int]
    evidence: dict[str, str]
    asi: str
    contract_failure: str = ""
    threads_addressed: tuple[int, ...] = ()
    defects: tuple[Defect, ...] = ()
    meets: dict[int, bool] = field(default_factory=dict)  # by the instruction's number, from one
    measurements: dict[int, str] = field(default_factory=dict)  # for those that reading cannot tell
    games_a_check: str = ""  # how, if it does


@dataclass(frozen=True, kw_only=True)
class Judgement:
    by: str  # only scores with the same `by` compare
    opinions: Annotated[tuple[Opinion, ...], Field(min_length=1)]
    asi: str | None  # the next move; None until the clerk has distilled it
    note: str = ""
    deliberated: bool = False
    absent: tuple[str, ...] = ()
    are_charges_dismissed: bool = False

    @classmethod
    def unread(cls, by: str) -> "Judgement":
        """For a seed where only changes are reviewed. It has no defect that a change could mend."""
        return cls(by=by, opinions=(Opinion(judge="", scores={}, evidence={}, asi=""),), asi="")

    @property
    def is_unread(self) -> bool:
        return not self.opinions[0].judge

    @property
    def contract_failure(self) -> str:
        failures = [o.contract_failure for o in self.opinions if o.contract_failure]
        return failures[0] if 2 * len(failures) >= len(self.opinions) else ""

    @property
    def scores(self) -> dict[str, int]:
        """The median; between two, the lower, so that it is a score that some judge gave."""
        return {
            name: 1 if self.contract_failure else median_low(o.scores[name] for o in self.opinions)
            for name in self.opinions[0].scores
        }

    @property
    def composite(self) -> float:
        """Zero where there are no criteria, as there need not be with cases."""
        return fmean(self.scores.values()) if self.scores else 0

    @property
    def met(self) -> set[int]:
        return {n for opinion in self.opinions for n in opinion.meets if self.meets(n)}

    @property
    def unmet(self) -> set[int]:
        return {n for opinion in self.opinions for n in opinion.meets if self.meets(n) is False}

    @property
    def unmeasured(self) -> dict[int, str]:
        return taking_a_measurement([opinion.measurements for opinion in self.opinions])

    @property
    def defects(self) -> tuple[str, ...]:
        """All that any judge saw."""
        return tuple(dict.fromkeys(str(it) for opinion in self.opinions for it in opinion.defects))

    @property
    def defect_count(self) -> int:
        return median_low(len(opinion.defects) for opinion in self.opinions)

    @property
    def charges(self) -> list[str]:
        """Of gaming, by any one judge."""
        said = () if self.are_charges_dismissed else (one.games_a_check for one in self.opinions)
        return [f"it was judged to game a check: {how}" for how in dict.fromkeys(said) if how]

    def meets(self, instruction: int) -> bool | None:
        """By a majority of the judges who said; None if they cannot tell."""
        said = [o.meets[instruction] for o in self.opinions if instruction in o.meets]
        return 2 * sum(said) > len(said) if said and instruction not in self.unmeasured else None

    def addresses(self, thread: int) -> bool:
        return 2 * sum(thread in o.threads_addressed for o in self.opinions) > len(self.opinions)


def taking_a_measurement(answers: Sequence[Mapping[int, str]]) -> dict[int, str]:
    """The instructions of which at least half of the readers say so, each with what to measure."""
    said = {n: measurement for answer in answers for n, measurement in answer.items()}
    return {n: said[n] for n in sorted(said) if 2 * sum(n in it for it in answers) >= len(answers)}
