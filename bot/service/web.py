"""The webhook's route. A delivery is checked and stored before it is answered, and nothing more."""

import asyncio
import hmac
import logging
from collections.abc import Callable, Mapping
from functools import partial
from urllib.parse import parse_qs

from fastapi import FastAPI
from fastapi import Request as HttpRequest
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from bot import limits
from bot.concurrency import spawn
from bot.errors import SimmerError
from bot.github.payloads import WebhookEvent
from bot.pulls.parse.command_line import might_be_command
from bot.pulls.request import EVENTS, Request, from_event
from bot.service import metrics

log = logging.getLogger(__name__)

DELIVERIES_AT_ONCE = 40
ANSWER_SECONDS = 9  # GitHub waits for ten


def add_webhook(app: FastAPI, secret: str, store: Callable[[Request], None]) -> None:
    slots = asyncio.Semaphore(DELIVERIES_AT_ONCE)

    async def in_time(take: Callable[[], tuple[int, str]]) -> tuple[int, str]:
        """A database can hang, so this uses no thread of `/healthz`."""
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                await slots.acquire()
                taking = asyncio.wrap_future(spawn(take))
                taking.add_done_callback(lambda _: slots.release())
                return await asyncio.shield(taking)
        except TimeoutError:
            log.error("a delivery was not stored within %g seconds", ANSWER_SECONDS)
            return 503, "the delivery was not stored in time"

    @app.post("/webhook")
    async def webhook(http: HttpRequest) -> JSONResponse:
        body = await _read(http)
        if body is None:
            status, said = 413, f"the body is over the limit of {limits.WEBHOOK_BYTES:,} bytes"
        else:  # the event loop only moves bytes, so that no delivery holds up another
            status, said = await in_time(partial(_take, body, http.headers, secret, store))
        metrics.deliveries.labels(status).inc()
        return JSONResponse({"status": said}, status)


def is_signed(body: bytes, secret: str, signature: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode())


def _take(
    body: bytes, headers: Mapping[str, str], secret: str, store: Callable[[Request], None]
) -> tuple[int, str]:
    if not is_signed(body, secret, headers.get("x-hub-signature-256", "")):
        return 401, "the signature does not match SIMMER_WEBHOOK_SECRET"
    name = headers.get("x-github-event", "")
    if name not in EVENTS:
        return 200, "ignored"
    if body.startswith(b"payload="):  # the webhook's content type is `form`
        body = parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
    try:
        event = WebhookEvent.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]
        return 400, f"not a {name} event: {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    # A comment is parsed later, and in a flood only if its author may have write access.
    request = from_event(name, event, headers.get("x-github-delivery", ""), might_be_command)
    if request is None:
        return 200, "ignored"
    try:
        store(request)
    except SimmerError as error:
        log.exception("a delivery was refused")
        return 503, str(error)
    return 202, "queued"


async def _read(http: HttpRequest) -> bytes | None:
    if int(http.headers.get("content-length", 0)) > limits.WEBHOOK_BYTES:
        return None
    body = bytearray()
    async for chunk in http.stream():
        body += chunk
        if len(body) > limits.WEBHOOK_BYTES:
            return None
    return bytes(body)
