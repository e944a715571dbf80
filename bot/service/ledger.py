"""Each admitted command's place in line. A run's own state is on its branch, not here."""

import logging
import time
from collections.abc import Collection
from dataclasses import replace
from typing import Literal

import sqlalchemy as sa
from pydantic import Json

from bot.frozen import Frozen
from bot.pulls.render import notices
from bot.pulls.request import STORED_REQUEST, Request
from bot.service.database import Database, jobs

log = logging.getLogger(__name__)

JobKind = Literal["run", "edit", "stop", "unchecked_stop", "clean"]

_ORDER = sa.tuple_(jobs.c.asked_at, jobs.c.comment)
_UNFINISHED = jobs.c.state != "done"


def job_id(request: Request) -> str:
    return f"{request.repository.id}:{request.key}"


class Job(Frozen, from_attributes=True):
    id: str
    request: Json[Request]
    kind: JobKind
    received_at: float
    state: Literal["waiting", "active", "done"]
    stop: str | None
    handovers: int
    claims: int  # the worker that made the latest claim is the only one that may go on
    starts_without_progress: int


class Ledger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, request: Request, kind: JobKind, stop: str | None = None) -> None:
        """Does nothing the second time. `stop` is a stop's reason, for commands that come late."""
        if kind in ("run", "edit") and request.kind == "comment":  # deliveries can be out of order
            later = sa.select(jobs.c.stop).where(
                jobs.c.pull == request.pull_key, jobs.c.kind == "stop", request.order < _ORDER
            )
            stop = next((row.stop for row in self._database.execute(later)), None)
        self._insert(job_id(request), request, kind, stop)

    def add_unchecked_stop(self, request: Request) -> None:
        self._insert(_unchecked_id(request), replace(request, text=""), "unchecked_stop", None)

    def unchecked_stops(self, held: Collection[Job]) -> dict[str, list[Request]]:
        """Those that would end each job, by its id."""
        found = self._select(
            (jobs.c.kind == "unchecked_stop")
            & jobs.c.pull.in_({job.request.pull_key for job in held})
            & (jobs.c.asked_at >= min(job.request.order[0] for job in held))
        )
        return {job.id: [stop.request for stop in found if _ends(stop, job)] for job in held}

    def forget_unchecked_stop(self, request: Request) -> None:
        self._database.execute(jobs.delete().filter_by(id=_unchecked_id(request)))

    def obey_stop(self, request: Request) -> bool:
        """Whether it has stopped anything, now or before."""
        reason = notices.stopped_by(request.actor)
        unchecked = jobs.c.id == _unchecked_id(request)
        if self.stop_earlier(request, reason):
            self._update(unchecked, kind="stop", stop=reason)
            return True
        return bool(self._count(unchecked & (jobs.c.kind == "stop")))

    def stop_earlier(self, request: Request, reason: str) -> bool:
        """Whether there was anything to stop."""
        earlier = request.order > _ORDER if request.kind == "comment" else sa.true()
        where = (jobs.c.pull == request.pull_key) & _UNFINISHED & (jobs.c.kind != "clean") & earlier
        return bool(self._update(where, stop=reason))

    def advance(self, pull_key: str) -> Job | None:
        """The pull request's active job, which is the earliest waiting one if it had none."""
        of_pull = jobs.c.pull == pull_key
        first = (
            sa.select(jobs.c.id)
            .where(of_pull, _UNFINISHED)
            .order_by(jobs.c.state != "active", jobs.c.kind == "clean", *_ORDER.clauses)
            .limit(1)
        )
        try:
            self._update(jobs.c.id.in_(first) & (jobs.c.state == "waiting"), state="active")
        except sa.exc.IntegrityError:
            log.info("another worker advanced %s first", pull_key)
        return next(iter(self._select(of_pull & (jobs.c.state == "active"))), None)

    def claim(self, job: str) -> Job:
        claims, starts = jobs.c.claims + 1, jobs.c.starts_without_progress + 1
        (claimed,) = self._update(jobs.c.id == job, claims=claims, starts_without_progress=starts)
        return claimed

    def note_progress(self, job: Job, iterations: int) -> None:
        is_further = _held(job) & (jobs.c.iterations < iterations)
        self._update(is_further, iterations=iterations, starts_without_progress=1)

    def hand_over(self, job: Job) -> None:
        self._update(_held(job), handovers=job.handovers + 1, starts_without_progress=0)

    def requeue(self, job: Job) -> None:
        """Unlike a hand-over, this leaves the attempt counted."""
        is_unchanged = _held(job) & _UNFINISHED & (jobs.c.handovers == job.handovers)
        self._update(is_unchanged, handovers=job.handovers + 1)

    def finish(self, job: Job) -> None:
        self._update(_held(job), state="done")

    def find(self, ids: Collection[str]) -> list[Job]:
        return self._select(jobs.c.id.in_(ids))

    def runs_in_the_last_hour(self, repository: int) -> int:
        is_recent = jobs.c.received_at > time.time() - 3600
        return self._count((jobs.c.repository == repository) & (jobs.c.kind == "run") & is_recent)

    def unfinished(self) -> int:
        return self._count(_UNFINISHED)

    def is_busy(self, pull_key: str) -> bool:
        return bool(self._count((jobs.c.pull == pull_key) & _UNFINISHED & (jobs.c.kind != "clean")))

    def unfinished_pulls(self) -> list[str]:
        pulls = sa.select(jobs.c.pull).where(_UNFINISHED).distinct()
        return [row.pull for row in self._database.execute(pulls)]

    def forget_before(self, moment: float) -> None:
        old = jobs.delete().where(~_UNFINISHED, jobs.c.received_at < moment)
        self._database.execute(old)

    def _insert(self, row_id: str, request: Request, kind: JobKind, stop: str | None) -> None:
        asked_at, comment = request.order
        row = self._database.insertion(
            jobs,
            id=row_id,
            request=STORED_REQUEST.dump_json(request).decode(),
            repository=request.repository.id,
            pull=request.pull_key,
            asked_at=asked_at,
            comment=comment,
            received_at=time.time(),
            kind=kind,
            state="done" if kind in ("stop", "unchecked_stop") else "waiting",
            stop=stop,
        )
        self._database.execute(row)

    def _count(self, where: sa.ColumnElement[bool]) -> int:
        (row,) = self._database.execute(sa.select(sa.func.count()).select_from(jobs).where(where))
        return int(row[0])

    def _select(self, where: sa.ColumnElement[bool]) -> list[Job]:
        return self._jobs(jobs.select().where(where))

    def _update(self, where: sa.ColumnElement[bool], **values: object) -> list[Job]:
        return self._jobs(jobs.update().where(where).values(**values).returning(jobs))

    def _jobs(self, statement: sa.Executable) -> list[Job]:
        return list(map(Job.model_validate, self._database.execute(statement)))


def _unchecked_id(stop: Request) -> str:
    """Of the row that is written on arrival. Intake adds its own once it has replied."""
    return f"{job_id(stop)}:early"  # databases hold this suffix


def _ends(stop: Job, job: Job) -> bool:
    is_later = stop.request.order > job.request.order
    return is_later and stop.request.pull_key == job.request.pull_key and job.kind != "clean"


def _held(job: Job) -> sa.ColumnElement[bool]:
    return (jobs.c.id == job.id) & (jobs.c.claims == job.claims)
