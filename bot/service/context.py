"""What intake and the worker share."""

import threading
from dataclasses import dataclass, field

from bot.pulls.dispatcher import Dispatcher
from bot.pulls.request import Request
from bot.service.database import Database
from bot.service.inbox import Inbox
from bot.service.ledger import Job, Ledger, job_id
from bot.service.queue import Queue
from bot.service.spending import DailyAccount
from bot.settings import Settings


@dataclass(frozen=True)
class ServiceContext:
    settings: Settings
    dispatcher: Dispatcher
    database: Database
    inbox: Inbox
    queue: Queue
    draining: threading.Event = field(default_factory=threading.Event)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.database)

    def account_of(self, request: Request) -> DailyAccount:
        limit = self.settings.max_daily_usd
        return DailyAccount(self.database, request.owner, limit, job_id(request))

    def start_next(self, pull_key: str) -> Job | None:
        """Make sure that the job whose turn it is has been queued, and return it."""
        job = self.ledger.advance(pull_key)
        if job:
            self.queue.start(job)
        return job
