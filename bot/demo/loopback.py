"""The HTTP server under both stand-ins."""

import hashlib
import json
import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    query: Mapping[str, str]
    headers: Mapping[str, str]  # names in lower case
    body: bytes

    @cached_property
    def json(self) -> Any:
        return json.loads(self.body) if self.body else None


@dataclass(frozen=True)
class Answer:
    """An iterator is streamed, bytes are sent as they are, and anything else as JSON."""

    status: int
    body: Any = b""
    headers: Mapping[str, str] = field(default_factory=dict)


# Stands between the caller and the stand-in, to watch, delay or fail a call.
Interceptor = Callable[[Call, Callable[[], Answer]], Answer]


class Loopback(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, respond: Callable[[Call], Answer]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.interceptors: list[Interceptor] = []
        self._respond = respond
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def answer(self, call: Call) -> Answer:
        def through(chain: list[Interceptor]) -> Answer:
            if chain:
                return chain[0](call, lambda: through(chain[1:]))
            return _conditional(call, self._respond(call))

        return through(list(self.interceptors))

    def close(self) -> None:
        self.shutdown()
        self.server_close()


def _conditional(call: Call, answer: Answer) -> Answer:
    """As on GitHub, JSON that is read has an ETag, which covers the body alone."""
    if call.method != "GET" or answer.status != 200 or not isinstance(answer.body, dict | list):
        return answer
    etag = f'W/"{hashlib.sha256(json.dumps(answer.body).encode()).hexdigest()}"'
    if call.headers.get("if-none-match") == etag:
        return Answer(304, headers={"ETag": etag})
    return replace(answer, headers={**answer.headers, "ETag": etag})


class _Handler(BaseHTTPRequestHandler):
    server: Loopback
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError as error:
            log.debug("the caller hung up: %s", error)

    def _serve(self) -> None:
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = dict(parse_qsl(url.query))
        self._send(
            self.server.answer(Call(self.command, unquote(url.path), query, headers, self._body()))
        )

    do_GET = do_POST = do_PATCH = do_DELETE = _serve  # noqa: N815 - http.server's names

    def _body(self) -> bytes:
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _send(self, answer: Answer) -> None:
        body, headers = answer.body, dict(answer.headers)
        if not isinstance(body, bytes | Iterator):
            body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
        if isinstance(body, bytes):
            headers["Content-Length"] = str(len(body))
            body = iter([body])
        else:
            headers["Connection"] = "close"
        self.send_response(answer.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in body:
            self.wfile.write(chunk)

    def log_message(self, format: str, *args: Any) -> None:
        log.debug(format, *args)
