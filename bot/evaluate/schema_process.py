"""Checks texts against a user's JSON Schema, in a `BoundedProcess`.

Patterns, references that branch and `uniqueItems` can each take hours.
"""

import json
from typing import Any

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

# No schema that ends needs the whole stack for a value as shallow as this.
_ORDINARY_DEPTH = 30


def first_failure(texts: list[str], schema: dict[str, Any]) -> str:
    """Raises for a fault of the schema."""
    return next(filter(None, (_failure(text, schema) for text in texts)), "")


def _failure(text: str, schema: dict[str, Any]) -> str:
    try:
        instance = json.loads(text)
    except (ValueError, RecursionError) as error:
        return f"It is not JSON: {error}"
    except MemoryError:
        return "It is too large to be checked."
    dialect = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    try:
        # An empty registry, because the default one fetches a remote `$ref`.
        errors = dialect(schema, registry=Registry()).iter_errors(instance)
        worst = jsonschema.exceptions.best_match(errors)
    except Unresolvable as error:
        raise ValueError(f"it has a `$ref` to nowhere: `{error.ref}`.") from error
    except RecursionError:
        if _is_deeper(instance, _ORDINARY_DEPTH):
            return "It is nested too deeply to be checked."
        raise ValueError("its `$ref`s lead on without end.") from None
    return f"At {worst.json_path}: {worst.message}" if worst else ""


def _is_deeper(value: object, depth: int) -> bool:
    inside = list(value.values()) if isinstance(value, dict) else value
    return isinstance(inside, list) and (
        depth == 0 or any(_is_deeper(item, depth - 1) for item in inside)
    )
