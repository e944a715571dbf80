"""A run branch as the records of a run, and where the pull request's own branch stands in it."""

from bot.cached import cached_property
from bot.config.ceilings import without_scripts
from bot.config.layers import options_for
from bot.hosts.place import Holding
from bot.hosts.reopening import with_files
from bot.pulls.branch_state import BranchState
from bot.pulls.context import CommandContext
from bot.pulls.render.links import RunLinks
from bot.pulls.reviewing import suggested_by
from bot.pulls.store.run_reader import StoredRun
from bot.pulls.suggestions import Proposal, proposals, untouched
from bot.run.state import Run


class BranchRecords(StoredRun):
    def __init__(self, context: CommandContext, number: int | None = None) -> None:
        super().__init__(context.clone, number)
        self._context = context
        self.links = RunLinks(context.api.web_url, self.ref, self.origin, self.origin.commits)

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
