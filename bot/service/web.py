"""The routes. A delivery is checked and stored before it is answered, and nothing more."""

import asyncio
import hmac
import logging
from collections.abc import Callable, Mapping
from functools import partial
from urllib.parse import parse_qs

from fastapi import FastAPI, Response
from fastapi import Request as HttpRequest
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError

from bot import limits
from bot.concurrency import spawn
from bot.errors import SimmerError
from bot.github.payloads import Event
from bot.pulls.request import EVENTS, Request, from_event
from bot.service.metrics import Metrics

log = logging.getLogger(__name__)

DELIVERIES_AT_ONCE = 40
ANSWER_SECONDS = 9  # GitHub waits for ten


def operations_app(trouble: Callable[[], str | None], metrics: Metrics) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.get("/healthz")
    def healthz() -> JSONResponse:
        problem = trouble()
        return JSONResponse({"status": problem or "ok"}, 503 if problem else 200)

    @app.get("/metrics")
    def report() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return app


def add_webhook(
    app: FastAPI, secret: str, submit: Callable[[Request], bool], metrics: Metrics
) -> None:
    slots = asyncio.Semaphore(DELIVERIES_AT_ONCE)

    async def in_time(take: Callable[[], tuple[int, str]]) -> tuple[int, str]:
        """The queue waits for its database without end, so this uses no thread of `/healthz`."""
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
            status, said = await in_time(partial(_take, body, http.headers, secret, submit))
        metrics.webhooks.labels(status).inc()
        return JSONResponse({"status": said}, status)


def is_signed(body: bytes, secret: str, signature: str) -> bool:
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), signature.encode())


def _take(
    body: bytes, headers: Mapping[str, str], secret: str, submit: Callable[[Request], bool]
) -> tuple[int, str]:
    if not is_signed(body, secret, headers.get("x-hub-signature-256", "")):
        return 401, "the signature does not match SIMMER_WEBHOOK_SECRET"
    name = headers.get("x-github-event", "")
    if name not in EVENTS:
        return 200, "ignored"
    if body.startswith(b"payload="):  # the webhook's content type is `form`
        body = parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
    try:
        event = Event.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]
        return 400, f"not a {name} event: {'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    request = from_event(name, event, headers.get("x-github-delivery", ""))
    try:
        return (202, "queued") if request and submit(request) else (200, "ignored")
    except SimmerError as error:
        log.exception("a delivery was refused")
        return 503, str(error)


async def _read(http: HttpRequest) -> bytes | None:
    if int(http.headers.get("content-length", 0)) > limits.WEBHOOK_BYTES:
        return None
    body = bytearray()
    async for chunk in http.stream():
        body += chunk
        if len(body) > limits.WEBHOOK_BYTES:
            return None
    return bytes(body)
