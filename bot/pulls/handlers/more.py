"""`/simmer more`: go on with the latest run, from the version that people settled on."""

import re
from dataclasses import dataclass, replace
from typing import Self

from bot.errors import Refusal
from bot.git.clone import GitTree
from bot.pulls.branch_state import BranchState
from bot.pulls.command import Command
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.new_run import new_run
from bot.pulls.parse.keys import Keys, checked_keys, overrides_from, take_keys
from bot.pulls.parse.names import Named
from bot.pulls.parse.phrase import FILLER, Phrase
from bot.pulls.parse.run_order import RunOrder
from bot.pulls.render import notices
from bot.pulls.reopening import OpenedRun, for_landing, for_running
from bot.pulls.running import carry_out
from bot.pulls.store.run_reader import find_run
from bot.run.state import Run

EXTRA_ITERATIONS_FOR_A_BOARD = 2

_FIXED_FOR_A_RUN = ("criteria", "primary", "scope", "config")
# These belong to the command that gave them, and `more` does not inherit them.
_PER_COMMAND = ("iterations", "budget_usd")


@dataclass(frozen=True)
class More(Command):
    VERB = "more"
    HELP = {"/simmer more 2": "Goes on from the best iteration, or from the one you applied."}
    HELP_ORDER = 20
    MISTAKEN_AS = ("continue", "resume")
    SPENDS = True

    keys: Keys
    guidance: str

    @classmethod
    def read(cls, phrase: Phrase) -> Self | None:
        """None for "more concise, please", which is guidance for a new run."""
        line = re.sub(
            r"^(-?\d+)(?![\w.=]|\s+(?:more|round|iteration))", r"iterations=\1 ", phrase.rest
        )
        values, left, guidance = take_keys(replace(phrase.whole, line=line))
        is_filler = set(re.findall(r"\w+", left.lower())) <= FILLER
        if not is_filler and line.startswith(left[:10]):
            return None
        if fixed := [key for key in _FIXED_FOR_A_RUN if key in values]:
            raise Refusal(
                f"`{fixed[0]}` cannot change in the middle of a run. Start one with `/simmer`."
            )
        words = "\n".join(filter(None, ("" if is_filler else left, guidance)))
        return cls(checked_keys(values), words)

    def perform(self, context: CommandContext) -> CommandResult:
        return carry_out(context, self.keys, lambda number: self._open(context, number))

    def _open(self, context: CommandContext, next_number: int) -> OpenedRun:
        clone, settings = context.clone, context.host.settings
        stored = find_run(clone, context.request.run)
        origin = stored.run.origin
        assert origin is not None
        inherited = {
            key: value for key, value in origin.overrides.items() if key not in _PER_COMMAND
        }
        overrides = inherited | self.keys.overrides.model_dump(mode="json", exclude_unset=True)
        keys = Keys(overrides_from(overrides), origin.own_config, self.keys.sha)
        guidance = "\n\n".join(filter(None, (stored.run.brief.guidance, self.guidance)))

        on_branch, chosen = stored.run.seed.id, stored.run.choice
        if stored.run.brief.target.kind != "pasted":
            branch = BranchState(clone, for_landing(clone, stored).run)
            if not branch.matches(branch.position):
                order = _afresh(stored.run, keys, guidance, clone.head)
                fresh = new_run(context, order, next_number)
                return replace(fresh, run=fresh.run.noting(notices.RESTARTED))
            on_branch = branch.position or on_branch
            chosen = on_branch if branch.has_moved else chosen

        opened = for_running(clone, context.host, stored, keys)
        run = opened.run.choosing(opened.run.candidate(chosen)) if chosen else opened.run
        iterations = run.options.iterations
        if run.judging == "single" and run.options.judge == "board":
            iterations += EXTRA_ITERATIONS_FOR_A_BOARD
        run = replace(
            run,
            status="running",
            verdict=None,
            confirmation=None,
            ending="",
            planned=len(run.iterations) - 1 + min(iterations, settings.max_iterations),
            baseline_id=on_branch,
            spent_before=run.usage.cost_usd,
            brief=replace(run.brief, guidance=guidance),
            origin=replace(
                origin, command=context.request.key, head=clone.head.commit, overrides=overrides
            ),
        )
        return replace(opened, run=run)


def _afresh(run: Run, keys: Keys, guidance: str, head: GitTree) -> RunOrder:
    """The author has changed the target, so the run's scores no longer describe it."""
    assert run.origin is not None
    target = run.brief.target
    if run.brief.criteria_from == "inferred":  # so that the new run aims at the same thing
        given = keys.overrides.model_dump(mode="json", exclude_unset=True)
        keys = replace(keys, overrides=overrides_from(given | {"criteria": run.options.criteria}))
    # What is gone from the branch cannot be named; with nothing left, the changed files are taken.
    named = (path for path in target.named if path in head.kinds or path in target.directories)
    return RunOrder(keys, "", guidance, names=Named(tuple(named), run.origin.profile, ""))
