"""The most that an application's request can cost."""

import json

from bot.gateway.restrictions import parts_of
from bot.gateway.routes import CHAT, Route
from bot.model.caller import FIRST_OUTPUT_LIMIT
from bot.model.catalog import ModelSpec
from bot.model.messages import Json
from bot.model.usage import Tokens

_FRAMING_TOKENS, _TOOL_FRAMING_TOKENS = 20, 2_000
_IMAGE_TOKENS = 50_000  # a few bytes can hold a large image
_LARGEST_WINDOW = 1_000_000
_IMAGES = ("image", "image_url", "input_image")
_DOCUMENTS = ("file", "input_file")


def with_a_limit(route: Route, body: Json, spec: ModelSpec) -> Json:
    """OpenAI's APIs need no limit on the reply, but a reservation does."""
    is_free = not spec.price(Tokens(output=1000)).cost_usd
    if is_free or not route.limits or any(map(body.get, route.limits)):
        return body
    # A server that does not know the newer name ignores it, and would write without a limit.
    name = "max_tokens" if route is CHAT and spec.may_cut_input else route.limits[0]
    return body | {name: min(spec.output_tokens, FIRST_OUTPUT_LIMIT)}


def most_output(route: Route, body: Json) -> int:
    limit: int = max((body.get(name) or 0 for name in route.limits), default=0)
    return limit * int(body.get("n") or 1)


def dearest_prompt(route: Route, body: Json, spec: ModelSpec, stored_tokens: int) -> Tokens:
    """No token of text is shorter than a byte. `stored_tokens` are those that it refers to."""
    text, window = json.dumps(body, ensure_ascii=False), spec.context_tokens or _LARGEST_WINDOW
    count = len(text.encode()) + stored_tokens
    count += _TOOL_FRAMING_TOKENS if body.get("tools") else _FRAMING_TOKENS
    if not route.limits:  # each text to embed has a window of its own
        return Tokens(input=count)
    for part in parts_of(route, body):
        is_pdf = part.get("type") in _DOCUMENTS or part.get("media_type") == "application/pdf"
        count += window if is_pdf else _IMAGE_TOKENS * (part.get("type") in _IMAGES)
    return spec.dearest_input(min(count, window), '"cache_control"' in text, '"1h"' in text)
