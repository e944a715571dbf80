"""Stops that have arrived, and that intake has not admitted yet.

Intake can be far behind, or wait out a rate limit. So the worker that holds a job checks the
author of such a stop itself.
"""

import logging

from bot.errors import SimmerError
from bot.pulls.dispatcher import Dispatcher
from bot.pulls.render import notices
from bot.pulls.request import Request
from bot.service.ledger import Job, Ledger

log = logging.getLogger(__name__)


class UncheckedStops:
    def __init__(self, ledger: Ledger, dispatcher: Dispatcher) -> None:
        self._ledger = ledger
        self._dispatcher = dispatcher

    def obey_own(self, job: Job, stops: list[Request]) -> list[Request]:
        """Whoever gave a command may stop it, which takes no call. Returns the other stops."""
        for stop in stops:
            if stop.actor == job.request.actor:
                self._obey(stop)
                return []
        return stops

    def check(self, stops: list[Request]) -> list[Request]:
        """Obeys or forgets each. Returns those whose author cannot be checked now."""
        undecided = []
        for stop in stops:
            try:
                can_write = self._dispatcher.can_write(stop)
            except SimmerError as error:
                log.warning("a stop's author cannot be checked: %s", error)
                undecided.append(stop)
                continue
            if can_write:
                self._obey(stop)
            else:
                self._ledger.forget_unchecked_stop(stop)
        return undecided

    def _obey(self, stop: Request) -> None:
        self._ledger.obey_stop(stop, notices.stopped_by(stop.actor))
