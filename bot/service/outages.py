"""Waits for GitHub, so that an outage uses up none of an accepted command's attempts."""

import logging
import time
from collections.abc import Callable

from bot.github.client import GitHubUnavailable
from bot.pulls.dispatcher import RETRYABLE
from bot.pulls.request import Request
from bot.retry import Retry
from bot.service.context import ServiceContext
from bot.service.database import DatabaseUnavailable

log = logging.getLogger(__name__)

OUTAGES = (*RETRYABLE, DatabaseUnavailable)
ANSWER_OWED_SECONDS = 24 * 3600
_PAUSES_BETWEEN_LOOKS = 30  # in units of the retry pause


def is_owed(received_at: float) -> bool:
    return time.time() - received_at < ANSWER_OWED_SECONDS


def patient_retry(
    service: ServiceContext, request: Request, received_at: float, wait: Callable[[float], None]
) -> Retry:
    """Each pause lasts until the request could be answered, or is owed no answer any more."""
    unit = service.settings.retry_seconds

    def pause(seconds: float) -> None:
        wait(seconds)
        while is_owed(received_at):
            try:
                service.dispatcher.api(request).comments(request.pull, request.at)
                return
            except GitHubUnavailable as error:
                log.warning("the command cannot be answered now: %s", error)
                wait(_PAUSES_BETWEEN_LOOKS * unit)

    return Retry(first_pause=2 * unit, errors=RETRYABLE, sleep=pause)
