"""A tool that a model may call. Its schema comes from the pydantic model that checks its input."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

T = TypeVar("T")
Input = TypeVar("Input", bound=BaseModel)
Schema = dict[str, Any]

# Strict tools reject most other keywords. The model still enforces what is left out here.
_KEYWORDS = ("type", "enum", "description")


@dataclass(frozen=True)
class Tool(Generic[T]):
    """`call` raises a SimmerError or a ValidationError to have the model correct its input."""

    name: str
    description: str
    schema: Schema
    call: Callable[[dict[str, Any]], T]
    could_be_split: bool = False  # over several calls, so that the first is not the whole answer


def answer_tool(
    name: str,
    description: str,
    model: type[Input],
    accept: Callable[[Input], T],
    *,
    without: Collection[str] = (),
    could_be_split: bool = False,
) -> Tool[T]:
    """Every field is asked for but those `without`, such as `a.scores`.

    A reply may still leave out a field that has a default.
    """
    return Tool(
        name,
        description,
        _without(_schema_of(model), without),
        lambda given: accept(model.model_validate(given)),
        could_be_split,
    )


def lookup_tool(
    name: str, description: str, model: type[Input], look_up: Callable[[Input], str]
) -> Tool[str]:
    required = [name for name, field in model.model_fields.items() if field.is_required()]
    schema = {"type": "object", "properties": _schema_of(model)["properties"], "required": required}
    return Tool(name, description, schema, lambda given: look_up(model.model_validate(given)))


@lru_cache(maxsize=256)
def _schema_of(model: type[BaseModel]) -> Schema:
    generated = model.model_json_schema()

    def simplified(node: Schema) -> Schema:
        node = generated.get("$defs", {}).get(node.get("$ref", "").rpartition("/")[2], {}) | node
        kept = {keyword: node[keyword] for keyword in _KEYWORDS if keyword in node}
        if "items" in node:
            return kept | {"items": simplified(node["items"])}
        if "properties" in node:
            return kept | _object({k: simplified(v) for k, v in node["properties"].items()})
        return kept

    return simplified(generated)


def _without(schema: Schema, paths: Collection[str]) -> Schema:
    if not paths:
        return schema
    if "items" in schema:
        return schema | {"items": _without(schema["items"], paths)}
    return _object(
        {
            name: _without(
                child, [p.removeprefix(f"{name}.") for p in paths if p.startswith(f"{name}.")]
            )
            for name, child in schema["properties"].items()
            if name not in paths
        }
    )


def _object(properties: dict[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
