"""`/simmer apply`: put one of the run's candidates on the pull request's branch."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Self

from bot.errors import Refusal
from bot.hosts.continuing import candidate_named
from bot.pulls.branch_records import BranchRecords
from bot.pulls.command import Command
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.landing import NotLanded
from bot.pulls.landing_checks import tested_first
from bot.pulls.parse.phrase import Phrase
from bot.pulls.render import landing, notices
from bot.pulls.reviewing import answer_threads
from bot.pulls.store.run_branch import RunBranch
from bot.run.candidate import ID_PATTERN, Candidate
from bot.run.state import Run


@dataclass(frozen=True)
class Apply(Command):
    VERB = "apply"
    HELP = {
        "/simmer apply": "Lands the best iteration.",
        "/simmer apply 2": "Lands the one you name; also a rival, as `2b`, or a variant, as `B`.",
    }
    HELP_ORDER = 40
    MISTAKEN_AS = ("accept", "land", "commit")

    name: str | None
    is_forced: bool = False

    @classmethod
    def read(cls, phrase: Phrase) -> Self | None:
        name = phrase.without_force.removeprefix("variant ")
        if not name or re.fullmatch(f"{ID_PATTERN}|[a-z]", name):
            return cls(name or None, phrase.is_forced)
        if phrase.is_guidance:
            return None
        raise phrase.unexpected(
            "an iteration's number, a variant's letter, `force=true` or nothing"
        )

    def perform(self, context: CommandContext) -> CommandResult:
        clone, records = context.clone, BranchRecords(context, context.request.run)
        run, origin, links = records.loaded, records.origin, records.links
        if run.brief.target.kind == "pasted":
            raise Refusal("The last run refined pasted text, which has no file to land in.")
        chosen = self._chosen(run)
        refusal = None if self.is_forced else partial(notices.not_applied, chosen.id)
        commits: tuple[str, ...] = ()
        if clone.pull.is_fork:
            reply = landing.fork_instructions(run, chosen, links, with_patch=True)
        else:
            if records.branch.is_in_doubt and chosen in records.branch.line:
                raise Refusal(notices.CANNOT_TELL)
            try:
                commits = tested_first(context, records, chosen, refusal).move_to(chosen.id)
            except NotLanded as error:
                reply = landing.not_landed(str(error), error.start, error.goal)
                return CommandResult("failed", reply, ref=records.ref)
            reply = landing.applied(run, chosen.id, clone.pull.head.ref, commits, links)
        if commits:
            reply += landing.FORCED if self.is_forced and run.options.scripts else ""
            reply += landing.waiting_workflows(clone.author.name)
            answer_threads(context, run, chosen, commits[-1], links)
        elif chosen.id != (origin.choice or run.head_id):
            RunBranch(clone, run, origin, records).remember_choice(chosen)
        return CommandResult("done", reply, ref=records.ref)

    def _chosen(self, run: Run) -> Candidate:
        if self.name is None and run.offers_variants:
            raise Refusal("The run ended with variants. Name one, as in `/simmer apply B`.")
        if self.name is None:
            return run.head if run.has_gain else run.best
        return candidate_named(run, self.name)
