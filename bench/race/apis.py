"""What differs between Anthropic's Messages API and OpenAI's chat API."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from bench.race.application import Json


class Api(Protocol):
    name: str
    path: str
    length_field: str

    def headers(self, key: str) -> dict[str, str]: ...
    def tokens(self, reply: Json) -> int: ...
    def stream(self, reply: Json) -> Iterator[str]: ...


@dataclass(frozen=True)
class Model:
    api: Api
    url: str
    name: str
    key: str = field(repr=False)


class Anthropic:
    name, path, length_field = "anthropic", "/v1/messages", "max_tokens"

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2026-10-21"} | _bearer(key)

    def tokens(self, reply: Json) -> int:
        return sum(n or 0 for name, n in reply["usage"].items() if name.endswith("put_tokens"))

    def stream(self, reply: Json) -> Iterator[str]:
        def event(kind: str, **data: object) -> str:
            return f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"

        yield event("message_start", message={**reply, "content": [], "stop_reason": None})
        for index, block in enumerate(reply["content"]):
            yield event("content_block_start", index=index, content_block=block)
            yield event("content_block_stop", index=index)
        ending = {name: reply.get(name) for name in ("stop_reason", "stop_sequence")}
        yield event("message_delta", delta=ending, usage=reply["usage"])
        yield event("message_stop")


class OpenAi:
    name, path, length_field = "openai", "/chat/completions", "max_completion_tokens"

    def headers(self, key: str) -> dict[str, str]:
        return _bearer(key)

    def tokens(self, reply: Json) -> int:
        return int(reply["usage"]["prompt_tokens"] + reply["usage"]["completion_tokens"])

    def stream(self, reply: Json) -> Iterator[str]:
        choice = reply["choices"][0]
        delta = dict(choice["message"])
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(calls)]
        whole = {"index": 0, "delta": delta, "finish_reason": choice["finish_reason"]}
        chunk = {**reply, "object": "chat.completion.chunk"}
        yield f"data: {json.dumps({**chunk, 'choices': [whole], 'usage': None})}\n\n"
        yield f"data: {json.dumps({**chunk, 'choices': []})}\n\n"
        yield "data: [DONE]\n\n"


APIS: dict[str, Api] = {api.name: api for api in (Anthropic(), OpenAi())}


def without_timings(request: Json) -> Json:
    """Simmer's traces and cache marks go by how long calls took, which differs on resuming."""

    def unmarked(fields: Json) -> Json:
        return {name: value for name, value in fields.items() if name != "cache_control"}

    text = re.sub(r"(out, \$[\d.]+), [\d.]+ s", r"\1", json.dumps(request))
    return dict(json.loads(text, object_hook=unmarked))


def case_key(request: Json) -> Json:
    """The same for every way of spelling one prompt, one input and their settings."""
    rest = dict(request)
    turns = [{"role": "system", "content": rest.pop("system", "")}, *rest.pop("messages")]
    return {
        "turns": [[turn["role"], _text(turn["content"])] for turn in turns if turn["content"]],
        "max_tokens": rest.pop("max_completion_tokens", None) or rest.pop("max_tokens", None),
        "temperature": float(rest.pop("temperature", 1)),
        **rest,
    }


def _text(content: str | list[Json]) -> str:
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _bearer(key: str) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}
