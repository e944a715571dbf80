"""The end of a run: land what has earned it, and report.

Nothing here raises when GitHub fails, because another attempt could pay for the run again.
"""

import logging
from dataclasses import dataclass

from bot.errors import SimmerError
from bot.markup import inline
from bot.pulls import run_comments
from bot.pulls.check_run import CheckRun
from bot.pulls.desk import Desk
from bot.pulls.landing import BranchState, Lander
from bot.pulls.outcome import Outcome
from bot.pulls.run_comments import RunLinks
from bot.report import wording
from bot.retry import Retry
from bot.run.artifact import Artifact
from bot.run.ranking import lands_by_itself
from bot.run.state import Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ended:
    run: Run
    artifact: Artifact
    where: RunLinks
    unsaved_because: str | None


def conclude(desk: Desk, ended: Ended, check_run: CheckRun, retry: Retry) -> Outcome:
    run, artifact, where = ended.run, ended.artifact, ended.where
    try:
        landing, new_head = retry(lambda: _land(desk, run, artifact, where))
    except SimmerError as error:
        landing, new_head = f"**Not landed.** {inline(str(error))} The patch is below.", None
    is_landable = not desk.pull.is_fork and run.brief.target.kind != "pasted"
    can_apply = is_landable and not (new_head and lands_by_itself(run) == run.best)
    offers = run_comments.offers(run, can_apply=can_apply, can_undo=bool(new_head))
    if ended.unsaved_because:  # every further command starts from the run branch
        run = run.noting(f"The run could not be saved to its branch. {ended.unsaved_because}")
        can_apply, offers = False, []
    trajectory = run_comments.trajectory(run, run_comments.final_status(run), where)
    try:
        retry(lambda: desk.replies.put("trajectory", trajectory))
    except SimmerError as error:
        log.warning("the trajectory comment is behind: %s", error)
    check_run.complete(run, where, new_head, can_apply and run.best != run.baseline)
    reply = run_comments.result(run, artifact, landing, offers)
    cost = run.usage.cost_usd - run.spent_before
    return Outcome(run.status, reply, run, where.ref if where.commits else None, cost)


def _land(desk: Desk, run: Run, artifact: Artifact, where: RunLinks) -> tuple[str, str | None]:
    """What to say about the pull request's branch, and its new head if it moved."""
    kind = run.brief.target.kind
    if run.best is None or kind == "pasted":
        return "", None
    has_news = run.best != run.baseline or (kind == "seedless" and run.baseline == 0)
    if not has_news:
        return "Nothing was changed.", None
    if desk.pull.is_fork:
        return run_comments.fork_instructions(run, run.best, where), None
    goal = lands_by_itself(run) if run.options.apply == "auto" else None
    if goal is None:
        return f"**Not landed:** {wording.why_it_waits(run)}.", None
    if desk.api.pull(desk.pull.number).state != "open":
        return "**Not landed:** the pull request is closed.", None
    commits = Lander(desk, run, artifact).move_to(goal)
    if not commits:  # an earlier attempt at this command landed them, and died before saying so
        marks = BranchState(desk, run, artifact).marks
        commits = tuple(m.commit for m in reversed(marks) if (m.came_from or 0) == run.baseline)
    if not commits:
        return "The branch already has this version.", None
    said = run_comments.landed(desk.pull.head.ref, commits, where)
    rest = " That is the first draft; the later changes wait." if goal != run.best else ""
    return said + rest, commits[-1]
