"""What the gateway refuses: each would be a way out of the sandbox, or past the budget.

Providers keep adding fields and tools, so whatever is not known to be harmless is refused.
"""

import re
from collections.abc import Collection, Iterator
from typing import Any

from bot.errors import Refusal
from bot.gateway.routes import Route
from bot.markup import code, one_line
from bot.model.messages import Json

_MODEL = re.compile(r"[\w.:/@-]{1,200}", re.ASCII)
_SEARCHING_MODEL = re.compile(r"search|sonar|:online|compound", re.IGNORECASE)
_OWN_TOOL = re.compile(r"function|custom|(bash|text_editor|memory|computer)_\d{8}")
_USUAL_PRICE = {"service_tier": ("auto", "default", "standard_only"), "speed": ("standard",)}
_INLINE_PARTS = """
    text image document base64 content search_result thinking redacted_thinking tool_use tool_result
    image_url file refusal function custom message input_text output_text input_image input_file
    function_call function_call_output custom_tool_call custom_tool_call_output reasoning
    summary_text reasoning_text item_reference
""".split()  # noqa: SIM905
_INERT_FIELDS = ("cache_control", "citations", "annotations", "logprobs", "caller")
_DEEPEST = 30
_ADDRESSES = ("url", "image_url", "file_url", "file_data")


def check(route: Route, body: Json, own_ids: Collection[str]) -> None:
    """`own_ids` name what the provider has stored of this case's earlier calls."""
    if what := next(_objections(route, body, own_ids), None):
        raise Refusal(f"The gateway refuses {what}.")


def parts_of(route: Route, body: Json) -> Iterator[Json]:
    """Every object in what the model reads, apart from a tool call's own arguments."""
    waiting = [(body.get(name), 0) for name in route.content]
    while waiting:
        value, depth = waiting.pop()
        if depth > _DEEPEST:
            raise Refusal("The gateway refuses content that nests so deeply.")
        if isinstance(value, list):
            waiting += [(inner, depth + 1) for inner in value]
        elif isinstance(value, dict):
            yield value
            inert = (*_INERT_FIELDS, "input" if value.get("type") == "tool_use" else "")
            waiting += [(inner, depth + 1) for name, inner in value.items() if name not in inert]


def _objections(route: Route, body: Json, own_ids: Collection[str]) -> Iterator[str]:
    model = body.get("model")
    if not isinstance(model, str) or not _MODEL.fullmatch(model):
        yield "a request that names no model"
    elif _SEARCHING_MODEL.search(model):
        yield f"{_named(model)}, which searches the web"
    for name, value in body.items():
        if name not in route.fields and value is not None and value is not False:
            yield f"the field {_named(name)}, which may reach outside this case or cost extra"
        elif value and value not in _USUAL_PRICE.get(name, [value]):
            yield f"this {_named(name)}, whose price it does not know"
        elif name in (*route.limits, "n") and not (value is None or _is_a_count(value)):
            yield f"a {_named(name)} that is not a whole number above 0"
    for tool in _objects(body.get("tools")):
        if not _OWN_TOOL.fullmatch(str(tool.get("type") or "custom")):
            yield f"the tool {_named(tool['type'])}, which the provider would run"
    if any(str(name) not in own_ids for name in references(body)):
        yield "state at the provider that this case did not make"
    for part in (*parts_of(route, body), *_objects(body.get("prompt_cache_options"))):
        yield from _in_part(part)


def _in_part(part: Json) -> Iterator[str]:
    for name, value in part.items():
        if name in _ADDRESSES and isinstance(value, str):
            if not value.startswith("data:") and (name != "file_data" or ":" in value):
                yield "media by URL: send it inline"
        elif name in ("file_id", "audio") and value:
            yield "state at the provider that this case did not make"
        elif name == "ttl" and value != "30m":
            yield "this `ttl` for OpenAI's cache, whose price it does not know"
        elif name != name.lower():  # some servers read names in any letter case
            yield f"the field {_named(name)}"
    if (part.get("type") or "text") not in _INLINE_PARTS:
        yield f"content of the type {_named(part['type'])}"


def references(body: Json) -> Iterator[object]:
    """The ids by which a request takes up what the provider has stored."""
    if earlier := body.get("previous_response_id"):
        yield earlier
    for options in _objects(body.get("prompt_cache_options")):
        yield from filter(None, [options.get("comparison_response_id")])
    for options in _objects(body.get("diagnostics")):
        yield from filter(None, [options.get("previous_message_id")])
    for item in _objects(body.get("input")):
        is_message = item.get("type") in (None, "message") and item.get("content")
        is_whole = is_message or str(item.get("type")).endswith(("_call", "_output"))
        if item.get("id") and not is_whole:
            yield item["id"]


def _objects(value: Any) -> list[Json]:
    return [it for it in (value if isinstance(value, list) else [value]) if isinstance(it, dict)]


def _is_a_count(value: object) -> bool:
    return type(value) is int and 0 < value < 10**9


def _named(value: object) -> str:
    return code(one_line(str(value), 60))
