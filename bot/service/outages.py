"""Waits for GitHub, so that an outage uses up none of an accepted command's attempts."""

import logging
import time
from collections.abc import Callable

from bot.github.client import GitHubUnavailable
from bot.pulls.request import Request
from bot.service.context import ServiceContext

log = logging.getLogger(__name__)

ANSWER_OWED_SECONDS = 24 * 3600
_PAUSES_BETWEEN_LOOKS = 30  # in units of the retry pause


def is_owed(received_at: float) -> bool:
    return time.time() - received_at < ANSWER_OWED_SECONDS


def await_github(
    service: ServiceContext, request: Request, received_at: float, pause: Callable[[float], None]
) -> None:
    """Returns once the request could be answered, or is owed no answer any more."""
    while is_owed(received_at):
        try:
            service.dispatcher.api(request).comments(request.pull, request.at)
        except GitHubUnavailable as error:
            log.warning("the command cannot be answered now: %s", error)
            pause(_PAUSES_BETWEEN_LOOKS * service.settings.retry_seconds)
        else:
            return
