"""A tool that a model may call."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from bot.model.transport import Json

T = TypeVar("T")


@dataclass(frozen=True)
class Tool(Generic[T]):
    """`run` raises a SimmerError or a ValidationError to have the model correct its input."""

    name: str
    description: str
    schema: Json
    run: Callable[[Json], T]
    could_be_split: bool = False  # over several calls, so that the first is not the whole answer

    def call(self, arguments: Json) -> T:
        return self.run(arguments)


def record(**properties: Json) -> Json:
    """An object schema in the form that strict tools need."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def string(description: str = "") -> Json:
    return {"type": "string", **({"description": description} if description else {})}


def array(items: Json) -> Json:
    return {"type": "array", "items": items}
