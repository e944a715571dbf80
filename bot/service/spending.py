"""The dollars that one owner's repositories may spend in a day, across all workers."""

from datetime import UTC, datetime

import sqlalchemy as sa

from bot.model.meter import OutOfBudget
from bot.model.usage import Usage
from bot.service.database import insert, spending
from bot.service.metrics import Metrics
from bot.service.patience import persist
from bot.settings import Settings


class DailyAccount:
    """While the database is away, a run waits here, and so spends nothing uncounted."""

    def __init__(self, engine: sa.Engine, settings: Settings, metrics: Metrics, owner: str) -> None:
        self._engine = engine
        self._settings = settings
        self._metrics = metrics
        self._owner = owner.lower()

    def check(self, cost_usd: float) -> None:
        today = (spending.c.owner == self._owner) & (spending.c.day == _today())
        limit = self._settings.max_daily_usd
        if self._total(sa.select(spending.c.usd).where(today)) + cost_usd > limit:
            raise OutOfBudget(
                f"`{self._owner}` has reached its limit of ${limit:g} a day "
                "(`SIMMER_MAX_DAILY_USD`). The day starts at midnight UTC."
            )

    def charge(self, usage: Usage) -> None:
        self._metrics.count_usage(usage)
        row = insert(self._engine, spending, owner=self._owner, day=_today(), usd=usage.cost_usd)
        added = {"usd": spending.c.usd + usage.cost_usd}
        upsert = row.on_conflict_do_update(index_elements=["owner", "day"], set_=added)
        self._total(upsert.returning(spending.c.usd))

    def _total(self, statement: sa.Executable) -> float:
        def execute() -> float:
            with self._engine.begin() as connection:
                return connection.scalar(statement) or 0

        return persist(execute, self._settings.retry_seconds)


def _today() -> str:
    return datetime.now(UTC).date().isoformat()
