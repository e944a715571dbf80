"""What is known of one prompt, as it is stored with a candidate."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal[
    "passed",
    "failed",
    "errored",  # the request was rejected, or the reply could not be graded
    "not reached",  # the provider gave no reply, through no fault of the prompt
]
NonAnswer = Literal["refused", "empty", "cut off"]  # each is a way to have failed

ERRORS: tuple[Status, ...] = ("errored", "not reached")


@dataclass(frozen=True)
class CaseResult:
    status: Status
    reply: str = ""
    why: str = ""
    non_answer: NonAnswer | None = None


@dataclass(frozen=True)
class CaseResults:
    """By case id. The cases were not picked at random, so their share of passes is no pass rate."""

    key: str  # a hash of the prompt and of how it was run
    shown: dict[str, CaseResult] = field(default_factory=dict)
    held_back: dict[str, Status] = field(default_factory=dict)
    abandoned: bool = False
    held_back_non_answers: dict[str, NonAnswer] = field(default_factory=dict)

    @property
    def runs(self) -> int:
        return len(self.shown) + len(self.held_back)

    @property
    def failures(self) -> int:
        """Among the shown cases."""
        return sum(result.status == "failed" for result in self.shown.values())

    def status(self, case_id: str) -> Status | None:
        result = self.shown.get(case_id)
        return result.status if result else self.held_back.get(case_id)

    def non_answer(self, case_id: str) -> NonAnswer | None:
        result = self.shown.get(case_id)
        return result.non_answer if result else self.held_back_non_answers.get(case_id)


def difference(new: Status | None, old: Status | None) -> int:
    """1 for a fixed case, -1 for a broken one. An error can lose a pass, but never makes a gain."""
    if old == "failed" and new == "passed":
        return 1
    return -1 if old == "passed" and new in ("failed", "errored") else 0
