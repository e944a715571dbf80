"""Repeats a whole step while GitHub or the database is away, for a bounded time."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

import sqlalchemy as sa

from bot.github.client import RateLimited
from bot.pulls.handler import RETRYABLE

log = logging.getLogger(__name__)
T = TypeVar("T")

ATTEMPTS = 9  # about eight minutes of pauses
LONGEST_WAIT_SECONDS = 3700  # GitHub's primary limit resets within the hour


def persist(
    step: Callable[[], T], retry_seconds: float, sleep: Callable[[float], None] = time.sleep
) -> T:
    for attempt in range(1, ATTEMPTS):
        try:
            return step()
        except (*RETRYABLE, sa.exc.OperationalError) as error:
            log.warning("attempt %d of %d failed: %s", attempt, ATTEMPTS, error)
            asked = error.seconds if isinstance(error, RateLimited) else 0
            sleep(min(max(asked, retry_seconds * 2**attempt), LONGEST_WAIT_SECONDS))
    return step()
