"""`simmer serve` and `simmer worker`: puts the parts together, starts them and drains them."""

import gc
import logging
import signal
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial

import uvicorn

from bot.concurrency import spawn
from bot.errors import Refusal
from bot.github.access import Access
from bot.logs import log_as_json
from bot.loop.wiring import Host
from bot.model.providers import connect
from bot.pulls.command import commands
from bot.pulls.dispatcher import Dispatcher
from bot.service.context import ServiceContext
from bot.service.database import open_database
from bot.service.heartbeat import Heartbeat
from bot.service.intake import receive, submit
from bot.service.metrics import Metrics
from bot.service.queue import Queue
from bot.service.redelivery import ask_for_missed_deliveries
from bot.service.spending import forget_spending_before
from bot.service.web import add_webhook, operations_app
from bot.service.worker import Worker
from bot.service.worker_directory import WorkerDirectory
from bot.settings import Settings

log = logging.getLogger(__name__)

REMEMBERED = timedelta(days=30)  # well past the days in which a delivery can come again
_STOP_POLL_SECONDS = 0.3
_UNWINDING_SECONDS = 10


def run_service(
    settings: Settings,
    environ: Mapping[str, str],
    host: str,
    port: int | None,
    takes_webhooks: bool,
) -> None:
    secret = settings.webhook_secret.get_secret_value() if settings.webhook_secret else ""
    if takes_webhooks and not secret:
        raise Refusal("Set `SIMMER_WEBHOOK_SECRET`. Without it, anyone could send commands.")
    log_as_json(settings.redactor())
    service = _Service(settings, environ)
    app = operations_app(service.trouble, service.metrics)
    if takes_webhooks:
        add_webhook(app, secret, service.submit, service.metrics)
    listener = None if port is None else _listen(host, port)
    leaving = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: leaving.set())
    service.start()
    # Off the main thread, uvicorn leaves the signals to us.
    web = uvicorn.Server(
        uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5)
    )
    serving = spawn(lambda: web.run([listener]) if listener else leaving.wait())
    serving.add_done_callback(lambda _: leaving.set())
    log.info("ready on %s", f"http://{host}:{listener.getsockname()[1]}" if listener else "no port")
    if takes_webhooks:
        spawn(service.recover_deliveries)
    leaving.wait()
    log.info("draining")
    service.worker.draining.set()
    web.should_exit = True
    serving.result()
    service.drain()
    log.info("stopped")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise Refusal(f"Cannot listen on {host}:{port}: {error.strerror}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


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
            sandbox_mode="on",
            may_run_fork_code=settings.allow_fork_commands,
        )
        self.metrics = Metrics()
        self.queue = Queue(settings, self._directory.worker_id)
        self._service = ServiceContext(
            settings, Dispatcher(host, self._access), self._database, self.queue, self.metrics
        )
        self.submit = partial(submit, self._service)
        self.worker = Worker(self._service)
        self._heartbeat = Heartbeat(
            self._database, self._directory.worker_id, settings.takeover_seconds, self._take_over
        )
        self._closed = threading.Event()

    def start(self) -> None:
        commands()  # imported now, so that no delivery waits for it
        self._heartbeat.beat()  # before any work is taken, so that none is taken unwatched
        self.queue.open(partial(receive, self._service), self.worker.work)
        self._repeat(self._beat, self._settings.takeover_seconds / 6)
        self._repeat(self.worker.look_for_stops, _STOP_POLL_SECONDS)
        self._repeat(self.worker.restart_stranded, self._settings.takeover_seconds)
        self._repeat(self._forget, 3600)
        # A webhook's answer must not wait for a full collection of the libraries' objects, nor
        # for each busy run's five milliseconds with the interpreter.
        gc.freeze()
        sys.setswitchinterval(0.001)

    def drain(self) -> None:
        """Runs leave at the end of an iteration; those that take too long leave in the middle."""
        seconds = self._settings.drain_seconds
        deadline = threading.Timer(seconds, self.worker.abandon_all)
        deadline.start()
        self.queue.close(seconds + _UNWINDING_SECONDS)
        deadline.cancel()
        self._closed.set()

    def trouble(self) -> str | None:
        stalled = None if self._heartbeat.is_fresh else "the worker has stalled"
        return self._database.trouble() or stalled

    def recover_deliveries(self) -> None:
        if self._access.app:
            try:
                ask_for_missed_deliveries(self._access.app)
            except Exception:  # nobody waits for this thread's result
                log.exception("missed deliveries were not asked for")

    def _beat(self) -> None:
        self._heartbeat.beat()
        self.metrics.unfinished.set(self._service.ledger.unfinished())

    def _take_over(self, worker_id: str) -> None:
        self.queue.take_over(worker_id)
        self._directory.sweep()

    def _forget(self) -> None:
        moment = datetime.now(UTC) - REMEMBERED
        self.queue.forget_before(moment)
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
