"""The gateway's HTTP: one request and one response on each connection."""

import hmac
import json
import logging
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from bot import limits
from bot.gateway.routes import Route
from bot.model.messages import Json

log = logging.getLogger(__name__)

_PASSED_HEADERS = ("anthropic-version", "anthropic-beta")
_PATIENCE_SECONDS = 30
_ERROR_TYPES = {400: "invalid_request_error", 503: "api_error"}


@dataclass(frozen=True)
class Incoming:
    path: str
    headers: Mapping[str, str]
    body: bytes | None  # None if it is over the limit


class Response:
    """Once the application has hung up, what is written is dropped: the bill is still to come."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection: socket.socket | None = connection
        self._stream: Route | None = None

    def whole(self, body: Json, status: int = 200) -> None:
        data = json.dumps(body).encode()
        self._write(_head(status, "application/json", f"Content-Length: {len(data)}") + data)

    def event(self, route: Route, event: Json) -> None:
        head = b"" if self._stream else _head(200, "text/event-stream")
        self._stream = route
        self._write(head + route.framed(event))

    def end(self) -> None:
        self._write(self._stream.end_of_stream if self._stream else b"")

    def fail(self, status: int, message: str) -> None:
        """In a form that the SDKs of both APIs read."""
        error = {"type": "error", "error": {"type": _ERROR_TYPES[status], "message": message}}
        if self._stream:
            self.event(self._stream, error)
        else:
            self.whole(error, status)

    def _write(self, data: bytes) -> None:
        try:
            if self._connection:
                self._connection.sendall(data)
        except OSError as error:
            log.debug("the application does not read its reply: %s", error)
            self._connection = None


def _head(status: int, kind: str, *more: str) -> bytes:
    """The gateway has tried again already, where that could help."""
    fixed = (f"Content-Type: {kind}", "Connection: close", "X-Should-Retry: false")
    return "\r\n".join((f"HTTP/1.1 {status} Gateway", *fixed, *more, "", "")).encode()


class RequestReader(BaseHTTPRequestHandler):
    """Without namespaces the loopback is the machine's own, so a path must begin with `secret`."""

    timeout = _PATIENCE_SECONDS
    disable_nagle_algorithm = True

    def __init__(self, connection: socket.socket, secret: str) -> None:
        self.call: Incoming | None = None  # stays so if the request is turned away
        self._secret = secret
        super().__init__(connection, ("", 0), None)  # type: ignore[arg-type]

    def do_POST(self) -> None:
        given, slash, path = self.path.partition("?")[0].removeprefix("/").partition("/")
        if not hmac.compare_digest(given.encode(), self._secret.encode()):
            self.send_error(404)
            return
        headers = {name: self.headers[name] for name in _PASSED_HEADERS if name in self.headers}
        self.call = Incoming(slash + path, headers, self._body())

    def _body(self) -> bytes | None:
        room = limits.GATEWAY_REQUEST_BYTES
        if self.headers.get("transfer-encoding") != "chunked":
            size = int(self.headers.get("content-length", 0))
            return self.rfile.read(size) if 0 <= size <= room else None
        body = bytearray()
        while size := int(self.rfile.readline(100), 16):
            if not 0 < size <= room - len(body):
                return None
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline(100)
        return bytes(body)

    def log_message(self, format: str, *args: object) -> None:
        """A request's line may hold a held-back case."""
