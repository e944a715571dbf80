"""`/simmer plan`: what a run would do and cost."""

from dataclasses import dataclass
from typing import Self

from bot.loop import engine
from bot.loop.estimate import estimate
from bot.pulls.command import Command
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.new_run import new_run
from bot.pulls.parse.phrase import Phrase
from bot.pulls.parse.run_order import RunOrder, read_order
from bot.pulls.render.plan import plan_comment


@dataclass(frozen=True)
class Plan(Command):
    VERB = "plan"
    HELP = {"/simmer plan …": "Shows the brief and a cost estimate."}
    HELP_ORDER = 10
    SPENDS = True

    order: RunOrder
    typed: str

    @classmethod
    def read(cls, phrase: Phrase) -> Self:
        return cls(read_order(phrase.after_verb), phrase.rest)

    def perform(self, context: CommandContext) -> CommandResult:
        opened = new_run(context, self.order)
        loop = context.loop(opened.run, opened.boundary)
        run = engine.plan(opened.run, loop)
        profile = opened.origin.profile
        reply = plan_comment(run, profile, self.typed, self.order.guidance, estimate(run, loop))
        return CommandResult("done", reply, cost_usd=run.usage.cost_usd)
