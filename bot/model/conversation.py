"""An append-only conversation that ends when the model submits an acceptable answer."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from bot.errors import SimmerError
from bot.model.caller import Caller
from bot.model.tools import Tool
from bot.model.transport import ANSWERED_TWICE, Json, Reply

log = logging.getLogger(__name__)
T = TypeVar("T")

CORRECTIONS = 2
LOOKUP_TURNS = 8
_CACHED = {"cache_control": {"type": "ephemeral"}}
_HOPELESS = {
    "refusal": "the model declined to answer",
    "model_context_window_exceeded": "the request is larger than the model's context window",
}
_DISCARDED = {
    "max_tokens": "the reply ran past the length limit",
    "schema_enforcement_failed": "the reply did not fit the tool's schema",
    ANSWERED_TWICE: "the reply called the tool more than once",
}


class BadReply(SimmerError):
    """The model was given its chances and did not produce a usable answer."""


def block(*parts: str, cached: bool = False) -> Json:
    """Text for a first message. With `cached`, all up to its end is stored for later calls."""
    return {"type": "text", "text": "\n\n".join(filter(None, parts)), **(_CACHED if cached else {})}


class Conversation(Generic[T]):
    def __init__(
        self, caller: Caller, system: str, submit: Tool[T], lookups: Sequence[Tool[str]] = ()
    ) -> None:
        self._caller = caller
        self._system = system
        self._submit = submit
        self._lookups = {tool.name: tool for tool in lookups}
        self._messages: list[Json] = []
        self._open_calls: list[Json] = []

    def ask(self, blocks: Sequence[Json], answering: threading.Event | None = None) -> T:
        """Send `blocks` and return the submitted answer. Asking again continues the talk."""
        received = [_result(call, "Received.") for call in self._open_calls]
        self._say([*received, *(part for part in blocks if part["text"])])
        corrections = lookups = 0
        while True:
            reply = self._caller.call(self._request(cache_turns=lookups > 0), answering)
            outcome = self._take(reply, may_look=lookups < LOOKUP_TURNS)
            if isinstance(outcome, _Accepted):
                return outcome.answer
            if outcome is None:
                lookups += 1
                continue
            log.info("%s was asked for again: %s", self._submit.name, outcome)
            corrections += 1
            if corrections > CORRECTIONS:
                raise BadReply(f"no usable answer in {corrections} tries; last, {outcome}")

    def _take(self, reply: Reply, may_look: bool) -> "_Accepted[T] | str | None":
        """The answer; or what was wrong with the reply; or None after a look-up."""
        if reply.stop_reason in _HOPELESS:
            raise BadReply(_HOPELESS[reply.stop_reason])
        if reply.stop_reason == ANSWERED_TWICE and not self._submit.could_be_split:
            reply = Reply(reply.content, "tool_use")
        if problem := _DISCARDED.get(reply.stop_reason):
            self._say([block(f"Your last reply was discarded: {problem}. Make one short call.")])
            return problem
        calls = [part for part in reply.content if part["type"] == "tool_use"]
        if reply.stop_reason != "tool_use" or not calls:
            if not calls and any(part["type"] == "text" for part in reply.content):
                self._messages.append({"role": "assistant", "content": reply.content})
            self._say([block(f"Text is not read. Call the {self._submit.name} tool now.")])
            return f"it answered in prose and did not call `{self._submit.name}`"
        self._messages.append({"role": "assistant", "content": reply.content})
        return self._run_tools(calls, may_look)

    def _run_tools(self, calls: list[Json], may_look: bool) -> "_Accepted[T] | str | None":
        results, problem = [], None if may_look else "it kept looking things up"
        for call in calls:
            try:
                if call["name"] == self._submit.name:
                    self._open_calls = calls
                    return _Accepted(self._submit.call(call["input"]))
                results.append(_result(call, self._look_up(call, may_look)))
            except (SimmerError, ValidationError) as error:
                results.append(_result(call, _explain(error), is_error=True))
                if call["name"] not in self._lookups:
                    problem = _explain(error)
        self._say(results)
        return problem

    def _look_up(self, call: Json, may_look: bool) -> str:
        if call["name"] not in self._lookups:
            raise BadReply(f"there is no such tool; answer with {self._submit.name}")
        if not may_look:
            raise BadReply(f"no look-ups are left; answer with {self._submit.name}")
        return self._lookups[call["name"]].call(call["input"])

    def _say(self, content: list[Json]) -> None:
        self._messages.append({"role": "user", "content": content})

    def _request(self, cache_turns: bool) -> Json:
        messages = list(self._messages)
        if cache_turns:  # a model that has begun to look things up tends to go on
            *earlier, last = messages[-1]["content"]
            messages[-1] = {"role": "user", "content": [*earlier, last | _CACHED]}
        tools = [_definition(tool) for tool in self._lookups.values()]
        return {
            "system": self._system,
            "tools": [*tools, _definition(self._submit) | {"strict": True}],
            "messages": messages,
        }


@dataclass(frozen=True)
class _Accepted(Generic[T]):
    answer: T


def _definition(tool: Tool[Any]) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.schema}


def _result(call: Json, text: str, **flags: Any) -> Json:
    return {"type": "tool_result", "tool_use_id": call["id"], "content": text, **flags}


def _explain(error: SimmerError | ValidationError) -> str:
    if isinstance(error, SimmerError):
        return str(error)
    return "; ".join(f"`{'.'.join(map(str, e['loc']))}`: {e['msg']}" for e in error.errors()[:5])
