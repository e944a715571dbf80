"""The role that distils a board's opinions into one next move. It never sees the files."""

import json
from dataclasses import asdict, replace

from bot.frozen import Frozen
from bot.markup import printable
from bot.model.caller import Caller
from bot.model.conversation import Conversation
from bot.model.tools import answer_tool
from bot.roles.board import about_the_format, next_move
from bot.roles.prompt_parts import prompt, section, task
from bot.run.brief import Brief
from bot.run.judgement import Judgement

_SHOWN = ("judge", "scores", "evidence", "asi", "contract_failure")


class _Minutes(Frozen):
    working: str
    not_working: str
    direction: str
    asi: str


def distil(caller: Caller, brief: Brief, judged: Judgement, earlier_note: str) -> Judgement:
    def accept(minutes: _Minutes) -> Judgement:
        note = (
            f"Working: {minutes.working}\nNot working: {minutes.not_working}\n"
            f"Direction: {minutes.direction}"
        )
        asi = about_the_format(judged.contract_failure) or printable(minutes.asi).strip()[:3000]
        return replace(judged, asi=asi, note=printable(note)[:3000])

    verdicts = [
        {k: v for k, v in asdict(opinion).items() if v and k in _SHOWN}
        for opinion in judged.opinions
    ]
    submit = answer_tool("submit_minutes", "Submit the minutes.", _Minutes, accept)
    return Conversation(caller, prompt("clerk", "material"), submit).ask(
        task(brief),
        section("The notes on the previous version:", "notes", earlier_note),
        section("The verdicts:", "verdicts", json.dumps(verdicts, ensure_ascii=False)),
    )


def without_clerk(judged: Judgement) -> Judgement:
    """The strictest judge's next move stands in."""
    strictest = min(judged.opinions, key=lambda one: (not next_move(one), sum(one.scores.values())))
    return replace(judged, asi=next_move(strictest))
