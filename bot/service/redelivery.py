"""Asks again for what GitHub could not deliver while the service was down. It never retries."""

import logging
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile

from bot.github.access import App
from bot.pulls.request import EVENTS

log = logging.getLogger(__name__)

WINDOW = timedelta(days=3)  # as far back as GitHub redelivers
MOST_DELIVERIES = 10_000


def ask_for_missed_deliveries(app: App) -> None:
    oldest = datetime.now(UTC) - WINDOW
    listed = islice(app.deliveries(), MOST_DELIVERIES)
    attempts = list(takewhile(lambda delivery: delivery.delivered_at > oldest, listed))
    arrived = {attempt.guid for attempt in attempts if attempt.status == "OK"}
    missed = {
        attempt.guid: attempt
        for attempt in reversed(attempts)
        if attempt.guid not in arrived and (attempt.event, attempt.action) in EVENTS.items()
    }
    for delivery in missed.values():
        app.redeliver(delivery)
    log.info("asked again for %d missed deliveries", len(missed))
