"""`/simmer undo`: take back what the last landing added, and nothing else."""

from dataclasses import dataclass
from typing import Self

from bot.errors import Refusal
from bot.pulls.branch_state import BranchState, fetch_marks
from bot.pulls.command import Command
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.landing import Lander, NotLanded
from bot.pulls.parse.phrase import Phrase
from bot.pulls.render import landing
from bot.pulls.render.links import RunLinks
from bot.pulls.reopening import for_landing
from bot.pulls.store.run_reader import find_run


@dataclass(frozen=True)
class Undo(Command):
    VERB = "undo"
    HELP = {"/simmer undo": "Reverts the last landing."}
    MISTAKEN_AS = ("revert", "rollback")

    @classmethod
    def read(cls, phrase: Phrase) -> Self | None:
        if phrase.is_guidance:
            return None
        if phrase.words:
            raise phrase.unexpected("nothing")
        return cls()

    def perform(self, context: CommandContext) -> CommandResult:
        clone = context.clone
        _, marks = fetch_marks(clone)
        if clone.pull.is_fork or not marks:
            raise Refusal(
                "Simmer has landed nothing on this pull request, so there is nothing to undo."
            )
        last = marks[0]
        if last.is_undo:
            return CommandResult("done", "The last landing is already undone. Nothing was changed.")
        stored = find_run(clone, last.run)
        run = for_landing(clone, stored).run
        assert run.origin is not None
        own = BranchState(clone, run).marks
        if not own or own[0].commit != last.commit:
            raise Refusal(
                "The run that made the last landing is gone. Revert it with `git revert`."
            )
        try:
            commits = Lander(clone, context.api, run).undo()
        except NotLanded as error:
            reply = landing.not_landed(str(error), error.start, error.goal)
            return CommandResult("failed", reply, ref=stored.ref)
        links = RunLinks(context.api.web_url, stored.ref, run.origin.commits)
        reply = landing.undone(run, own[0].came_from, clone.pull.head.ref, commits, links)
        return CommandResult("done", reply, ref=stored.ref)
