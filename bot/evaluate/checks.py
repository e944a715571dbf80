"""Runs the checks on a candidate, and reads the evidence from them."""

from dataclasses import dataclass

from bot.config.schema import Options
from bot.evaluate.contracts import contract_failure
from bot.evaluate.evidence import Evidence, ScriptResult
from bot.evaluate.metrics import Reading, read_metric
from bot.evaluate.suite import BadReport, Suite, read_suite
from bot.evaluate.syntax import syntax_failure
from bot.git.files import Files
from bot.markup import head_and_tail
from bot.sandbox.finished import Finished
from bot.sandbox.runner import Runner, SetupFailure

OUTPUT_CHARACTERS = 6_000
LOG_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Checks:
    options: Options
    original: Files
    runner: Runner | None

    @property
    def runs_scripts(self) -> bool:
        return bool(self.runner and (self.options.validator or self.options.evaluator))

    def measure(self, files: Files, n: int, unit: str | None) -> Evidence:
        """`unit` is the one that the metric is converted to. None takes the one printed."""
        if failure := syntax_failure(self.original, files):
            return Evidence(syntax_failure=failure)
        return self.run_scripts(files, n, unit)

    def run_scripts(self, files: Files, n: int, unit: str | None) -> Evidence:
        options = self.options
        validation = evaluation = None
        if self.runner and self.runs_scripts:
            with self.runner.check_out(files, n) as checkout:
                if options.validator:
                    validation = checkout.run(options.validator)
                if options.evaluator and not (validation and validation.status):
                    evaluation = checkout.run(options.evaluator, options.report)
        last = evaluation or validation
        tests = evaluation if options.evaluator else validation
        output = last.output if last else ""
        suite, report_problem = self._suite(tests) if tests else (None, "")
        reading = self._reading(evaluation, unit)
        return Evidence(
            validation=_result(validation, "") if validation else None,
            evaluation=_result(evaluation, report_problem) if evaluation else None,
            log=head_and_tail(output, LOG_CHARACTERS) if len(output) > OUTPUT_CHARACTERS else "",
            contract_failure=contract_failure(options, files, validation, evaluation),
            suite=suite,
            validation_suite=_printed_suite(validation) if options.evaluator else None,
            samples=() if reading.value is None else (reading.value,),
            unit=reading.unit,
            metric_problem=evaluation.redact(reading.problem) if evaluation else "",
        )

    def holdout(self, files: Files, n: int) -> Finished:
        """Its output must go nowhere: a role could learn from it."""
        assert self.runner and self.options.holdout
        with self.runner.check_out(files, n, with_holdout=True) as checkout:
            if self.options.validator:  # it may build what the holdout runs
                checkout.run(self.options.validator)
            finished = checkout.run(self.options.holdout)
        if finished.could_not_start:
            raise SetupFailure(f"`holdout` could not start (status {finished.status}).")
        return finished

    def _suite(self, finished: Finished) -> tuple[Suite | None, str]:
        """The tests' results; or why the report that should hold them cannot be used."""
        if self.options.report and finished.report is None:
            why = finished.report_problem or "It was not written."
            return None, f"[Simmer could not read the report `{self.options.report}`. {why}]"
        try:
            return read_suite(finished.raw_output, finished.report, finished.redact), ""
        except BadReport as error:
            return None, f"[{finished.redact(str(error))}]"

    def _reading(self, evaluation: Finished | None, unit: str | None) -> Reading:
        if not (evaluation and self.options.metric):
            return Reading(None, "", "")
        return read_metric(evaluation.stdout, evaluation.stderr, self.options.metric, unit)


def _printed_suite(finished: Finished | None) -> Suite | None:
    return read_suite(finished.raw_output, redact=finished.redact) if finished else None


def _result(finished: Finished, note: str) -> ScriptResult:
    hint = finished.hint and f"[{finished.hint}]"
    parts = (head_and_tail(finished.output, OUTPUT_CHARACTERS), note, hint)
    return ScriptResult(finished.status, "\n".join(filter(None, parts)))
