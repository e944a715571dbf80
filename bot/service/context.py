"""What intake and the worker share."""

import threading
from dataclasses import dataclass, field

from bot.pulls.dispatcher import Dispatcher
from bot.service.database import Database
from bot.service.inbox import Inbox
from bot.service.ledger import Job, Ledger
from bot.service.metrics import Metrics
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
    metrics: Metrics
    draining: threading.Event = field(default_factory=threading.Event)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.database)

    def account_of(self, owner: str, job: str = "") -> DailyAccount:
        return DailyAccount(self.database, owner, self.settings.max_daily_usd, self.metrics, job)

    def start_next(self, pull_key: str) -> Job | None:
        """Make sure that the job whose turn it is has been queued, and return it."""
        job = self.ledger.advance(pull_key)
        if job:
            self.queue.start(job)
        return job
