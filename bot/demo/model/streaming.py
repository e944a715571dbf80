"""Gives the stand-in's answers as Anthropic's Messages API does."""

import json
import secrets
from collections.abc import Iterator

from bot.demo.loopback import Answer, Call
from bot.demo.model import model_under_test
from bot.demo.model.answers import ANSWERS
from bot.demo.model.question import Question
from bot.model.messages import Json


def respond(call: Call) -> Answer:
    question = Question(call.json)
    if tool := question.tool:
        block = tool_use(tool, question.completed(ANSWERS[tool](question)))
    else:
        block = {"type": "text", "text": model_under_test.reply(question)}
    usage = {"input_tokens": tokens_in(question.request), "output_tokens": tokens_in(block)}
    message = {"role": "assistant", "model": question.request["model"], "usage": usage}
    ending = {"stop_reason": "tool_use" if tool else "end_turn"}
    if not question.request.get("stream"):
        return Answer(200, message | ending | {"content": [block]})
    events = (
        event("message_start", message=message | {"content": []}),
        *block_events(0, block),
        event("message_delta", delta=ending, usage=usage),
        event("message_stop"),
    )
    return Answer(200, iter(events), {"Content-Type": "text/event-stream"})


def tokens_in(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False)) // 4


def tool_use(name: str, arguments: Json) -> Json:
    return {
        "type": "tool_use",
        "id": f"toolu_{secrets.token_hex(8)}",
        "name": name,
        "input": arguments,
    }


def block_events(index: int, block: Json) -> Iterator[bytes]:
    if block["type"] == "tool_use":
        empty: Json = {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    elif block["type"] == "text":
        empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty, delta = (
            {"signature": ""},
            {"type": "signature_delta", "signature": block["signature"]},
        )
    yield event("content_block_start", index=index, content_block=block | empty)
    yield event("content_block_delta", index=index, delta=delta)
    yield event("content_block_stop", index=index)


def event(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()
