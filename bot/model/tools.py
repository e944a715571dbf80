"""A tool that a model may call. Its schema comes from the pydantic model that checks its input."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, TypeVar

from pydantic import BaseModel

from bot.errors import SimmerError
from bot.markup import first_few
from bot.model.messages import Json, ToolDefinition

T = TypeVar("T")
Input = TypeVar("Input", bound=BaseModel)

# Strict tools reject most other keywords. The model still enforces what is left out here.
_KEYWORDS = ("type", "enum", "description")


@dataclass(frozen=True)
class Tool(ToolDefinition, Generic[T]):
    """`call` raises a SimmerError or a ValidationError to have the model correct its input."""

    call: Callable[[Json], T] = field(repr=False)  # so that equal definitions print alike
    could_be_split: bool = False  # over several calls, so that the first is not the whole answer


def answer_tool(
    name: str,
    description: str,
    model: type[Input],
    accept: Callable[[Input], T],
    *,
    only_if: Mapping[str, object] | None = None,
    could_be_split: bool = False,
) -> Tool[T]:
    """Every field must be given, but one such as `a.scores` may be asked for `only_if` needed."""
    unasked = frozenset(path for path, is_needed in (only_if or {}).items() if not is_needed)
    schema = _schema_of(model, unasked)

    def call(given: Json) -> T:
        if missing := list(_missing(schema, given)):
            raise SimmerError(f"these fields are missing: {first_few(missing, 10)}")
        return accept(model.model_validate(given))

    return Tool(name, description, schema, call, could_be_split)


def lookup_tool(
    name: str, description: str, model: type[Input], look_up: Callable[[Input], str]
) -> Tool[str]:
    required = [name for name, info in model.model_fields.items() if info.is_required()]
    schema = {"type": "object", "properties": _schema_of(model)["properties"], "required": required}
    return Tool(name, description, schema, lambda given: look_up(model.model_validate(given)))


@lru_cache(maxsize=256)
def _schema_of(model: type[BaseModel], without: frozenset[str] = frozenset()) -> Json:
    generated = model.model_json_schema()

    def simplified(node: Json, prefix: str = "") -> Json:
        node = generated.get("$defs", {}).get(node.get("$ref", "").rpartition("/")[2], {}) | node
        kept = {keyword: node[keyword] for keyword in _KEYWORDS if keyword in node}
        if "items" in node:
            return kept | {"items": simplified(node["items"], prefix)}
        if "properties" in node:
            properties = {
                name: simplified(child, f"{prefix}{name}.")
                for name, child in node["properties"].items()
                if prefix + name not in without
            }
            return kept | strict_object(properties)
        return kept

    return simplified(generated)


def _missing(schema: Json, given: object, prefix: str = "") -> Iterator[str]:
    if isinstance(given, list) and "items" in schema:
        for n, item in enumerate(given):
            yield from _missing(schema["items"], item, f"{prefix}{n}.")
    if isinstance(given, dict):
        for name, child in schema.get("properties", {}).items():
            path = prefix + name
            yield from _missing(child, given[name], f"{path}.") if name in given else [path]


def strict_object(properties: dict[str, Json]) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
