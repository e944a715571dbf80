"""Admits a request: answers it at once, or gives it a place in its pull request's line."""

import logging

from bot.errors import Refusal, SimmerError
from bot.logs import tagged
from bot.markup import counted
from bot.model.meter import OutOfBudget
from bot.patience import Patience
from bot.pulls import messages
from bot.pulls.commands import More, Plan, Refine, Stop
from bot.pulls.handler import RETRYABLE
from bot.pulls.outcome import Outcome
from bot.pulls.requests import Request
from bot.service.ledger import Kind, job_id
from bot.service.office import Office

log = logging.getLogger(__name__)

_SMALLEST_RUN_USD = 0.01


def receive(office: Office, request: Request) -> None:
    with tagged(job_id(request)):
        log.info("%s on %s#%d", request.kind, request.repository.full_name, request.pull)
        try:
            Patience(RETRYABLE, office.settings.retry_seconds)(lambda: _receive(office, request))
        except SimmerError as error:
            log.error("the request could not be answered: %s", error)


def _receive(office: Office, request: Request) -> None:
    ledger, own_id = office.ledger, job_id(request)
    if request.kind == "closed":
        ledger.stop_earlier(request, messages.CLOSED)
        ledger.add(request, "clean")
    elif not ledger.find([own_id]) and (outcome := _admit(office, request)):
        office.metrics.commands.labels(outcome.status).inc()
        return
    active = office.start_next(request.pull_key)
    is_behind = active and active.id != own_id and request.kind != "closed"
    if is_behind and not ledger.find([own_id])[0].is_done:
        office.handler.tell_queued(request)


def _admit(office: Office, request: Request) -> Outcome | None:
    """How it ended; or None if it now waits in the ledger."""
    command = office.handler.admit(request)
    if isinstance(command, Outcome):
        return command
    if isinstance(command, Stop):
        return _stop(office, request)
    kind: Kind = "run" if isinstance(command, Refine | More | Plan) else "edit"
    if kind == "run" and (excess := _over_a_limit(office, request)):
        return office.handler.answer(request, Outcome("refused", messages.refused(excess)))
    office.ledger.add(request, kind)
    return None


def _stop(office: Office, request: Request) -> Outcome:
    reason = messages.stopped_by(request.actor)
    stopped = office.ledger.stop_earlier(request, reason)
    reply = messages.STOPPING if stopped else messages.NOTHING_TO_STOP
    outcome = office.handler.answer(request, Outcome("done", reply))
    office.ledger.add(request, "stop", reason)
    return outcome


def _over_a_limit(office: Office, request: Request) -> Refusal | None:
    most = office.settings.max_runs_per_hour
    if office.ledger.runs_in_the_last_hour(request.repository.id) >= most:
        return Refusal(
            f"This repository has reached its limit of {counted(most, 'run')} an hour "
            "(`SIMMER_MAX_RUNS_PER_HOUR`). Ask again later."
        )
    try:
        office.account_of(request.owner).check(_SMALLEST_RUN_USD)
    except OutOfBudget as error:
        return Refusal(str(error))
    return None
