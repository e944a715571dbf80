"""Requests and replies in no provider's format. Each transport translates them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from bot.cached import cached_property

Json = dict[str, Any]

StopReason = Literal[
    "finished",
    "length",  # it reached `max_tokens`
    "context",  # it reached the end of the model's context window
    "refusal",
    "malformed",  # a tool's input is not JSON, or does not fit its schema
]


@dataclass(frozen=True)
class Text:
    text: str
    cached: bool = False  # all up to its end is stored for later calls


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Json


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    text: str
    is_error: bool = False
    cached: bool = False


@dataclass(frozen=True)
class Opaque:
    """A provider's own block, such as thinking, which it wants back unchanged."""

    block: Json


Part = Text | ToolCall | ToolResult | Opaque


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    parts: tuple[Part, ...]


@dataclass(frozen=True)
class ToolDefinition:
    name: str
    description: str
    schema: Json

    @property
    def text(self) -> str:
        fields = {"name": self.name, "description": self.description, "schema": self.schema}
        return json.dumps(fields, ensure_ascii=False)


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    system: str
    messages: tuple[Message, ...]
    lookups: tuple[ToolDefinition, ...] = ()
    submit: ToolDefinition | None = None  # the tool that takes the answer
    may_look: bool = True
    temperature: float | None = None
    # The caller fills in the rest.
    model: str = ""
    max_tokens: int = 0
    effort: str | None = None
    forces_schema: bool = True
    caches_for_an_hour: bool = False  # up to the first cached part

    @property
    def tools(self) -> tuple[ToolDefinition, ...]:
        return (*self.lookups, self.submit) if self.submit else self.lookups

    @property
    def parts(self) -> list[Part]:
        return [part for message in self.messages for part in message.parts]

    @cached_property
    def size(self) -> int:
        """In bytes of UTF-8, since a character outside ASCII takes more tokens too."""
        return sum(len(text.encode(errors="replace")) for text in self._texts())

    @property
    def words(self) -> int:
        return sum(len(text.split()) for text in self._texts())

    def _texts(self) -> Iterator[str]:
        yield self.system
        for part in (*self.tools, *self.parts):
            yield _as_json(part) if isinstance(part, ToolCall | Opaque) else part.text


@dataclass(frozen=True)
class Reply:
    parts: tuple[Part, ...]
    stop: StopReason
    explanation: str = ""  # of a refusal, ready to be shown
    # Of the attempt that got it. The caller fills them in.
    usd: float = field(default=0, compare=False)
    seconds: float = field(default=0, compare=False)
    max_tokens: int = field(default=0, compare=False)
    tokens_read: int = field(default=0, compare=False)

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts if isinstance(part, Text))

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]


def is_cached(part: Part) -> bool:
    return isinstance(part, Text | ToolResult) and part.cached


def well_formed(text: str) -> str:
    """Joins the halves of a character that a stream split, and replaces a half that is alone."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def json_object(text: str) -> Json | None:
    """None for anything else, and for an object that could not be written to a file."""
    try:
        value = json.loads(text)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def without_nulls(value: Any) -> Any:
    """Servers differ in whether they leave a field out or send it empty."""
    if isinstance(value, dict):
        return {name: without_nulls(it) for name, it in value.items() if it is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def _as_json(part: object) -> str:
    return json.dumps(vars(part), ensure_ascii=False)
