"""The transport through Anthropic's SDK, which takes seconds to import: import this late."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Any

import anthropic

from bot.errors import Refusal, TransientError
from bot.markup import one_line
from bot.model.meter import CHARACTERS_PER_TOKEN
from bot.model.transport import ANSWERED_TWICE, Json, ModelUnavailable, Reply
from bot.model.usage import Tokens
from bot.redaction import Redactor
from bot.settings import Provider, Settings

Client = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex

_CLIENTS: dict[Provider, Callable[..., Client]] = {
    "anthropic": anthropic.Anthropic,
    "bedrock": anthropic.AnthropicBedrock,
    "vertex": anthropic.AnthropicVertex,
    "foundry": anthropic.AnthropicFoundry,
}
_NEEDS = {"bedrock": "botocore", "vertex": "google"}
_ADVICE = {
    401: " Check `ANTHROPIC_API_KEY`.",
    403: " Check what the key may use.",
    404: " Check `model` in the config.",
}


class AnthropicTransport:
    """Keep one per process: it holds the connection pool."""

    def __init__(self, client: Client, redact: Redactor) -> None:
        self._client = client
        self._redact = redact

    def send(self, request: Json, on_progress: Callable[[Tokens], None]) -> Reply:
        try:
            return self._stream(request, on_progress)
        except anthropic.APIStatusError as error:
            raise self._classify(error) from error
        except anthropic.APIConnectionError as error:
            raise TransientError("the connection failed or timed out") from error
        except anthropic.AnthropicError as error:
            raise ModelUnavailable(f"The model call failed: {self._quote(str(error))}") from error

    def _stream(self, request: Json, on_progress: Callable[[Tokens], None]) -> Reply:
        answering = {tool["name"] for tool in request.get("tools", ()) if tool.get("strict")}
        message, characters, answers = None, 0, 0
        with self._client.messages.stream(**request) as stream:
            for event in stream:
                message = stream.current_message_snapshot
                if event.type == "content_block_delta":
                    characters += len(getattr(event.delta, "partial_json", ""))
                    characters += len(getattr(event.delta, "text", ""))
                on_progress(_billed(message, characters))
                if event.type == "content_block_start":
                    answers += getattr(event.content_block, "name", None) in answering
                if answers > 1:  # a weak model may go on like this until its tokens run out
                    return _reply(message.content[:-1], ANSWERED_TWICE)
        if message is None or message.stop_reason is None:
            raise TransientError("the reply was cut off")
        return _reply(message.content, message.stop_reason)

    def _classify(self, error: anthropic.APIStatusError) -> Exception:
        status, said = error.status_code, self._quote(error.api_message or error.message)
        if "spend_limit" in (error.error_code or ""):
            return ModelUnavailable(f"The model account has reached its spend limit: {said}")
        # An error in the middle of a stream arrives with status 200.
        if status in (200, 408, 409, 429) or status >= 500:
            wait = error.response.headers.get("retry-after", "")
            return TransientError(said, float(wait) if wait.isdecimal() else 0)
        return ModelUnavailable(
            f"The model API answered {status}: {said}.{_ADVICE.get(status, '')}"
        )

    def _quote(self, text: str) -> str:
        return f"`{one_line(self._redact(text), 300)}`"


def _billed(message: anthropic.types.Message, characters: int) -> Tokens:
    """Output is counted only at a reply's end, so for one that is cut off it is estimated."""
    usage = message.usage
    output = (
        usage.output_tokens if message.stop_reason else round(characters / CHARACTERS_PER_TOKEN)
    )
    cached = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    return Tokens(usage.input_tokens, output, *cached)


def _reply(blocks: Sequence[anthropic.BaseModel], stop_reason: str) -> Reply:
    # Whole blocks, thinking included: the API rejects a conversation replayed without them.
    content: list[Json] = [block.to_dict(mode="json", exclude_none=True) for block in blocks]
    # It also rejects blank text, even its own.
    return Reply([b for b in content if b["type"] != "text" or b["text"].strip()], stop_reason)


def connect(settings: Settings, **client_options: Any) -> AnthropicTransport:
    """The cloud clients find their region and credentials in their provider's usual places."""
    provider = settings.provider
    if provider == "anthropic":
        if settings.anthropic_api_key is None:
            raise Refusal("Set `ANTHROPIC_API_KEY`. To try Simmer without one, run `simmer demo`.")
        client_options |= {
            "api_key": settings.anthropic_api_key.get_secret_value(),
            "base_url": settings.anthropic_base_url,
        }
    if provider in _NEEDS and not find_spec(_NEEDS[provider]):
        raise Refusal(f"`SIMMER_PROVIDER={provider}` needs the extra `simmer-bot[{provider}]`.")
    try:
        # The SDK's own retries obey Retry-After without a bound and miss errors in mid-stream.
        client = _CLIENTS[provider](max_retries=0, **client_options)
    except (anthropic.AnthropicError, ValueError) as error:
        raise Refusal(f"The {provider} client cannot start: {error}") from error
    return AnthropicTransport(client, settings.redactor())
