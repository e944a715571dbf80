"""What people with write access said on a pull request. Anyone can comment on a public one."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.concurrency import Halt, spawn
from bot.git.files import Files
from bot.github.api import Api
from bot.github.client import Denied
from bot.github.payloads import Comment, Thread, ThreadComment
from bot.markup import head_and_tail, joined
from bot.pulls.parse.command_line import MARKER_PREFIX, find_command, without_html_comments
from bot.pulls.request import Request
from bot.pulls.review_lines import deleted_text
from bot.pulls.store.comment_store import marked
from bot.run.brief import ReviewThread

log = logging.getLogger(__name__)

CONTEXT_CHARACTERS = 4_000  # of one comment, thread or description
REMARK_CHARACTERS = 12_000  # of all remarks
THREADS = 30
_STRANGERS = 40  # whose access is looked up, so that a crowd cannot use up GitHub's rate limit
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_OUR_COMMENTS = 100  # the latest, in which quotations are looked for
_QUOTATION = re.compile(r"(?m)(?:^ {0,3}>.*\n?)+")
_WORD_OR_ADDRESS = re.compile(r"https?://[^\s)>]*|([^\W_]+)")

Phrases = set[tuple[str, ...]]
Threads = tuple[ReviewThread, ...]


class Discussion:
    """It begins to read at once, in the background. A stop ends the wait for GitHub."""

    def __init__(self, api: Api, request: Request, login: str, halt: Halt) -> None:
        self._api = api
        self._pull = request.pull
        self._login = login
        self._halt = halt
        self._can_write = cache(api.can_write)
        self._actor = request.actor
        self._strangers: set[str] = set()
        self._conversation = spawn(self._read_conversation)
        self._remarks = spawn(self._pick_remarks)
        self._our_phrases = cache(self._find_our_phrases)

    def remarks(self, files: Files) -> str:
        """The conversation, less its commands. Where it is too long, the latest part."""
        kept, room = [], REMARK_CHARACTERS
        for body in self._halt.result(self._remarks):
            text = head_and_tail(self.without_our_words(body, files), CONTEXT_CHARACTERS)
            if (room := room - len(text)) < 0:
                break
            kept.append(text)
        return joined(*reversed(kept))

    def without_our_words(self, text: str, files: Files) -> str:
        """Less its quotations of Simmer, which may hold scores. Simmer quotes `files` too."""
        if not _QUOTATION.search(text):
            return text
        ours = self._our_phrases() - _phrases(files.values())

        def unless_ours(quotation: re.Match[str]) -> str:
            phrases = _phrases([quotation[0]])
            return "" if 3 * len(phrases & ours) > len(phrases) else quotation[0]

        return _QUOTATION.sub(unless_ours, text).strip()

    def open_threads(self) -> list[Thread]:
        """Each with only the comments that count. Slow, so call it in the background."""
        threads = []
        try:
            for thread in self._api.open_threads(self._pull):
                if said := tuple(filter(self._counts, thread.comments)):
                    threads.append(thread.model_copy(update={"comments": said}))
        except Denied as error:
            log.warning("review threads cannot be read: %s", error)
        return threads

    def by_reach(self, threads: Sequence[Thread], files: Files) -> tuple[Threads, Threads]:
        """Those on `files`, with what was said in them; and the others, with only their places."""

        def heard(thread: Thread) -> ReviewThread:
            first, is_deleted = thread.comments[0], thread.side == "LEFT"
            said = [self.without_our_words(comment.body, files) for comment in thread.comments]
            if is_deleted:
                gone = deleted_text(first.diff_hunk, thread.start_line, thread.line)
                said.insert(0, f"On this deleted text:\n{gone[: CONTEXT_CHARACTERS // 2]}")
            line, text = None if is_deleted else thread.line, joined(*said)[:CONTEXT_CHARACTERS]
            return ReviewThread(path=thread.path, line=line, text=text, url=first.url)

        def unheard(it: Thread) -> ReviewThread:
            return ReviewThread(path=it.path, line=it.line, text="", url=it.comments[0].url)

        on_files = [thread for thread in threads if thread.path in files][:THREADS]
        others = [thread for thread in threads if thread not in on_files][:THREADS]
        return tuple(map(heard, on_files)), tuple(map(unheard, others))

    def thread_above(self, comment: Comment | None, files: Files) -> str:
        """For a command that is a reply in a review thread."""
        if not (comment and comment.in_reply_to_id and comment.path in files):
            return ""

        def read() -> list[str]:
            return [
                other.body[:CONTEXT_CHARACTERS]
                for other in self._api.comments(self._pull, None, review=True)
                if comment.in_reply_to_id in (other.id, other.in_reply_to_id)
                and other.id != comment.id
                and self._is_by_a_writer(other)
            ]

        said = [self.without_our_words(body, files) for body in self._halt.result(spawn(read))]
        return joined("The review thread so far:", *said) if said else ""

    def _find_our_phrases(self) -> Phrases:
        ours = marked(self._halt.result(self._conversation), self._login).values()
        return _phrases([comment.body for comment in ours][:_OUR_COMMENTS])

    def _read_conversation(self) -> list[Comment]:
        """Newest first."""
        reviews = spawn(self._read_reviews)
        comments = [*self._api.comments(self._pull, None), *reviews.result()]
        return sorted(comments, key=lambda comment: (comment.created_at, comment.id), reverse=True)

    def _pick_remarks(self) -> list[str]:
        counted = filter(self._counts, self._conversation.result())
        return [without_html_comments(comment.body) for comment in counted]

    def _read_reviews(self) -> list[Comment]:
        try:
            return self._api.reviews(self._pull)
        except Denied as error:
            log.warning("reviews cannot be read: %s", error)
            return []

    def _counts(self, comment: Comment | ThreadComment) -> bool:
        if not comment.user or comment.user.type == "Bot":
            return False
        return not find_command(comment.body) and self._is_by_a_writer(comment)

    def _is_by_a_writer(self, comment: Comment | ThreadComment) -> bool:
        # By the marker, since Simmer may write with the token of someone who has write access.
        if not comment.user or comment.body.startswith(MARKER_PREFIX):
            return False
        login = comment.user.login
        if login != self._actor and comment.author_association not in _INSIDERS:
            if login not in self._strangers and len(self._strangers) >= _STRANGERS:
                return False
            self._strangers.add(login)
        return self._can_write(login)


def _phrases(texts: Iterable[str]) -> Phrases:
    """Every three words in a row. A quotation keeps them, whatever becomes of the markup."""

    def of(text: str) -> Iterator[tuple[str, ...]]:
        words = list(filter(None, _WORD_OR_ADDRESS.findall(text.casefold())))
        return zip(words, words[1:], words[2:], strict=False)

    return {phrase for text in texts for phrase in of(text)}
