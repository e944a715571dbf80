"""What the rest of Simmer needs from a model provider: one request, one reply."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from bot.errors import SimmerError
from bot.model.usage import Tokens

Json = dict[str, Any]

# A stop reason of our own: the stream was left when a strict tool was called a second time.
ANSWERED_TWICE = "answered_twice"


class ModelUnavailable(SimmerError):
    """The provider will not answer, and asking again will not help."""


@dataclass(frozen=True)
class Reply:
    content: list[Json]
    stop_reason: str


class Transport(Protocol):
    def send(self, request: Json, on_progress: Callable[[Tokens], None]) -> Reply:
        """Call `on_progress` with the tokens billed so far, from the reply's first event on."""
