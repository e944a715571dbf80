"""Requests that the webhook has stored, and that no worker has moved into the queue yet.

A busy worker holds SQLite's one write lock for long stretches, which a delivery must not wait
for. So the inbox has a file of its own there, and no statement here opens a transaction.
"""

import logging
import time
from collections.abc import Iterable

import sqlalchemy as sa
from pydantic import ValidationError

from bot.pulls.request import STORED_REQUEST, Request
from bot.service.database import DatabaseUnavailable, database_url, open_at
from bot.service.ledger import job_id
from bot.settings import Settings

log = logging.getLogger(__name__)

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
    def __init__(self, settings: Settings, *, exists: bool = False) -> None:
        """If it is known to exist, this connects to nothing, and so cannot fail or wait."""
        url = database_url(settings)
        if url.startswith("sqlite"):
            path, mark, options = url.partition("?")
            url = f"{path}.inbox{mark}{options}"
        self.database = open_at(url, settings, None if exists else _requests.metadata.create_all)
        self.database.engine.update_execution_options(isolation_level="AUTOCOMMIT")
        self._unreadable: set[str] = set()

    def add(self, request: Request) -> None:
        """Tried once, since a delivery is waiting for its answer."""
        row = self.database.insertion(
            _requests,
            id=job_id(request),
            pull=request.pull_key,
            received_at=time.time(),
            request=STORED_REQUEST.dump_json(request).decode(),
        )
        try:
            self.database.execute_once(row)
        except sa.exc.SQLAlchemyError as error:
            cause = self.database.trouble() or "the database refused it"
            raise DatabaseUnavailable(f"the delivery could not be stored: {cause}") from error

    def oldest(self, pull_key: str | None = None) -> list[Request]:
        """One that cannot be read is passed over, and stays for a release that can read it."""
        query = sa.select(_requests).order_by(_requests.c.received_at).limit(_BATCH)
        query = query.where(_requests.c.id.not_in(list(self._unreadable)))
        rows = self.database.execute(query.filter_by(pull=pull_key) if pull_key else query)
        requests = []
        for row in rows:
            try:
                requests.append(STORED_REQUEST.validate_json(row.request))
            except ValidationError:
                log.exception("%s is in the inbox, and this release cannot read it", row.id)
                self._unreadable.add(row.id)
        return self.oldest(pull_key) if rows and not requests else requests

    def remove(self, requests: Iterable[Request]) -> None:
        ids = list(map(job_id, requests))
        self.database.execute(_requests.delete().where(_requests.c.id.in_(ids)))
