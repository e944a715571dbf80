"""Asks again for what GitHub could not deliver. It never retries by itself."""

import logging
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile

from bot.github.access import App
from bot.pulls.request import is_acted_on

log = logging.getLogger(__name__)

WINDOW = timedelta(days=3)  # as far back as GitHub redelivers
MOST_DELIVERIES = 10_000
_LISTING_LAG = timedelta(minutes=5)


class Redelivery:
    def __init__(self, app: App) -> None:
        self._app = app
        self._looked_at: datetime | None = None

    def ask_for_missed(self) -> None:
        """What was turned down is asked for only at start-up, when a setting may be mended."""
        now, last = datetime.now(UTC), self._looked_at
        oldest = last - _LISTING_LAG if last else now - WINDOW
        listed = islice(self._app.deliveries(), MOST_DELIVERIES)
        attempts = list(takewhile(lambda delivery: delivery.delivered_at > oldest, listed))
        settled = {one.guid for one in attempts if one.status == "OK" or (last and one.is_refused)}
        missed = {
            attempt.guid: attempt
            for attempt in reversed(attempts)
            if attempt.guid not in settled and is_acted_on(attempt.event, attempt.action)
        }
        for delivery in missed.values():
            self._app.redeliver(delivery)
            log.info("asked again for the delivery %s", delivery.guid)
        self._looked_at = now
