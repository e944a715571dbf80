"""What was measured about one candidate, as opposed to judged."""

from dataclasses import dataclass

_FAILURE_CHARACTERS = 2_000


@dataclass(frozen=True)
class ScriptResult:
    status: int
    output: str  # its head and tail

    @property
    def passed(self) -> bool:
        return self.status == 0

    def failure(self, script: str) -> str:
        return f"{script} exited with status {self.status}:\n{self.output[-_FAILURE_CHARACTERS:]}"


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """None means that it was not run."""

    validation: ScriptResult | None = None
    evaluation: ScriptResult | None = None
    contract_failure: str = ""
    samples: tuple[float, ...] = ()  # of the metric

    @property
    def metric(self) -> float | None:
        return self.samples[0] if self.samples else None

    @property
    def is_valid(self) -> bool:
        return self.validation is None or self.validation.passed

    @property
    def failure(self) -> str:
        """The first check that failed, with the tail of its output; or nothing."""
        if self.validation and not self.validation.passed:
            return self.validation.failure("validate")
        if self.contract_failure:
            return f"The output contract is broken:\n{self.contract_failure}"
        if self.evaluation and not self.evaluation.passed:
            return self.evaluation.failure("The evaluator")
        return ""
