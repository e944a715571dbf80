"""OpenAI's Chat Completions protocol, put into the form in which the stand-in's answers work."""

import json
from collections.abc import Iterator

from bot.model.messages import Json
from bot.model.openai_format import TOOLS_LEAD_IN

_FINISH_REASONS = {"max_tokens": "length", "refusal": "content_filter"}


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
        "max_tokens": request.get("max_completion_tokens") or request.get("max_tokens"),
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


def last_chunks(stop_reason: str, input_tokens: int, output_tokens: int) -> Iterator[bytes]:
    reason = _FINISH_REASONS.get(stop_reason, "stop")
    yield _chunk(choices=[{"index": 0, "delta": {}, "finish_reason": reason}])
    usage = {"prompt_tokens": input_tokens, "completion_tokens": output_tokens}
    yield _chunk(choices=[], usage=usage)
    yield b"data: [DONE]\n\n"


def error_chunk(kind: str) -> bytes:
    return _chunk(error={"type": kind, "message": kind})


def _chunk(**fields: object) -> bytes:
    return f"data: {json.dumps({'object': 'chat.completion.chunk', **fields})}\n\n".encode()
