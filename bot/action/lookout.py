"""With no database, the pull request's comments are how one job hears of another."""

import logging
import threading

from bot.concurrency import Halt
from bot.errors import Refusal, SimmerError
from bot.github.payloads import Comment
from bot.pulls import messages
from bot.pulls.commands import Help, Stop, parse
from bot.pulls.handler import Handler
from bot.pulls.replies import marked
from bot.pulls.requests import Request

log = logging.getLogger(__name__)

# In units of the retry pause. A workflow's token may make only 1,000 calls an hour.
_PAUSES_BETWEEN_LOOKS = 20


class Lookout:
    """Watches for commands that came after this job's: a stop, or one that has to wait."""

    def __init__(self, handler: Handler, request: Request, halt: Halt) -> None:
        self._handler = handler
        self._request = request
        self._halt = halt
        self._seen: set[str] = set()
        self._nudged = threading.Event()
        self._is_done = False

    def nudge(self) -> None:
        self._nudged.set()

    def close(self) -> None:
        self._is_done = True
        self.nudge()

    def keep_watch(self) -> None:
        seconds = _PAUSES_BETWEEN_LOOKS * self._handler.host.settings.retry_seconds
        while True:
            self._nudged.wait(seconds)
            self._nudged.clear()
            if self._is_done:
                return
            self.look()

    def look(self) -> None:
        api, request = self._handler.api(self._request), self._request
        try:
            comments = api.comments(request.pull, request.at)
            for comment in comments + api.comments(request.pull, request.at, review=True):
                later = request.about(comment)
                if later and later.order > request.order and later.key not in self._seen:
                    self._consider(later)
                    self._seen.add(later.key)
        except SimmerError as error:
            log.warning("could not look for a stop: %s", error)

    def _consider(self, later: Request) -> None:
        try:
            command = parse(later.text)
        except Refusal:
            return  # its own job will say what is wrong with it
        if isinstance(command, Help) or not self._handler.api(later).can_write(later.actor):
            return
        if isinstance(command, Stop):
            self._halt.set(messages.stopped_by(later.actor))
        else:
            self._handler.tell_queued(later)


def anything_to_stop(handler: Handler, stop: Request) -> bool:
    """Whether an earlier command is still without its final reply."""
    api = handler.api(stop)
    comments: list[Comment] = api.comments(stop.pull, None)
    ours = marked(comments, handler.host.access.user(api.client).login)
    asked = (stop.about(c) for c in comments + api.comments(stop.pull, None, review=True))
    begun = {key for _, key in ours} | {r.key for r in asked if r and r.order < stop.order}
    return any(("result", key) not in ours for key in begun)
