"""The loop: take the step that the run's state calls for, until none is left.

Since the state alone says what comes next, a run resumes from any record.
"""

import logging
from collections.abc import Callable
from dataclasses import replace

from bot.concurrency import Stopped
from bot.errors import SimmerError
from bot.loop import judging, preparation
from bot.loop.confirmation import confirm
from bot.loop.context import LoopContext
from bot.loop.events import IterationEnded
from bot.loop.iteration import iterate, judge_seed
from bot.loop.stop_rules import reason_to_stop
from bot.model.conversation import BadReply
from bot.model.meter import OutOfBudget
from bot.roles.setup import choose_judging
from bot.run.state import Run, Status, Verdict

log = logging.getLogger(__name__)

Step = Callable[[Run, LoopContext], Run]


def next_step(run: Run) -> Step | None:
    if not run.iterations and run.original and run.unjudged_seed is None:
        return preparation.measure_seed  # first, so that a broken script costs no model call
    if not run.options.criteria:
        return preparation.propose_criteria
    if run.judging is None or run.options.judge not in ("auto", run.judging):
        return preparation.seat_judges
    if not run.iterations:
        return judge_seed
    if judging.head_needs_judging(run):
        return judging.judge_head_again
    is_over = reason_to_stop(run) is not None
    if is_over and run.has_gain and run.options.confirm and run.confirmation is None:
        return confirm
    if judging.awaits_clerk(run) and run.confirmation is None:
        return judging.call_clerk
    return None if is_over else iterate


def play(run: Run, context: LoopContext) -> Run:
    """Whatever goes wrong with the model or a script, the run comes back with its best so far."""
    status: Status = "done"
    try:
        context.announce(run, "setting up")
        while step := next_step(run):
            before, run = run, step(run, context)
            if len(run.iterations) > len(before.iterations):
                leader = run.iterations[-1].leader
                log.info("iteration %d: %s", leader.n, leader.outcome)
                context.listener(IterationEnded(context.with_costs(run)))
        ending = reason_to_stop(run) or ""
    except Stopped as error:
        status, ending = "stopped", str(error)
    except OutOfBudget as error:
        status, ending = "out_of_budget", str(error)
    except BadReply as error:
        status, ending = "failed", f"The model gave {_failed_step(run)} nothing to use: {error}."
    except SimmerError as error:
        status, ending = "failed", str(error)
    run = replace(judging.skip_clerk(run), status=status, ending=ending, verdict=_verdict(run))
    return context.with_costs(preparation.report_to_agency(run, context))


def plan(run: Run, context: LoopContext) -> Run:
    """The brief with its criteria, and nothing more."""
    if not run.options.criteria:
        run = preparation.propose_criteria(run, context)
    return context.with_costs(replace(run, judging=choose_judging(run.brief, context.boundary)))


def _failed_step(run: Run) -> str:
    if not run.options.criteria or not run.judging:
        return "the set-up"
    return "the new judging of the best so far" if run.iterations else "iteration 0"


def _verdict(run: Run) -> Verdict:
    if not run.has_gain:
        return "no_improvement"
    return "confirmed" if run.confirmation and run.confirmation.confirmed else "unconfirmed"
