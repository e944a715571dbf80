"""An `output_contract` that is a JSON Schema, and so is checked in code."""

from collections.abc import Callable
from typing import Any

from bot.config.schema import Options
from bot.evaluate.bounded import BoundedProcess, CallFailed, OverTheLimit
from bot.git.files import Files, is_json, plain
from bot.markup import one_line
from bot.sandbox.finished import Finished
from bot.sandbox.runner import SetupFailure

PROCESSOR_SECONDS = 10
_TOO_SLOW = (
    "Checking it against the schema took too long. Look in the schema for a pattern that repeats "
    "a group that itself repeats."
)


def contract_failure(
    options: Options, files: Files, validation: Finished | None, evaluation: Finished | None
) -> str:
    """Of what `validate` prints; else of a lone JSON file, the evaluator's output, or the files."""
    schema = options.output_contract
    if not isinstance(schema, dict) or (validation and validation.status):
        return ""
    is_lone_json = len(files) == 1 and is_json(*files)
    printer = validation or (None if is_lone_json else evaluation)
    if printer:
        return _first_failure([printer.stdout], schema, printer.redact)
    texts = [plain(text) for path, text in files.items() if is_json(path)]
    return _first_failure(texts or [""], schema, str)


def _first_failure(texts: list[str], schema: dict[str, Any], redact: Callable[[str], str]) -> str:
    process = BoundedProcess("bot.evaluate.schema_process", PROCESSOR_SECONDS)
    try:
        return one_line(redact(process.call("first_failure", texts, schema)), 500)
    except OverTheLimit:
        return _TOO_SLOW
    except CallFailed as error:
        cause = one_line(redact(str(error)), 300)
        raise SetupFailure(f"`output_contract` cannot be checked: {cause}") from error
