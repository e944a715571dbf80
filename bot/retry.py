"""The one policy for trying again: for the model, git, GitHub and the database alike."""

import logging
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import tenacity

from bot.errors import TransientError

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Retry:
    """Pauses double, and are never shorter than an error's `retry_after`.

    The last error is raised when the attempts are used up, or when it asks for more than
    `longest_pause`. Give `Halt.sleep` as `sleep`, and a stop ends the pause and the attempts.
    """

    first_pause: float
    attempts: int = 9  # about eight minutes of pauses, if the first is two seconds
    longest_pause: float = 3700  # GitHub's primary limit resets within the hour
    errors: tuple[type[Exception], ...] = (TransientError,)
    sleep: Callable[[float], None] = time.sleep

    def __call__(self, step: Callable[[], T]) -> T:
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(self.errors),
            stop=lambda state: (
                state.attempt_number >= self.attempts or _asked_for(state) > self.longest_pause
            ),
            wait=self._pause,
            sleep=self.sleep,
            before_sleep=self._log,
            reraise=True,
        )(step)

    def _pause(self, state: tenacity.RetryCallState) -> float:
        # The jitter keeps calls that failed together from coming back together.
        backoff = self.first_pause * 2.0 ** (state.attempt_number - 1) * random.uniform(0.75, 1)
        return max(_asked_for(state), backoff)

    def _log(self, state: tenacity.RetryCallState) -> None:
        log.warning(
            "attempt %d of %d failed: %s", state.attempt_number, self.attempts, _error(state)
        )


def _error(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _asked_for(state: tenacity.RetryCallState) -> float:
    error = _error(state)
    return error.retry_after if isinstance(error, TransientError) else 0
