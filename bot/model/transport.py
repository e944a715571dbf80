"""What the rest of Simmer needs from model providers: one request, one reply."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

from bot.errors import Refusal, SimmerError, TransientError
from bot.model.catalog import ModelSpec
from bot.model.messages import Json, ModelRequest, Reply
from bot.model.progress import Progress
from bot.settings import ModelApi

LONGEST_WAIT_SECONDS = 120


class ModelUnavailable(SimmerError):
    """The provider will not answer, and asking again will not help."""


class Rejected(ModelUnavailable):
    """The provider does not take the request as it is, and has `said` why."""

    def __init__(self, message: str, said: str) -> None:
        super().__init__(message)
        self.said = said


class RequestTooLarge(Refusal):
    """The request does not fit the model's context window."""


class WindowPassed(RequestTooLarge):
    """The server's own window, of `tokens`, has no room for the request with its length limit."""

    def __init__(self, message: str, tokens: int) -> None:
        super().__init__(message)
        self.tokens = tokens


class ModelRateLimited(TransientError):
    """Every call to this model should wait."""


@dataclass(frozen=True)
class RawRequest:
    """An application's own, in its provider's format."""

    path: str  # after `/v1`
    model: str
    body: Json  # without the model
    headers: Mapping[str, str]


class Transport(Protocol):
    def describe(self, model: str) -> ModelSpec: ...

    def check(self, model: str) -> None:
        """Raise a Refusal if a key, a package or an id that the model needs is missing."""

    def send(self, request: ModelRequest, progress: Progress) -> Reply: ...

    def model_for(self, api: ModelApi, name: str) -> str:
        """Simmer's name for a model that an application asks for through this API."""
        return name

    def relay(self, request: RawRequest, progress: Progress) -> Iterator[Json]:
        """The reply, or the events of its stream. Reading the bill from them is the caller's."""
        raise Refusal("This command calls no model, so the gateway passes nothing on.")
