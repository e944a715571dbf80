"""`simmer serve` and `simmer worker`: puts the parts together, starts them and drains them."""

import gc
import logging
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial

from bot.concurrency import spawn
from bot.errors import Refusal
from bot.github.access import Access
from bot.interrupts import on_interrupt
from bot.logs import log_as_json
from bot.loop.wiring import Host
from bot.model.providers import connect
from bot.pulls.dispatcher import Dispatcher
from bot.service import metrics
from bot.service.context import ServiceContext
from bot.service.database import open_database
from bot.service.heartbeat import Heartbeat
from bot.service.http_server import HttpServer, listen, url_of
from bot.service.inbox import Inbox
from bot.service.intake import collect, receive
from bot.service.operations import operations_app
from bot.service.queue import Queue
from bot.service.redelivery import Redelivery
from bot.service.spending import forget_spending_before
from bot.service.webhook_process import WebhookProcess
from bot.service.worker import Worker
from bot.service.worker_directory import WorkerDirectory
from bot.settings import Settings

log = logging.getLogger(__name__)

REMEMBERED = timedelta(days=30)  # well past the days in which a delivery can come again
_INBOX_POLL_SECONDS = 1  # for what other processes left: our own webhook says when it has stored
_STOP_POLL_SECONDS = 0.3
_UNWINDING_SECONDS = 10
_TAKEOVERS_BETWEEN_REDELIVERIES = 10


def run_app(settings: Settings, environ: Mapping[str, str], host: str, port: int) -> None:
    secret = settings.webhook_secret.get_secret_value() if settings.webhook_secret else ""
    if not secret:
        raise Refusal("Set `SIMMER_WEBHOOK_SECRET`. Without it, anyone could send commands.")
    log_as_json(settings.redactor())
    with listen(host, port) as public, listen("127.0.0.1", 0) as private:
        url = url_of(public)
        with closing(WebhookProcess(settings, secret, public, url_of(private))) as webhook:
            service = _Service(settings, environ)
            with service.running(private) as leaving:
                serving = spawn(lambda: webhook.serve(service.inbox_has_more.set))
                serving.add_done_callback(lambda _: leaving.set())
                log.info("ready on %s", url)
                service.recover_deliveries()
                leaving.wait()
                webhook.stop()


def run_worker(settings: Settings, environ: Mapping[str, str], host: str, port: int | None) -> None:
    log_as_json(settings.redactor())
    service = _Service(settings, environ)
    listener = None if port is None else listen(host, port)
    with service.running(listener) as leaving:
        log.info("ready on %s", url_of(listener) if listener else "no port")
        leaving.wait()


class _Service:
    def __init__(self, settings: Settings, environ: Mapping[str, str]) -> None:
        self._settings = settings
        self._access = Access(settings)
        self._database = open_database(settings)
        transport = connect(settings)
        self._directory = WorkerDirectory(settings.data_dir)
        host = Host(
            settings=settings,
            environ=environ,
            transport=lambda: transport,
            scratch=self._directory.scratch,
            may_run_fork_code=settings.allow_fork_commands,
        )
        self._queue = Queue(settings, self._directory.worker_id)
        dispatcher = Dispatcher(host, self._access)
        self._service = ServiceContext(
            settings, dispatcher, self._database, Inbox(settings), self._queue
        )
        self._worker = Worker(self._service)
        self._heartbeat = Heartbeat(
            self._database, self._directory.worker_id, settings.takeover_seconds, self._take_over
        )
        self._closed = threading.Event()
        self.inbox_has_more = threading.Event()

    @contextmanager
    def running(self, listener: socket.socket | None) -> Iterator[threading.Event]:
        """Gives the event that says when to leave the block, whose end drains the worker."""
        leaving = threading.Event()
        with on_interrupt(leaving.set):
            self._start()
            if listener:
                server = HttpServer(operations_app(self._trouble, metrics.of_worker), listener)
                server.serving.add_done_callback(lambda _: leaving.set())
            yield leaving
            self._service.draining.set()
            log.info("draining")
            if listener:
                server.stop()
                server.serving.result()
            self._drain()
        log.info("stopped")

    def recover_deliveries(self) -> None:
        if self._access.app:
            seconds = _TAKEOVERS_BETWEEN_REDELIVERIES * self._settings.takeover_seconds
            self._repeat(Redelivery(self._access.app).ask_for_missed, seconds)

    def _start(self) -> None:
        self._heartbeat.beat()  # before any work is taken, so that none is taken unwatched
        self._queue.open(partial(receive, self._service), self._worker.work)
        self._repeat(self._await_and_collect, 0)
        self._repeat(self._beat, self._settings.takeover_seconds / 6)
        self._repeat(self._worker.look_for_stops, _STOP_POLL_SECONDS)
        self._repeat(self._worker.restart_stranded, self._settings.takeover_seconds)
        self._repeat(self._forget, 3600)
        gc.freeze()  # so that full collections pass over the libraries' objects

    def _drain(self) -> None:
        """Runs leave at the end of an iteration; those that take too long leave in the middle."""
        seconds = self._settings.drain_seconds
        deadline = threading.Timer(seconds, self._worker.abandon_all)
        deadline.start()
        self._queue.close(seconds + _UNWINDING_SECONDS)
        deadline.cancel()
        self._closed.set()

    def _trouble(self) -> str | None:
        stalled = None if self._heartbeat.is_fresh else "the worker has stalled"
        return self._database.trouble() or stalled

    def _await_and_collect(self) -> None:
        self.inbox_has_more.wait(_INBOX_POLL_SECONDS)
        self.inbox_has_more.clear()
        if not self._service.draining.is_set():
            collect(self._service)

    def _beat(self) -> None:
        self._heartbeat.beat()
        metrics.unfinished.set(self._service.ledger.unfinished())

    def _take_over(self, worker_id: str) -> None:
        self._queue.take_over(worker_id)
        self._directory.sweep()

    def _forget(self) -> None:
        moment = datetime.now(UTC) - REMEMBERED
        self._queue.forget_before(moment)
        forget_spending_before(self._database, moment)
        self._service.ledger.forget_before(moment.timestamp())

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        def forever() -> None:
            while True:
                try:
                    chore()
                except Exception:  # the database may be back by the next turn
                    log.exception("%s failed", chore.__name__)
                if self._closed.wait(seconds):
                    return

        spawn(forever)
