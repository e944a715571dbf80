"""What is known of one prompt, as it is stored with a candidate."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from bot.cached import cached_property

CaseStatus = Literal[
    "passed",
    "failed",  # in whole or in part
    "errored",  # the request was rejected, or the reply could not be graded
    "not reached",  # the provider gave no reply, through no fault of the prompt
]
NonAnswer = Literal["refused", "empty", "cut off", "missing"]  # each is a way to have failed

ERRORS: tuple[CaseStatus, ...] = ("errored", "not reached")


@dataclass(frozen=True)
class Figures:
    """Of a reply that was graded. Results of earlier releases have none."""

    score: float
    usd: float
    seconds: float
    right_parts: tuple[int, ...] = ()  # of the wanted answer, if the reply did not pass


@dataclass(frozen=True)
class CaseResult:
    status: CaseStatus
    reply: str = ""
    why: str = ""
    non_answer: NonAnswer | None = None
    figures: Figures | None = None
    trace: str = ""


@dataclass(frozen=True)
class CaseResults:
    """By case id. The cases were not picked at random, so their share of passes is no pass rate."""

    key: str  # a hash of the prompt and of how it was run
    shown: dict[str, CaseResult] = field(default_factory=dict)
    held_back: dict[str, CaseStatus] = field(default_factory=dict)
    held_back_non_answers: dict[str, NonAnswer] = field(default_factory=dict)
    held_back_figures: dict[str, Figures] = field(default_factory=dict)

    @property
    def failures(self) -> int:
        """Among the shown cases."""
        return sum(result.status == "failed" for result in self.shown.values())

    @cached_property
    def has_shares(self) -> bool:
        """Whether a shown case scored between 0 and 1."""
        return any(0 < self.score(case_id) < 1 for case_id in self.shown)

    def status(self, case_id: str) -> CaseStatus | None:
        result = self.shown.get(case_id)
        return result.status if result else self.held_back.get(case_id)

    def non_answer(self, case_id: str) -> NonAnswer | None:
        result = self.shown.get(case_id)
        return result.non_answer if result else self.held_back_non_answers.get(case_id)

    def figures(self, case_id: str) -> Figures | None:
        result = self.shown.get(case_id)
        return result.figures if result else self.held_back_figures.get(case_id)

    def score(self, case_id: str) -> float:
        """From 0 to 1, which is a pass."""
        figures = self.figures(case_id)
        return figures.score if figures else float(self.status(case_id) == "passed")


def paired_figures(
    old: CaseResults, new: CaseResults, case_ids: Iterable[str] | None = None
) -> tuple[tuple[Figures, Figures], ...]:
    """For each case that both have figures of: the older prompt's, and the newer one's."""
    case_ids = (*new.shown, *new.held_back) if case_ids is None else case_ids
    pairs = ((old.figures(case_id), new.figures(case_id)) for case_id in case_ids)
    return tuple((before, after) for before, after in pairs if before and after)


def are_comparable(new: CaseResults, old: CaseResults, case_id: str) -> bool:
    """An error under the older prompt would flatter the newer one, which answers for its own."""
    before, after = old.status(case_id), new.status(case_id)
    return before not in (None, *ERRORS) and after not in (None, "not reached")


def difference(new: CaseResults, old: CaseResults, case_id: str) -> float:
    """The rise of a case's score. An error can lose a score, but never makes a gain."""
    if not are_comparable(new, old, case_id):
        return 0
    return round(new.score(case_id) - old.score(case_id), 9)
