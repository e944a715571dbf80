"""Sends requests through Anthropic's SDK, which takes seconds to import: import this late."""

import json
import logging
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import Any

import anthropic

from bot.errors import Refusal
from bot.model import bedrock
from bot.model.anthropic_format import read_reply, request_body
from bot.model.http import UNREADABLE, Failures, carrying_only
from bot.model.messages import Json, ModelRequest, Reply, without_nulls
from bot.model.progress import Progress
from bot.model.transport import ModelUnavailable, RawRequest
from bot.settings import Provider, Settings

log = logging.getLogger(__name__)

Sdk = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex

_SDKS: dict[Provider, Callable[..., Sdk]] = {
    "anthropic": anthropic.Anthropic,
    "bedrock": anthropic.AnthropicBedrock,
    "vertex": anthropic.AnthropicVertex,
    "foundry": anthropic.AnthropicFoundry,
}
_OLDER_API = "2023-06-01"
_NEEDS = {"bedrock": "botocore", "vertex": "google"}
_KEY_AND_URL_SETTINGS = {
    "anthropic": ("`ANTHROPIC_API_KEY`", "`ANTHROPIC_BASE_URL`"),
    "bedrock": ("the AWS credentials", "`AWS_REGION`"),
    "vertex": ("the Google credentials and `ANTHROPIC_VERTEX_PROJECT_ID`", "`CLOUD_ML_REGION`"),
    "foundry": ("`ANTHROPIC_FOUNDRY_API_KEY`", "`ANTHROPIC_FOUNDRY_RESOURCE`"),
}


class AnthropicClient:
    """Keep one per process: it holds the connection pool."""

    def __init__(self, sdk: Sdk, failures: Failures) -> None:
        self._sdk = sdk
        self._failures = failures

    @property
    def is_regional(self) -> bool:
        return isinstance(self._sdk, anthropic.AnthropicVertex) and self._sdk.region != "global"

    def send(self, request: ModelRequest, progress: Progress) -> Reply:
        # The SDK's version of the API takes no temperature.
        headers = {} if request.temperature is None else {"anthropic-version": _OLDER_API}
        raw = RawRequest("/messages", request.model, request_body(request), headers)
        with closing(self.relay(raw, progress)) as events:
            return read_reply(map(without_nulls, events), request, progress, self._failures.quote)

    def relay(self, request: RawRequest, progress: Progress) -> Generator[Json, None, None]:
        body = self._for_this_provider(request.body | {"model": request.model}, request.headers)
        with self._explaining_failures(progress):
            with self._sending(progress):
                reply: Any = self._sdk.post(
                    f"/v1{request.path}",
                    cast_to=object if body.get("stream") else bytes,
                    body=body,
                    options={"headers": request.headers},
                    stream=bool(body.get("stream")),
                    stream_cls=anthropic.Stream[object],
                )
            if not body.get("stream"):
                yield json.loads(reply)
                return
            with reply, progress.reading(reply.response.extensions):
                yield from reply

    def _for_this_provider(self, body: Json, headers: Mapping[str, str]) -> Json:
        """The clouds take the API's version in the body. Bedrock has one for older models."""
        is_older = headers.get("anthropic-version") == _OLDER_API
        if isinstance(self._sdk, anthropic.AnthropicBedrock):
            if is_older or bedrock.is_older(body["model"]):
                body["anthropic_version"] = "bedrock-2023-05-31"
            body["model"] = bedrock.model_id(body["model"])
        elif is_older and isinstance(self._sdk, anthropic.AnthropicVertex):
            body["anthropic_version"] = "vertex-2023-10-16"
        return body

    @contextmanager
    def _explaining_failures(self, progress: Progress) -> Iterator[None]:
        try:
            yield
        except UNREADABLE as error:  # some gateways end a stream with `[DONE]`
            log.debug("the stream ended in something other than JSON: %s", error)
        except anthropic.APIStatusError as error:
            said, code = error.api_message or error.message, error.error_code or ""
            raise self._failures.of_status(
                error.status_code, said, code, error.response.headers, progress
            ) from error
        except anthropic.APIConnectionError as error:
            raise self._failures.of_connection(error, progress) from error
        except anthropic.AnthropicError as error:
            said = self._failures.quote(str(error))
            raise ModelUnavailable(f"The model call failed: {said}") from error

    @contextmanager
    def _sending(self, progress: Progress) -> Iterator[None]:
        progress.sending()
        try:
            yield
        except anthropic.APIError:
            raise
        except Exception as error:  # each cloud's library for credentials has errors of its own
            progress.turned_away()
            raise ModelUnavailable(
                f"The request could not be made: {self._failures.quote(str(error))}. "
                f"Check {self._failures.key_setting}."
            ) from error


def for_provider(settings: Settings, **options: Any) -> AnthropicClient:
    """The SDK finds a cloud's region and credentials, or a workload's identity, by itself."""
    provider = settings.provider
    if provider == "anthropic":
        options["base_url"] = settings.anthropic_base_url
        if key := settings.anthropic_api_key or settings.anthropic_auth_token:
            options["api_key"] = key.get_secret_value()
    if provider in _NEEDS and not find_spec(_NEEDS[provider]):
        raise Refusal(f"`SIMMER_PROVIDER={provider}` needs the extra `simmer-bot[{provider}]`.")
    try:
        # The SDK's own retries obey Retry-After without a bound and miss errors in mid-stream.
        sdk = _SDKS[provider](max_retries=0, **options)
    except (anthropic.AnthropicError, ValueError) as error:
        raise Refusal(f"The {provider} client cannot start: {error}") from error
    return AnthropicClient(sdk, Failures(settings.redactor(), *_KEY_AND_URL_SETTINGS[provider]))


def for_endpoint(url: str | None, key: str | None, failures: Failures) -> AnthropicClient:
    sdk = anthropic.Anthropic(
        api_key=key or "none",  # without one, the SDK would look for credentials
        base_url=url or "https://api.anthropic.com",
        max_retries=0,
        http_client=anthropic.DefaultHttpxClient(**carrying_only(key)),
    )
    return AnthropicClient(sdk, failures)
