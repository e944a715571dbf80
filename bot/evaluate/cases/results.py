"""What is known of one prompt, as it is stored with a candidate."""

from dataclasses import dataclass, field
from typing import Literal

Status = Literal["passed", "failed", "errored"]


@dataclass(frozen=True)
class CaseResult:
    status: Status
    reply: str = ""
    why: str = ""


@dataclass(frozen=True)
class CaseResults:
    """By case id. The cases were not picked at random, so their share of passes is no pass rate."""

    key: str  # a hash of the prompt and of how it was run
    shown: dict[str, CaseResult] = field(default_factory=dict)
    held_back: dict[str, Status] = field(default_factory=dict)
    abandoned: bool = False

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


def difference(new: Status | None, old: Status | None) -> int:
    """1 for a fixed case, -1 for a broken one. An error can lose a pass, but never makes a gain."""
    if old == "failed" and new == "passed":
        return 1
    return -1 if old == "passed" and new in ("failed", "errored") else 0
