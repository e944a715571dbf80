"""Turns one judge's or a board's opinions into a judgement."""

import json
import logging
from functools import partial

from bot.concurrency import settle, spawn
from bot.frozen import Frozen
from bot.markup import printable
from bot.model.caller import Caller, sharing_a_prefix
from bot.model.conversation import BadReply, Conversation, block
from bot.model.tools import Tool, record, string
from bot.roles.judge import Case, Judge
from bot.roles.prompt_parts import prompt, section, task
from bot.roles.scorecard import Prose
from bot.run.state import Iteration, Judgement, Opinion, Run

log = logging.getLogger(__name__)

DISAGREEMENT = 2


def judged_by(run: Run) -> str:
    return f"{run.judging}:{run.options.judge_model or run.options.model}"


def judge(caller: Caller, case: Case) -> Judgement:
    run = case.run
    if failure := case.facts.contract_failure:
        return _broken_contract(run, failure)
    if run.judging == "board":
        return _convene(caller, case)
    opinion = Judge(caller, case, run.panel[0] if run.panel else None).score()
    return Judgement(by=judged_by(run), opinions=(opinion,), asi=_format_first(opinion))


def _convene(caller: Caller, case: Case) -> Judgement:
    judges = [Judge(caller, case, lens) for lens in case.run.panel]
    futures = sharing_a_prefix([member.score for member in judges])
    opinions, errors = settle(futures)
    caller.halt.check()
    if 2 * len(opinions) <= len(judges):
        # An outage ends the run, where bad replies only leave this candidate unjudged.
        raise next(
            (error for error in errors if not isinstance(error, BadReply)),
            BadReply(f"only {len(opinions)} of {len(judges)} judges answered: {errors[0]}"),
        )
    present = [m for m, future in zip(judges, futures, strict=True) if not future.exception()]
    disagree = any(
        max(given) - min(given) >= DISAGREEMENT
        for given in zip(*(opinion.scores.values() for opinion in opinions), strict=True)
    )
    if disagree:
        rounds = (partial(_reconsider, member, n, opinions) for n, member in enumerate(present))
        opinions = [future.result() for future in list(map(spawn, rounds))]
    return Judgement(
        by=judged_by(case.run),
        opinions=tuple(opinions),
        asi=None,
        deliberated=disagree,
        absent=tuple(member.name for member in judges if member not in present),
    )


def _reconsider(member: Judge, seat: int, opinions: list[Opinion]) -> Opinion:
    try:
        return member.reconsider([*opinions[:seat], *opinions[seat + 1 :]])
    except BadReply as error:
        log.warning("a judge's first opinion stands, because the second failed: %s", error)
        return opinions[seat]


class _Minutes(Frozen):
    asi: Prose
    working: str = ""
    not_working: str = ""
    direction: str = ""


def distil(caller: Caller, run: Run, iteration: Iteration) -> Judgement:
    """The clerk: one next move and a note, from the verdicts alone."""
    judged = iteration.latest
    assert judged is not None
    earlier = run.iterations[iteration.parent].latest if iteration.parent is not None else None
    verdicts = [o.model_dump(exclude={"threads_addressed"}) for o in judged.opinions]
    schema = record(working=string(), not_working=string(), direction=string(), asi=string())
    submit = Tool("submit_minutes", "Submit the minutes.", schema, _Minutes.model_validate)
    message = block(
        task(run.brief),
        section("The notes on the previous version:", "notes", earlier.note if earlier else ""),
        section("The verdicts:", "verdicts", json.dumps(verdicts, ensure_ascii=False)),
    )
    minutes = Conversation(caller, prompt("clerk", "material"), submit).ask([message])
    note = (
        f"Working: {minutes.working}\nNot working: {minutes.not_working}\n"
        f"Direction: {minutes.direction}"
    )
    asi = _about_the_format(judged.contract_failure) or printable(minutes.asi)[:3000]
    return judged.but(asi=asi, note=printable(note)[:3000])


def without_clerk(judged: Judgement) -> Judgement:
    """The strictest judge's next move stands in."""
    return judged.but(asi=_format_first(min(judged.opinions, key=lambda o: sum(o.scores.values()))))


def _broken_contract(run: Run, failure: str) -> Judgement:
    criteria = run.options.criteria
    opinion = Opinion(
        judge="contract check",
        scores=dict.fromkeys(criteria, 1),
        evidence=dict.fromkeys(criteria, "Not read: the output breaks its JSON Schema."),
        asi=_about_the_format(failure),
        contract_failure=failure,
    )
    return Judgement(by=judged_by(run), opinions=(opinion,), asi=opinion.asi)


def _format_first(opinion: Opinion) -> str:
    return _about_the_format(opinion.contract_failure) or opinion.asi


def _about_the_format(failure: str) -> str:
    return failure and f"Mend the format before anything else. The contract is broken: {failure}"
