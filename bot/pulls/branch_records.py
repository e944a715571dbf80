"""A run branch as the records of a run, and where the pull request's own branch stands in it."""

from functools import cache, cached_property, partial

from bot.config.ceilings import without_scripts
from bot.config.layers import options_for
from bot.config.schema import Options
from bot.git.commit_tree import GitTree
from bot.git.files import Tree
from bot.hosts.place import Holding
from bot.hosts.reopening import with_files
from bot.pulls.branch_state import BranchState
from bot.pulls.context import CommandContext
from bot.pulls.render.links import RunLinks
from bot.pulls.reviewing import suggested_by
from bot.pulls.store.run_reader import (
    START_ANEW,
    StoredRun,
    changed_by_hand,
    read_changes,
    read_evidence,
)
from bot.pulls.suggestions import Proposal, proposals, untouched
from bot.run.state import Run


class BranchRecords:
    start_anew = START_ANEW

    def __init__(self, context: CommandContext, stored: StoredRun) -> None:
        self.run = stored.run
        self.damage = changed_by_hand(stored.ref)
        self.changes = cache(partial(read_changes, context.clone.git, stored))
        self.evidence = partial(read_evidence, context.clone.git, stored)
        self._context = context
        self.origin = stored.origin
        self.links = RunLinks(context.api.web_url, stored.ref, self.origin, self.origin.commits)

    @cached_property
    def loaded(self) -> Run:
        """With its files and today's options. No ceiling is applied to those, so run nothing."""
        clone, origin = self._context.clone, self.origin
        options = options_for(clone.config(origin.own_config), origin.profile)
        if clone.pull.is_fork and not self.run.options.scripts:
            options = without_scripts(options)
        return with_files(self, options).run

    @cached_property
    def branch(self) -> BranchState:
        return BranchState(self._context.clone, self.loaded, self.origin)

    def tree(self, options: Options) -> Tree:
        return GitTree(self._context.clone.git, self.origin.base)

    def position(self) -> Holding | None:
        seed, chosen = self.run.seed.id, self.origin.choice
        if self.run.brief.target.kind == "pasted":
            return Holding(seed, chosen)
        branch = self.branch
        if not branch.matches(branch.position):
            return None
        held = branch.position or seed
        if branch.has_moved or (not chosen and self.unaccepted()):
            chosen = held
        # If a new file was removed again, its first draft must not come back.
        return Holding(held, chosen, (seed,) if branch.marks and not branch.position else ())

    def unaccepted(self) -> list[Proposal]:
        """The suggestions of the run's last command whose lines are still as they were."""
        if self.run.options.apply != "suggest" or not self.run.has_gain:
            return []
        posted = suggested_by(self._context, self.origin.command)
        run, before = self.loaded, self.loaded.baseline.files
        offered = [one for one in proposals(run, before, run.head.files) if one.digest in posted]
        return untouched(offered, before, self.branch.texts)
