"""An append-only conversation that ends when the model submits an acceptable answer."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from pydantic import ValidationError

from bot.errors import SimmerError
from bot.model.caller import Caller
from bot.model.messages import Message, ModelRequest, Reply, Text, ToolCall, ToolResult
from bot.model.tools import Tool

log = logging.getLogger(__name__)
T = TypeVar("T")

CORRECTIONS = 2
LOOKUP_TURNS = 8
_TOO_LONG = "the reply ran past the most that the model can write"
_DISCARDED = {"length": _TOO_LONG, "malformed": "the reply did not fit the tool's schema"}


class BadReply(SimmerError):
    """The model was given its chances and did not produce a usable answer."""


class Conversation(Generic[T]):
    def __init__(
        self, caller: Caller, system: str, submit: Tool[T], lookups: Sequence[Tool[str]] = ()
    ) -> None:
        self._caller = caller
        self._system = system
        self._submit = submit
        self._lookups = {tool.name: tool for tool in lookups}
        self._messages: list[Message] = []
        self._said: list[Text | ToolResult] = []  # the last message, which is ours
        self._open_calls: list[ToolCall] = []

    def ask(self, *paragraphs: str, cached: Sequence[str] = ()) -> T:
        """The answer that is submitted. Asking again continues the talk.

        The `cached` texts come first, and all up to the end of each is stored for later calls.
        """
        received = [ToolResult(call.id, "Received.") for call in self._open_calls]
        self._open_calls = []
        prefixes = [Text(text, cached=True) for text in cached]
        rest = Text("\n\n".join(filter(None, paragraphs)))
        self._say(*received, *(part for part in (*prefixes, rest) if part.text))
        problems: list[str] = []
        lookups = 0
        while True:
            request = self._request(lookups)
            outcome = self._take(self._caller.call(request), request.may_look)
            if isinstance(outcome, _Accepted):
                return outcome.answer
            if outcome is None:
                lookups += 1
                continue
            log.info("%s was asked for again: %s", self._submit.name, outcome)
            problems.append(outcome)
            # The longest replies are the dearest, so they get one more try and not two.
            if len(problems) > CORRECTIONS or problems.count(_TOO_LONG) > 1:
                raise BadReply(f"no usable answer in {len(problems)} tries; last, {outcome}")

    def _take(self, reply: Reply, may_look: bool) -> "_Accepted[T] | str | None":
        """The answer; or what was wrong with the reply; or None after a look-up."""
        if reply.stop == "refusal":
            raise BadReply(f"the model declined to answer {reply.explanation}".strip())
        if reply.stop == "context":
            raise BadReply("the request is larger than the model's context window")
        problem = _DISCARDED.get(reply.stop)
        answers = sum(call.name == self._submit.name for call in reply.calls)
        if answers > 1 and self._submit.could_be_split:
            problem = "the reply called the tool more than once"
        if problem:
            self._say(Text(f"Your last reply was discarded: {problem}. Make one short call."))
            return problem
        if reply.calls or reply.text.strip():
            self._messages.append(Message("assistant", reply.parts))
        if not reply.calls:
            self._say(Text(f"Text is not read. Call the {self._submit.name} tool now."))
            return f"it answered in prose and did not call `{self._submit.name}`"
        return self._run_tools(reply.calls, may_look)

    def _run_tools(self, calls: list[ToolCall], may_look: bool) -> "_Accepted[T] | str | None":
        results, problem = [], None if may_look else "it kept looking things up"
        for call in calls:
            try:
                if call.name == self._submit.name:
                    accepted = _Accepted(self._submit.call(call.arguments))
                    self._open_calls = calls
                    return accepted
                results.append(ToolResult(call.id, self._look_up(call, may_look)))
            except (SimmerError, ValidationError) as error:
                results.append(ToolResult(call.id, _explain(error), is_error=True))
                if call.name not in self._lookups:
                    problem = _explain(error)
        self._say(*results)
        return problem

    def _look_up(self, call: ToolCall, may_look: bool) -> str:
        if call.name not in self._lookups:
            raise BadReply(f"there is no such tool; answer with {self._submit.name}")
        if not may_look:
            raise BadReply(f"no look-ups are left; answer with {self._submit.name}")
        return self._lookups[call.name].call(call.arguments)

    def _say(self, *parts: Text | ToolResult) -> None:
        self._said = list(parts)
        self._messages.append(Message("user", parts))

    def _request(self, lookups: int) -> ModelRequest:
        messages = list(self._messages)
        if lookups:  # a model that has begun to look things up tends to go on
            *earlier, last = self._said
            messages[-1] = Message("user", (*earlier, replace(last, cached=True)))
        return ModelRequest(
            system=self._system,
            messages=tuple(messages),
            lookups=tuple(self._lookups.values()),
            submit=self._submit,
            may_look=lookups < LOOKUP_TURNS,
        )


@dataclass(frozen=True)
class _Accepted(Generic[T]):
    answer: T


def _explain(error: SimmerError | ValidationError) -> str:
    if isinstance(error, SimmerError):
        return str(error)
    return "; ".join(f"`{'.'.join(map(str, e['loc']))}`: {e['msg']}" for e in error.errors()[:5])
