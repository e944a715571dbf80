"""Requests and replies as Anthropic's Messages API writes them. This needs no SDK."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from bot.errors import TransientError
from bot.model.messages import (
    Json,
    ModelRequest,
    Opaque,
    Part,
    Reply,
    StopReason,
    Text,
    ToolCall,
    ToolResult,
    is_cached,
    json_object,
    well_formed,
)
from bot.model.progress import Progress, billing_of
from bot.model.usage import Tokens

# A weak model may repeat its answer until its tokens run out. A reply with fewer answers than
# this is read to its end, where its bill is.
_RUNAWAY_ANSWERS = 8
_STOPS: dict[str, StopReason] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "context",
    "refusal": "refusal",
    "schema_enforcement_failed": "malformed",
}
_DELTAS = ("text", "partial_json", "thinking", "signature")


def request_body(request: ModelRequest) -> Json:
    lifetime = {"ttl": "1h"} if request.caches_for_an_hour else {}
    messages = []
    for message in request.messages:
        blocks = []
        for part in message.parts:
            if isinstance(part, Text) and not part.text.strip() and len(message.parts) > 1:
                continue  # the API rejects blank text, even its own
            blocks.append(_block(part))
            if is_cached(part):
                blocks[-1]["cache_control"], lifetime = {"type": "ephemeral", **lifetime}, {}
        messages.append({"role": message.role, "content": blocks})
    tools: list[Json] = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
        for tool in request.tools
    ]
    if request.submit and request.forces_schema:
        tools[-1]["strict"] = True
    body = {
        "stream": True,
        "max_tokens": request.max_tokens,
        "system": well_formed(request.system) if request.system.strip() else None,
        "tools": tools or None,
        "messages": messages,
        "output_config": {"effort": request.effort} if request.effort else None,
        "temperature": request.temperature,
    }
    return {name: value for name, value in body.items() if value is not None}


def _block(part: Part) -> Json:
    match part:
        case Text():
            return {"type": "text", "text": well_formed(part.text)}
        case ToolCall():
            return {"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments}
        case ToolResult():
            text = well_formed(part.text)
            result = {"type": "tool_result", "tool_use_id": part.call_id, "content": text}
            return {**result, "is_error": True} if part.is_error else result
        case Opaque():
            return part.block


def read_reply(
    events: Iterable[Json], request: ModelRequest, progress: Progress, quote: Callable[[str], str]
) -> Reply:
    """Puts a stream's events together. The SDK's own reader fails on input that is not JSON."""
    blocks: dict[int, Json] = {}
    deltas: dict[int, list[Json]] = defaultdict(list)
    usage: Json = {}
    ending: Json = {}
    submit, answers = request.submit.name if request.submit else "", 0
    for event in events:
        match event.get("type"):
            case "message_start":
                usage = event["message"].get("usage", {})
                tokens = tokens_of(usage)
                progress.report("input" if tokens.all_input else "unknown", tokens)
            case "content_block_start":
                answers += event["content_block"].get("name") == submit
                if answers >= _RUNAWAY_ANSWERS:
                    ending = {"stop_reason": "tool_use"}
                    break
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                deltas[event["index"]].append(event["delta"])
            case "message_delta":
                ending = event["delta"]
                if last := event.get("usage"):
                    # A gateway's zeros must not wipe out what the first event counted.
                    usage |= {name: count for name, count in last.items() if count}
                    tokens = replace(tokens_of(usage), output=last.get("output_tokens", 0))
                    progress.report(billing_of(tokens, bool(blocks)), tokens)
    if not ending.get("stop_reason"):
        raise TransientError("the reply was cut off")
    parts = [_part(block, deltas[index]) for index, block in blocks.items()]
    stop = _STOPS.get(ending["stop_reason"], "malformed" if None in parts else "finished")
    details = ending.get("stop_details") or {}
    why = ": ".join(filter(None, [details.get("category"), details.get("explanation")]))
    return Reply(tuple(filter(None, parts)), stop, why and f"({quote(why)})")


def _part(block: Json, deltas: list[Json]) -> Part | None:
    """None for a tool call whose input cannot be read."""
    for name in _DELTAS:
        if pieces := [delta[name] for delta in deltas if name in delta]:
            block = block | {name: block.get(name, "") + "".join(pieces)}
    if block["type"] == "text":
        return Text(well_formed(block.get("text", "")))
    if block["type"] != "tool_use":
        return Opaque(block)
    text = block.get("partial_json")
    arguments = json_object(text) if text else block.get("input", {})
    return None if arguments is None else ToolCall(block["id"], block["name"], arguments)


def tokens_of(usage: Json) -> Tokens:
    count = usage.get
    for_an_hour = (count("cache_creation") or {}).get("ephemeral_1h_input_tokens", 0)
    return Tokens(
        input=count("input_tokens", 0),
        output=count("output_tokens", 0),
        cache_read=count("cache_read_input_tokens", 0),
        cache_write=max(count("cache_creation_input_tokens", 0) - for_an_hour, 0),
        hour_cache_write=for_an_hour,
    )
