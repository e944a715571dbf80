"""Notices workers that are gone for good, which DBOS does not do by itself."""

import logging
import time
from collections.abc import Callable

import sqlalchemy as sa

from bot.service.database import heartbeats, insert

log = logging.getLogger(__name__)


class Heartbeat:
    """It watches counters, not timestamps, so machines need not agree on the time."""

    def __init__(
        self, engine: sa.Engine, worker: str, patience: float, take_over: Callable[[str], None]
    ) -> None:
        self._engine = engine
        self._worker = worker
        self._patience = patience
        self._take_over = take_over
        self._first_seen: dict[tuple[str, int], float] = {}
        self._last = time.monotonic()

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() - self._last < self._patience

    def beat(self) -> None:
        row = insert(self._engine, heartbeats, worker=self._worker, beats=0)
        following = {"beats": heartbeats.c.beats + 1}
        with self._engine.begin() as connection:
            connection.execute(row.on_conflict_do_update(index_elements=["worker"], set_=following))
            present = [(row.worker, row.beats) for row in connection.execute(heartbeats.select())]
        now = time.monotonic()
        if now - self._last > self._patience / 2:  # the database was away, for the others too
            self._first_seen = {}
        self._last = now
        self._first_seen = {state: self._first_seen.get(state, now) for state in present}
        for (worker, beats), since in self._first_seen.items():
            if now - since > self._patience:
                log.warning("worker %s is silent, so its runs are taken over", worker)
                self._take_over(worker)
                is_still_silent = (heartbeats.c.worker == worker) & (heartbeats.c.beats == beats)
                with self._engine.begin() as connection:
                    connection.execute(heartbeats.delete().where(is_still_silent))
