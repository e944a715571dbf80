"""Where scripts decide, nobody scores: a mend is one generator, one reviewer and one challenger."""

from dataclasses import replace

from bot.config.schema import Options
from bot.evaluate.detect_evaluator import needs_tests
from bot.loop.context import LoopContext
from bot.measures.catalog import failure
from bot.run.state import Run


def is_open_to(run: Run) -> bool:
    """Asked once the seed is measured, and before anything is paid for."""
    brief, options, seed = run.brief, run.options, run.unjudged_seed
    if brief.scripts_decide or seed is None or not options.has_checks or _needs_scores(run):
        return False
    has_a_goal = failure(run, seed) or options.metric or options.until == "pass"
    return bool(has_a_goal) and (run.has_code or needs_tests(brief.guidance))


def take(run: Run, context: LoopContext) -> Run:
    """The roles are still told the config's criteria."""
    brief = replace(run.brief, scripts_decide=True, unscored_criteria=run.options.criteria)
    return replace(run, brief=brief).with_options(run.options.overlaid(Options(criteria={})))


def _needs_scores(run: Run) -> bool:
    options = run.options
    return any(
        (
            options.judge != "auto" or options.panel or options.agency,
            options.floors or options.primary or run.brief.criteria_from == "comment",
            options.until not in (None, "pass") or options.evaluation,
            options.cases or options.contract_is_prose,
            options.variants or options.iterations == 0,
        )
    )
