"""Requests and replies as OpenAI's Chat Completions API writes them. This needs no SDK.

A tool call is a JSON reply under `response_format`, and not one of the API's own tool calls:
servers of small models enforce the first, and let the model answer the second in prose.
"""

import json
import secrets
from collections.abc import Callable, Iterable

from bot.errors import TransientError
from bot.model.messages import (
    Json,
    ModelRequest,
    Part,
    Reply,
    StopReason,
    Text,
    ToolCall,
    ToolDefinition,
    ToolResult,
    json_object,
    well_formed,
)
from bot.model.progress import Progress, billing_of
from bot.model.tools import strict_object
from bot.model.usage import Tokens

TOOLS_LEAD_IN = (
    "To call a tool, reply with this JSON object and nothing else: "
    '{"call": {"tool": NAME, "arguments": {...}}}. Every reply is one call. The tools are:\n'
)
_STOPS: dict[str, StopReason] = {"length": "length", "content_filter": "refusal"}


def request_body(request: ModelRequest) -> Json:
    """Without the length limit, which servers name in two ways."""
    listed = "\n".join(tool.text for tool in request.tools)
    system = f"{request.system}\n\n{TOOLS_LEAD_IN}{listed}" if listed else request.system
    messages = [{"role": "system", "content": well_formed(system)}] if system else []
    for message in request.messages:
        text = well_formed("\n\n".join(map(_as_text, message.parts)))
        if messages and messages[-1]["role"] == message.role:  # many chat templates need turns
            messages[-1]["content"] += f"\n\n{text}"
        else:
            messages.append({"role": message.role, "content": text})
    body = {
        "messages": messages,
        "reasoning_effort": request.effort,
        "temperature": request.temperature,
        "response_format": _response_format(request),
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    return {name: value for name, value in body.items() if value is not None}


def _as_text(part: Part) -> str:
    if isinstance(part, ToolCall):
        call = {"tool": part.name, "arguments": part.arguments}
        return json.dumps({"call": call}, ensure_ascii=False)
    if isinstance(part, ToolResult):
        return f"The call {'failed' if part.is_error else 'gave'}:\n{part.text}"
    return part.text if isinstance(part, Text) else ""


def _response_format(request: ModelRequest) -> Json | None:
    if not request.submit or not request.forces_schema:
        return None
    calls = list(map(_call_schema, request.tools if request.may_look else [request.submit]))
    call = {"anyOf": calls} if len(calls) > 1 else calls[0]
    schema = strict_object({"call": call})
    return {
        "type": "json_schema",
        "json_schema": {"name": "call", "strict": True, "schema": schema},
    }


def _call_schema(tool: ToolDefinition) -> Json:
    """In a strict schema, even a look-up's optional fields are required."""
    name = {"type": "string", "enum": [tool.name]}
    return strict_object({"tool": name, "arguments": strict_object(tool.schema["properties"])})


def _text_of(content: object) -> str:
    """Some servers send a list of parts, with their thinking among them."""
    match content:
        case str(text) | {"type": "text", "text": str(text)}:
            return text
        case list(parts):
            return "".join(map(_text_of, parts))
    return ""


def tokens_of(usage: Json) -> Tokens:
    """Some servers count thinking only in the total."""
    prompt = usage.get("prompt_tokens", 0)
    details = usage.get("prompt_tokens_details", {})
    read = min(details.get("cached_tokens", 0), prompt)
    written = min(details.get("cache_write_tokens", 0), prompt - read)
    output = max(usage.get("completion_tokens", 0), usage.get("total_tokens", 0) - prompt)
    return Tokens(prompt - read - written, output, read, written)


def read_reply(
    chunks: Iterable[Json], request: ModelRequest, progress: Progress, quote: Callable[[str], str]
) -> Reply:
    """Puts a stream's chunks together."""
    text, refusal, reason, tokens = "", "", "", Tokens()
    for chunk in chunks:
        for choice in chunk.get("choices", ()):
            delta = choice.get("delta", {})
            text += _text_of(delta.get("content"))
            refusal += _text_of(delta.get("refusal"))
            reason = str(choice.get("finish_reason") or reason)
        if usage := chunk.get("usage"):
            tokens = tokens_of(usage)
        progress.report(billing_of(tokens, bool(text)) if reason else "unknown", tokens)
    if reason in ("", "error"):
        raise TransientError("the reply was cut off")
    if refusal:
        return Reply((), "refusal", f"({quote(well_formed(refusal))})")
    text, stop = well_formed(text), _STOPS.get(reason, "finished")
    if request.tools and stop == "finished" and "{" in text:
        return _as_a_call(text)
    return Reply((Text(text),), stop)


def _as_a_call(text: str) -> Reply:
    if text.lstrip().startswith("<think>"):  # some servers leave the thinking in the text
        text = text.partition("</think>")[2]
    # A model that is not forced tends to put a code fence or a sentence around the object.
    match json_object(text[text.find("{") : text.rfind("}") + 1]):
        case {"call": {"tool": str(name), "arguments": dict(arguments)}}:
            return Reply((ToolCall(secrets.token_hex(8), name, arguments),), "finished")
    return Reply((), "malformed")
