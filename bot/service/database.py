"""Simmer's own tables, which share a database with the DBOS queue.

A released schema must keep opening: to change it, add a step to `_MIGRATIONS`.
"""

import logging
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from bot.errors import Refusal, SimmerError
from bot.markup import one_line
from bot.retry import Retry
from bot.settings import Settings

log = logging.getLogger(__name__)
T = TypeVar("T")

_MIGRATION_LOCK = 0x73696D6D6572
_LEAST_FREE_BYTES = 16_000_000
_NO_ANSWER = "the database does not answer"
_FULL_FOR_SECONDS = 60  # after a write has failed, since reads go on working

_metadata = sa.MetaData()
_schema = sa.Table("simmer_schema", _metadata, sa.Column("version", sa.Integer, primary_key=True))
jobs = sa.Table(
    "simmer_jobs",
    _metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("request", sa.Text, nullable=False),
    sa.Column("repository", sa.BigInteger, nullable=False),
    sa.Column("pull", sa.Text, nullable=False, index=True),
    sa.Column("asked_at", sa.Double, nullable=False),
    sa.Column("comment", sa.BigInteger, nullable=False),
    sa.Column("received_at", sa.Double, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),  # run, edit, stop, unchecked_stop or clean
    sa.Column("state", sa.Text, nullable=False),  # waiting, active or done
    sa.Column("stop", sa.Text),  # why it has to end early
    sa.Column("handovers", sa.Integer, nullable=False, default=0),
    sa.Column("claims", sa.Integer, nullable=False, default=0),
    sa.Column("iterations", sa.Integer, nullable=False, default=0),  # the most it has reached
    sa.Column("starts_without_progress", sa.Integer, nullable=False, default=0),
    sa.Index("simmer_jobs_by_repository", "repository", "received_at"),
)
_is_active = jobs.c.state == "active"
sa.Index(
    "simmer_one_active_job_per_pull",
    jobs.c.pull,
    unique=True,
    sqlite_where=_is_active,
    postgresql_where=_is_active,
)
spending = sa.Table(
    "simmer_spending",
    _metadata,
    sa.Column("owner", sa.Text, primary_key=True),
    sa.Column("day", sa.Text, primary_key=True),
    sa.Column("usd", sa.Double, nullable=False),
)
job_spending = sa.Table(
    "simmer_job_spending",
    _metadata,
    sa.Column("job", sa.Text, primary_key=True),
    sa.Column("day", sa.Text, primary_key=True),
    sa.Column("usd", sa.Double, nullable=False),
)
reservations = sa.Table(
    "simmer_reservations",
    _metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("day", sa.Text, nullable=False),
    sa.Column("job", sa.Text, nullable=False),
    sa.Column("usd", sa.Double, nullable=False),
    sa.Column("renewed_at", sa.Double, nullable=False),
)
heartbeats = sa.Table(
    "simmer_heartbeats",
    _metadata,
    sa.Column("worker", sa.Text, primary_key=True),
    sa.Column("beats", sa.BigInteger, nullable=False),
)


def _add_reservations(connection: sa.Connection) -> None:
    _metadata.create_all(connection, [job_spending, reservations])


# Each step leads to the next version, from version 1 on.
_MIGRATIONS = [_add_reservations]
VERSION = 1 + len(_MIGRATIONS)


def database_url(settings: Settings) -> str:
    if settings.database_url is None:
        return f"sqlite:///{settings.data_dir.resolve() / 'simmer.sqlite'}"
    scheme, _, rest = settings.database_url.get_secret_value().partition("://")
    if not scheme.startswith(("postgres", "sqlite")):
        raise Refusal("`SIMMER_DATABASE_URL` must start with `postgresql://` or `sqlite:///`.")
    return f"{'sqlite' if scheme.startswith('sqlite') else 'postgresql+psycopg'}://{rest}"


class DatabaseUnavailable(SimmerError):
    """The database has failed for longer than is worth waiting."""


class Database:
    """Each call is a transaction of its own."""

    def __init__(self, engine: sa.Engine, retry_seconds: float, data_dir: Path) -> None:
        self.engine = engine
        self._insert = sqlite.insert if engine.dialect.name == "sqlite" else postgresql.insert
        self._data_dir = data_dir
        self._found_full_at = -inf
        self._retry = Retry(first_pause=2 * retry_seconds, errors=(sa.exc.OperationalError,))

    def transact(
        self, work: Callable[[sa.Connection], T], sleep: Callable[[float], None] = time.sleep
    ) -> T:
        """Waits while the database is away. With `Halt.sleep` as `sleep`, a stop ends the wait."""
        try:
            return replace(self._retry, sleep=sleep)(lambda: self._transact_once(work))
        except sa.exc.OperationalError as error:
            cause = self._lack_of_space() or _NO_ANSWER
            raise DatabaseUnavailable(f"Simmer cannot keep its records: {cause}.") from error

    def execute(self, statement: sa.Executable) -> list[Any]:
        return self.transact(lambda connection: _rows(connection, statement))

    def execute_once(self, statement: sa.Executable) -> list[Any]:
        return self._transact_once(lambda connection: _rows(connection, statement))

    def insertion(self, table: sa.Table, **values: object) -> sa.Executable:
        """It does nothing if a row has that id."""
        return self._insert(table).values(values).on_conflict_do_nothing(index_elements=["id"])

    def increment(self, column: sa.Column[Any], amount: float, **key: str) -> sa.Executable:
        """It makes the row if there is none."""
        row = self._insert(column.table).values({column.name: amount, **key})
        return row.on_conflict_do_update(index_elements=list(key), set_={column: column + amount})

    def trouble(self) -> str | None:
        """For the health check."""
        try:
            self.execute_once(sa.select(1))
        except sa.exc.SQLAlchemyError as error:
            log.warning("health check: %s", error)
            return self._lack_of_space() or _NO_ANSWER
        return self._lack_of_space()

    def _transact_once(self, work: Callable[[sa.Connection], T]) -> T:
        try:
            with self.engine.begin() as connection:
                return work(connection)
        except sa.exc.OperationalError as error:
            code = getattr(error.orig, "sqlite_errorname", getattr(error.orig, "sqlstate", None))
            if code in ("SQLITE_FULL", "53100"):  # the second is PostgreSQL's `disk_full`
                self._found_full_at = time.monotonic()
            raise

    def _lack_of_space(self) -> str | None:
        if shutil.disk_usage(self._data_dir).free < _LEAST_FREE_BYTES:
            return "the disk that holds `SIMMER_DATA_DIR` is full"
        is_full = time.monotonic() - self._found_full_at < _FULL_FOR_SECONDS
        return "the database's disk is full" if is_full else None


def _rows(connection: sa.Connection, statement: sa.Executable) -> list[Any]:
    result = connection.execute(statement)
    return list(result) if result.returns_rows else []


def open_database(settings: Settings) -> Database:
    return open_at(database_url(settings), settings, _create_tables)


def open_at(
    url: str, settings: Settings, prepare: Callable[[sa.Connection], None] | None
) -> Database:
    """Only one process at a time is in `prepare`. Without it, nothing connects yet."""
    is_sqlite = url.startswith("sqlite")
    timeout = {"timeout": 30} if is_sqlite else {"connect_timeout": 10}
    try:
        if not settings.data_dir.exists():
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            (settings.data_dir / ".gitignore").write_text("*\n")
        engine = sa.create_engine(url, connect_args=timeout, pool_pre_ping=not is_sqlite)
        if prepare:
            with engine.begin() as connection:
                _lock(connection)
                prepare(connection)
    except (OSError, ValueError, sa.exc.SQLAlchemyError) as error:
        cause = one_line(settings.redactor()(str(getattr(error, "orig", error))), 300)
        raise Refusal(
            f"The database cannot be opened: {cause}. "
            "Check `SIMMER_DATABASE_URL`, and that `SIMMER_DATA_DIR` is writable and has space."
        ) from None  # the original error may quote the password
    return Database(engine, settings.retry_seconds, settings.data_dir.resolve())


def _lock(connection: sa.Connection) -> None:
    """Workers often start together."""
    if connection.dialect.name == "sqlite":
        # SQLite does not wait for the lock that this change needs.
        retry = Retry(first_pause=0.02, attempts=8, errors=(sa.exc.OperationalError,))
        retry(lambda: connection.exec_driver_sql("PRAGMA journal_mode=WAL").all())
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))


def _create_tables(connection: sa.Connection) -> None:
    _schema.create(connection, checkfirst=True)
    version = connection.scalar(sa.select(_schema.c.version))
    if version is None:
        _metadata.create_all(connection)
        connection.execute(_schema.insert().values(version=VERSION))
    elif version > VERSION:
        raise Refusal(f"The database is version {version}, from a newer Simmer. Upgrade this one.")
    elif version < VERSION:
        for migrate in _MIGRATIONS[version - 1 :]:
            migrate(connection)
        connection.execute(_schema.update().values(version=VERSION))
