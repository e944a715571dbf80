"""Listens on a port, and serves an app on it."""

import socket

import uvicorn
from fastapi import FastAPI

from bot.concurrency import spawn
from bot.errors import Refusal


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise Refusal(f"Cannot listen on {host}:{port}: {error.strerror}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class HttpServer:
    """Off the main thread, uvicorn leaves the signals to us."""

    def __init__(self, app: FastAPI, listener: socket.socket) -> None:
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5)
        self._server = uvicorn.Server(config)
        self.serving = spawn(lambda: self._server.run([listener]))

    def stop(self) -> None:
        """The requests in hand are still answered, and then `serving` ends."""
        self._server.should_exit = True
