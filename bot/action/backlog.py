"""What the comments tell of the commands that came before this job's."""

from datetime import timedelta

from bot.action.comment_poller import in_reviews, is_edited
from bot.pulls.dispatcher import Dispatcher, is_stop
from bot.pulls.request import Request
from bot.pulls.store.comment_store import marked

_LONGEST_JOB = timedelta(hours=6)


class Backlog:
    def __init__(self, dispatcher: Dispatcher, request: Request) -> None:
        api, since = dispatcher.api(request), request.at - _LONGEST_JOB
        comments = api.comments(request.pull, since)
        self._dispatcher = dispatcher
        self._request = request
        self._ours = marked(comments, dispatcher.access.user(api.client).login)
        asked = map(request.about, comments + in_reviews(api, request.pull, since))
        earlier = (other for other in asked if other and other.order < request.order)
        self._earlier = sorted(earlier, key=lambda other: other.order)

    def had_work(self) -> bool:
        """When this job's comment was made. A stop often takes effect before its job starts."""
        if any(self._was_unanswered(key) for kind, key in self._ours if kind == "trajectory"):
            return True
        return any(
            self._was_unanswered(other.key)
            and not (other.comment and is_edited(other.comment))
            and not is_stop(other)
            and self._dispatcher.can_write(other)  # a stranger's command may never get a reply
            for other in self._earlier
        )

    @property
    def displaced(self) -> list[Request]:
        """GitHub keeps one job waiting for each group, and drops it when another arrives."""
        return [
            request
            for request in self._earlier
            if {kind for kind, key in self._ours if key == request.key} == {"queued"}
        ]

    def _was_unanswered(self, key: str) -> bool:
        result = self._ours.get(("result", key))
        return result is None or (result.created_at.timestamp(), result.id) > self._request.order
