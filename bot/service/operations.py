"""`/healthz` and `/metrics`: the routes, and a client for those of another process."""

import logging
from collections.abc import Callable
from ipaddress import ip_address

import httpx
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST

log = logging.getLogger(__name__)

_ANSWER_SECONDS = 15  # more than the worker waits for its database
_NO_ANSWER = "the worker does not answer"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-real-ip")


def operations_app(trouble: Callable[[], str | None], metrics: Callable[[], bytes]) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.get("/healthz")
    def healthz() -> JSONResponse:
        problem = trouble()
        return JSONResponse({"status": problem or "ok"}, 503 if problem else 200)

    @app.get("/metrics")
    def report(request: Request) -> Response:
        if not _is_from_inside(request):
            raise HTTPException(403, "Read /metrics from a private address, and through no proxy.")
        return Response(metrics(), media_type=CONTENT_TYPE_LATEST)

    return app


def _is_from_inside(request: Request) -> bool:
    """The webhook's port faces the internet, often through a proxy or a tunnel on this machine."""
    if request.client is None or any(name in request.headers for name in _PROXY_HEADERS):
        return False
    return not ip_address(request.client.host).is_global


class WorkerStatus:
    def __init__(self, url: str) -> None:
        self._http = httpx.Client(base_url=url, timeout=_ANSWER_SECONDS, trust_env=False)

    def trouble(self) -> str | None:
        try:
            answer = self._http.get("/healthz")
        except httpx.HTTPError as error:
            log.warning("health check: %r", error)
            return _NO_ANSWER
        return None if answer.is_success else str(answer.json()["status"])

    def metrics(self) -> bytes:
        try:
            return self._http.get("/metrics").raise_for_status().content
        except httpx.HTTPError as error:
            raise HTTPException(503, _NO_ANSWER) from error
