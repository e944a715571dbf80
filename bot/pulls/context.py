"""All that one command's handler can use. The functions that it calls get only their part."""

from dataclasses import dataclass
from pathlib import Path

from bot.cached import cached_property
from bot.github.api import Api
from bot.loop.context import LoopContext
from bot.loop.wiring import Host, RunControl, wire
from bot.pulls.discussion import Discussion
from bot.pulls.pull_clone import PullClone
from bot.pulls.request import Request
from bot.pulls.store.comment_store import CommentStore
from bot.retry import Retry
from bot.run.state import Run
from bot.target.boundary import Boundary


@dataclass(frozen=True, kw_only=True)
class CommandContext:
    request: Request
    api: Api
    clone: PullClone
    comments: CommentStore
    host: Host
    control: RunControl
    retry: Retry  # for a step that GitHub fails, where starting over would pay for the run again
    directory: Path  # removed when the command ends
    has_buttons: bool  # a workflow never hears of a click on a check run

    @cached_property
    def discussion(self) -> Discussion:
        return Discussion(self.api, self.request, self.clone.author.name, self.control.halt)

    def loop(self, run: Run, boundary: Boundary) -> LoopContext:
        trusted = self.clone.trusted
        return wire(run, boundary, self.host, self.control, self.directory, trusted=trusted)

    def check_not_stopped(self) -> None:
        """Also for a stop that the host has received and not yet passed on."""
        self.control.confirm_not_stopped()
        self.control.halt.check()
