"""A stand-in for the models that an application calls: four APIs, streamed or not, with a bill."""

import json
import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from bot.demo.loopback import Answer, Call
from bot.demo.model.streaming import block_events, event, tokens_in, tool_use
from bot.model.messages import Json
from bot.model.usage import Tokens


@dataclass(frozen=True)
class Asked:
    path: str
    request: Json
    headers: dict[str, str]

    @property
    def text(self) -> str:
        """All that the model reads."""
        fields = ("system", "instructions", "messages", "input")
        return json.dumps([self.request.get(name) for name in fields], ensure_ascii=False)

    @property
    def tool_to_call(self) -> str | None:
        """The first that is offered, until there is a result."""
        results = ('"tool_result"', '"role": "tool"', '"function_call_output"')
        if not self.request.get("tools") or any(mark in self.text for mark in results):
            return None
        tool = self.request["tools"][0]
        return str(tool.get("function", tool)["name"])


class Provider:
    """Takes what is not a role's request. Give `intercept` to a server's interceptors."""

    def __init__(self, key: str) -> None:
        self.reply: Callable[[Asked], str | Answer] = lambda asked: "ok"
        self.seconds_per_call = 0.0
        self.asked: list[Asked] = []
        self.bills: list[tuple[str, Tokens]] = []  # each with its model
        self._key = key

    def intercept(self, call: Call, proceed: Callable[[], Answer]) -> Answer:
        return proceed() if b'"submit_' in call.body else self.respond(call)

    def respond(self, call: Call) -> Answer:
        if call.headers.get("authorization") != f"Bearer {self._key}":
            return Answer(401, {"error": {"message": "invalid API key"}})
        self.asked.append(asked := Asked(call.path, call.json, dict(call.headers)))
        reply = self.reply(asked)
        if isinstance(reply, Answer):
            return reply
        tokens = Tokens(tokens_in(asked.text), 0 if "embed" in call.path else tokens_in(reply) + 1)
        self.bills.append((asked.request["model"], tokens))
        time.sleep(self.seconds_per_call)
        whole, stream = FORMATS[call.path](asked, reply, tokens)
        if asked.request.get("stream"):
            return Answer(200, stream, {"Content-Type": "text/event-stream"})
        return Answer(200, whole)


_ARGUMENTS = {"query": "refunds"}
Written = tuple[Json, Iterator[bytes]]


def _message(asked: Asked, text: str, tokens: Tokens) -> Written:
    tool = asked.tool_to_call
    block = tool_use(tool, _ARGUMENTS) if tool else {"type": "text", "text": text}
    usage = {"input_tokens": tokens.input, "output_tokens": tokens.output}
    ending = {"stop_reason": "tool_use" if tool else "end_turn", "stop_sequence": None}
    start = {"id": _id("msg"), "type": "message", "role": "assistant"}
    start |= {"model": asked.request["model"]}
    events = (
        event(
            "message_start", message=start | {"content": [], "usage": usage | {"output_tokens": 1}}
        ),
        *block_events(0, block),
        event("message_delta", delta=ending, usage={"output_tokens": tokens.output}),
        event("message_stop"),
    )
    return start | ending | {"content": [block], "usage": usage}, iter(events)


def _completion(asked: Asked, text: str, tokens: Tokens) -> Written:
    message: Json = {"role": "assistant", "content": text}
    if tool := asked.tool_to_call:
        function = {"name": tool, "arguments": json.dumps(_ARGUMENTS)}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    ending = {"index": 0, "finish_reason": "tool_calls" if tool else "stop"}
    usage = {"prompt_tokens": tokens.input, "completion_tokens": tokens.output}
    usage["total_tokens"] = tokens.input + tokens.output
    start = {"id": _id("chatcmpl"), "created": 1, "model": asked.request["model"]}
    chunks: list[Json] = [
        {"choices": [{"index": 0, "delta": message}]},
        {"choices": [ending | {"delta": {}}]},
    ]
    if (asked.request.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    lines = [json.dumps(start | {"object": "chat.completion.chunk"} | it) for it in chunks]
    whole = {"object": "chat.completion", "choices": [ending | {"message": message}]}
    return start | whole | {"usage": usage}, (
        f"data: {it}\n\n".encode() for it in (*lines, "[DONE]")
    )


def _response(asked: Asked, text: str, tokens: Tokens) -> Written:
    part: Json = {"type": "output_text", "text": text, "annotations": []}
    item: Json = {"id": _id("msg"), "type": "message", "role": "assistant", "content": [part]}
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    empty: Json = {"content": []}
    between = [
        event("response.content_part.added", **place, part=part | {"text": ""}),
        event("response.output_text.delta", **place, delta=text),
        event("response.output_text.done", **place, text=text),
    ]
    if tool := asked.tool_to_call:
        arguments, empty = json.dumps(_ARGUMENTS), {"arguments": ""}
        item = {"id": item["id"], "type": "function_call", "call_id": _id("call"), "name": tool}
        item["arguments"] = arguments
        between = [event("response.function_call_arguments.delta", **place, delta=arguments)]
    item["status"] = "completed"
    usage: dict[str, Any] = {"input_tokens": tokens.input, "output_tokens": tokens.output}
    usage |= {"input_tokens_details": {"cached_tokens": 0}}
    usage |= {"output_tokens_details": {"reasoning_tokens": 0}}
    usage["total_tokens"] = tokens.input + tokens.output
    start = {"id": _id("resp"), "object": "response", "created_at": 1, "output": []}
    start |= {"model": asked.request["model"], "status": "in_progress"}
    whole = start | {"status": "completed", "output": [item], "usage": usage}
    events = (
        event("response.created", response=start),
        event("response.output_item.added", output_index=0, item=item | empty),
        *between,
        event("response.output_item.done", output_index=0, item=item),
        event("response.completed", response=whole),
    )
    return whole, iter(events)


def _embedding(asked: Asked, text: str, tokens: Tokens) -> Written:
    data = [{"object": "embedding", "index": 0, "embedding": [0.25, 0.5]}]
    usage = {"prompt_tokens": tokens.input, "total_tokens": tokens.input}
    return {"object": "list", "model": asked.request["model"], "data": data, "usage": usage}, iter(
        ()
    )


def _id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(8)}"


FORMATS = {
    "/v1/messages": _message,
    "/v1/chat/completions": _completion,
    "/v1/responses": _response,
    "/v1/embeddings": _embedding,
}
