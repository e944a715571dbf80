"""With no database, the pull request's comments are how one job hears of another."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from bot.concurrency import Halt, Stopped, spawn
from bot.errors import SimmerError
from bot.github.api import Api
from bot.github.payloads import Comment
from bot.loop.events import Event, IterationEnded
from bot.pulls.dispatcher import Dispatcher, is_stop
from bot.pulls.render import notices
from bot.pulls.request import Request
from bot.retry import Retry

log = logging.getLogger(__name__)

# In units of the retry pause. A workflow's token may make only 1,000 calls an hour.
_PAUSES_BETWEEN_LOOKS = 30
# A comment that nobody has edited can still be updated a moment after it was created.
_STILL_NEW = timedelta(seconds=5)


def is_edited(comment: Comment) -> bool:
    """An edit starts no job, and need not be by the comment's author."""
    return (comment.updated_at or comment.created_at) - comment.created_at > _STILL_NEW


def in_reviews(api: Api, pull: int, since: datetime) -> list[Comment]:
    """Comments on lines, and reviews' summaries."""
    summaries = [summary for summary in api.reviews(pull) if summary.created_at >= since]
    return api.comments(pull, since, review=True) + summaries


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

    def listen(self, event: Event) -> None:
        """Looks between a run's steps. Cases report their progress too often for that."""
        if isinstance(event, IterationEnded) or event.phase != "running cases":
            self._nudged.set()

    @contextmanager
    def watching(self) -> Iterator[None]:
        self.look()
        watch = spawn(self._keep_watch)
        try:
            yield
        finally:
            self._is_done = True
            self._nudged.set()
        watch.result()

    def look(self) -> None:
        try:
            for later in self._look_for_stop():
                if self._dispatcher.can_write(later):
                    self._dispatcher.tell_queued(later)
                self._seen.add(later.key)
        except SimmerError as error:
            log.warning("could not look for a stop: %s", error)

    def confirm_not_stopped(self, retry: Retry) -> None:
        def look_again() -> None:
            self._halt.check()
            self._look_for_stop()

        try:
            retry(look_again)
        except SimmerError as error:
            self._halt.check()
            raise Stopped(f"Simmer could not look for a stop. {error}") from error
        self._halt.check()

    def _keep_watch(self) -> None:
        seconds = _PAUSES_BETWEEN_LOOKS * self._dispatcher.host.settings.retry_seconds
        is_last = False
        while not is_last:
            self._nudged.wait(seconds)
            self._nudged.clear()
            is_last = self._is_done
            self.look()

    def _look_for_stop(self) -> list[Request]:
        """Returns the other commands that are new."""
        others = []
        for later in self._unseen():
            if not is_stop(later):
                others.append(later)
                continue
            if self._dispatcher.can_write(later):
                self._halt.set(notices.stopped_by(later.actor))
            self._seen.add(later.key)
        if not self._dispatcher.is_open(self._request):
            self.saw_it_closed = True
            self._halt.set(notices.CLOSED)
        return others

    def _unseen(self) -> Iterator[Request]:
        api, request = self._dispatcher.api(self._request), self._request
        comments = api.comments(request.pull, request.at)
        for comment in comments + in_reviews(api, request.pull, request.at):
            later = None if is_edited(comment) else request.about(comment)
            if later and later.order > request.order and later.key not in self._seen:
                yield later
