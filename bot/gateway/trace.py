"""What each of an application's calls sent and got, as a role reads it."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from bot.gateway.reply import Recording
from bot.gateway.routes import Route
from bot.markup import head_and_tail
from bot.model.messages import Json, well_formed
from bot.redaction import Redactor

_TEXT_CHARACTERS = 600
_SAYING = ("text", "content", "partial_json", "arguments", "output", "refusal")
_HOLDING = ("choices", "message", "delta", "content_block", "tool_calls", "function", "response")
_MEDIA = ("image", "image_url", "input_image", "document", "file", "input_file")


@dataclass(frozen=True)
class TracedCall:
    heading: str
    sent: tuple[str, ...]
    got: str


def answered_step(
    route: Route, body: Json, model: str, recording: Recording, events: list[Json]
) -> TracedCall:
    usage = recording.usage
    heading = (
        f"{model}, {usage.all_input_tokens:,} tokens in and {usage.output_tokens:,} out, "
        f"${usage.cost_usd:.5f}, {recording.seconds:.1f} s"
    )
    # The last event of a response repeats all of it.
    pieces = _words(events[-1:] if "response" in events[-1] else events)
    got = well_formed("".join(pieces)).strip()
    return TracedCall(heading, tuple(_sent(route, body)), got if route.limits else "[embeddings]")


def failed_step(why: str) -> TracedCall:
    return TracedCall("it failed", (), why)


def shortened(step: TracedCall, redact: Redactor) -> TracedCall:
    """It is redacted first, since half a secret would not be recognised."""
    *sent, got = (head_and_tail(redact(it), _TEXT_CHARACTERS) for it in (*step.sent, step.got))
    return TracedCall(redact(step.heading), tuple(sent), got)


def as_text(steps: Iterable[TracedCall]) -> str:
    """A conversation grows from call to call, so each of its messages is given once."""
    rows, seen = [], set[str]()
    for number, step in enumerate(steps, 1):
        rows.append(f"Call {number}: {step.heading}")
        rows += [f"Sent as {text}" for text in step.sent if text not in seen]
        rows.append(f"Got: {step.got or '(nothing)'}")
        seen.update(step.sent)
    return "\n".join(rows)


def in_brief(trace: str, given: str, seen: set[str]) -> str:
    """`seen` is what earlier cases' traces sent. The first shows how the calls hand text on.

    So a later one leaves out the calls' figures, a system prompt, and what is only handed on.
    """
    rows, is_first, known = [], not seen, {given}
    for row in re.split(r"\n(?=Call \d+: |Sent as |Got: )", trace):
        label, _, text = row.partition(": ")
        if label.startswith("Call "):
            rows.append(row if is_first else row.partition(",")[0])
        elif is_first or label == "Got" or not (row in seen or text in known):
            rows.append(row)
        seen.add(row)
        known.add(text)
    return "\n".join(rows)


def _sent(route: Route, body: Json) -> Iterator[str]:
    for name in route.content:
        value = body.get(name)
        for turn in value if isinstance(value, list) and name != "system" else [value]:
            whose = turn.get("role") or turn.get("type") if isinstance(turn, dict) else name
            if text := "".join(_words(turn)).strip():
                yield f"{whose}: {text}"


def _words(value: Any) -> Iterator[str]:
    """The three APIs nest their texts and tool calls differently, under much the same names."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _words(item)
    elif isinstance(value, dict) and value.get("type") in _MEDIA:
        yield f" [{value['type']}] "
    elif isinstance(value, dict):
        if value.get("name"):
            yield f" [tool {value['name']}] "
        if value.get("type") == "tool_use" and value.get("input"):
            yield json.dumps(value["input"], ensure_ascii=False)
        for name in (*_SAYING, *_HOLDING):
            yield from _words(value.get(name))
