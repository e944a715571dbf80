"""What one test runner printed, whichever it is."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

TestStatus = Literal["passed", "failed", "skipped"]

_COUNT = re.compile(r"\b(\d{1,9}) ([a-z]+)")
_WORDS: dict[TestStatus, str] = {
    "passed": "ok pass passed passing xpass xpassed ✓ ✔ √",
    "failed": "fail failed failing subfailed error errors ✕ × ✖",
    "skipped": "skip skipped ignored pending todo xfail xfailed ○ ✎ ↓ □ ﹣",
}
STATUSES = {word: status for status, words in _WORDS.items() for word in words.split()}


@dataclass
class Tally:
    """One runner's results while they are read. Without `totals`, the names are all there is."""

    tests: list[tuple[str, TestStatus]] = field(default_factory=list)
    totals: Counter[TestStatus] | None = None  # of tests, without errors
    errors: list[str] = field(default_factory=list)
    incomplete: bool = False
    stopped: bool = False
    hides_tests: bool = False
    may_vanish: set[int] = field(default_factory=set)  # places in `tests`
    failed_subtests: list[tuple[str, str]] = field(default_factory=list)  # by test and label

    def add_error(self, name: str) -> None:
        self.errors.append(name)
        self.incomplete = True


def totals_in(summary: str) -> Counter[TestStatus]:
    """Reads the likes of `2 failed, 3 passed`."""
    totals: Counter[TestStatus] = Counter()
    for number, word in _COUNT.findall(summary):
        if word in STATUSES:
            totals[STATUSES[word]] += int(number)
    return totals
