"""The dollars that one owner's repositories may spend in a day, across all workers."""

from datetime import UTC, datetime

import sqlalchemy as sa

from bot.model.meter import OutOfBudget
from bot.model.usage import Usage
from bot.service.database import Database, spending
from bot.service.metrics import Metrics


class DailyAccount:
    def __init__(self, database: Database, owner: str, limit_usd: float, metrics: Metrics) -> None:
        self._database = database
        self._owner = owner.lower()
        self._limit = limit_usd
        self._metrics = metrics

    def check(self, cost_usd: float) -> None:
        today = sa.select(spending).filter_by(owner=self._owner, day=_today())
        if sum(row.usd for row in self._database.execute(today)) + cost_usd > self._limit:
            raise OutOfBudget(
                f"`{self._owner}` has reached its limit of ${self._limit:g} a day "
                "(`SIMMER_MAX_DAILY_USD`). The day starts at midnight UTC."
            )

    def charge(self, usage: Usage) -> None:
        self._metrics.count_usage(usage)
        row = self._database.insert(spending, owner=self._owner, day=_today(), usd=usage.cost_usd)
        added = {"usd": spending.c.usd + usage.cost_usd}
        self._database.execute(
            row.on_conflict_do_update(index_elements=["owner", "day"], set_=added)
        )


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
