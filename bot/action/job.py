"""`simmer action`: one event, through the same dispatcher as the App."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.action.backlog import Backlog
from bot.action.comment_poller import CommentPoller, is_edited
from bot.action.runner import commands_suspended, read_request, report
from bot.concurrency import Halt
from bot.errors import Refusal, SimmerError
from bot.github.access import Access
from bot.interrupts import on_interrupt
from bot.logs import log_as_json, tagged
from bot.loop.stop_rules import fell_short
from bot.loop.wiring import Host, RunControl
from bot.markup import joined
from bot.model.providers import connect
from bot.pulls.command import Command
from bot.pulls.command_result import CommandResult
from bot.pulls.dispatcher import RETRYABLE, Dispatcher
from bot.pulls.handlers.stop import Stop
from bot.pulls.render import notices
from bot.pulls.request import Request
from bot.report import markdown
from bot.retry import Retry
from bot.settings import Settings

log = logging.getLogger(__name__)

ATTEMPTS = 5  # fewer than the App's, because a runner's minutes are paid for
# The workflow keeps a comment that starts so out of the pull request's concurrency group.
_JUMPS_THE_QUEUE = "/simmer stop"
_EDITED = "This comment was edited while it waited. Give the command anew, in a new comment."


def run_job(settings: Settings, environ: Mapping[str, str]) -> int:
    """The exit status."""
    log_as_json(settings.redactor())
    request, outcome = read_request(environ), CommandResult("ignored")
    with ExitStack() as until_reported:
        with commands_suspended(), TemporaryDirectory(dir=environ.get("RUNNER_TEMP")) as scratch:
            job = _Job(_dispatcher(settings, environ, Path(scratch)))
            until_reported.enter_context(on_interrupt(job.cancel))
            try:
                if request:
                    outcome = job.handle(request)
            except SimmerError as error:
                log.error("the pull request could not be told: %s", error)
                outcome = CommandResult("failed", notices.failed(str(error)))
        table = markdown.trajectory_table(outcome.run, {}) if outcome.run else ""
        report(outcome, settings.redactor()(joined(table, outcome.reply)), environ)
    if outcome.status == "refused":
        return 2
    if outcome.gate:
        return int(not outcome.gate.passes)
    return int(outcome.status == "failed" or bool(outcome.run and fell_short(outcome.run)))


def _dispatcher(settings: Settings, environ: Mapping[str, str], scratch: Path) -> Dispatcher:
    unset = {"github_api_url", "github_server_url"} - settings.model_fields_set
    urls = {name: url for name in unset if (url := environ.get(name.upper()))}
    workspace = environ.get("GITHUB_WORKSPACE")
    host = Host(
        settings=settings,
        environ=environ,
        transport=lambda: connect(settings),
        scratch=scratch,
        installed=Path(workspace) if workspace else None,
    )
    return Dispatcher(host, Access(settings.model_copy(update=urls), is_conditional=True))


class _Job:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._retry = Retry(
            first_pause=2 * dispatcher.host.settings.retry_seconds,
            attempts=ATTEMPTS,
            errors=RETRYABLE,
            sleep=lambda seconds: self._halt.wait(seconds),
        )
        self._halt = Halt()
        self._is_cancelled = False

    def cancel(self) -> None:
        """A cancelled job has about ten seconds between its first signal and being killed."""
        self._is_cancelled = True
        self._halt.set("The job was cancelled.")

    def handle(self, request: Request) -> CommandResult:
        with tagged(request.key):
            if request.kind == "closed":
                return self._retry(lambda: self._dispatcher.clean_up(request))
            command = self._dispatcher.admit(request) if request.text else CommandResult("ignored")
            if request.kind == "push":  # it runs beside the commands, and takes over none of them
                if isinstance(command, CommandResult):
                    return command
                return self._dispatcher.perform(request, RunControl(self._halt), self._retry)
            if isinstance(command, Stop):
                return self._stop(request)
            if request.kind == "comment" and request.text.lower().startswith(_JUMPS_THE_QUEUE):
                return self._refuse_to_jump(request, command)
            self._serve(Backlog(self._dispatcher, request))
            if isinstance(command, CommandResult):
                # Commands behind this one are told that they are queued, so that none is lost.
                CommentPoller(self._dispatcher, request, Halt()).look()
                return command
            outcome = self._carry_out(request)
        if outcome.status == "ignored":  # a job that was run again must not turn green by that
            return CommandResult("refused", "This command already has its answer. Give it anew.")
        return outcome

    def _stop(self, request: Request) -> CommandResult:
        """The job that is running finds the comment by itself."""
        if request.kind != "comment":
            return CommandResult(
                "refused", "A running job hears only comments: comment `/simmer stop`."
            )
        backlog = Backlog(self._dispatcher, request)
        reply = notices.STOPPING if backlog.had_work() else notices.NOTHING_TO_STOP
        outcome = self._dispatcher.answer(request, CommandResult("done", reply))
        self._serve(backlog)  # each finds this stop, and says so
        return outcome

    def _refuse_to_jump(self, request: Request, command: Command | CommandResult) -> CommandResult:
        if isinstance(command, CommandResult):
            return command
        error = Refusal("The workflow takes this for a stop. Put the first word in quotes.")
        return self._dispatcher.answer(request, CommandResult("refused", notices.refused(error)))

    def _serve(self, backlog: Backlog) -> None:
        for earlier in backlog.displaced:
            with tagged(earlier.key):
                if self._is_edited(earlier):
                    refusal = CommandResult("refused", notices.refused(Refusal(_EDITED)))
                    self._dispatcher.answer(earlier, refusal)
                elif not isinstance(self._dispatcher.admit(earlier), CommandResult | Stop):
                    self._carry_out(earlier)

    def _is_edited(self, request: Request) -> bool:
        if request.comment:
            return is_edited(request.comment)
        return request.review not in self._dispatcher.api(request).unedited_reviews(request.pull)

    def _carry_out(self, request: Request) -> CommandResult:
        self._halt = Halt()
        if self._is_cancelled:
            self.cancel()
        poller = CommentPoller(self._dispatcher, request, self._halt)
        control = RunControl(
            self._halt,
            poller.listen,
            confirm_not_stopped=lambda: poller.confirm_not_stopped(self._retry),
        )
        with poller.watching():
            outcome = self._dispatcher.perform(request, control, self._retry)
        if poller.saw_it_closed:  # the job for that event may have come before our last push
            self._dispatcher.clean_up(request)
        return outcome
