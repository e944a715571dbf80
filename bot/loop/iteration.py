"""The steps that add an iteration: the seed, a round of rivals, or variants to choose from."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial, reduce

from bot.concurrency import Stopped, settle, spawn
from bot.loop.context import LoopContext
from bot.loop.drafting import Drafter, distinct, dropped
from bot.loop.measuring import check_seed, measured, settled
from bot.markup import counted
from bot.measures.ranking import adding, compare, decide, disqualification
from bot.model.caller import sharing_a_prefix
from bot.model.conversation import BadReply
from bot.model.meter import OutOfBudget
from bot.roles.arbiter import upheld
from bot.roles.score_removal import scrub
from bot.run.candidate import Candidate, Iteration
from bot.run.state import Run


def judge_seed(run: Run, context: LoopContext) -> Run:
    """Iteration 0. Here a bad reply fails the run, since there is nothing to fall back on."""
    if run.unjudged_seed:
        seeds = [measured(run.unjudged_seed, run, context)]
    else:
        context.announce(run, "generating")
        seeds = _rivals(run, context)
        check_seed(seeds[0], run, context)
        if run.options.candidates == 1:
            seeds = [replace(seeds[0], key_change="first draft")]
    if run.options.iterations or not run.options.cases:  # otherwise the cases say it all
        seeds = _survivors(spawn(partial(_judged, seed, run, context)) for seed in seeds)
    return _with_seeds(run, seeds)


def keep_seed(run: Run, context: LoopContext) -> Run:
    """Iteration 0 with only what the preflight found."""
    assert run.unjudged_seed is not None
    return _with_seeds(run, [run.unjudged_seed])


def iterate(run: Run, context: LoopContext) -> Run:
    context.announce(run, "generating")
    racer = next((measure for measure in context.measures(run) if measure.races()), None)
    if racer and run.options.candidates > 1:
        written = Drafter(run, context, run.options.candidates).race(racer)
    else:
        written = _rivals(run, context)
    sampled = []
    for candidate in written:
        if candidate.outcome == "unjudged":
            candidate, run = settled(candidate, run, context)
        sampled.append(candidate)
    assessed = _survivors(spawn(partial(_assessed, one, run, context)) for one in sampled)
    return _with_iteration(run, assessed)


def offer_variants(run: Run, context: LoopContext) -> Run:
    """They are written in turn, so that each can differ from those before it."""
    assert run.options.variants is not None
    context.announce(run, "generating")
    drafter = Drafter(run, context, run.options.variants)
    written: list[Candidate] = []
    for attempt in range(drafter.count):
        try:
            written.append(drafter.write(attempt, tuple(written)))
        except OutOfBudget as error:
            if not written:
                raise
            run = run.noting(f"Only {counted(len(written), 'variant')} could be written. {error}")
            break
    assessed = _survivors(spawn(partial(_assessed, one, run, context)) for one in distinct(written))
    return _with_iteration(run, assessed, are_variants=True)


def _rivals(run: Run, context: LoopContext) -> list[Candidate]:
    drafter = Drafter(run, context, run.options.candidates)
    writers = [partial(drafter.write, attempt) for attempt in range(drafter.count)]
    return distinct(_survivors(sharing_a_prefix(writers)))


def _assessed(candidate: Candidate, run: Run, context: LoopContext) -> Candidate:
    """A candidate's outcome is `unjudged` until something settles it."""
    if candidate.outcome != "unjudged":
        return candidate
    is_variant = bool(run.options.variants)
    if why := disqualification(run, candidate, is_variant):
        return dropped(candidate, "regressed", why)
    try:
        candidate = _judged(candidate, run, context)
    except BadReply as error:
        return dropped(candidate, "unjudged", f"the judging failed: {error}")
    except OutOfBudget:
        if not is_variant:  # a person can choose among variants that have no scores
            raise
    if is_variant:
        return replace(candidate, outcome="offered")
    outcome, reason = decide(run, candidate)
    candidate = replace(candidate, outcome=outcome, reason=reason)
    return _heard(candidate, run, context) if candidate.kept else candidate


def _heard(candidate: Candidate, run: Run, context: LoopContext) -> Candidate:
    """Nothing is built on a change that games a check. A plain defect can be mended later."""
    judged = candidate.judgement
    if not (judged and judged.charges):
        return candidate
    measures = context.measures(run)
    if standing := upheld(
        context.reader, run, context.boundary, candidate, judged.charges, measures
    ):
        return dropped(candidate, "vetoed", scrub(standing[0], run.options.criteria).rstrip("."))
    return replace(candidate, judgement=replace(judged, are_charges_dismissed=True))


def _judged(candidate: Candidate, run: Run, context: LoopContext) -> Candidate:
    return replace(candidate, judgement=context.judgement(run, candidate))


def _with_seeds(run: Run, drafts: Sequence[Candidate]) -> Run:
    seeds = [replace(one, outcome="seed") for one in drafts]
    return _with_iteration(replace(run, unjudged_seed=None), seeds)


def _with_iteration(run: Run, rivals: Sequence[Candidate], are_variants: bool = False) -> Run:
    leader = reduce(partial(_better, run), rivals)
    candidates = tuple(
        dropped(one, "outranked", "a rival did better") if one.kept and one is not leader else one
        for one in rivals
    )
    iteration = Iteration(
        n=leader.n, candidates=candidates, leader_id=leader.id, are_variants=are_variants
    )
    return adding(run, iteration)


def _better(run: Run, earlier: Candidate, later: Candidate) -> Candidate:
    def tier(one: Candidate) -> tuple[bool, ...]:
        is_new = one.outcome not in ("duplicate", "missing")
        return one.kept, is_new, one.outcome != "outranked", bool(one.judgement)

    if tier(later) != tier(earlier):
        return max(earlier, later, key=tier)
    return later if compare(run, later, earlier).lead > 0 else earlier


def _survivors(futures: Iterable[Future[Candidate]]) -> list[Candidate]:
    """The rivals that finished. One that ran out of budget does not take the others with it."""
    candidates, errors = settle(futures)
    stop = next((error for error in errors if isinstance(error, Stopped)), None)
    if stop or not candidates:
        raise stop or errors[0]
    return candidates
