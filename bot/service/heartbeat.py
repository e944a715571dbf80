"""Notices workers that are gone for good, which DBOS does not do by itself."""

import logging
import time
from collections.abc import Callable

from bot.service.database import Database, heartbeats

log = logging.getLogger(__name__)


class Heartbeat:
    """It watches counters, not timestamps, so machines need not agree on the time."""

    def __init__(
        self, database: Database, worker: str, timeout: float, take_over: Callable[[str], None]
    ) -> None:
        self._database = database
        self._worker = worker
        self._timeout = timeout
        self._take_over = take_over
        self._first_seen: dict[tuple[str, int], float] = {}
        self._last = time.monotonic()

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() - self._last < self._timeout

    def beat(self) -> None:
        execute = self._database.execute_once
        execute(self._database.increment(heartbeats.c.beats, 1, worker=self._worker))
        present = [(row.worker, row.beats) for row in execute(heartbeats.select())]
        now = time.monotonic()
        if now - self._last > self._timeout / 2:  # the database was away, for the others too
            self._first_seen = {}
        self._last = now
        self._first_seen = {state: self._first_seen.get(state, now) for state in present}
        for (worker, beats), since in self._first_seen.items():
            if now - since > self._timeout:
                log.warning("worker %s is silent, so its runs are taken over", worker)
                self._take_over(worker)
                execute(heartbeats.delete().filter_by(worker=worker, beats=beats))
