"""The loop: take the step that the run's state calls for, until none is left.

Since the state alone says what comes next, a run resumes from any record.
"""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

from bot.concurrency import Stopped
from bot.errors import SimmerError
from bot.loop import judging, measuring, preparation, short_path
from bot.loop.confirmation import confirm
from bot.loop.context import LoopContext
from bot.loop.events import IterationEnded
from bot.loop.iteration import iterate, judge_seed, keep_seed, offer_variants
from bot.loop.stop_rules import has_nothing_to_mend, reason_to_stop
from bot.measures.seed_probe import probe_seed
from bot.model.conversation import BadReply
from bot.model.meter import OutOfBudget
from bot.roles.setup import choose_judging
from bot.run.state import Run, Status, Verdict
from bot.sandbox.runner import SetupFailure

log = logging.getLogger(__name__)

Step = Callable[[Run, LoopContext], Run]


def play(run: Run, context: LoopContext) -> Run:
    """Whatever goes wrong with the model or a script, the run comes back with its best so far."""
    _check_models(run, context)
    status: Status = "done"
    try:
        context.announce(run, "setting up")
        while step := _next_step(run, context):
            before, run = run, step(run, context)
            context = context.following(run)
            if len(run.iterations) > len(before.iterations):
                leader = run.iterations[-1].leader
                log.info("iteration %d: %s", leader.n, leader.outcome)
                context.listener(IterationEnded(context.with_costs(run)))
        run, ending = measuring.set_side_by_side(run, context), reason_to_stop(run) or ""
    except Stopped as error:
        status, ending = "stopped", str(error)
    except OutOfBudget as error:
        status, ending = "out_of_budget", str(error)
    except BadReply as error:
        status, ending = "failed", f"The model gave {_failed_step(run)} nothing to use: {error}."
    except SetupFailure as error:
        status, ending, run = "failed", str(error), replace(run, ending_output=error.output)
    except SimmerError as error:
        status, ending = "failed", str(error)
    finally:
        context.cases.close()
    listings = [it for m in context.measures(run) for it in m.listings()] if run.iterations else []
    run = replace(judging.skip_clerk(run), status=status, ending=ending, verdict=_verdict(run))
    run = replace(run, listings=tuple(listings))
    return context.with_costs(preparation.report_to_agency(run, context))


def preflight(run: Run, context: LoopContext) -> Run:
    """Only the steps that need no model. Raises if a run would stop there."""
    with closing(context.cases):
        while step := _preflight_step(run):
            run = step(run, context)
            context = context.following(run)
    return context.with_costs(run)


def plan(run: Run, context: LoopContext) -> Run:
    """The preflight, the criteria and a few cases to price. `play` can go on from it."""
    _check_models(run, context)
    run = preflight(run, context)
    context = context.following(run)
    if _needs_criteria(run, context) and not has_nothing_to_mend(run):
        run = preparation.propose_criteria(run, context)
    with closing(context.cases):
        context.cases.take_a_sample(run)
    return context.with_costs(replace(run, judging=choose_judging(run.brief, context.boundary)))


def _next_step(run: Run, context: LoopContext) -> Step | None:
    if run.sight and has_nothing_to_mend(run):
        return None if run.iterations else keep_seed
    return _preflight_step(run) or _preparing_step(run, context) or _refining_step(run, context)


def _preflight_step(run: Run) -> Step | None:
    if run.iterations or not run.original:
        return None
    if run.unjudged_seed is None:
        return measuring.measure_seed
    if not run.sight:
        return probe_seed
    return short_path.take if short_path.is_open_to(run) else None


def _preparing_step(run: Run, context: LoopContext) -> Step | None:
    if context.cases.are_wanted(run):
        return preparation.draft_missing_cases
    if _needs_criteria(run, context):
        return preparation.propose_criteria
    is_seated = run.options.judge in ("auto", run.judging) and (
        run.panel or run.judging == "single"
    )
    if not is_seated:
        return preparation.seat_judges
    return None if run.iterations else judge_seed


def _refining_step(run: Run, context: LoopContext) -> Step | None:
    if run.options.iterations == 0:
        return measuring.survey if run.survey is None else None
    if run.confirmation or run.offers_variants:
        return None
    if judging.is_outdated(run.head, run, context) or measuring.is_stale(
        run.baseline, run, context
    ):
        return judging.update_head
    is_over = reason_to_stop(run) is not None
    if is_over and run.has_gain and run.options.confirm:
        return confirm
    if judging.awaits_clerk(run):
        return judging.call_clerk
    return None if is_over else offer_variants if run.options.variants else iterate


def _needs_criteria(run: Run, context: LoopContext) -> bool:
    return not (run.options.criteria or run.brief.scripts_decide or context.cases.grade_themselves)


def _check_models(run: Run, context: LoopContext) -> None:
    """Refuse a model that cannot be used as the config asks, before another is paid."""
    seats = (replace(context.reader, model=it.model) for it in run.options.panel if it.model)
    for caller in (context.writer, context.reader, *seats):
        caller.check()
    context.cases.check_model()


def _failed_step(run: Run) -> str:
    if not run.judging:
        return "the set-up"
    return "the new judging of the best so far" if run.iterations else "iteration 0"


def _verdict(run: Run) -> Verdict:
    if run.offers_variants:
        return "unconfirmed"
    if not run.has_gain or run.options.iterations == 0:
        return "no_improvement"
    return "confirmed" if run.confirmation and run.confirmation.confirmed else "unconfirmed"
