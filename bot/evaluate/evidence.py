"""What was measured about one candidate, as opposed to judged."""

from collections.abc import Collection
from dataclasses import dataclass

from bot.evaluate.cases.results import CaseResults
from bot.evaluate.paired_test import centre
from bot.evaluate.suite import Suite, regression

# These can run to megabytes, so they are stored beside `run.json` and not in it.
BULKY_FIELDS = frozenset({"log", "suite", "validation_suite", "cases"})


@dataclass(frozen=True)
class ScriptResult:
    status: int
    output: str  # its head and tail

    @property
    def passed(self) -> bool:
        return self.status == 0

    def failure(self, script: str) -> str:
        return f"{script} exited with status {self.status}:\n{self.output}"


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """None means that it was not run."""

    syntax_failure: str = ""
    validation: ScriptResult | None = None
    evaluation: ScriptResult | None = None
    log: str = ""  # the last script's whole output, if its head and tail leave something out
    contract_failure: str = ""
    suite: Suite | None = None  # the evaluator's tests; without an evaluator, those of `validate`
    validation_suite: Suite | None = None  # those of a `validate` that comes before an evaluator
    samples: tuple[float, ...] = ()  # of the metric
    unit: str = ""
    metric_problem: str = ""  # why there is no sample, if the output had something unclear
    cases: CaseResults | None = None
    is_stale: bool = False  # an earlier release read it, without units or tests' results
    case_gain: float | None = None  # the estimated rise in the share of passes since the seed

    @property
    def metric(self) -> float | None:
        return centre(self.samples) if self.samples else None

    @property
    def is_valid(self) -> bool:
        return not self.syntax_failure and (self.validation is None or self.validation.passed)

    @property
    def fails_a_script(self) -> bool:
        return any(result and not result.passed for result in (self.validation, self.evaluation))

    @property
    def suites(self) -> list[Suite]:
        return [suite for suite in (self.validation_suite, self.suite) if suite]

    @property
    def failed_tests(self) -> int:
        return sum(suite.failed for suite in self.suites)

    @property
    def output(self) -> str:
        """All that the last script printed."""
        last = self.evaluation or self.validation
        return self.log or (last.output if last else "")

    @property
    def failure(self) -> str:
        """The first check that failed, with its output; or nothing."""
        if self.syntax_failure:
            return f"A file no longer parses:\n{self.syntax_failure}"
        if self.validation and not self.validation.passed:
            return self.validation.failure("validate")
        if self.contract_failure:
            return f"The output contract is broken:\n{self.contract_failure}"
        if self.evaluation and not self.evaluation.passed:
            return self.evaluation.failure("The evaluator")
        return ""

    def regression_from(self, old: "Evidence", exempt_tests: Collection[str]) -> str:
        """Which tests got worse; or nothing."""
        pairs = ((self.validation_suite, old.validation_suite), (self.suite, old.suite))
        return next(filter(None, (regression(*pair, exempt_tests) for pair in pairs)), "")
