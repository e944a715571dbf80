"""What the Messages API rejects with a 400."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from bot.demo.model.question import blocks_of
from bot.model.messages import Json

_PARAMETERS = {"model", "max_tokens", "messages", "system", "tools", "stream", "output_config"}
_STRICT_KEYWORDS = {
    "type",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "enum",
    "anyOf",
}
_BREAKPOINTS = 4


def without_cache_control(block: Json) -> Json:
    return {key: value for key, value in block.items() if key != "cache_control"}


def signature(request: Json, messages: list[Json]) -> str:
    """A thinking block is bound to all that came before it."""
    earlier = [list(map(without_cache_control, blocks_of(message))) for message in messages]
    bound = [request.get("system"), request.get("tools"), earlier]
    return sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()


def objections(request: Json, api_version: str) -> Iterator[str]:
    for name in request.keys() - _PARAMETERS - {"tool_choice", "temperature"}:
        yield f"{name}: not supported for this model"
    if "temperature" in request and re.search(r"claude-[a-z]+-(4-[7-9]|[5-9])", request["model"]):
        yield "temperature: not supported for this model"
    elif "temperature" in request and api_version != "2023-06-01":
        yield f"temperature: not supported in API version {api_version}"
    if request.get("tool_choice", {"type": "auto"})["type"] not in ("auto", "none"):
        yield "tool_choice: forcing a tool is not supported for this model"
    if not 1 <= request.get("max_tokens", 0) <= 128_000:
        yield "max_tokens: must be between 1 and 128000"
    if "output_config" in request and "haiku-4" in request["model"]:
        yield "output_config.effort: not supported for this model"
    messages = request["messages"]
    if not messages or messages[-1]["role"] != "user":
        yield "messages: this model does not support assistant prefill"
    if sum("cache_control" in b for m in messages for b in blocks_of(m)) > _BREAKPOINTS:
        yield f"messages: at most {_BREAKPOINTS} blocks may have cache_control"
    for index in range(len(messages)):
        yield from (f"messages.{index}: {problem}" for problem in _in_message(request, index))
    for tool in request.get("tools", []):
        if tool.get("strict"):
            yield from (f"tools.{tool['name']}: {p}" for p in _in_schema(tool["input_schema"]))


def _in_message(request: Json, index: int) -> Iterator[str]:
    messages = request["messages"]
    blocks = blocks_of(messages[index])
    if not blocks or any(b["type"] == "text" and not b["text"].strip() for b in blocks):
        yield "text content blocks must not be empty"
    before = blocks_of(messages[index - 1]) if index else []
    calls = {block["id"] for block in before if block["type"] == "tool_use"}
    if calls != {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}:
        yield "each tool_use needs its tool_result in the next message"
    for block in blocks:
        if block["type"] == "thinking" and block["signature"] != signature(
            request, messages[:index]
        ):
            yield "the conversation before this thinking block was changed"


def _in_schema(schema: dict[str, Any]) -> Iterator[str]:
    for keyword in schema.keys() - _STRICT_KEYWORDS - {"description"}:
        yield f"`{keyword}` is not supported in a strict schema"
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        yield "additionalProperties must be false"
    for name, child in schema.get("properties", {}).items():
        if not re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name):
            yield f"`{name}` is not a valid property name"
        yield from _in_schema(child)
    for option in schema.get("anyOf", ()):
        yield from _in_schema(option)
    if "items" in schema:
        yield from _in_schema(schema["items"])
