"""The one handler behind the App and the Action."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from bot.concurrency import Halt, Stopped, spawn
from bot.errors import Refusal, SimmerError
from bot.git.clone import Author, Clone, RefMoved, RemoteUnreachable
from bot.github.api import Api
from bot.github.client import GitHubUnavailable
from bot.github.payloads import Pull
from bot.pulls import applying, messages, refining, run_comments
from bot.pulls.branch import run_refs
from bot.pulls.check_run import close_abandoned
from bot.pulls.commands import Apply, Command, Help, More, Plan, Refine, Undo, parse
from bot.pulls.desk import Desk, Host
from bot.pulls.outcome import Outcome
from bot.pulls.refining import Supervision
from bot.pulls.replies import Replies
from bot.pulls.requests import Request
from bot.sandbox.working_copy import remove

log = logging.getLogger(__name__)

# After one of these, performing the same request again picks up where it left off.
RETRYABLE = (GitHubUnavailable, RemoteUnreachable, RefMoved)


class Handler:
    def __init__(self, host: Host) -> None:
        self.host = host

    def admit(self, request: Request) -> Command | Outcome:
        """The command to go on with; or, if the request is already answered, how it ended."""
        try:
            self._authorise(request)
            self._acknowledge(request)
            command = parse(request.text)
        except Refusal as error:
            return self.answer(request, Outcome("refused", messages.refused(error)))
        if isinstance(command, Help):
            return self.answer(request, Outcome("done", messages.HELP))
        return command or Outcome("ignored")

    def perform(self, request: Request, supervision: Supervision) -> Outcome:
        """Carry out an admitted request. Safe to repeat; raises only if it cannot be answered."""
        try:
            outcome = supervision.retry(lambda: self._attempt(request, supervision))
        except RETRYABLE as error:
            outcome = Outcome("failed", messages.failed(str(error)))
        return supervision.retry(lambda: self.answer(request, outcome))

    def answer(self, request: Request, outcome: Outcome) -> Outcome:
        """Give the request its one final reply, and leave nothing that still looks alive."""
        replies = self._replies(request)
        if replies.find("result"):
            return outcome
        if outcome.run is None and (trajectory := replies.text_of("trajectory")):
            replies.put("trajectory", run_comments.with_status(trajectory, messages.ENDED_BELOW))
            api = self.api(request)
            close_abandoned(api, api.pull(request.pull).head.sha, request.key)
        replies.put("result", outcome.reply)
        log.info("ended: %s", outcome.status)
        return outcome

    def tell_queued(self, request: Request) -> None:
        replies = self._replies(request)
        if not (replies.find("trajectory") or replies.find("result")):
            replies.put("queued", messages.QUEUED)

    def clean_up(self, request: Request) -> None:
        """Delete a closed pull request's runs."""
        api = self.api(request)
        if not self.host.access.allows(request.owner) or api.pull(request.pull).state == "open":
            return
        with self._clone(api, Halt()) as (clone, _):
            for _, ref in run_refs(clone, request.pull):
                clone.push("", ref)
                log.info("deleted %s", ref)

    def api(self, request: Request) -> Api:
        return self.host.access.api(request.repository, request.installation)

    def _attempt(self, request: Request, supervision: Supervision) -> Outcome:
        try:
            pull = spawn(lambda: self.api(request).pull(request.pull))
            replies = self._replies(request)
            if replies.find("result"):
                return Outcome("ignored")
            if not replies.find("trajectory"):  # a run that has begun stops with its best so far
                supervision.halt.check()
            with self._desk(request, replies, pull.result(), supervision.halt) as desk:
                return _dispatch(desk, supervision)
        except RETRYABLE:
            raise
        except Stopped:
            return Outcome("stopped", messages.STOPPED_IN_THE_QUEUE)
        except Refusal as error:
            return Outcome("refused", messages.refused(error))
        except SimmerError as error:
            return Outcome("failed", messages.failed(str(error)))
        except Exception as error:
            log.exception("the command failed unexpectedly")
            reason = f"Simmer met an error of its own (`{type(error).__name__}`); its log has more."
            return Outcome("failed", messages.failed(reason))

    def _authorise(self, request: Request) -> None:
        if not self.host.access.allows(request.owner):
            raise messages.owner_not_allowed(request.owner)
        if request.kind == "dispatch":  # GitHub lets only those with write access start one
            return
        try:
            can_write = self.api(request).can_write(request.actor)
        except SimmerError as error:
            raise messages.permission_unknown(request.actor, error) from error
        if not can_write:
            raise messages.no_write_access(request.actor)

    def _acknowledge(self, request: Request) -> None:
        if request.comment:
            try:
                self.api(request).acknowledge(request.comment.id, bool(request.comment.path))
            except SimmerError as error:
                log.warning("no reaction: %s", error)

    def _replies(self, request: Request) -> Replies:
        api = self.api(request)
        login = self.host.access.user(api.client).login
        return Replies(api, request, login, self.host.settings.redactor())

    @contextmanager
    def _desk(self, request: Request, replies: Replies, pull: Pull, halt: Halt) -> Iterator[Desk]:
        if pull.state != "open":
            raise Refusal("This pull request is closed. Reopen it to use Simmer.")
        api, access = self.api(request), self.host.access
        user = access.user(api.client)
        author = Author(user.login, access.email(user))
        with self._clone(api, halt) as (clone, directory):
            yield Desk(self.host, request, api, pull, replies, clone, author, directory)

    @contextmanager
    def _clone(self, api: Api, halt: Halt) -> Iterator[tuple[Clone, Path]]:
        directory = Path(mkdtemp(dir=self.host.scratch))
        url, retry_seconds = f"{api.web_url}.git", self.host.settings.retry_seconds
        try:
            yield (
                Clone(directory / "clone.git", url, api.client.token, retry_seconds, halt),
                directory,
            )
        finally:
            remove(directory)


def _dispatch(desk: Desk, supervision: Supervision) -> Outcome:
    match command := parse(desk.request.text):
        case Refine() | More():
            return refining.refine(desk, command, supervision)
        case Plan():
            return refining.plan(desk, command, supervision)
        case Apply():
            return applying.apply(desk, command.iteration)
        case Undo():
            return applying.undo(desk)
    raise AssertionError(f"{command} is answered on admission")
