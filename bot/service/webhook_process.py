"""The process that answers on `simmer serve`'s port.

Twenty runs can keep an interpreter busy for seconds, so deliveries have one to themselves. It is
a child of the worker's process, and a pair of sockets links the two. The worker sends one byte
when the database is ready, and the child one for each request that it has stored. Each side ends
when the other has closed the link, as a killed process does too.
"""

import gc
import logging
import multiprocessing
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

from bot.concurrency import spawn
from bot.errors import SimmerError
from bot.pulls.request import Request
from bot.service import metrics
from bot.service.http_server import HttpServer
from bot.service.inbox import Inbox
from bot.service.operations import WorkerStatus, operations_app
from bot.service.web import add_webhook
from bot.settings import Settings

log = logging.getLogger(__name__)


class WebhookProcess:
    """Make it before any thread or database connection, since neither survives a fork."""

    def __init__(
        self, settings: Settings, secret: str, listener: socket.socket, worker_url: str
    ) -> None:
        self._link, other_end = socket.socketpair()

        def child() -> None:
            self._link.close()
            # A signal to the whole group must not cut off the deliveries in hand.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.SIG_IGN)
            try:
                if other_end.recv(1):
                    _serve(settings, secret, listener, WorkerStatus(worker_url), other_end)
            except Exception:  # or it would be printed, and not redacted
                log.exception("the webhook failed")
                sys.exit(1)

        self._process = multiprocessing.get_context("fork").Process(target=child)
        with listener, other_end:
            gc.freeze()  # or collections would copy the memory that the two share
            self._process.start()

    def serve(self, on_stored: Callable[[], None]) -> None:
        """Returns when the process has ended."""
        self._link.sendall(b".")
        while self._link.recv(4096):
            on_stored()

    def stop(self) -> None:
        """It takes no more deliveries, and ends when it has answered those in hand."""
        if self._process.is_alive():
            self._link.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self.stop()
        self._process.join()
        self._link.close()
        if self._process.exitcode:
            raise SimmerError(f"The webhook's process ended with status {self._process.exitcode}.")


def _serve(
    settings: Settings,
    secret: str,
    listener: socket.socket,
    worker: WorkerStatus,
    link: socket.socket,
) -> None:
    inbox = Inbox(settings, exists=True)

    def store(request: Request) -> None:
        inbox.add(request)
        # A worker that is stuck or gone finds the request when it next polls the inbox.
        with suppress(BlockingIOError, ConnectionError):
            link.send(b".", socket.MSG_DONTWAIT)

    app = operations_app(
        lambda: inbox.database.trouble() or worker.trouble(),
        lambda: worker.metrics() + metrics.of_webhook(),
    )
    add_webhook(app, secret, store)
    server = HttpServer(app, listener)
    spawn(lambda: link.recv(1)).add_done_callback(lambda _: server.stop())
    server.serving.result()
