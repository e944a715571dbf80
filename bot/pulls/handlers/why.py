"""`/simmer why …?`: answer from the latest run's records, and change nothing."""

from dataclasses import dataclass
from functools import partial
from typing import Self

from bot.config.ceilings import within_ceilings, without_scripts
from bot.config.schema import Options
from bot.loop.wiring import Parts
from bot.markup import joined
from bot.pulls.branch_records import BranchRecords
from bot.pulls.command import Command
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.discussion import CONTEXT_CHARACTERS
from bot.pulls.hidden_files import HiddenFiles
from bot.pulls.parse.phrase import Phrase
from bot.pulls.render.answer import answer_comment
from bot.pulls.review_lines import commented_text
from bot.report import summary
from bot.roles.explainer import explain


@dataclass(frozen=True)
class Why(Command):
    VERB = "why"
    HELP = {"/simmer why was 2 dropped?": "Answers from the run's records, and changes nothing."}
    HELP_ORDER = 25
    SPENDS = True

    phrase: Phrase

    @classmethod
    def read(cls, phrase: Phrase) -> Self | None:
        """None for "why not make it shorter", which is guidance."""
        line, below = phrase.rest.strip(), phrase.whole.after.strip()
        is_question = (below or line or "?").endswith(("?", "?!", "？"))
        return cls(phrase) if is_question else None

    def perform(self, context: CommandContext) -> CommandResult:
        clone, settings = context.clone, context.host.settings
        records = BranchRecords(context)
        run, origin, comment = records.loaded, records.origin, context.request.comment
        HiddenFiles(clone.config(origin.own_config), records.run.options).check_place(comment)
        options, _ = within_ceilings(without_scripts(run.options), Options(), settings)
        _, caller = Parts.within(options.budget_usd, context.host, context.control).callers(options)
        whole, lines = self.phrase.whole, ""
        if comment and comment.path and comment.path in run.head.files:
            lines = commented_text(comment, {comment.path: "", **clone.head.texts([comment.path])})
        asked = joined(whole.before, whole.line, whole.after)
        question = context.discussion.without_our_words(asked, run.head.files)
        answer = explain(
            caller,
            run,
            partial(summary.measured, run.guarded_by(records.run.brief.other_profiles)),
            question[-CONTEXT_CHARACTERS:],
            lines[:CONTEXT_CHARACTERS],
        )
        reply = answer_comment(answer, origin.number, caller.meter.usage)
        return CommandResult("done", reply, ref=records.ref, cost_usd=caller.meter.usage.cost_usd)
