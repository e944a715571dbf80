"""`/simmer more`: go on with the latest run, from the version that people settled on."""

import re
from dataclasses import dataclass, replace
from typing import Self

from bot.errors import Refusal
from bot.git.commit_tree import GitTree
from bot.pulls.branch_state import BranchState
from bot.pulls.command import Command
from bot.pulls.command_result import CommandResult
from bot.pulls.command_words import command_words, stored_words
from bot.pulls.context import CommandContext
from bot.pulls.declined_changes import unaccepted
from bot.pulls.discussion import Discussion, joined
from bot.pulls.hidden_files import HiddenFiles
from bot.pulls.new_run import new_run
from bot.pulls.parse.keys import Keys, checked_keys, overrides_from, take_keys
from bot.pulls.parse.names import Named
from bot.pulls.parse.phrase import FILLER, Phrase
from bot.pulls.parse.run_order import RunOrder
from bot.pulls.render import notices
from bot.pulls.reopening import OpenedRun, for_landing, for_running
from bot.pulls.running import carry_out
from bot.pulls.store.run_reader import StoredRun, find_run
from bot.run.continuation import continued
from bot.run.state import Run

EXTRA_ITERATIONS_FOR_A_BOARD = 2

_FIXED_FOR_A_RUN = ("criteria", "primary", "scope", "cases", "fresh", "config")
# These belong to the command that gave them, and `more` does not inherit them.
_PER_COMMAND = ("iterations", "budget_usd", "variants")
# Not the letter in "more a la carte" or "more C code".
_VARIANT = re.compile(
    r"(?:variant )?(\d{0,3}[a-h])(?:[,:.!]?$|[,:.]\s+|\s+(?=(?:with|but|and|please)\b|\d|\w+=))",
    re.IGNORECASE,
)
_COUNT = re.compile(r"^(-?\d+)(?![\w.=]|\s+(?:more|round|iteration))")


@dataclass(frozen=True)
class More(Command):
    VERB = "more"
    HELP = {
        "/simmer more 2": "Goes on from the best iteration, or from the one you applied.",
        "/simmer more, lose the table": "Goes on with a further instruction.",
        "/simmer more B, with A's opening": "Goes on from a variant.",
    }
    HELP_ORDER = 20
    MISTAKEN_AS = ("continue", "resume")
    SPENDS = True

    keys: Keys
    guidance: str
    variant: str = ""  # its letter, or a rival's id

    @classmethod
    def read(cls, phrase: Phrase) -> Self | None:
        """None for "more concise, please", which is guidance for a new run."""
        variant = None if phrase.mark else _VARIANT.match(phrase.rest)
        line = phrase.rest[variant.end() :] if variant else phrase.rest
        is_marked = bool(variant) or phrase.mark in (",", ":")
        # After the comma, a number may open a sentence: "more, 3 examples are enough".
        if not is_marked or re.match(r"\d+(?:$|\s*,|\s+\w+=)", line):
            line = _COUNT.sub(r"iterations=\1 ", line)
        values, left, guidance = take_keys(replace(phrase.whole, line=line))
        is_filler = set(re.findall(r"\w+", left.lower())) <= FILLER
        if not (is_filler or is_marked) and line.startswith(left[:10]):
            return None
        if fixed := [key for key in _FIXED_FOR_A_RUN if key in values]:
            raise Refusal(
                f"`{fixed[0]}` cannot change in the middle of a run. Start one with `/simmer`."
            )
        keys = checked_keys(values)
        words = "\n".join(filter(None, ("" if is_filler else left, guidance)))
        letter = variant[1].lower() if variant else ""
        return cls(keys, words, letter)

    def perform(self, context: CommandContext) -> CommandResult:
        return carry_out(context, self.keys, lambda number: self._open(context, number))

    def _open(self, context: CommandContext, next_number: int) -> OpenedRun:
        stored = find_run(context.clone, context.request.run)
        if self.variant.isalpha() and not stored.run.variants:
            raise Refusal("The latest run has no variants. `/simmer variants=3` makes some.")
        if self.variant and not ((found := stored.run.find(self.variant)) and found.digest):
            raise notices.no_such_candidate(stored.run, self.variant)

        on_branch, chosen, is_taken_back = stored.run.seed.id, stored.run.choice, False
        if stored.run.brief.target.kind != "pasted":
            loaded = for_landing(context.clone, stored).run
            branch = BranchState(context.clone, loaded)
            if not branch.matches(branch.position):
                fresh = new_run(context, self._afresh(stored, context.clone.head), next_number)
                return replace(fresh, run=fresh.run.noting(notices.RESTARTED))
            on_branch = branch.position or on_branch
            if branch.has_moved or (not chosen and unaccepted(context, stored, loaded, branch)):
                chosen = on_branch
            is_taken_back = bool(branch.marks) and branch.position is None
        opened = self._continue(context, stored, self.variant or chosen, on_branch)
        if not is_taken_back:
            return opened
        run = opened.run  # a new file was removed again, and its first draft must not come back
        return replace(opened, run=replace(run, turned_down=(*run.turned_down, run.seed.id)))

    def _continue(
        self, context: CommandContext, stored: StoredRun, chosen: str | None, on_branch: str
    ) -> OpenedRun:
        clone, keys, comment = context.clone, self._keys(stored), context.request.comment
        discussion = Discussion(context)
        opened = for_running(clone, context.host, stored, keys)
        run = opened.run
        if run.options.iterations == 0:
            raise Refusal(
                "With `iterations` at 0 there is nothing more to do. Say `/simmer more 3`."
            )
        HiddenFiles(clone.config(keys.own_config), run.options).check_place(comment)
        baseline = run.candidate(on_branch)
        words = command_words(self.guidance, comment, discussion, baseline.files)
        run = continued(
            run,
            min(_iterations(run), context.host.settings.max_iterations),
            words=words.lasting,
            start=run.find(chosen),
            baseline=baseline,
        )
        guidance = joined(run.brief.guidance, words.guidance)
        brief = replace(run.brief, guidance=guidance, remarks=discussion.remarks(baseline.files))
        assert run.origin is not None
        origin = replace(
            run.origin, command=context.request.key, head=clone.head.commit, overrides=keys.stored
        )
        return replace(opened, run=replace(run, brief=brief, origin=origin))

    def _keys(self, stored: StoredRun) -> Keys:
        origin = stored.run.origin
        assert origin is not None
        inherited = {k: value for k, value in origin.overrides.items() if k not in _PER_COMMAND}
        # Said outright, so that the config's `variants` does not come back either.
        overrides = overrides_from({"variants": None} | inherited | self.keys.stored)
        return Keys(overrides, origin.own_config, self.keys.sha, "fresh" in inherited)

    def _afresh(self, stored: StoredRun, head: GitTree) -> RunOrder:
        """The target has changed, so the run's scores no longer describe it."""
        run, target = stored.run, stored.run.brief.target
        assert run.origin is not None
        if name := self.variant.upper() if self.variant.isalpha() else self.variant:
            raise Refusal(
                f"The target has changed since {name} was written. "
                f"`/simmer apply {name}` merges the two, and `/simmer more` goes on from there."
            )
        # What is gone from the branch cannot be named; with none left, the changed files count.
        named = (path for path in target.named if path in head.kinds or path in target.directories)
        return RunOrder(
            replace(self._keys(stored), is_fresh=False),
            "",
            self.guidance,
            names=Named(tuple(named), run.origin.profile, ""),
            inherited=stored_words(run.brief).guidance,
        )


def _iterations(run: Run) -> int:
    is_promoted = run.judging == "single" and run.options.judge == "board"
    return run.options.iterations + (EXTRA_ITERATIONS_FOR_A_BOARD if is_promoted else 0)
