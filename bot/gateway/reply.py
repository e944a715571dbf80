"""Follows a provider's reply, whole or as a stream, for its bill and for what it says."""

import json
from dataclasses import dataclass
from typing import Any

from bot.errors import TransientError
from bot.gateway.routes import Route
from bot.model.catalog import ModelSpec
from bot.model.messages import Json
from bot.model.progress import Progress, billing_of
from bot.model.usage import Tokens, Usage

_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete")
_DEEPEST = 100
_MOST_TOKENS = 10**9
_MISSHAPEN = "the provider's reply was not in its API's form"


@dataclass(frozen=True)
class Recording:
    """A whole reply, which can be given again."""

    events: str  # JSON, which takes less memory: pairs of the seconds since the request, and one
    usage: Usage
    seconds: float
    ids: frozenset[str]  # of what the provider may have stored


class Recorder:
    def __init__(self, route: Route, is_streamed: bool, progress: Progress) -> None:
        self._route = route
        self._is_streamed = is_streamed
        self._progress = progress
        self._events: list[tuple[float, Json]] = []
        self._usage: Json = {}
        self._ids: set[str] = set()
        self._is_whole = False

    def take(self, event: object, seconds: float) -> None:
        if not isinstance(event, dict) or event.get("type") in ("response.failed", "error"):
            raise TransientError("the provider's reply was not an answer")
        # Its type becomes a line of the stream that the application reads.
        if not str(event.get("type")).isprintable() or _is_too_deep(event):
            raise TransientError(_MISSHAPEN)
        self._events.append((round(seconds, 4), event))
        try:
            self._read(event)
        except (AttributeError, TypeError) as error:
            raise TransientError(_MISSHAPEN) from error

    def _read(self, event: Json) -> None:
        reply = event.get("message") or event.get("response") or event
        self._ids |= {str(it["id"]) for it in (reply, *(reply.get("output") or ())) if it.get("id")}
        choices = event.get("choices") or ()
        self._is_whole |= is_last(event) or not self._is_streamed
        self._is_whole |= any(choice.get("finish_reason") for choice in choices)
        if usage := reply.get("usage"):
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
        return Recording(json.dumps(self._events), usage, self._events[-1][0], frozenset(self._ids))


def is_last(event: Json) -> bool:
    """A stream of Chat Completions has no such event."""
    return event.get("type") in _LAST_EVENTS


def _is_too_deep(event: Json) -> bool:
    """What could just be parsed may be too deep to be written or walked later."""
    level: list[Any] = [event]
    for _ in range(_DEEPEST):
        inside = (it.values() if isinstance(it, dict) else it for it in level)
        if not (level := [it for each in inside for it in each if isinstance(it, (dict, list))]):
            return False
    return True


def _counted(usage: Json) -> Json:
    """A null, or a later event's zero, must not wipe out what an earlier event counted."""
    counted: Json = {}
    for name, count in usage.items():
        if isinstance(count, dict) and not name.endswith("_tokens"):
            counted[name] = _counted(count)
        elif isinstance(count, int | float) and 0 < count < _MOST_TOKENS:
            counted[name] = int(count)
    return {name: count for name, count in counted.items() if count}
