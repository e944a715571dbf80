"""The dollars that one owner's repositories may spend in a day, across all workers."""

from datetime import UTC, datetime

import sqlalchemy as sa

from bot.model.meter import OutOfBudget
from bot.model.usage import Usage
from bot.service.database import insert, spending
from bot.service.metrics import Metrics


class DailyAccount:
    def __init__(self, engine: sa.Engine, owner: str, limit_usd: float, metrics: Metrics) -> None:
        self._engine = engine
        self._owner = owner.lower()
        self._limit = limit_usd
        self._metrics = metrics

    def check(self, cost_usd: float) -> None:
        today = (spending.c.owner == self._owner) & (spending.c.day == _today())
        with self._engine.connect() as connection:
            spent = connection.scalar(sa.select(spending.c.usd).where(today)) or 0
        if spent + cost_usd > self._limit:
            raise OutOfBudget(
                f"`{self._owner}` has reached its limit of ${self._limit:g} a day "
                "(`SIMMER_MAX_DAILY_USD`). The day starts at midnight UTC."
            )

    def charge(self, usage: Usage) -> None:
        self._metrics.count_usage(usage)
        row = insert(self._engine, spending, owner=self._owner, day=_today(), usd=usage.cost_usd)
        added = {"usd": spending.c.usd + usage.cost_usd}
        with self._engine.begin() as connection:
            connection.execute(
                row.on_conflict_do_update(index_elements=["owner", "day"], set_=added)
            )


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
