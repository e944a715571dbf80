"""A program that checks texts against a user's JSON Schema, and that the kernel ends in time.

Patterns, references that branch and `uniqueItems` can each take hours, and nothing can interrupt
jsonschema inside a process. It prints the first failure as JSON, or exits with the schema's fault.
"""

import json
import pickle
import resource
import sys
from typing import Any

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

# No schema that ends needs the whole stack for a value as shallow as this.
_ORDINARY_DEPTH = 30


def _failure(text: str, schema: dict[str, Any]) -> str:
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
        sys.exit(f"it has a `$ref` to nowhere: `{error.ref}`.")
    except RecursionError:
        if _is_deeper(instance, _ORDINARY_DEPTH):
            return "It is nested too deeply to be checked."
        sys.exit("its `$ref`s lead on without end.")
    return f"At {worst.json_path}: {worst.message}" if worst else ""


def _is_deeper(value: object, depth: int) -> bool:
    inside = list(value.values()) if isinstance(value, dict) else value
    return isinstance(inside, list) and (
        depth == 0 or any(_is_deeper(item, depth - 1) for item in inside)
    )


def _main() -> None:
    schema, texts, seconds = pickle.load(sys.stdin.buffer)  # from the parent, which is Simmer
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    failures = (_failure(text, schema) for text in texts)
    json.dump(next(filter(None, failures), ""), sys.stdout)


if __name__ == "__main__":
    _main()
