"""What a run of the tests showed."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

Status = Literal["passed", "failed", "skipped"]

_COUNT = re.compile(r"\b(\d{1,9}) ([a-z]+)")
_WORDS: dict[Status, str] = {
    "passed": "ok pass passed passing xpass xpassed ✓ ✔ √",
    "failed": "fail failed failing subfailed error errors ✕ × ✖",
    "skipped": "skip skipped ignored pending todo xfail xfailed ○ ✎ ↓ □ ﹣",
}
STATUSES = {word: status for status, words in _WORDS.items() for word in words.split()}


@dataclass(frozen=True)
class Suite:
    results: dict[str, Status] = field(default_factory=dict)
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    all_named: bool = False
    # Failures in `results` that vanish when mended, such as a file that does not load.
    errors: tuple[str, ...] = ()
    # Some tests were never reached: something did not load, or the runner stopped at a failure.
    incomplete: bool = False
    # Entries in `results` that may be further attempts at a test that failed, and so may vanish.
    possible_retries: tuple[str, ...] = ()

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.skipped - len(self.errors)

    def names_every(self, status: Status) -> bool:
        named: int = list(self.results.values()).count(status)
        return named >= int(getattr(self, status))


@dataclass
class Tally:
    """One runner's results while they are read. Without `totals`, the names are all there is."""

    tests: list[tuple[str, Status]] = field(default_factory=list)
    totals: Counter[Status] | None = None  # of tests, without errors
    errors: list[str] = field(default_factory=list)
    incomplete: bool = False
    hides_tests: bool = False
    possible_retries: set[int] = field(default_factory=set)  # places in `tests`

    def add_error(self, name: str) -> None:
        self.errors.append(name)
        self.incomplete = True


def totals_in(summary: str) -> Counter[Status]:
    """Reads the likes of `2 failed, 3 passed`."""
    totals: Counter[Status] = Counter()
    for number, word in _COUNT.findall(summary):
        if word in STATUSES:
            totals[STATUSES[word]] += int(number)
    return totals
