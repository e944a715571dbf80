"""The role that answers a person's question about a run. Its answer reaches no other role."""

import json
from collections.abc import Callable

from bot.frozen import Frozen
from bot.markup import head_and_tail, joined, quoted
from bot.model.caller import Caller
from bot.model.conversation import Conversation
from bot.model.tools import answer_tool
from bot.roles.prompt_parts import prompt, section
from bot.roles.scorecard import Prose
from bot.run.candidate import Candidate
from bot.run.state import Run

RECORD_CHARACTERS = 120_000


class _Answer(Frozen):
    answer: Prose


def explain(
    caller: Caller, run: Run, measured: Callable[[Candidate], object], question: str, lines: str
) -> str:
    """`lines` are those that the question was written on."""
    candidates = list(run.candidates)
    share = min(RECORD_CHARACTERS, caller.context_characters // 2) // (2 * len(candidates))
    submit = answer_tool("submit_answer", "Submit the answer.", _Answer, lambda it: it.answer)
    return Conversation(caller, prompt("explainer", "material"), submit).ask(
        section("The run:", "run", _as_json(_run_facts(run))),
        *(_show(run, candidate, measured(candidate), share) for candidate in candidates),
        section("The question was written on these lines:", "lines", lines),
        section("The question:", "question", question),
    )


def _run_facts(run: Run) -> dict[str, object]:
    """Fields are named one by one, here and below, so that no held-back case can come along."""
    brief, confirmation = run.brief, run.confirmation
    return {
        "criteria": run.options.criteria,
        "primary": run.options.primary,
        "instructions": {n: one.text for n, one in enumerate(brief.instructions, 1)},
        "guidance": brief.guidance,
        "declined_earlier": brief.declined,
        "review_threads": [thread.text[:500] for thread in brief.threads],
        "status": run.status,
        "ending": run.ending,
        "verdict": run.verdict,
        "confirmation": confirmation and {k: it.said for k, it in confirmation.findings.items()},
        "held_because": confirmation and confirmation.held_because,
        "baseline": run.baseline_id,
        "head": run.head_id,
        "turned_down_by_a_person": run.turned_down,
        "notices": run.notices,
    }


def _show(run: Run, candidate: Candidate, measured: object, room: int) -> str:
    judged = candidate.latest
    facts: dict[str, object] = {
        "parent": candidate.parent,
        "change": candidate.key_change,
        "writer_s_reason": candidate.why,
        "writer_s_questions": candidate.questions,
        "outcome": candidate.outcome,
        "dropped_because": candidate.reason,
        "measured": measured,
        "scores": judged and judged.scores,
        "defects": judged and judged.defects,
        "next_move": judged and judged.asi,
        "judges": [
            {"evidence": one.evidence, "meets_instruction": one.meets}
            for one in (judged.opinions if judged else ())
        ],
    }
    before = run.candidate(candidate.parent).files if candidate.parent else run.original
    return joined(
        quoted("record", head_and_tail(_as_json(facts), room), candidate.id),
        section("Its change:", "diff", head_and_tail(run.patch(before, candidate.files), room)),
    )


def _as_json(facts: dict[str, object]) -> str:
    return json.dumps(
        {name: fact for name, fact in facts.items() if fact or fact == 0}, ensure_ascii=False
    )
