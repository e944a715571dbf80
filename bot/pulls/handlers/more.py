"""`/simmer more`: go on with the latest run, from the version that people settled on."""

import re
from dataclasses import dataclass, replace
from typing import Self

from bot.errors import Refusal
from bot.git.commit_tree import GitTree
from bot.hosts.continuing import RESTARTED, go_on, keys_for_more
from bot.pulls.branch_records import BranchRecords
from bot.pulls.command import Command
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.hidden_files import HiddenFiles
from bot.pulls.new_run import new_run
from bot.pulls.origin import Origin
from bot.pulls.parse.keys import Keys, checked_keys, take_keys
from bot.pulls.parse.names import Named
from bot.pulls.parse.phrase import FILLER, Phrase
from bot.pulls.parse.run_order import RunOrder
from bot.pulls.place import PullPlace
from bot.pulls.running import PullRun, carry_out, interrupted
from bot.run.brief import Brief

_FIXED_FOR_A_RUN = ("criteria", "primary", "scope", "cases", "fresh", "config")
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
        return carry_out(context, interrupted(context, self.keys.sha) or self._open(context))

    def _open(self, context: CommandContext) -> PullRun:
        head, records = context.clone.head, BranchRecords(context, context.request.run)
        origin = replace(
            records.origin,
            command=context.request.key,
            head=head.commit,
            overrides=keys_for_more(records.origin.overrides, self.keys.overrides),
            choice=None,
        )
        discussion = context.discussion  # which is read meanwhile
        place = PullPlace.of(context, origin, self.keys.sha)
        opened = go_on(place, records, self.variant, self.guidance)
        if opened is None:
            fresh = new_run(context, self._afresh(records.run.brief, origin, head))
            return replace(fresh, run=fresh.run.noting(RESTARTED))
        run = opened.run
        HiddenFiles(place.config, run.options).check_place(context.request.comment)
        brief = replace(run.brief, remarks=discussion.remarks(run.baseline.files))
        return PullRun(replace(run, brief=brief), opened.boundary, origin, records)

    def _afresh(self, earlier: Brief, origin: Origin, head: GitTree) -> RunOrder:
        target = earlier.target
        # What is gone from the branch cannot be named; with none left, the changed files count.
        named = (path for path in target.named if path in head.kinds or path in target.directories)
        about = "This is about a new file:\n" if target.kind == "seedless" else ""
        return RunOrder(
            Keys(origin.overrides, origin.own_config, self.keys.sha),
            "",
            self.guidance,
            names=Named(tuple(named), origin.profile, ""),
            inherited=about + earlier.guidance,
        )
