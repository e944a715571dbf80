"""What Simmer says in reviews: each thing once, however often its command is retried."""

from collections.abc import Collection, Sequence

from bot.pulls.context import CommandContext
from bot.pulls.parse.command_line import MARKER_PREFIX
from bot.pulls.render.review import suggestion_comment
from bot.pulls.store.comment_store import marked
from bot.pulls.suggestions import Suggestion


class ReviewStore:
    def __init__(self, context: CommandContext) -> None:
        self._api = context.api
        self._pull = context.clone.pull.number
        self._login = context.clone.author.name
        self._key = context.request.key
        self._redact = context.host.settings.redactor()

    def suggested(self, key: str) -> set[str]:
        """The digests of the proposals that the command with this key posted."""
        ours = marked(self._api.comments(self._pull, None, review=True), self._login)
        names = (name.rpartition("-") for kind, name in ours if kind == "suggestion")
        return {digest for command, _, digest in names if command == key}

    def can_hold(self, suggestion: Suggestion) -> bool:
        """A secret may not be shown, and its placeholder must not be committed."""
        return self._redact(suggestion.text) == suggestion.text

    def suggest(self, commit: str, summary: str, suggestions: Sequence[Suggestion]) -> None:
        body = self._body("review", self._key, summary)
        self._api.post_review(self._pull, commit, body, list(map(self._comment, suggestions)))

    def reply(self, thread_urls: Collection[str], run_name: str, text: str) -> None:
        """`thread_urls` are those of any one comment in each thread."""
        comments = self._api.comments(self._pull, None, review=True)
        for first in sorted(
            {c.in_reply_to_id or c.id for c in comments if c.html_url in thread_urls}
        ):
            replies = (comment for comment in comments if comment.in_reply_to_id == first)
            if ("addressed", run_name) not in marked(replies, self._login):
                self._api.reply_to(self._pull, first, self._body("addressed", run_name, text))

    def _comment(self, suggestion: Suggestion) -> dict[str, object]:
        proposal, lines = suggestion.proposal, suggestion.lines
        name, text = f"{self._key}-{proposal.digest}", suggestion_comment(suggestion)
        start = {"start_line": lines.start + 1, "start_side": "RIGHT"} if len(lines) > 1 else {}
        place = {"path": proposal.path, "line": lines.stop, "side": "RIGHT", **start}
        return place | {"body": self._body("suggestion", name, text)}

    def _body(self, kind: str, name: str, text: str) -> str:
        return f"{MARKER_PREFIX}{kind}:{name} -->\n{self._redact(text)}"
