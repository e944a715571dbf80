"""Repeats a step while something that it needs is away, for a bounded time."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")

LONGEST_WAIT_SECONDS = 3700  # GitHub's primary limit resets within the hour


@dataclass(frozen=True)
class Patience:
    """An error's `seconds`, if it has them, are the least that is waited after it."""

    errors: tuple[type[Exception], ...]
    retry_seconds: float
    attempts: int = 9  # about eight minutes of pauses
    sleep: Callable[[float], None] = time.sleep

    def __call__(self, step: Callable[[], T]) -> T:
        for attempt in range(1, self.attempts):
            try:
                return step()
            except self.errors as error:
                log.warning("attempt %d of %d failed: %s", attempt, self.attempts, error)
                pause = max(getattr(error, "seconds", 0), self.retry_seconds * 2**attempt)
                self.sleep(min(pause, LONGEST_WAIT_SECONDS))
        return step()
