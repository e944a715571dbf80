"""Sends requests through OpenAI's SDK, which is an extra and slow to import: import this late."""

import json
from collections.abc import Iterator
from typing import Any

import openai

from bot.errors import SimmerError, TransientError
from bot.model.http import Failures, carrying_only
from bot.model.messages import Json, Reply, Request
from bot.model.openai_format import ReplyReader, request_body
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

    def send(self, request: Request, progress: Progress) -> Reply:
        limit_name = self._limit_name
        try:
            return self._send(request, progress, limit_name)
        except Rejected as error:
            if limit_name == _LIMIT or f"'{_LIMIT}' instead" not in error.said:
                raise
        self._limit_name = _LIMIT
        return self._send(request, progress, _LIMIT)

    def _send(self, request: Request, progress: Progress, limit_name: str) -> Reply:
        reader = ReplyReader(request, progress, self._failures.quote)
        body = request_body(request) | {limit_name: request.max_tokens}
        progress.sending()
        try:
            stream = self._sdk.chat.completions.create(
                model=request.model, messages=[], stream=True, extra_body=body
            )
            with stream, progress.reading(stream.response.extensions):
                for chunk in stream:
                    reader.take(chunk.to_dict(exclude_none=True, warnings=False))
        except (json.JSONDecodeError, openai.APIError) as error:
            if isinstance(error, openai.APIStatusError) and _AT_THE_LIMIT in _said(error):
                return Reply((), "length")
            raise self._failure(error, progress) from error
        return reader.reply()

    def relay(self, request: RawRequest, progress: Progress) -> Iterator[Json]:
        is_streamed = bool(request.body.get("stream"))
        progress.sending()
        try:
            reply: Any = self._sdk.post(
                request.path,
                cast_to=object,
                body=request.body | {"model": request.model},
                stream=is_streamed,
                stream_cls=openai.Stream[object],
            )
            if not is_streamed:
                yield reply
                return
            with reply, progress.reading(reply.response.extensions):
                yield from reply
        except (json.JSONDecodeError, openai.APIError) as error:
            raise self._failure(error, progress) from error

    def _failure(
        self, error: json.JSONDecodeError | openai.APIError, progress: Progress
    ) -> SimmerError:
        if isinstance(error, json.JSONDecodeError):
            return TransientError("the reply was not JSON")
        if isinstance(error, openai.APIConnectionError):
            return self._failures.of_connection(error, progress)
        said, code = _said(error), str(error.code)
        if isinstance(error, openai.APIStatusError):
            headers = error.response.headers
            return self._failures.of_status(error.status_code, said, code, headers, progress)
        return self._failures.of_status(200, said, code, {}, progress)


def _said(error: openai.APIError) -> str:
    return _cause(error.body) or error.message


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
            except ValueError:
                return text
    return ""
