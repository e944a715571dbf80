"""Requests that the webhook has stored, and that no worker has moved into the queue yet.

A busy worker holds SQLite's one write lock for long stretches, which a delivery must not wait
for. So the inbox has a file of its own there, and no statement here opens a transaction.
"""

import time
from collections.abc import Iterable

import sqlalchemy as sa

from bot.pulls.request import STORED_REQUEST, Request
from bot.service.database import DatabaseUnavailable, connect, database_url
from bot.service.ledger import job_id
from bot.settings import Settings

_BATCH = 50

_requests = sa.Table(
    "simmer_inbox",
    sa.MetaData(),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("pull", sa.Text, nullable=False),
    sa.Column("received_at", sa.Double, nullable=False, index=True),
    sa.Column("request", sa.Text, nullable=False),  # has the format's version
)


class Inbox:
    def __init__(self, settings: Settings) -> None:
        url = database_url(settings)
        if url.startswith("sqlite"):
            path, mark, options = url.partition("?")
            url = f"{path}.inbox{mark}{options}"
        self.database = connect(settings, url, _requests.metadata.create_all)
        self.database.engine.update_execution_options(isolation_level="AUTOCOMMIT")

    def add(self, request: Request) -> None:
        """Tried once, since a delivery is waiting for its answer."""
        row = self.database.insert(
            _requests,
            id=job_id(request),
            pull=request.pull_key,
            received_at=time.time(),
            request=STORED_REQUEST.dump_json(request).decode(),
        )
        try:
            self.database.execute_once(row.on_conflict_do_nothing(index_elements=["id"]))
        except sa.exc.SQLAlchemyError as error:
            cause = self.database.trouble() or "the database refused it"
            raise DatabaseUnavailable(f"the delivery could not be stored: {cause}") from error

    def oldest(self, pull_key: str | None = None) -> list[Request]:
        query = sa.select(_requests).order_by(_requests.c.received_at).limit(_BATCH)
        rows = self.database.execute(query.filter_by(pull=pull_key) if pull_key else query)
        return [STORED_REQUEST.validate_json(row.request) for row in rows]

    def remove(self, requests: Iterable[Request]) -> None:
        ids = list(map(job_id, requests))
        self.database.execute(_requests.delete().where(_requests.c.id.in_(ids)))
