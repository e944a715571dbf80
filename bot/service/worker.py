"""Carries out jobs: each to a final state, or else into another worker's hands."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from bot.concurrency import Halt, HandedOver
from bot.errors import SimmerError
from bot.logs import tagged
from bot.loop.events import Event, IterationEnded
from bot.model.meter import Account
from bot.pulls import messages
from bot.pulls.handler import Handler
from bot.pulls.outcome import Outcome
from bot.pulls.refining import Supervision
from bot.service.ledger import Job, Ledger
from bot.service.metrics import Metrics
from bot.service.patience import persist
from bot.service.queue import Queue
from bot.workspace.clone import RefMoved

log = logging.getLogger(__name__)

CRASHES = 3


@dataclass(frozen=True)
class _Held:
    job: Job
    halt: Halt = field(default_factory=Halt)


class Worker:
    def __init__(
        self,
        handler: Handler,
        ledger: Ledger,
        queue: Queue,
        account_of: Callable[[str], Account],
        metrics: Metrics,
    ) -> None:
        self._handler = handler
        self._ledger = ledger
        self._queue = queue
        self._account_of = account_of
        self._metrics = metrics
        self._retry_seconds = handler.host.settings.retry_seconds
        self._held: dict[tuple[str, int], _Held] = {}
        self.draining = threading.Event()

    def work(self, job_id: str) -> None:
        with tagged(job_id), self._metrics.running.track_inprogress(), self._metrics.seconds.time():
            job = persist(partial(self._ledger.claim, job_id), self._retry_seconds)
            held = self._held[job.id, job.claims] = _Held(job)
            release = self._ledger.finish
            try:
                if not job.is_done:
                    self._carry_out(held)
            except HandedOver:
                log.info("handed over")
                release = self._ledger.hand_over
            except Exception:  # the commands behind this one must still get their turn
                log.exception("the job ended without an answer")
            finally:
                del self._held[job.id, job.claims]
            persist(partial(self._pass_on, job, release), self._retry_seconds)

    def look_for_stops(self) -> None:
        """Also finds the jobs that were taken over while this process was paused."""
        holdings = list(self._held.values())
        if not holdings:
            return
        latest = {job.id: job for job in self._ledger.find([held.job.id for held in holdings])}
        for held in holdings:
            _steer(held, latest[held.job.id])

    def abandon_all(self) -> None:
        for held in list(self._held.values()):
            held.halt.hand_over()

    def _pass_on(self, job: Job, release: Callable[[Job], None]) -> None:
        release(job)
        if following := self._ledger.advance(job.request.pull_key):
            self._queue.start(following)

    def _carry_out(self, held: _Held) -> None:
        job, request = held.job, held.job.request
        if job.starts_without_progress > CRASHES:
            self._give_up(held, f"Simmer's process ended {CRASHES} times in a row on this command.")
            return
        try:
            outcome = self._persist(held, partial(self._attempt, held))
        except (RefMoved, SimmerError) as error:
            self._give_up(held, str(error))
            return
        if request.kind != "closed":
            self._metrics.commands.labels(outcome.status).inc()

    def _attempt(self, held: _Held) -> Outcome:
        job = held.job
        self._yield_if_draining()
        if job.kind == "clean":
            self._handler.clean_up(job.request)
            return Outcome("done")

        def listen(event: Event) -> None:
            if isinstance(event, IterationEnded):
                note = partial(self._ledger.note_progress, job, len(event.run.iterations))
                persist(note, self._retry_seconds)
                self._yield_if_draining()  # here, nothing that was paid for is lost

        account = self._account_of(job.request.owner)
        return self._handler.perform(job.request, Supervision(held.halt, listen, account))

    def _give_up(self, held: _Held, reason: str) -> None:
        log.error("giving up: %s", reason)
        if held.job.kind != "clean":
            self._metrics.commands.labels("failed").inc()
            outcome = Outcome("failed", messages.failed(reason))
            self._persist(held, partial(self._handler.answer, held.job.request, outcome))

    def _persist(self, held: _Held, step: Callable[[], Outcome]) -> Outcome:
        def sleep(seconds: float) -> None:
            self.draining.wait(seconds)
            self._yield_if_draining()

        def while_ours() -> Outcome:
            (latest,) = self._ledger.find([held.job.id])
            _steer(held, latest)
            if latest.claims != held.job.claims:
                raise HandedOver
            return step()

        return persist(while_ours, self._retry_seconds, sleep)

    def _yield_if_draining(self) -> None:
        if self.draining.is_set():
            raise HandedOver


def _steer(held: _Held, latest: Job) -> None:
    if latest.claims != held.job.claims:
        held.halt.hand_over()
    elif latest.stop:
        held.halt.set(latest.stop)
