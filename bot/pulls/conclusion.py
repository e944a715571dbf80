"""The end of a run: land what has earned it, and report.

Nothing here raises when GitHub fails, because another attempt could pay for the run again.
"""

import logging

from bot.errors import SimmerError
from bot.github.api import Api
from bot.loop.stop_rules import awaits_first_landing, lands_by_itself
from bot.markup import inline
from bot.pulls.branch_state import BranchState
from bot.pulls.check_run import CheckRun
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.landing import Lander
from bot.pulls.pull_clone import PullClone
from bot.pulls.render.landing import fork_instructions, landed
from bot.pulls.render.links import RunLinks
from bot.pulls.render.result import offers, result_comment
from bot.pulls.render.trajectory import final_status, trajectory_comment
from bot.report import wording
from bot.run.state import Run

log = logging.getLogger(__name__)


def conclude(
    context: CommandContext,
    run: Run,
    links: RunLinks,
    unsaved_because: str | None,
    check_run: CheckRun,
) -> CommandResult:
    try:
        landing, new_head = context.retry(lambda: _land(context.clone, context.api, run, links))
    except SimmerError as error:
        landing, new_head = f"**Not landed.** {inline(str(error))} The patch is below.", None
    is_landable = not context.clone.pull.is_fork and run.brief.target.kind != "pasted"
    can_apply = is_landable and not (new_head and lands_by_itself(run) == run.head)
    offered = offers(run, can_apply=can_apply, can_undo=bool(new_head))
    if unsaved_because:  # every further command starts from the run branch
        run = run.noting(f"The run could not be saved to its branch. {unsaved_because}")
        can_apply, offered = False, []
    trajectory = trajectory_comment(run, final_status(run), links)
    try:
        context.retry(lambda: context.comments.put("trajectory", trajectory))
    except SimmerError as error:
        log.warning("the trajectory comment is behind: %s", error)
    check_run.complete(run, links, new_head, can_apply and run.has_gain)
    reply, cost = result_comment(run, landing, offered), run.usage.cost_usd - run.spent_before
    return CommandResult(run.status, reply, run, links.ref if links.commits else None, cost)


def _land(clone: PullClone, api: Api, run: Run, links: RunLinks) -> tuple[str, str | None]:
    """What to say about the pull request's branch, and its new head if it moved."""
    if not run.iterations or run.brief.target.kind == "pasted":
        return "", None
    if not (run.has_gain or awaits_first_landing(run)):
        return "Nothing was changed.", None
    if clone.pull.is_fork:
        return fork_instructions(run, run.head, links), None
    goal = lands_by_itself(run) if run.options.apply == "auto" else None
    if goal is None:
        return f"**Not landed:** {wording.why_it_waits(run)}.", None
    if api.pull(clone.pull.number).state != "open":
        return "**Not landed:** the pull request is closed.", None
    commits = Lander(clone, api, run).move_to(goal.id)
    if not commits:  # an earlier attempt at this command landed them, and died before saying so
        marks = reversed(BranchState(clone, run).last_landing)
        commits = tuple(m.commit for m in marks if (m.came_from or run.seed.id) == run.baseline_id)
    if not commits:
        return "The branch already has this version.", None
    rest = " That is the first draft; the later changes wait." if goal != run.head else ""
    return landed(clone.pull.head.ref, commits, links) + rest, commits[-1]
