"""What a run of the tests showed."""

from dataclasses import dataclass, field

from bot.languages.tally import TestStatus


@dataclass(frozen=True)
class Suite:
    results: dict[str, TestStatus] = field(default_factory=dict)
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    all_named: bool = False
    # Failures in `results` that vanish when mended, such as a file that does not load.
    errors: tuple[str, ...] = ()
    # Some tests were never reached: something did not load, or the runner stopped at a failure.
    incomplete: bool = False
    stopped: bool = False  # it was the latter, so tests that could have passed were left out
    # Entries in `results` that only a failure brings, such as further attempts at a test.
    may_vanish: tuple[str, ...] = ()
    # Their labels, by the test that they are in. A runner does not name those that pass.
    failed_subtests: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.skipped - len(self.errors)

    def names_every(self, status: TestStatus) -> bool:
        named: int = list(self.results.values()).count(status)
        return named >= int(getattr(self, status))
