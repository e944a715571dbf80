"""Simmer's comments on one request: at most one of each kind, however often it is retried."""

import itertools
import re
from collections.abc import Iterable
from typing import Literal

from bot import limits
from bot.github.api import Api
from bot.github.client import Denied
from bot.github.payloads import Comment
from bot.pulls.parse.command_line import MARKER_PREFIX
from bot.pulls.request import Request
from bot.redaction import Redactor

CommentKind = Literal["queued", "trajectory", "result"]

_MARKER = re.compile(rf"{MARKER_PREFIX}(\w+):([\w-]+) -->")


def marked(comments: Iterable[Comment], login: str) -> dict[tuple[str, str], Comment]:
    """Our comments by kind and request. A marker that someone else pasted counts for nothing."""
    return {
        (marker[1], marker[2]): comment
        for comment in comments
        if comment.user and comment.user.login == login and (marker := _MARKER.match(comment.body))
    }


class CommentStore:
    def __init__(self, api: Api, request: Request, login: str, redact: Redactor) -> None:
        self._api = api
        self._request = request
        self._login = login
        self._redact = redact
        self.refresh()

    def refresh(self) -> None:
        request = self._request
        # A workflow that is run again has no time of its own to look back to.
        since = None if request.kind in ("label", "dispatch") else request.at
        self._known = marked(self._api.comments(request.pull, since), self._login)

    def find(self, kind: CommentKind) -> Comment | None:
        return self._known.get((kind, self._request.key))

    def count(self, kind: CommentKind) -> int:
        """Those for any request, from a few minutes before this one on."""
        return sum(known_kind == kind for known_kind, _ in self._known)

    def text_of(self, kind: CommentKind) -> str:
        comment = self.find(kind)
        return comment.body.partition("\n")[2] if comment else ""

    def marking(self, kind: str, name: str, text: str) -> str:
        """The body of any comment of ours, in a review too."""
        return f"{MARKER_PREFIX}{kind}:{name} -->\n{self._redact(text)}"

    def put(self, kind: CommentKind, text: str) -> None:
        """Edit the comment of this kind, or post it if there is none or it was deleted."""
        body = self.marking(kind, self._request.key, text)[: limits.COMMENT_CHARACTERS - 1]
        comment = self.find(kind)
        if comment and comment.body != body:
            comment = self._edit(kind, comment, body)
        if comment is None:
            comment = self._post(kind, body)
        self._known[kind, self._request.key] = comment

    def _edit(self, kind: CommentKind, comment: Comment, body: str) -> Comment | None:
        try:
            return self._api.edit_comment(comment.id, body)
        except Denied as error:
            if error.status != 404:
                raise
            del self._known[kind, self._request.key]
            return None

    def _post(self, kind: CommentKind, body: str) -> Comment:
        attempts = itertools.count()

        def post_unless_stored() -> Comment:
            if next(attempts):  # GitHub may have stored it and failed afterwards
                self.refresh()
            return self.find(kind) or self._api.post_comment(self._request.pull, body)

        return self._api.client.retry(post_unless_stored)
