"""What reviewers said, as far as roles may hear it."""

import logging
from collections.abc import Sequence
from functools import cache

from bot.git.files import Files, lines_of, plain
from bot.github.api import Api
from bot.github.client import Denied
from bot.github.payloads import Comment
from bot.pulls.parse.command_line import find_command
from bot.run.brief import ReviewThread

log = logging.getLogger(__name__)

CONTEXT_CHARACTERS = 4_000


def open_threads(api: Api, pull: int) -> list[ReviewThread]:
    """Only what people with write access said: anyone can comment on a public pull request."""
    can_write = cache(api.can_write)
    threads = []
    try:
        for thread in api.open_threads(pull):
            said = [
                comment
                for comment in thread.comments
                if comment.author
                and not find_command(comment.body)
                and can_write(comment.author.login)
            ]
            if said:
                text = joined(*(comment.body for comment in said))[:CONTEXT_CHARACTERS]
                threads.append(
                    ReviewThread(path=thread.path, line=thread.line, text=text, url=said[0].url)
                )
    except Denied as error:
        log.warning("review threads cannot be read: %s", error)
    return threads


def around_the_command(api: Api, pull: int, comment: Comment | None, files: Files) -> str:
    """For a command in a review comment: the lines it is on, and its thread so far."""
    if not comment or not comment.path or comment.path not in files:
        return ""
    lines, span = lines_of(plain(files[comment.path])), commented_lines(comment)
    quoted = "".join(lines[span.start : span.stop])[:CONTEXT_CHARACTERS]
    earlier: Sequence[Comment] = ()
    if root := comment.in_reply_to_id:
        earlier = api.comments(pull, None, review=True)
    said = [
        other.body[:CONTEXT_CHARACTERS]
        for other in earlier
        if root in (other.id, other.in_reply_to_id)
        and other.id != comment.id
        and other.user
        and api.can_write(other.user.login)
    ]
    return joined(
        quoted and f"This is about lines {span.start + 1} to {span.stop}:\n{quoted}",
        "The review thread so far:" if said else "",
        *said,
    )


def commented_lines(comment: Comment) -> range:
    return (
        range((comment.start_line or comment.line) - 1, comment.line) if comment.line else range(0)
    )


def joined(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())
