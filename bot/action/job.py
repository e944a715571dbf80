"""`simmer action`: one event, through the same dispatcher as the App."""

import logging
import signal
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.action.comment_poller import Backlog, CommentPoller
from bot.action.runner import commands_suspended, read_request, report
from bot.concurrency import Halt
from bot.errors import Refusal, SimmerError
from bot.github.access import Access
from bot.logs import log_as_json, tagged
from bot.loop.stop_rules import fell_short
from bot.loop.wiring import Host, RunControl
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


def run_job(settings: Settings, environ: Mapping[str, str]) -> int:
    """The exit status."""
    log_as_json(settings.redactor())
    request, outcome = read_request(environ), CommandResult("ignored")
    with commands_suspended(), TemporaryDirectory(dir=environ.get("RUNNER_TEMP")) as scratch:
        job = _Job(_dispatcher(settings, environ, Path(scratch)))
        try:
            if request:
                outcome = job.handle(request)
        except SimmerError as error:
            log.error("the pull request could not be told: %s", error)
            outcome = CommandResult("failed", notices.failed(str(error)))
    table = markdown.trajectory_table(outcome.run, {}) if outcome.run else ""
    report(outcome, settings.redactor()(markdown.document(table, outcome.reply)), environ)
    if outcome.status == "refused":
        return 2
    return int(outcome.status == "failed" or bool(outcome.run and fell_short(outcome.run)))


def _dispatcher(settings: Settings, environ: Mapping[str, str], scratch: Path) -> Dispatcher:
    from_runner = {
        name: url
        for name in ("github_api_url", "github_server_url")
        if name not in settings.model_fields_set and (url := environ.get(name.upper()))
    }
    settings = settings.model_copy(update=from_runner)
    host = Host(
        settings=settings,
        environ=environ,
        transport=lambda: connect(settings),
        scratch=scratch,
        # Hosted runners have a Docker socket, so the sandbox cannot contain a stranger's code.
        sandbox_mode="warn",
        may_run_fork_code=False,
    )
    return Dispatcher(host, Access(settings))


class _Job:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._retry = Retry(
            first_pause=2 * dispatcher.host.settings.retry_seconds,
            attempts=ATTEMPTS,
            errors=RETRYABLE,
        )
        self._halt = Halt()
        self._is_cancelled = False
        # A cancelled job has about ten seconds between the first of these and being killed.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._cancel)

    def handle(self, request: Request) -> CommandResult:
        with tagged(request.key):
            if request.kind == "closed":
                self._dispatcher.clean_up(request)
                return CommandResult("done", "The pull request's run branches are deleted.")
            command = self._dispatcher.admit(request) if request.text else CommandResult("ignored")
            if isinstance(command, Stop):
                return self._stop(request)
            if request.comment and request.text.lower().startswith(_JUMPS_THE_QUEUE):
                return self._refuse_to_jump(request, command)
            self._serve(Backlog(self._dispatcher, request))
            if isinstance(command, CommandResult):
                CommentPoller(
                    self._dispatcher, request, Halt()
                ).look()  # so that none behind it is lost
                return command
            outcome = self._carry_out(request)
        if outcome.status == "ignored":  # a job that was run again must not turn green by that
            return CommandResult("refused", "This command already has its answer. Give it anew.")
        return outcome

    def _stop(self, request: Request) -> CommandResult:
        """The job that is running finds the comment by itself."""
        if not request.comment:
            return CommandResult(
                "refused", "A running job hears only comments: comment `/simmer stop`."
            )
        backlog = Backlog(self._dispatcher, request)
        reply = notices.NOTHING_TO_STOP if backlog.is_empty else notices.STOPPING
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
                if not isinstance(self._dispatcher.admit(earlier), CommandResult | Stop):
                    self._carry_out(earlier)

    def _carry_out(self, request: Request) -> CommandResult:
        self._halt = Halt()
        if self._is_cancelled:
            self._cancel()
        poller = CommentPoller(self._dispatcher, request, self._halt)
        control = RunControl(self._halt, lambda _: poller.nudge())
        with poller.watching():
            outcome = self._dispatcher.perform(request, control, self._retry)
        if poller.saw_it_closed:  # the job for that event may have come before our last push
            self._dispatcher.clean_up(request)
        return outcome

    def _cancel(self, *_: object) -> None:
        self._is_cancelled = True
        self._halt.set("The job was cancelled.")
