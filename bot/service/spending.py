"""The dollars that one owner's repositories may spend in a day, across all workers.

A call's greatest cost is reserved before it is made, and exchanged for its real cost afterwards.
A worker that dies in between leaves the reservation, which goes on counting. Near the limit,
calls wait for those reservations that are still being renewed, since they may give some back.
"""

import logging
import secrets
import threading
import time
from datetime import UTC, datetime
from functools import partial

import sqlalchemy as sa

from bot.concurrency import Halt, spawn
from bot.model.meter import Claim, OutOfBudget, Reservation
from bot.model.usage import Usage
from bot.service import metrics
from bot.service.database import Database, job_spending, reservations, spending

log = logging.getLogger(__name__)

RENEWAL_SECONDS = 5.0
_MISSED_RENEWALS = 4  # after which the worker is taken for dead
_POLL_SECONDS = 0.2


class DailyAccount:
    def __init__(self, database: Database, owner: str, limit_usd: float, job: str) -> None:
        """The job's spending is also kept apart, so that its budget outlives a kill."""
        self._database = database
        self._owner = owner.lower()
        self._limit = limit_usd
        self._job = job

    def check(self, cost_usd: float) -> None:
        """Raise OutOfBudget if that much would not be left even when the calls in flight end."""
        spare, in_flight = self._database.transact(partial(self._balance, day=_today()))
        if spare + in_flight < cost_usd:
            raise self._exhausted()

    def reserve(self, claim: Claim, halt: Halt) -> Reservation:
        key = secrets.token_hex(16)
        attempt = partial(self._reserve, key=key, claim=claim)
        while (usd := self._database.transact(attempt, halt.sleep)) is None:
            halt.sleep(_POLL_SECONDS)
        ended = threading.Event()
        spawn(partial(self._keep_renewing, key, ended))

        def settle(usage: Usage) -> None:
            ended.set()
            metrics.count_usage(usage)
            self._database.transact(partial(self._settle, key=key, usd=usage.cost_usd), halt.sleep)

        return Reservation(usd, settle)

    def spent_by_command(self) -> float:
        return self._database.transact(self._take_over)

    def _reserve(self, connection: sa.Connection, key: str, claim: Claim) -> float | None:
        """The dollars that were reserved, or None if it is better to wait."""
        day = _today()
        self._add(connection, spending, 0, owner=self._owner, day=day)  # locks the owner's row
        # An earlier try may have been committed although its connection was lost.
        connection.execute(reservations.delete().filter_by(id=key))
        spare, in_flight = self._balance(connection, day)
        if claim.least and spare + in_flight < claim.least:
            raise self._exhausted()
        spare = max(spare, 0)
        if in_flight and spare < claim.ample:
            return None
        usd = claim.share_of(spare)
        row = {"owner": self._owner, "day": day, "job": self._job, "renewed_at": time.time()}
        connection.execute(reservations.insert().values(id=key, usd=usd, **row))
        return usd

    def _keep_renewing(self, key: str, ended: threading.Event) -> None:
        renewal = reservations.update().filter_by(id=key).returning(reservations.c.id)
        while not ended.wait(RENEWAL_SECONDS):
            try:
                if not self._database.execute_once(renewal.values(renewed_at=time.time())):
                    return  # another worker has taken the job over
            except sa.exc.SQLAlchemyError as error:
                log.warning("a reservation was not renewed: %s", error)

    def _settle(self, connection: sa.Connection, key: str, usd: float) -> None:
        gone = reservations.delete().filter_by(id=key).returning(reservations.c.day)
        if day := connection.scalar(gone):
            self._add(connection, spending, usd, owner=self._owner, day=day)
            self._add(connection, job_spending, usd, job=self._job, day=day)

    def _take_over(self, connection: sa.Connection) -> float:
        """Nobody will settle what the job's earlier attempts left reserved, so it is spent."""
        left = sa.select(reservations.c.id, reservations.c.usd).filter_by(job=self._job)
        for key, usd in connection.execute(left).all():
            self._settle(connection, key, usd)
        total = sa.select(_sum(job_spending.c.usd)).filter_by(job=self._job)
        return float(connection.execute(total).scalar_one())

    def _balance(self, connection: sa.Connection, day: str) -> tuple[float, float]:
        """What is neither spent nor reserved, and what the calls in flight may give back."""
        spent = sa.select(_sum(spending.c.usd)).filter_by(owner=self._owner, day=day)
        held = sa.select(_sum(reservations.c.usd)).filter_by(owner=self._owner, day=day)
        lapsed_at = time.time() - _MISSED_RENEWALS * RENEWAL_SECONDS
        recent = held.where(reservations.c.renewed_at > lapsed_at)
        sums = sa.select(*(query.scalar_subquery() for query in (spent, held, recent)))
        spent_usd, held_usd, recent_usd = connection.execute(sums).one()
        return self._limit - spent_usd - held_usd, recent_usd

    def _add(self, connection: sa.Connection, table: sa.Table, usd: float, **key: str) -> None:
        connection.execute(self._database.increment(table.c.usd, usd, **key))

    def _exhausted(self) -> OutOfBudget:
        return OutOfBudget(
            f"`{self._owner}` has reached its limit of ${self._limit:g} a day "
            "(`SIMMER_MAX_DAILY_USD`). The day starts at midnight UTC."
        )


def forget_spending_before(database: Database, moment: datetime) -> None:
    for table in (reservations, job_spending):
        database.execute(table.delete().where(table.c.day < moment.date().isoformat()))


def _sum(column: sa.Column[float]) -> sa.ColumnElement[float]:
    return sa.func.coalesce(sa.func.sum(column), 0.0)


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
