"""`/simmer` and `/simmer new`: start a run."""

from dataclasses import dataclass
from typing import Self

from bot.pulls.command import Command
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.gate import gate_if_asked
from bot.pulls.new_run import new_run
from bot.pulls.parse.phrase import Phrase
from bot.pulls.parse.run_order import RunOrder, read_order
from bot.pulls.running import carry_out, interrupted


@dataclass(frozen=True)
class Refine(Command):
    VERB = ""
    HELP = {
        "/simmer": "Refines the text files that this pull request changed.",
        "/simmer docs/guide.md make it shorter": "Refines a path or profile, with an instruction.",
        "/simmer variants=3": "Drafts three different directions for you to choose from.",
        "/simmer new docs/faq.md what it should say": "Writes a first draft, then refines it.",
    }
    HELP_ORDER = 0
    SPENDS = True

    order: RunOrder

    @classmethod
    def read(cls, phrase: Phrase) -> Self:
        return cls(read_order(phrase.whole))

    def perform(self, context: CommandContext) -> CommandResult:
        if gated := gate_if_asked(context, self.order):
            return gated
        opened = interrupted(context, self.order.keys.sha) or new_run(context, self.order)
        return carry_out(context, opened)
