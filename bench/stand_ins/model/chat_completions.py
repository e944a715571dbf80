"""OpenAI's Chat Completions protocol, put into the form in which the stand-in's answers work."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from bench.stand_ins.model.cache import Bill
from bot.demo.loopback import Answer
from bot.demo.model.streaming import tokens_in
from bot.model.messages import Json
from bot.model.openai_format import TOOLS_LEAD_IN

_FINISH_REASONS = {"max_tokens": "length", "refusal": "content_filter"}


@dataclass(frozen=True)
class ChatServer:
    """The ways in which servers of this protocol differ."""

    window: int | None = None  # vLLM refuses a request whose length limit does not fit in it
    reads_at_most: int | None = None  # Ollama drops earlier messages, and then part of the last
    can_think: bool = True  # Ollama refuses an effort for a model that cannot
    can_force_schema: bool = True
    writes_cache: bool = False  # OpenAI does so unasked, and bills it
    errors_like: Literal["openai", "gemini", "openrouter"] = "openai"

    def refusal(self, request: Json, input_tokens: int) -> Answer | None:
        total = input_tokens + _length_limit(request)
        if self.window and total > self.window:
            return self._error(
                f"This model's maximum context length is {self.window} tokens. "
                f"However, you requested {total} tokens."
            )
        if "reasoning_effort" in request and not self.can_think:
            return self._error(f'"{request["model"]}" does not support thinking')
        if "response_format" in request and not self.can_force_schema:
            return self._error("The schema is too complex.")
        return None

    def as_read(self, request: Json) -> Json:
        while self.reads_at_most and request["messages"][1:]:
            if tokens_in(request) <= self.reads_at_most:
                break
            request = request | {"messages": request["messages"][1:]}
        return request

    def billed(self, bill: Bill) -> Bill:
        bill = replace(bill, fresh=min(bill.fresh, self.reads_at_most or bill.fresh))
        return replace(bill, fresh=0, written=bill.fresh) if self.writes_cache else bill

    def _error(self, message: str) -> Answer:
        error: Json = {"error": {"code": 400, "message": message}}
        if self.errors_like == "openrouter":
            outer = {"message": "Provider returned error", "metadata": {"raw": json.dumps(error)}}
            return Answer(400, {"error": outer})
        return Answer(400, [error] if self.errors_like == "gemini" else error)


def _length_limit(request: Json) -> int:
    return int(request.get("max_completion_tokens") or request["max_tokens"])


def as_messages_request(request: Json) -> Json:
    messages = [message for message in request["messages"] if message["role"] != "system"]
    system = "".join(m["content"] for m in request["messages"] if m["role"] == "system")
    system, _, listed = system.partition(f"\n\n{TOOLS_LEAD_IN}")
    tools = [
        {"name": tool["name"], "description": tool["description"], "input_schema": tool["schema"]}
        for tool in map(json.loads, filter(None, listed.split("\n")))
    ]
    translated = {
        "model": request["model"],
        "max_tokens": _length_limit(request),
        "system": system or None,
        "tools": tools or None,
        "messages": messages,
        "temperature": request.get("temperature"),
    }
    return {name: value for name, value in translated.items() if value is not None}


def chat_objections(request: Json) -> Iterator[str]:
    roles = [message["role"] for message in request["messages"] if message["role"] != "system"]
    if roles != ["user", "assistant"] * (len(roles) // 2) + ["user"]:
        yield "messages: roles must alternate"
    if "response_format" in request:
        yield from _in_schema(request["response_format"]["json_schema"]["schema"])


def _in_schema(schema: Json) -> Iterator[str]:
    fields = schema.get("properties", {})
    is_closed = schema.get("additionalProperties") is False and schema["required"] == list(fields)
    if schema.get("type") == "object" and not is_closed:
        yield "response_format: an object must require all of its properties and allow no other"
    for child in (*fields.values(), *schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from _in_schema(child)


def text_chunks(content: list[Json]) -> Iterator[bytes]:
    for block in content:
        call = {"call": {"tool": block.get("name"), "arguments": block.get("input")}}
        text = block["text"] if block["type"] == "text" else json.dumps(call)
        yield _chunk(choices=[{"index": 0, "delta": {"content": text}}])


def last_chunks(stop_reason: str, bill: Bill, output_tokens: int) -> Iterator[bytes]:
    reason = _FINISH_REASONS.get(stop_reason, "stop")
    yield _chunk(choices=[{"index": 0, "delta": {}, "finish_reason": reason}])
    usage: Json = {"prompt_tokens": bill.fresh + bill.written, "completion_tokens": output_tokens}
    if bill.written:
        usage["prompt_tokens_details"] = {"cache_write_tokens": bill.written}
    yield _chunk(choices=[], usage=usage)
    yield b"data: [DONE]\n\n"


def error_chunk(kind: str) -> bytes:
    return _chunk(error={"type": kind, "message": kind})


def _chunk(**fields: object) -> bytes:
    return f"data: {json.dumps({'object': 'chat.completion.chunk', **fields})}\n\n".encode()
