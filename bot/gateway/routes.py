"""The four APIs that the gateway speaks, and what differs between them."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from bot.errors import Refusal
from bot.model import anthropic_format, openai_format
from bot.model.messages import Json
from bot.model.usage import Tokens
from bot.settings import ModelApi


@dataclass(frozen=True, kw_only=True)
class Route:
    path: str  # after `/v1`
    api: ModelApi
    fields: frozenset[str]  # those of a request that reach nothing, and that cost nothing extra
    content: tuple[str, ...]  # the fields that the model reads
    limits: tuple[str, ...]  # the fields that limit the reply's length; none if it writes nothing
    tokens_of: Callable[[Json], Tokens]
    names_events: bool = True

    def framed(self, event: Json) -> bytes:
        name = f"event: {event.get('type')}\n" if self.names_events else ""
        return f"{name}data: {json.dumps(event)}\n\n".encode()

    @property
    def end_of_stream(self) -> bytes:
        return b"" if self.names_events else b"data: [DONE]\n\n"


def _names(text: str) -> frozenset[str]:
    return frozenset(["model", *text.split()])


def _tokens_of_a_response(usage: Json) -> Tokens:
    renamed = {
        name.replace("input", "prompt").replace("output", "completion"): count
        for name, count in usage.items()
    }
    return openai_format.tokens_of(renamed)


MESSAGES = Route(
    path="/messages",
    api="anthropic",
    fields=_names("""
        system messages max_tokens stream tools tool_choice thinking output_config output_format
        temperature top_p top_k stop_sequences metadata cache_control diagnostics service_tier speed
    """),
    content=("system", "messages"),
    limits=("max_tokens",),
    tokens_of=anthropic_format.tokens_of,
)
CHAT = Route(
    path="/chat/completions",
    api="openai",
    fields=_names("""
        messages max_tokens max_completion_tokens n stream stream_options tools tool_choice
        parallel_tool_calls functions function_call response_format reasoning_effort verbosity
        temperature top_p stop seed frequency_penalty presence_penalty logit_bias logprobs
        top_logprobs metadata store user safety_identifier prompt_cache_key prompt_cache_retention
        prompt_cache_options service_tier top_k min_p repetition_penalty chat_template_kwargs
    """),
    content=("messages",),
    limits=("max_completion_tokens", "max_tokens"),
    tokens_of=openai_format.tokens_of,
    names_events=False,
)
RESPONSES = Route(
    path="/responses",
    api="openai",
    fields=_names("""
        instructions input previous_response_id max_output_tokens stream stream_options tools
        tool_choice parallel_tool_calls text reasoning include truncation temperature top_p
        top_logprobs metadata store user safety_identifier prompt_cache_key prompt_cache_retention
        prompt_cache_options service_tier
    """),
    content=("instructions", "input"),
    limits=("max_output_tokens",),
    tokens_of=_tokens_of_a_response,
)
EMBEDDINGS = Route(
    path="/embeddings",
    api="openai",
    fields=_names("input dimensions encoding_format user"),
    content=("input",),
    limits=(),
    tokens_of=openai_format.tokens_of,
)


def route_at(path: str) -> Route:
    """SDKs disagree on whether their base URL ends in `/v1`, so it may be there or not."""
    for route in (MESSAGES, CHAT, RESPONSES, EMBEDDINGS):
        if path.removeprefix("/v1") == route.path:
            return route
    raise Refusal(
        "The gateway passes on only Messages, Chat Completions, Responses and embeddings."
    )
