"""An `output_contract` that is a JSON Schema, and so is checked in code."""

import json
from collections.abc import Callable
from typing import Any

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

from bot.config.schema import Options
from bot.git.files import Files, is_json, plain
from bot.markup import one_line
from bot.sandbox.confinement import Finished
from bot.sandbox.runner import SetupFailure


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
    failures = (_schema_failure(text, schema) for text in texts)
    return one_line(redact(next(filter(None, failures), "")), 500)


def _schema_failure(text: str, schema: dict[str, Any]) -> str:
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
