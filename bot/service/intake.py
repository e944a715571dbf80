"""Admits a request: answers it at once, or gives it a place in its pull request's line."""

import logging
import time
from dataclasses import replace

from bot.concurrency import HandedOver
from bot.errors import Refusal, SimmerError
from bot.logs import tagged
from bot.markup import counted
from bot.model.meter import OutOfBudget
from bot.pulls.command_result import CommandResult
from bot.pulls.dispatcher import is_stop
from bot.pulls.handlers.stop import Stop
from bot.pulls.parse.command_line import find_command
from bot.pulls.render import notices
from bot.pulls.request import Request
from bot.service import metrics
from bot.service.context import ServiceContext
from bot.service.ledger import JobKind, job_id
from bot.service.outages import OUTAGES, is_owed, patient_retry

log = logging.getLogger(__name__)

_SMALLEST_RUN_USD = 0.01


def collect(service: ServiceContext, pull_key: str | None = None) -> None:
    """Empties the inbox, or one pull request's part of it, into the queue. Calls no GitHub."""
    while requests := service.inbox.oldest(pull_key):
        for request in requests:
            _submit(service, request)
        service.inbox.remove(requests)


def _submit(service: ServiceContext, request: Request) -> None:
    if request.kind == "comment" and service.dispatcher.permissions.is_known_stranger(
        request.repository, request.actor
    ):
        metrics.commands.labels("refused").inc()
        return
    try:
        if request.kind == "comment" and not find_command(request.text):
            return
        asks_to_stop = is_stop(request)
    except Exception:  # no comment may block the inbox
        log.exception("%s could not be read", job_id(request))
        return
    if asks_to_stop:
        service.ledger.add_unchecked_stop(request)
    service.queue.submit(request)


def receive(service: ServiceContext, request: Request) -> None:
    """It keeps its place through an outage, so that commands stay in their order."""
    received_at = time.time()

    def wait(seconds: float) -> None:
        if service.draining.wait(seconds):
            raise HandedOver  # its workflow stays pending, for the next worker

    retry = replace(patient_retry(service, request, received_at, wait), errors=OUTAGES)
    with tagged(job_id(request)):
        log.info("%s on %s#%d", request.kind, request.repository.full_name, request.pull)
        while True:
            try:
                return retry(lambda: _receive(service, request))
            except SimmerError as error:
                log.error("the request could not be answered: %s", error)
                if not (isinstance(error, OUTAGES) and is_owed(received_at)):
                    return None
            wait(retry.first_pause)


def _receive(service: ServiceContext, request: Request) -> None:
    ledger, own_id = service.ledger, job_id(request)
    if request.kind == "closed":
        if ledger.is_busy(request.pull_key) and not _is_reopened(service, request):
            ledger.stop_earlier(request, notices.CLOSED)
        ledger.add(request, "clean")
    elif not ledger.find([own_id]) and (outcome := _admit(service, request)):
        metrics.commands.labels(outcome.status).inc()
        return
    active = service.start_next(request.pull_key)
    is_behind = active and active.id != own_id and request.kind != "closed"
    if is_behind and ledger.find([own_id])[0].state != "done":
        service.dispatcher.tell_queued(request)


def _is_reopened(service: ServiceContext, request: Request) -> bool:
    """A close can be delivered late, when the pull request is open again and has a new run."""
    try:
        return service.dispatcher.is_open(request)
    except SimmerError as error:
        log.warning("the delivery's word is taken for the close: %s", error)
        return False


def _admit(service: ServiceContext, request: Request) -> CommandResult | None:
    """How it ended; or None if it now waits in the ledger."""
    command = service.dispatcher.admit(request)
    if isinstance(command, CommandResult):
        return command
    if isinstance(command, Stop):
        return _stop(service, request)
    # Most pushes meet no gate, and must not use up the hour's runs. The daily limit binds them.
    kind: JobKind = "run" if command.SPENDS and request.kind != "push" else "edit"
    if kind == "run" and (excess := _over_a_limit(service, request)):
        return service.dispatcher.answer(request, CommandResult("refused", notices.refused(excess)))
    service.ledger.add(request, kind)
    return None


def _stop(service: ServiceContext, request: Request) -> CommandResult:
    reply = notices.STOPPING if service.ledger.obey_stop(request) else notices.NOTHING_TO_STOP
    outcome = service.dispatcher.answer(request, CommandResult("done", reply))
    service.ledger.add(request, "stop", notices.stopped_by(request.actor))
    return outcome


def _over_a_limit(service: ServiceContext, request: Request) -> Refusal | None:
    most = service.settings.max_runs_per_hour
    if service.ledger.runs_in_the_last_hour(request.repository.id) >= most:
        return Refusal(
            f"This repository has reached its limit of {counted(most, 'run')} an hour "
            "(`SIMMER_MAX_RUNS_PER_HOUR`). Ask again later."
        )
    try:
        service.account_of(request).check(_SMALLEST_RUN_USD)
    except OutOfBudget as error:
        return Refusal(str(error))
    return None
