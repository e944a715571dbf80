"""The steps before the first score: drafted cases, the criteria and the judges."""

from dataclasses import replace

from bot.concurrency import spawn
from bot.config.schema import Options
from bot.loop.context import LoopContext
from bot.roles.agency import AgencyFailed
from bot.roles.setup import choose_judging, compose_lenses, infer_criteria
from bot.run.state import Run


def draft_missing_cases(run: Run, context: LoopContext) -> Run:
    return context.cases.drafted(run)


def propose_criteria(run: Run, context: LoopContext) -> Run:
    criteria = infer_criteria(context.reader, run.brief, context.boundary)
    return run.with_options(run.options.overlaid(Options(criteria=criteria)))


def seat_judges(run: Run, context: LoopContext) -> Run:
    judging = choose_judging(run.brief, context.boundary)
    run = replace(run, panel=run.options.panel if judging == "board" else ())
    if run.options.agency:
        run = _consult_agency(run, context, 0 if run.panel else 3 if judging == "board" else 1)
    if judging == "board" and not run.panel:
        run = replace(run, panel=compose_lenses(context.reader, run.brief, context.boundary))
    return replace(run, judging=judging)


def _consult_agency(run: Run, context: LoopContext, judges: int) -> Run:
    try:
        return context.halt.result(spawn(lambda: context.agency.compose(run, judges)))
    except AgencyFailed as error:
        return run.noting(f"Agency was not used ({error}), so Simmer's own prompts were.")


def report_to_agency(run: Run, context: LoopContext) -> Run:
    """Agency gave the lenses in return for the scores that they led to."""
    if not (run.agency_tasks and run.iterations) or run.status == "stopped":
        return run
    try:
        context.agency.report(run)
    except AgencyFailed as error:
        run = run.noting(f"Agency did not take the scores ({error}).")
    return replace(run, agency_tasks={})  # each task takes one evaluation
