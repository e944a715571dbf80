"""`/simmer undo`: take back what the last landing added, or one iteration's change alone."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Self

from bot.errors import Refusal
from bot.hosts.continuing import candidate_named
from bot.pulls.branch_records import BranchRecords
from bot.pulls.branch_state import fetch_marks
from bot.pulls.command import Command
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.landing import Lander, NotLanded
from bot.pulls.landing_checks import tested_first
from bot.pulls.parse.phrase import Phrase
from bot.pulls.render import landing, notices
from bot.pulls.store.commit_messages import LandingMark
from bot.run.candidate import ID_PATTERN


@dataclass(frozen=True)
class Undo(Command):
    VERB = "undo"
    HELP = {
        "/simmer undo": "Reverts the last landing.",
        "/simmer undo 2": "Takes back that iteration's change alone.",
    }
    MISTAKEN_AS = ("revert", "rollback")

    name: str | None = None
    is_forced: bool = False

    @classmethod
    def read(cls, phrase: Phrase) -> Self | None:
        if phrase.is_guidance:
            return None
        name = phrase.without_force
        if name and not re.fullmatch(ID_PATTERN, name):
            raise phrase.unexpected("an iteration's number or nothing")
        return cls(name or None, phrase.is_forced)

    def perform(self, context: CommandContext) -> CommandResult:
        if context.clone.pull.is_fork:
            raise Refusal("Simmer lands nothing on a fork, so there is nothing to undo.")
        _, marks = fetch_marks(context.clone)
        try:
            if self.name:
                last_landed = marks[0].run if marks else None
                return _undo_one(context, self.name, last_landed, self.is_forced)
            if not marks:
                raise Refusal(notices.NO_LANDING)
            return _undo_landing(context, marks[0])
        except NotLanded as error:
            return CommandResult("failed", landing.not_landed(str(error), error.start, error.goal))


def _undo_landing(context: CommandContext, last: LandingMark) -> CommandResult:
    clone = context.clone
    if last.reverts:
        raise Refusal(
            "Part of the last landing is undone already. Name another iteration, as in "
            "`/simmer undo 1`, or go back to the original with `/simmer apply 0`."
        )
    if last.is_undo:
        return CommandResult("done", "The last landing is already undone. Nothing was changed.")
    records = BranchRecords(context, last.run)
    run, own = records.loaded, records.branch.marks
    if not own or own[0].commit != last.commit:
        raise Refusal("The run that made the last landing is gone. Revert it with `git revert`.")
    commits = Lander(context, run, records.origin).undo()
    reply = landing.undone(run, own[0].came_from, clone.pull.head.ref, commits, records.links)
    reply += landing.waiting_workflows(clone.author.name) if commits else ""
    return CommandResult("done", reply, ref=records.ref)


def _undo_one(
    context: CommandContext, name: str, last_landed: int | None, is_forced: bool
) -> CommandResult:
    """Of the latest run; or, if that has no such iteration, of the last one that landed."""
    records = BranchRecords(context)
    if not records.run.find(name) and last_landed not in (None, records.origin.number):
        records = BranchRecords(context, last_landed)
    run = records.loaded
    found = candidate_named(run, name)
    if found.n == 0 and run.original:
        raise Refusal("Iteration 0 is the original. `/simmer apply 0` goes back to it.")
    branch, commits = records.branch, tuple[str, ...]()
    # A number means whichever of that iteration's rivals landed.
    chosen = next((one for one in branch.line if name in (one.id, str(one.n))), None)
    if not chosen and branch.is_in_doubt:
        raise Refusal(notices.CANNOT_TELL)
    if chosen and chosen.id not in branch.reverted:
        refusal = None if is_forced else partial(notices.not_undone, name)
        commits = tested_first(context, records, found, refusal).take_back(chosen)
    if not (chosen and commits):
        reply = f"The branch does not have iteration {name}'s change. Nothing was changed."
        return CommandResult("done", reply, ref=records.ref)
    reply = landing.taken_back(chosen, commits[-1], records.links)
    reply += landing.FORCED if is_forced and run.options.scripts else ""
    reply += landing.waiting_workflows(context.clone.author.name)
    return CommandResult("done", reply, ref=records.ref)
