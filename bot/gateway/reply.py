"""Follows a provider's reply, whole or as a stream, for its bill and for what it says."""

import json
from dataclasses import dataclass

from bot.errors import TransientError
from bot.gateway.routes import Route
from bot.model.catalog import ModelSpec
from bot.model.messages import Json
from bot.model.progress import Progress, billing_of
from bot.model.usage import Tokens, Usage

_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete")


@dataclass(frozen=True)
class Recording:
    """A whole reply, which can be given again."""

    events: str  # JSON, which takes less memory: pairs of the seconds since the request, and one
    usage: Usage
    seconds: float


class Recorder:
    def __init__(self, route: Route, is_streamed: bool, progress: Progress) -> None:
        self._route = route
        self._is_streamed = is_streamed
        self._progress = progress
        self._events: list[tuple[float, Json]] = []
        self._usage: Json = {}
        self._is_whole = False

    def take(self, event: object, seconds: float) -> None:
        if not isinstance(event, dict) or event.get("type") in ("response.failed", "error"):
            raise TransientError("the provider's reply was not an answer")
        self._events.append((round(seconds, 4), event))
        choices = event.get("choices") or ()
        self._is_whole |= is_last(event) or not self._is_streamed
        self._is_whole |= any(choice.get("finish_reason") for choice in choices)
        if usage := (event.get("message") or event.get("response") or event).get("usage"):
            self._usage |= _counted(usage)
            tokens = self._route.tokens_of(self._usage)
            self._progress.report("input" if tokens.all_input else "unknown", tokens)

    def finish(self, spec: ModelSpec, reserved: Tokens) -> Recording:
        if not self._is_whole:
            raise TransientError("the reply was cut off")
        tokens = self._route.tokens_of(self._usage)
        billing = billing_of(tokens, bool(self._route.limits))
        self._progress.report(billing, tokens)
        usage = spec.price(tokens if billing == "final" else reserved)
        return Recording(json.dumps(self._events), usage, self._events[-1][0])


def is_last(event: Json) -> bool:
    """A stream of Chat Completions has no such event."""
    return event.get("type") in _LAST_EVENTS


def _counted(usage: Json) -> Json:
    """A null, or a later event's zero, must not wipe out what an earlier event counted."""
    return {
        name: _counted(count) if isinstance(count, dict) else count
        for name, count in usage.items()
        if count
    }
