"""Runs the config's scripts on a candidate, and reads the evidence from them."""

import math
import re

from bot.config.schema import Metric, Options
from bot.evaluate.contracts import contract_failure
from bot.evaluate.evidence import Evidence, ScriptResult
from bot.git.files import Files
from bot.markup import head_and_tail
from bot.sandbox.confinement import Finished
from bot.sandbox.runner import Runner, SetupFailure, how_it_failed

OUTPUT_CHARACTERS = 6_000
_NOT_COPIED = "What git ignores, such as a virtualenv, has to be installed by `setup`."


class Checks:
    def __init__(self, options: Options, runner: Runner | None) -> None:
        self._options = options
        self._runner = runner

    def measure(self, files: Files, n: int) -> Evidence:
        options = self._options
        validation = evaluation = metric = None
        if self._runner and (options.validator or options.evaluator):
            with self._runner.check_out(files, n) as checkout:
                if options.validator:
                    validation = checkout.run(options.validator)
                if options.evaluator and not (validation and validation.status):
                    evaluation = checkout.run(options.evaluator)
                    metric = read_metric(evaluation.raw_output, options.metric)
        for key, finished in (("validate", validation), ("evaluator", evaluation)):
            if n == 0 and finished and finished.could_not_start:
                raise SetupFailure(
                    f"`{key}` could not start. It {how_it_failed(finished)} {_NOT_COPIED}"
                )
        if n == 0 and evaluation and options.metric and metric is None:
            raise SetupFailure(
                f"The evaluator's output for the seed has no number that matches "
                f"`{options.metric.pattern}`. It {how_it_failed(evaluation)}"
            )
        return Evidence(
            validation=_result(validation) if validation else None,
            evaluation=_result(evaluation) if evaluation else None,
            contract_failure=contract_failure(options, files, validation, evaluation),
            samples=() if metric is None else (metric,),
        )

    def holdout(self, files: Files, n: int) -> tuple[bool, float | None]:
        """Whether it passed, and its metric. Its output goes nowhere."""
        assert self._runner and self._options.holdout
        with self._runner.check_out(files, n, with_holdout=True) as checkout:
            finished = checkout.run(self._options.holdout)
        if finished.could_not_start:
            raise SetupFailure(f"`holdout` could not start (status {finished.status}).")
        return finished.status == 0, read_metric(finished.raw_output, self._options.metric)


def read_metric(output: str, metric: Metric | None) -> float | None:
    """The last match, since progress lines come before a summary."""
    found = re.findall(metric.pattern, output, re.MULTILINE) if metric else []
    try:
        # `([\d.]+)` also takes the full stop of "accuracy: 0.93."
        value = float(found[-1].rstrip("."))
    except (IndexError, ValueError):
        return None
    return value if math.isfinite(value) else None


def _result(finished: Finished) -> ScriptResult:
    return ScriptResult(finished.status, head_and_tail(finished.output, OUTPUT_CHARACTERS))
