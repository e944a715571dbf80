"""Admits a request: answers it at once, or gives it a place in its pull request's line."""

import logging
from collections.abc import Callable

from bot.errors import Refusal, SimmerError
from bot.logs import tagged
from bot.markup import counted
from bot.model.meter import Account, OutOfBudget
from bot.pulls import messages
from bot.pulls.commands import More, Plan, Refine, Stop
from bot.pulls.handler import Handler
from bot.pulls.outcome import Outcome
from bot.pulls.requests import Request
from bot.service.ledger import Kind, Ledger, job_id
from bot.service.metrics import Metrics
from bot.service.patience import persist
from bot.service.queue import Queue

log = logging.getLogger(__name__)

_SMALLEST_RUN_USD = 0.01


class Intake:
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

    def receive(self, request: Request) -> None:
        with tagged(job_id(request)):
            log.info("%s on %s#%d", request.kind, request.repository.full_name, request.pull)
            try:
                persist(lambda: self._receive(request), self._handler.host.settings.retry_seconds)
            except SimmerError as error:
                log.error("the request could not be answered: %s", error)

    def _receive(self, request: Request) -> None:
        if request.kind == "closed":
            self._ledger.stop_earlier(request, "The pull request was closed.")
            self._ledger.add(request, "clean")
        elif not self._ledger.find([job_id(request)]) and (outcome := self._admit(request)):
            self._metrics.commands.labels(outcome.status).inc()
            return
        if active := self._ledger.advance(request.pull_key):
            self._queue.start(active)
            is_behind = active.id != job_id(request) and request.kind != "closed"
            if is_behind and not any(job.is_done for job in self._ledger.find([job_id(request)])):
                self._handler.tell_queued(request)

    def _admit(self, request: Request) -> Outcome | None:
        """How it ended; or None if it now waits in the ledger."""
        command = self._handler.admit(request)
        if isinstance(command, Outcome):
            return command
        if isinstance(command, Stop):
            return self._stop(request)
        kind: Kind = "run" if isinstance(command, Refine | More | Plan) else "edit"
        if kind == "run" and (excess := self._over_a_limit(request)):
            return self._handler.answer(request, Outcome("refused", messages.refused(excess)))
        self._ledger.add(request, kind)
        return None

    def _stop(self, request: Request) -> Outcome:
        reason = messages.stopped_by(request.actor)
        stopped = self._ledger.stop_earlier(request, reason)
        reply = messages.STOPPING if stopped else messages.NOTHING_TO_STOP
        outcome = self._handler.answer(request, Outcome("done", reply))
        self._ledger.add(request, "stop", reason)
        return outcome

    def _over_a_limit(self, request: Request) -> Refusal | None:
        most = self._handler.host.settings.max_runs_per_hour
        if self._ledger.runs_in_the_last_hour(request.repository.id) >= most:
            return Refusal(
                f"This repository has reached its limit of {counted(most, 'run')} an hour "
                "(`SIMMER_MAX_RUNS_PER_HOUR`). Ask again later."
            )
        try:
            self._account_of(request.owner).check(_SMALLEST_RUN_USD)
        except OutOfBudget as error:
            return Refusal(str(error))
        return None
