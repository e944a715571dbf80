"""Carries out jobs: each to a final state, or else into another worker's hands."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial

from bot.concurrency import Halt, HandedOver, Stopped, spawn
from bot.logs import tagged
from bot.loop.events import Event, IterationEnded
from bot.loop.wiring import RunControl
from bot.pulls.command_result import CommandResult
from bot.pulls.render import notices
from bot.pulls.request import Request
from bot.service import metrics
from bot.service.context import ServiceContext
from bot.service.intake import collect
from bot.service.ledger import Job
from bot.service.outages import OUTAGES, is_owed, patient_retry
from bot.service.stops import check_authors, obey_own

log = logging.getLogger(__name__)

INTERRUPTIONS = 3
_PAUSES_BETWEEN_CHECKS = 10  # in units of the retry pause


@dataclass
class _Held:
    job: Job
    halt: Halt = field(default_factory=Halt)
    checking_stops: Future[None] | None = None


class Worker:
    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self._ledger = service.ledger
        self._held: dict[tuple[str, int], _Held] = {}

    def work(self, job_id: str) -> None:
        """If this raises, the job stays active, and `restart_stranded` finds it."""
        with tagged(job_id), metrics.running.track_inprogress(), metrics.seconds.time():
            job = self._ledger.claim(job_id)
            held = self._held[job.id, job.claims] = _Held(job)
            try:
                release = self._ledger.finish if job.state == "done" else self._try(held)
            finally:
                del self._held[job.id, job.claims]
            if release:
                release(job)
                self._service.start_next(job.request.pull_key)

    def look_for_stops(self) -> None:
        """Also finds the jobs that were taken over while this process was paused."""
        holdings = list(self._held.values())
        if not holdings:
            return
        unchecked = self._ledger.unchecked_stops([held.job for held in holdings])
        for held in holdings:
            stops = obey_own(self._ledger, held.job, unchecked[held.job.id])
            if stops and (held.checking_stops is None or held.checking_stops.done()):
                held.checking_stops = spawn(partial(self._check_stops, stops))
        latest = {job.id: job for job in self._ledger.find([held.job.id for held in holdings])}
        for held in holdings:
            _steer(held, latest[held.job.id])

    def restart_stranded(self) -> None:
        """Jobs that an outage left unfinished, with no workflow to carry them on."""
        for pull_key in self._ledger.unfinished_pulls():
            if self._service.draining.is_set():
                return
            job = self._service.start_next(pull_key)
            if job and self._service.queue.has_ended(job):
                self._ledger.requeue(job)
                self._service.start_next(pull_key)

    def abandon_all(self) -> None:
        for held in list(self._held.values()):
            held.halt.hand_over()

    def _try(self, held: _Held) -> Callable[[Job], None] | None:
        """How to let go of the job; or None to come back to it later."""
        try:
            self._carry_out(held)
        except HandedOver:
            log.info("handed over")
            return self._ledger.hand_over
        except OUTAGES as error:
            log.error("the job cannot be answered now: %s", error)
            if is_owed(held.job.received_at):
                return None
        except Exception:  # the commands behind this one must still get their turn
            log.exception("the job ended without an answer")
        return self._ledger.finish

    def _carry_out(self, held: _Held) -> None:
        job, service = held.job, self._service
        retry = patient_retry(service, job.request, job.received_at, partial(self._pause, held))
        self._pause(held, 0)
        if job.kind == "clean":
            retry(partial(service.dispatcher.clean_up, job.request))
            return
        if job.starts_without_progress > INTERRUPTIONS:
            reason = f"Simmer was interrupted {INTERRUPTIONS} times in a row on this command."
            failure = CommandResult("failed", notices.failed(reason))
            outcome = retry(partial(service.dispatcher.answer, job.request, failure))
        else:
            control = RunControl(
                held.halt,
                partial(self._listen, job),
                service.account_of(job.request),
                confirm_not_stopped=partial(self._confirm_not_stopped, held),
            )
            outcome = service.dispatcher.perform(job.request, control, retry)
        metrics.commands.labels(outcome.status).inc()

    def _listen(self, job: Job, event: Event) -> None:
        if isinstance(event, IterationEnded):
            self._ledger.note_progress(job, len(event.run.iterations))
            if self._service.draining.is_set():  # here, nothing that was paid for is lost
                raise HandedOver

    def _check_stops(self, stops: list[Request]) -> None:
        if check_authors(self._service, stops):
            time.sleep(_PAUSES_BETWEEN_CHECKS * self._service.settings.retry_seconds)

    def _confirm_not_stopped(self, held: _Held) -> None:
        """A check can take minutes, so it looks again until there is none to make."""
        job, undecided = held.job, list[Request]()
        while True:
            # In the order in which a stop moves: the inbox, the unchecked stops, and the job.
            collect(self._service, job.request.pull_key)
            stops = self._ledger.unchecked_stops([job])[job.id]
            _steer(held, *self._ledger.find([job.id]))
            held.halt.check()
            if not stops:
                return
            if undecided:
                raise Stopped(
                    f"`{undecided[0].actor}` asked for a stop, and GitHub could not say whether "
                    "they have write access."
                )
            undecided = check_authors(self._service, obey_own(self._ledger, job, stops))

    def _pause(self, held: _Held, seconds: float) -> None:
        """Wait, and then go on only if the job is still this worker's to do."""
        held.halt.wait(seconds, unless=self._service.draining.is_set)
        (latest,) = self._ledger.find([held.job.id])
        if self._service.draining.is_set() or latest.claims != held.job.claims:
            raise HandedOver
        _steer(held, latest)


def _steer(held: _Held, latest: Job) -> None:
    if latest.claims != held.job.claims:
        held.halt.hand_over()
    elif latest.stop:
        held.halt.set(latest.stop)
