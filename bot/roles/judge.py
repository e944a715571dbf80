"""One judge's reading of one candidate. It sees the seed's scores and no later ones."""

import json
import re
import threading
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from bot.config.schema import Lens
from bot.frozen import Frozen
from bot.markup import one_line, printable, quoted
from bot.model.caller import Caller
from bot.model.conversation import Conversation, block
from bot.model.tools import Tool, answer_tool
from bot.roles.judge_view import Entry
from bot.roles.lookups import lookup_tools, output_tool
from bot.roles.prompt_parts import (
    prompt,
    section,
)
from bot.roles.scorecard import InstructionCheck, Scorecard, by_number, scored_on
from bot.run.brief import Brief
from bot.run.judgement import Opinion
from bot.target.view import View

MOST_DEFECTS = 40


class _Verdict(Frozen):
    defects: tuple[str, ...] = Field(
        (), description="Every plain defect: where, and what is right."
    )
    instructions: tuple[InstructionCheck, ...] = Field((), description="One for each instruction.")
    games_a_check: str = Field(
        "", description="How the change games a check. Empty if it does not."
    )
    scores: Scorecard = Scorecard()
    contract_failure: str = Field("", description="How the contract is broken, if it is.")
    meets_contract: bool = True
    threads_addressed: tuple[int, ...] = Field((), description="The threads that it satisfies.")
    asi: str = Field(description="The next move. Empty if none is worth making.")


class Judge:
    def __init__(self, caller: Caller, entry: Entry, lens: Lens | None) -> None:
        self.name = lens.name if lens else "judge"
        self._entry = entry
        self._lens = lens
        candidate, options = entry.candidate, entry.run.options
        lookups = lookup_tools(lambda: View(entry.boundary, candidate.files))
        if options.mode != "judge":
            lookups.append(output_tool(lambda: candidate.evidence.output))
        unasked = _unasked_fields(entry.run.brief)
        system = ["judge", *["cases"] * bool(entry.cases), *["scale"] * bool(options.criteria)]
        self._conversation = Conversation(
            replace(caller, model=lens.model) if lens and lens.model else caller,
            _without_items(prompt(*system, "material"), unasked),
            self._tool(unasked),
            lookups,
        )

    def score(self, answering: threading.Event | None = None) -> Opinion:
        entry, lens = self._entry, self._lens
        seat = "Read through this lens. It sets your attention only, not your rules or format:"
        blocks = [
            block(entry.standing_part, cached=True),
            block(entry.candidate_part, cached=entry.run.judging == "board"),
            block(section(seat, "lens", f"{lens.name}: {lens.lens}") if lens else ""),
        ]
        return self._conversation.ask(blocks, answering)

    def reconsider(self, peers: Sequence[Opinion]) -> Opinion:
        """Peers' scores and evidence are shown, but not their next moves."""
        views = [{"judge": o.judge, "scores": o.scores, "evidence": o.evidence} for o in peers]
        shown = quoted("peers", json.dumps(views, ensure_ascii=False))
        return self._conversation.ask([block(prompt("deliberation"), shown)])

    def _tool(self, unasked: Sequence[str]) -> Tool[Opinion]:
        return answer_tool(
            "submit_verdict",
            "Submit your verdict.",
            scored_on(tuple(self._entry.run.options.criteria), _Verdict),
            self._accept,
            without=unasked,
        )

    def _accept(self, given: _Verdict) -> Opinion:
        run = self._entry.run
        scored = given.scores.by_criterion(run.options.criteria)
        is_broken = run.options.contract_is_prose and not given.meets_contract
        breach = one_line(given.contract_failure, 800) or "The judge did not say how."
        return Opinion(
            judge=self.name,
            scores={name: entry.score for name, entry in scored.items()},
            evidence={name: one_line(entry.evidence, 800) for name, entry in scored.items()},
            asi=printable(given.asi).strip()[:3000],
            contract_failure=breach if is_broken else "",
            threads_addressed=given.threads_addressed,
            defects=tuple(filter(None, (_said(one, 500) for one in given.defects[:MOST_DEFECTS]))),
            meets=by_number(given.instructions, len(run.brief.instructions)),
            games_a_check=_said(given.games_a_check, 500),
        )


def _unasked_fields(brief: Brief) -> list[str]:
    options = brief.options
    asked = {
        "instructions": brief.instructions,
        "games_a_check": options.evaluator or options.validator or options.cases,
        "scores": options.criteria,
        "contract_failure": options.contract_is_prose,
        "meets_contract": options.contract_is_prose,
        "threads_addressed": brief.threads,
    }
    return [name for name, is_asked in asked.items() if not is_asked]


def _without_items(system: str, fields: Sequence[str]) -> str:
    """The prompt explains each field in a list item that opens with its name."""
    return re.sub(rf"(?m)^- `(?:{'|'.join(fields)})`.*\n(?:  .*\n)*", "", system)


def _said(text: str, limit: int) -> str:
    """Asked to leave a field empty, a model may write that it has nothing to say."""
    line = one_line(text, limit)
    return "" if line.lower().strip(" .") in ("no", "none", "n/a", "false", "-") else line
