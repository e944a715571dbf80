"""With no database, the pull request's comments are how one job hears of another."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from bot.concurrency import Halt, spawn
from bot.errors import Refusal, SimmerError
from bot.pulls.command import parse
from bot.pulls.dispatcher import Dispatcher
from bot.pulls.handlers.stop import Stop
from bot.pulls.render import notices
from bot.pulls.request import Request
from bot.pulls.store.comment_store import marked

log = logging.getLogger(__name__)

# In units of the retry pause. A workflow's token may make only 1,000 calls an hour.
_PAUSES_BETWEEN_LOOKS = 30
_LONGEST_JOB = timedelta(hours=6)


class CommentPoller:
    """Watches for commands that came after this job's: a stop, or one that has to wait."""

    def __init__(self, dispatcher: Dispatcher, request: Request, halt: Halt) -> None:
        self._dispatcher = dispatcher
        self._request = request
        self._halt = halt
        self._seen: set[str] = set()
        self._nudged = threading.Event()
        self._is_done = False
        self.saw_it_closed = False

    def nudge(self) -> None:
        self._nudged.set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        self.look()
        watch = spawn(self._keep_watch)
        try:
            yield
        finally:
            self._is_done = True
            self.nudge()
        watch.result()

    def _keep_watch(self) -> None:
        seconds = _PAUSES_BETWEEN_LOOKS * self._dispatcher.host.settings.retry_seconds
        is_last = False
        while not is_last:
            self._nudged.wait(seconds)
            self._nudged.clear()
            is_last = self._is_done
            self.look()

    def look(self) -> None:
        api, request = self._dispatcher.api(self._request), self._request
        try:
            comments = api.comments(request.pull, request.at)
            for comment in comments + api.comments(request.pull, request.at, review=True):
                is_edited = comment.updated_at not in (None, comment.created_at)
                later = None if is_edited else request.about(comment)
                if later and later.order > request.order and later.key not in self._seen:
                    self._consider(later)
                    self._seen.add(later.key)
            if api.pull(request.pull).state != "open":
                self.saw_it_closed = True
                self._halt.set(notices.CLOSED)
        except SimmerError as error:
            log.warning("could not look for a stop: %s", error)

    def _consider(self, later: Request) -> None:
        try:
            is_stop = isinstance(parse(later.text), Stop)
        except Refusal:
            is_stop = False  # when its turn comes, it is told what is wrong
        if not self._dispatcher.api(later).can_write(later.actor):
            return
        if is_stop:
            self._halt.set(notices.stopped_by(later.actor))
        else:
            self._dispatcher.tell_queued(later)


class Backlog:
    """The commands before `request` that are still without their final reply."""

    def __init__(self, dispatcher: Dispatcher, request: Request) -> None:
        api, since = dispatcher.api(request), request.at - _LONGEST_JOB
        comments = api.comments(request.pull, since)
        self._ours = marked(comments, dispatcher.access.user(api.client).login)
        asked = map(request.about, comments + api.comments(request.pull, since, review=True))
        earlier = (other for other in asked if other and other.order < request.order)
        self._earlier = sorted(earlier, key=lambda other: other.order)

    @property
    def is_empty(self) -> bool:
        keys = {key for _, key in self._ours} | {request.key for request in self._earlier}
        return all(("result", key) in self._ours for key in keys)

    @property
    def displaced(self) -> list[Request]:
        """GitHub keeps one job waiting for each group, and drops it when another arrives."""
        return [
            request
            for request in self._earlier
            if {kind for kind, key in self._ours if key == request.key} == {"queued"}
        ]
