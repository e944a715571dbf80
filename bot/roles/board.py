"""Turns one judge's or a board's opinions into a judgement."""

import logging
from functools import partial

from bot.concurrency import settle, spawn
from bot.model.caller import Caller, sharing_a_prefix
from bot.model.conversation import BadReply
from bot.roles.judge import Judge
from bot.roles.judge_view import Entry
from bot.run.judgement import Judgement, Opinion

log = logging.getLogger(__name__)

DISAGREEMENT = 2


def judge(caller: Caller, entry: Entry) -> Judgement:
    run = entry.run
    if run.judging == "board":
        return _convene(caller, entry)
    if run.is_reviewed and entry.candidate.n == 0:
        return Judgement.unread(run.judged_by)
    opinion = Judge(caller, entry, run.panel[0] if run.panel else None).score()
    return Judgement(by=run.judged_by, opinions=(opinion,), asi=next_move(opinion))


def _convene(caller: Caller, entry: Entry) -> Judgement:
    judges = [Judge(caller, entry, lens) for lens in entry.run.panel]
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
        by=entry.run.judged_by,
        opinions=tuple(opinions),
        asi=None if any(map(next_move, opinions)) else "",  # which leaves nothing for a clerk
        deliberated=disagree,
        absent=tuple(member.name for member in judges if member not in present),
    )


def _reconsider(member: Judge, seat: int, opinions: list[Opinion]) -> Opinion:
    try:
        return member.reconsider(opinions[seat], [*opinions[:seat], *opinions[seat + 1 :]])
    except BadReply as error:
        log.warning("a judge's first opinion stands, because the second failed: %s", error)
        return opinions[seat]


def next_move(opinion: Opinion) -> str:
    return about_the_format(opinion.contract_failure) or opinion.asi


def about_the_format(failure: str) -> str:
    return failure and f"Mend the format before anything else. The contract is broken: {failure}"
