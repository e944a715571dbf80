"""What the measures found when a run ended, in words that hold no held-back case."""

from dataclasses import dataclass
from typing import Literal

Standing = Literal["better", "level", "worse", "unknown"]


@dataclass(frozen=True, kw_only=True)
class WrittenTests:
    """By a model, for a confirmation. They are offered to a person, and never land."""

    files: dict[str, str]
    command: str
    variations: tuple[str, ...] = ()  # by name, those that must pass even if they did not before
    output: str = ""  # on a winner that they did not vouch for


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One measure's, of a candidate against the baseline."""

    standing: Standing
    said: str  # what was done and seen, in sentences
    why: str = ""  # a clause for the headline, if the standing falls short
    change: str = ""  # the figures for the headline, if they are not those of the search
    is_private: bool = False  # it rests on what no role may learn from
    exposure: str = ""  # why what should have been held back was not
    tests: WrittenTests | None = None


@dataclass(frozen=True, kw_only=True)
class Confirmation:
    decided_by: str  # a measure's name
    findings: dict[str, Finding]  # by measure; the rules stop at the first that does not hold
    missing: str = ""  # that rule
    held_because: str = ""
    goes_back: bool = False  # the generator may be told, and could mend it
    unseen: tuple[str, ...] = ()  # changed files

    @property
    def confirmed(self) -> bool:
        return not self.missing

    @property
    def tests(self) -> list[WrittenTests]:
        return [found.tests for found in self.findings.values() if found.tests]

    @property
    def test_files(self) -> dict[str, str]:
        return {path: text for tests in self.tests for path, text in tests.files.items()}


@dataclass(frozen=True)
class Listing:
    """Examples for the result. Each is texts by label, of which the first says which it is."""

    title: str
    entries: tuple[dict[str, str], ...]


@dataclass(frozen=True, kw_only=True)
class Point:
    """One version on one model."""

    name: str
    said: str
    score: float = 0
    usd: float | None = None  # for a case; None if it is not known
    key: str = ""  # a hash of what was run


@dataclass(frozen=True)
class SideBySide:
    which_cases: str
    points: tuple[Point, ...]
