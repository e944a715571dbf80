"""Sends requests through OpenAI's SDK, which is an extra and slow to import: import this late."""

import json
from collections.abc import Iterator
from typing import Any

import openai

from bot.errors import TransientError
from bot.model.http import UNREADABLE, Failures, carrying_only
from bot.model.messages import Json, ModelRequest, Reply, without_nulls
from bot.model.openai_format import read_reply, request_body
from bot.model.progress import Progress
from bot.model.transport import RawRequest, Rejected

_LIMIT, _OLDER_LIMIT = "max_completion_tokens", "max_tokens"
_AT_THE_LIMIT = "max_tokens or model output limit was reached"  # Azure's, in place of a reply


class OpenAIClient:
    """Keep one per process: it holds the connection pool."""

    is_regional = False

    def __init__(self, url: str | None, key: str | None, failures: Failures) -> None:
        self._sdk = openai.OpenAI(
            api_key=key or "none",  # without one, the SDK would take the environment's
            base_url=url or "https://api.openai.com/v1",
            max_retries=0,
            http_client=openai.DefaultHttpxClient(**carrying_only(key)),
        )
        self._failures = failures
        # A server that does not know the newer name ignores it, and would write without a limit.
        self._limit_name = _OLDER_LIMIT if url else _LIMIT

    def send(self, request: ModelRequest, progress: Progress) -> Reply:
        limit_name = self._limit_name
        body = request_body(request) | {limit_name: request.max_tokens}
        chunks = self.relay(RawRequest("/chat/completions", request.model, body, {}), progress)
        try:
            return read_reply(map(without_nulls, chunks), request, progress, self._failures.quote)
        except Rejected as error:
            if _AT_THE_LIMIT in error.said:
                progress.sending()  # it was written after all, and is billed
                return Reply((), "length")
            if limit_name == _LIMIT or f"'{_LIMIT}' instead" not in error.said:
                raise
            self._limit_name = _LIMIT
            return self.send(request, progress)

    def relay(self, request: RawRequest, progress: Progress) -> Iterator[Json]:
        is_streamed = bool(request.body.get("stream"))
        progress.sending()
        try:
            reply: Any = self._sdk.post(
                request.path,
                cast_to=object if is_streamed else bytes,
                body=request.body | {"model": request.model},
                stream=is_streamed,
                stream_cls=openai.Stream[object],
            )
            try:
                if not is_streamed:
                    yield json.loads(reply)
                    return
                with reply, progress.reading(reply.response.extensions):
                    yield from reply
            except UNREADABLE as error:
                raise TransientError("the reply was not JSON") from error
        except openai.APIConnectionError as error:
            raise self._failures.of_connection(error, progress) from error
        except openai.APIError as error:
            said, code = _cause(error.body) or error.message, str(error.code)
            if isinstance(error, openai.APIStatusError):
                status, headers = error.status_code, error.response.headers
                raise self._failures.of_status(status, said, code, headers, progress) from error
            raise self._failures.of_status(200, said, code, {}, progress) from error


def _cause(body: object) -> str:
    """Gemini sends a list of errors, and OpenRouter has its provider's own error inside its own."""
    match body:
        case [inner, *_] | {"error": inner}:
            return _cause(inner)
        case {"metadata": {"raw": raw}} if raw:
            return _cause(raw)
        case {"message": str(message)} | {"detail": str(message)}:
            return message
        case str(text):
            try:
                return _cause(json.loads(text)) or text
            except UNREADABLE:
                return text
    return ""
