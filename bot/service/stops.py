"""Stops that have arrived, and that intake has not admitted yet.

Intake can be far behind, or wait out a rate limit. So the worker that holds a job checks the
author of such a stop itself.
"""

import logging

from bot.errors import SimmerError
from bot.pulls.request import Request
from bot.service.context import ServiceContext
from bot.service.ledger import Job, Ledger

log = logging.getLogger(__name__)


def obey_own(ledger: Ledger, job: Job, stops: list[Request]) -> list[Request]:
    """Whoever gave a command may stop it, which takes no call. Returns the other stops."""
    for stop in stops:
        if stop.actor == job.request.actor:
            ledger.obey_stop(stop)
            return []
    return stops


def check_authors(service: ServiceContext, stops: list[Request]) -> list[Request]:
    """Obeys or forgets each. Returns those whose author cannot be checked now."""
    undecided = []
    for stop in stops:
        try:
            can_write = service.dispatcher.can_write(stop)
        except SimmerError as error:
            log.warning("a stop's author cannot be checked: %s", error)
            undecided.append(stop)
            continue
        if can_write:
            service.ledger.obey_stop(stop)
        else:
            service.ledger.forget_unchecked_stop(stop)
    return undecided
