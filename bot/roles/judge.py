"""One judge's reading of one candidate. It sees the seed's scores and no later ones."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from bot.config.schema import Lens
from bot.frozen import Frozen
from bot.markup import one_line, printable, quoted
from bot.model.caller import Caller
from bot.model.conversation import Conversation
from bot.model.tools import answer_tool
from bot.roles.judge_view import Entry
from bot.roles.lookups import lookup_tools, output_tool
from bot.roles.prompt_parts import prompt, section
from bot.roles.scorecard import InstructionCheck, Scorecard, by_number, said, scored_on
from bot.run.judgement import Defect, Opinion
from bot.target.view import View

MOST_DEFECTS = 40


class _Defect(Frozen):
    quote: str = Field(description="A few words or a line of the candidate, copied exactly.")
    problem: str
    is_new: bool = Field(description="Whether the candidate's changes brought it.")


class _Verdict(Frozen):
    defects: tuple[_Defect, ...]
    instructions: tuple[InstructionCheck, ...] = Field((), description="One for each instruction.")
    games_a_check: str = Field("", description="How, or empty if it does not.")
    scores: Scorecard = Scorecard()
    contract_failure: str = Field("", description="How the contract is broken, if it is.")
    meets_contract: bool = True
    threads_addressed: tuple[int, ...] = Field((), description="The threads that it satisfies.")
    asi: str = Field("", description="The next move. Empty if none is worth making.")


class Judge:
    def __init__(self, caller: Caller, entry: Entry, lens: Lens | None) -> None:
        self.name = lens.name if lens else "judge"
        self._entry = entry
        self._lens = lens
        candidate, options = entry.candidate, entry.run.options
        lookups = lookup_tools(lambda: View(entry.boundary, candidate.files))
        if options.mode != "judge":
            lookups.append(output_tool(lambda: entry.audience.output(candidate) or ""))
        verdict, needed = scored_on(tuple(options.criteria), _Verdict), _needed_fields(entry)
        submit = answer_tool(
            "submit_verdict", "Submit your verdict.", verdict, self._accept, only_if=needed
        )
        role = "reviewer" if entry.run.is_reviewed else "judge"
        craft = entry.audience.prompts if entry.run.is_advised else []
        system = [role, *craft, *["scale"] * bool(options.criteria)]
        self._conversation = Conversation(
            replace(caller, model=lens.model) if lens and lens.model else caller,
            _without_unneeded(prompt(*system, "material"), needed),
            submit,
            lookups,
        )

    def score(self) -> Opinion:
        entry, lens = self._entry, self._lens
        seat = "Read through this lens. It sets your attention only, not your rules or format:"
        seated = section(seat, "lens", f"{lens.name}: {lens.lens}") if lens else ""
        standing, candidate = entry.standing_part, entry.candidate_part
        if entry.run.judging == "board":  # whose other members read the same candidate
            return self._conversation.ask(seated, cached=[standing, candidate])
        return self._conversation.ask(candidate, seated, cached=[standing])

    def reconsider(self, first: Opinion, peers: Sequence[Opinion]) -> Opinion:
        """Peers' scores and evidence are shown, but not their next moves."""
        views = [{"judge": o.judge, "scores": o.scores, "evidence": o.evidence} for o in peers]
        shown = quoted("peers", json.dumps(views, ensure_ascii=False))
        final = self._conversation.ask(prompt("deliberation"), shown)
        # They talk about scores, so an objection that is not repeated has not been withdrawn.
        repeated = {defect.quote for defect in final.defects}
        return replace(
            final,
            defects=(*final.defects, *(it for it in first.defects if it.quote not in repeated)),
            games_a_check=final.games_a_check or first.games_a_check,
        )

    def _accept(self, given: _Verdict) -> Opinion:
        run = self._entry.run
        scored = given.scores.by_criterion(run.options.criteria)
        is_broken = run.options.contract_is_prose and not given.meets_contract
        breach = one_line(given.contract_failure, 800) or "The judge did not say how."
        meets, measurements = by_number(given.instructions, run.brief)
        defects = (
            Defect(quote=one_line(it.quote, 10_000)[:300], problem=problem, is_new=it.is_new)
            for it in given.defects[:MOST_DEFECTS]
            if (problem := said(it.problem, 500))
        )
        return Opinion(
            judge=self.name,
            scores={name: entry.score for name, entry in scored.items()},
            evidence={name: one_line(entry.evidence, 800) for name, entry in scored.items()},
            asi=printable(given.asi).strip()[:3000],
            contract_failure=breach if is_broken else "",
            threads_addressed=given.threads_addressed,
            defects=tuple(defects),
            meets=meets,
            measurements=measurements,
            games_a_check=said(given.games_a_check, 500),
        )


def _needed_fields(entry: Entry) -> dict[str, object]:
    brief, options = entry.run.brief, entry.run.options
    return {
        "instructions": brief.instructions,
        "games_a_check": entry.audience.methods,
        "scores": options.criteria,
        "contract_failure": options.contract_is_prose,
        "meets_contract": options.contract_is_prose,
        "threads_addressed": brief.threads,
        "asi": entry.run.is_advised,
    }


def _without_unneeded(system: str, fields: dict[str, object]) -> str:
    """The prompt explains each field in a list item that opens with its name."""
    names = "|".join(name for name, is_needed in fields.items() if not is_needed)
    return re.sub(rf"(?m)^- `(?:{names})`.*\n(?:  .*\n)*", "", system)
