"""Runs the config's commands on a candidate and reads the facts from them."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

from bot.config.schema import Metric, Options
from bot.git.files import Files, is_json, plain
from bot.markup import head_and_tail, one_line
from bot.run.state import CheckResult, Facts
from bot.sandbox.confinement import Finished
from bot.sandbox.runner import Runner, SetupFailure, how_it_failed

OUTPUT_CHARACTERS = 6_000
_NOT_COPIED = "What git ignores, such as a virtualenv, has to be installed by `setup`."


class Checks:
    def __init__(self, options: Options, commands: Runner | None) -> None:
        self._options = options
        self._commands = commands

    def measure(self, candidate: Files, n: int) -> Facts:
        return self.evaluate(candidate, n, self.validate(candidate, n))

    def validate(self, candidate: Files, n: int) -> Facts:
        """The cheap half, whose failure goes back to the generator for a repair."""
        options = self._options
        if options.validator:
            finished = self._run("validate", options.validator, candidate, n)
            failure = (
                "" if finished.status else self._contract_failure(finished.stdout, finished.redact)
            )
            return Facts(validation=_result(finished), contract_failure=failure)
        if self._contract_is_on_the_file(candidate):
            texts = [text for path, text in candidate.items() if is_json(path)] or [""]
            failures = (self._contract_failure(plain(text)) for text in texts)
            return Facts(contract_failure=next(filter(None, failures), ""))
        return Facts()

    def evaluate(self, candidate: Files, n: int, facts: Facts) -> Facts:
        options = self._options
        if not options.evaluator or (facts.validation and not facts.validation.passed):
            return facts
        finished = self._run("evaluator", options.evaluator, candidate, n)
        metric = read_metric(finished.raw_output, options.metric)
        if n == 0 and options.metric and metric is None:
            raise SetupFailure(
                f"The evaluator's output for the seed has no number that matches "
                f"`{options.metric.pattern}`. It {how_it_failed(finished)}"
            )
        if not (options.validator or self._contract_is_on_the_file(candidate)):
            facts = facts.but(
                contract_failure=self._contract_failure(finished.stdout, finished.redact)
            )
        return facts.but(evaluation=_result(finished), metric=metric)

    def holdout(self, candidate: Files, n: int) -> tuple[bool, float | None]:
        """Whether it passed, and its metric. Its output goes nowhere."""
        assert self._commands and self._options.holdout
        with self._commands.check_out(candidate, n, with_holdout=True) as checkout:
            finished = checkout.run(self._options.holdout)
        if finished.could_not_start:
            raise SetupFailure(f"`holdout` could not start (status {finished.status}).")
        return finished.status == 0, read_metric(finished.raw_output, self._options.metric)

    def _run(self, key: str, command: str, candidate: Files, n: int) -> Finished:
        assert self._commands is not None
        with self._commands.check_out(candidate, n) as checkout:
            finished = checkout.run(command)
        # After the seed, the same status is the candidate's own doing.
        if n == 0 and finished.could_not_start:
            raise SetupFailure(
                f"`{key}` could not start. It {how_it_failed(finished)} {_NOT_COPIED}"
            )
        return finished

    def _contract_is_on_the_file(self, candidate: Files) -> bool:
        return not self._options.evaluator or (len(candidate) == 1 and is_json(*candidate))

    def _contract_failure(self, text: str, redact: Callable[[str], str] = str) -> str:
        schema = self._options.output_contract
        return (
            one_line(redact(schema_failure(text, schema)), 500) if isinstance(schema, dict) else ""
        )


def read_metric(output: str, metric: Metric | None) -> float | None:
    """The last match, since progress lines come before a summary."""
    found = re.findall(metric.pattern, output, re.MULTILINE) if metric else []
    try:
        # `([\d.]+)` also takes the full stop of "accuracy: 0.93."
        value = float(found[-1].rstrip("."))
    except (IndexError, ValueError):
        return None
    return value if math.isfinite(value) else None


def schema_failure(text: str, schema: dict[str, Any]) -> str:
    try:
        instance = json.loads(text)
    except (ValueError, RecursionError) as error:
        return f"It is not JSON: {error}"
    dialect = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        # An empty registry, because the default one fetches a remote `$ref`.
        errors = dialect(schema, registry=Registry()).iter_errors(instance)
        worst = jsonschema.exceptions.best_match(errors)
    except Unresolvable as error:
        raise SetupFailure(f"`output_contract` has a `$ref` to nowhere: `{error.ref}`.") from error
    return f"At {worst.json_path}: {worst.message}" if worst else ""


def _result(finished: Finished) -> CheckResult:
    return CheckResult(
        status=finished.status, output=head_and_tail(finished.output, OUTPUT_CHARACTERS)
    )
