"""Authorises a request, hands it to its command's handler, and gives it one final reply."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from bot.concurrency import Halt, Stopped, spawn
from bot.errors import Refusal, SimmerError
from bot.git.clone import Author, Clone, PushRefused, RefMoved, RemoteUnreachable
from bot.github.access import Access
from bot.github.api import Api
from bot.github.client import GitHubUnavailable
from bot.github.payloads import Pull
from bot.github.permissions import Permissions
from bot.loop.wiring import Host, RunControl
from bot.pulls.check_run import close_abandoned
from bot.pulls.command import Command, parse
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.handlers.stop import Stop
from bot.pulls.pull_clone import PullClone, run_refs
from bot.pulls.render import notices
from bot.pulls.render.trajectory import with_status
from bot.pulls.request import Request
from bot.pulls.store.comment_store import CommentStore
from bot.pulls.store.spending_ref import SpendingRef, spending_ref
from bot.retry import Retry
from bot.sandbox.working_copy import remove

log = logging.getLogger(__name__)

# After one of these, performing the same request again picks up where it left off.
RETRYABLE = (GitHubUnavailable, RemoteUnreachable, RefMoved)
# Each of the Action's jobs starts without a memory, so Simmer's recent replies show it a flood.
REPLIES_IN_A_FLOOD = 10


def is_stop(request: Request) -> bool:
    try:
        return "stop" in request.text.lower() and isinstance(parse(request.text), Stop)
    except Refusal:
        return False  # when its turn comes, it is told what is wrong


class Dispatcher:
    def __init__(self, host: Host, access: Access) -> None:
        self.host = host
        self.access = access
        self.permissions = Permissions()

    def admit(self, request: Request) -> Command | CommandResult:
        """The command to go on with; or, if the request is already answered, how it ended."""
        try:
            if denial := self._denial(request):
                return self._turn_away(request, Refusal(denial))
            self._acknowledge(request)
            command = parse(request.text)
        except Refusal as error:
            return self.answer(request, CommandResult("refused", notices.refused(error)))
        if command and (reply := command.reply_at_once()):
            return self.answer(request, CommandResult("done", reply))
        return command or CommandResult("ignored")

    def perform(self, request: Request, control: RunControl, retry: Retry) -> CommandResult:
        """Carry out an admitted request. Safe to repeat; raises only if it cannot be answered.

        `retry` must outlast a stop, as it does with `Halt.wait`, since the reply is still owed.
        """

        def pause(seconds: float) -> None:
            control.halt.forbid_long_pause(seconds)
            retry.sleep(seconds)

        try:
            outcome = replace(retry, sleep=pause)(lambda: self._attempt(request, control, retry))
        except Stopped:
            outcome = CommandResult("stopped", notices.STOPPED_IN_AN_OUTAGE)
        except RETRYABLE as error:
            outcome = CommandResult("failed", notices.failed(str(error)))
        return retry(lambda: self.answer(request, outcome))

    def answer(self, request: Request, outcome: CommandResult) -> CommandResult:
        """Give the request its one final reply, and leave nothing that still looks alive."""
        if request.kind == "push":  # nobody asked, so the gate's check run is all that is said
            log.info("ended: %s", outcome.status)
            return outcome
        comments = self._comments(request)
        if comments.find("result"):
            return outcome
        if outcome.run is None and (trajectory := comments.text_of("trajectory")):
            comments.put("trajectory", with_status(trajectory, notices.ENDED_BELOW))
            api = self.api(request)
            close_abandoned(api, api.pull(request.pull).head.sha, request.key)
        comments.put("result", outcome.reply)
        log.info("ended: %s", outcome.status)
        return outcome

    def tell_queued(self, request: Request) -> None:
        if request.kind == "push":
            return
        comments = self._comments(request)
        if not (comments.find("trajectory") or comments.find("result")):
            comments.put("queued", notices.QUEUED)

    def clean_up(self, request: Request) -> CommandResult:
        """Delete a closed pull request's runs."""
        api, kept = self.api(request), []
        if not self.access.allows(request.owner) or self.is_open(request):
            return CommandResult("ignored")
        with self.cloning(api, Halt()) as (clone, _):
            left_by_kills = clone.remote_refs(spending_ref(request.pull, "*"))
            for ref in [ref for _, ref in run_refs(clone, request.pull)] + left_by_kills:
                try:
                    clone.push("", ref)
                    log.info("deleted %s", ref)
                except PushRefused as error:
                    log.warning("%s cannot be deleted: %s", ref, error)
                    kept.append(f"`{ref}`")
        but = f", apart from {', '.join(kept)}, which GitHub refused to delete" if kept else ""
        return CommandResult("done", f"The pull request's run branches are deleted{but}.")

    def can_write(self, request: Request) -> bool:
        return self.permissions.can_write(self.api(request), request.repository, request.actor)

    def is_open(self, request: Request) -> bool:
        return self.api(request).pull(request.pull).state == "open"

    def api(self, request: Request, halt: Halt | None = None) -> Api:
        return self.access.api(request.repository, request.installation, halt)

    @contextmanager
    def cloning(
        self, api: Api, halt: Halt, submodules_from: str | None = None
    ) -> Iterator[tuple[Clone, Path]]:
        directory = Path(mkdtemp(dir=self.host.scratch))
        place, url = directory / "clone.git", f"{api.web_url}.git"
        seconds = self.host.settings.retry_seconds
        try:
            yield Clone(place, url, api.client.token, seconds, halt, submodules_from), directory
        finally:
            remove(directory)

    def _attempt(self, request: Request, control: RunControl, retry: Retry) -> CommandResult:
        has_begun = False
        try:
            pull = spawn(lambda: self.api(request, control.halt).pull(request.pull))
            comments = self._comments(request)
            if comments.find("result"):
                return CommandResult("ignored")
            has_begun = comments.find("trajectory") is not None
            if not has_begun:  # a run that has begun stops with its best so far
                control.halt.check()
            return self._dispatch(request, comments, pull.result(), control, retry)
        except RETRYABLE:
            raise
        except Stopped:
            reply = notices.STOPPED_IN_AN_OUTAGE if has_begun else notices.STOPPED_IN_THE_QUEUE
            return CommandResult("stopped", reply)
        except Refusal as error:
            return CommandResult("refused", notices.refused(error))
        except SimmerError as error:
            return CommandResult("failed", notices.failed(str(error)))
        except Exception as error:
            log.exception("the command failed unexpectedly")
            reason = f"Simmer met an error of its own (`{type(error).__name__}`); its log has more."
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                reason = "The disk that Simmer works on is full."
            return CommandResult("failed", notices.failed(reason))

    def _denial(self, request: Request) -> str | None:
        actor = request.actor
        if not self.access.allows(request.owner):
            self.permissions.note_denial(request.repository)
            return (
                f"This Simmer does not serve `{request.owner}`. "
                "Its operator can add it to `SIMMER_ALLOWED_OWNERS`."
            )
        if request.kind == "dispatch":  # GitHub lets only those with write access start one
            return None
        try:
            if request.kind == "push" and actor == self._login(request):
                return None  # a landing has moved the head, which needs the gate's check anew
            if self.can_write(request):
                return None
        except SimmerError as error:
            raise Refusal(
                f"The check of whether `{actor}` has write access failed, so nothing was run. "
                f"{error} Comment again in a moment."
            ) from error
        return f"Only people with write access can use Simmer, and `{actor}` does not have it."

    def _turn_away(self, request: Request, denial: Refusal) -> CommandResult:
        """In a flood it says nothing, since replies use up the limits that runs depend on."""
        if request.kind == "push":
            return CommandResult("ignored")
        outcome = CommandResult("refused", notices.refused(denial))
        if not self.permissions.is_flooded(request.repository):
            comments = self._comments(request)
            if comments.count("result") < REPLIES_IN_A_FLOOD:
                comments.put("result", outcome.reply)
        log.info("turned %s away", request.actor)
        return outcome

    def _acknowledge(self, request: Request) -> None:
        if request.comment:
            try:
                self.api(request).acknowledge(request.comment.id, bool(request.comment.path))
            except SimmerError as error:
                log.warning("no reaction: %s", error)

    def _login(self, request: Request) -> str:
        return self.access.user(self.api(request).client).login

    def _comments(self, request: Request) -> CommentStore:
        redactor = self.host.settings.redactor()
        return CommentStore(self.api(request), request, self._login(request), redactor)

    def _dispatch(
        self,
        request: Request,
        comments: CommentStore,
        pull: Pull,
        control: RunControl,
        retry: Retry,
    ) -> CommandResult:
        if pull.state != "open":
            raise Refusal("This pull request is closed. Reopen it to use Simmer.")
        command, api = parse(request.text), self.api(request, control.halt)
        assert command is not None, "only commands are admitted"
        user = self.access.user(api.client)
        author = Author(user.login, self.access.email(user))
        trusted_ref = f"refs/heads/{request.repository.default_branch}" if pull.is_fork else None
        with self.cloning(api, control.halt, trusted_ref) as (git, directory):
            context = CommandContext(
                request=request,
                api=api,
                clone=PullClone(git, pull, request.repository.default_branch, author, api.web_url),
                comments=comments,
                host=self.host,
                control=control,
                retry=retry,
                directory=directory / "scripts",
                has_buttons=self.access.app is not None,
            )
            return command.perform(context) if control.account else _tallying(command, context)


def _tallying(command: Command, context: CommandContext) -> CommandResult:
    """Performs it for a host that has no account of its own."""
    git = context.clone.git
    with git.beside(git.url) as other:  # its pushes are made from the threads that call the model
        account = SpendingRef(other, context.request, context.clone.author)
        control = replace(context.control, account=account)
        outcome = command.perform(replace(context, control=control))
        account.close()
        return outcome
