"""The end of a run: land or suggest what has earned it, and report.

Nothing here raises when GitHub fails, because another attempt could pay for the run again.
"""

from dataclasses import replace
from functools import partial

from bot.errors import SimmerError
from bot.git.commit_tree import GitTree
from bot.loop.retest import retest
from bot.loop.stop_rules import awaits_first_landing, lands_by_itself
from bot.markup import inline, joined
from bot.pulls.branch_state import BranchState
from bot.pulls.command_result import CommandResult
from bot.pulls.context import CommandContext
from bot.pulls.landing import Lander
from bot.pulls.landing_checks import is_tree_of
from bot.pulls.publisher import Publisher
from bot.pulls.render import notices, review
from bot.pulls.render.landing import fork_instructions, landed, waiting_workflows
from bot.pulls.render.links import RunLinks
from bot.pulls.render.result import offers, result_comment
from bot.pulls.render.trajectory import final_status
from bot.pulls.reviewing import answer_threads, suggest
from bot.report import wording
from bot.run.candidate import Candidate
from bot.run.findings import Confirmation
from bot.run.state import Run

_HELD = "**Not landed:** the gain is held for a person to look at."


class _Held(SimmerError):
    """What would land is not what was tested, or undoes what a person did meanwhile."""


def conclude(context: CommandContext, run: Run, publisher: Publisher) -> CommandResult:
    until_stopped = replace(context.retry, sleep=context.control.halt.sleep)
    branch, links = publisher.branch, publisher.branch.links
    try:
        landing, new_head = until_stopped(partial(_deliver, context, run, links))
    except _Held as error:
        run, landing, new_head = _holding(run, str(error)), _HELD, None
        branch.close(run)  # again, so that no later attempt at this command lands it
    except SimmerError as error:
        landing, new_head = f"**Not landed.** {inline(str(error))} The patch is below.", None
    is_landable = not context.clone.pull.is_fork and run.brief.target.kind != "pasted"
    can_apply = is_landable and not (new_head and lands_by_itself(run) == run.head)
    offered = offers(run, can_apply=can_apply, can_undo=bool(new_head))
    if branch.problem:  # every further command starts from the run branch
        run = run.noting(notices.unsaved(branch.problem))
        can_apply, offered = False, []
    publisher.show_status(run, final_status(run), context.retry)
    publisher.check_run.complete(run, links, new_head, can_apply and run.has_gain)
    reply, cost = result_comment(run, landing, offered), run.usage.cost_usd - run.spent_before
    return CommandResult(run.status, reply, run, links.ref if links.commits else None, cost)


def _deliver(context: CommandContext, run: Run, links: RunLinks) -> tuple[str, str | None]:
    """What to say about the pull request's branch, and its new head if it moved."""
    pull, mode = context.clone.pull, run.options.apply
    if not run.iterations or run.brief.target.kind == "pasted":
        return "", None
    if run.offers_variants or not (run.has_gain or awaits_first_landing(run)):
        return "Nothing was changed.", None
    goal = None if mode == "manual" else lands_by_itself(run)
    by_hand = fork_instructions(run, run.head, links) if pull.is_fork else ""
    if by_hand and not (goal and mode == "suggest"):
        return by_hand, None
    if goal is None:
        return f"**Not landed:** {wording.why_it_waits(run)}.", None
    if context.api.pull(pull.number).state != "open":
        return "**Not landed:** the pull request is closed.", None
    if mode == "auto":
        return _land(context, run, goal, links)
    count, left = suggest(context, run, links.origin)
    said = review.suggested(count, left) if count else review.NOTHING_TO_SUGGEST
    return joined(said, by_hand if left > 0 else ""), None


def _land(
    context: CommandContext, run: Run, goal: Candidate, links: RunLinks
) -> tuple[str, str | None]:
    clone, origin = context.clone, links.origin
    earlier = [None, *(one.id for one in run.lineage(run.baseline)[:-1])]
    if run.baseline.n and BranchState(clone, run, origin).position in earlier:
        raise _Held("what the gain builds on was taken back during the run")

    def check(tree: GitTree, head: GitTree) -> None:
        host, control = context.host, context.control
        is_tested = is_tree_of(origin.base, run, goal, tree)
        if not is_tested and (reason := retest(run, tree, head, host, control, context.directory)):
            raise _Held(f"the branch moved during the run, and with the new commits {reason}")
        context.check_not_stopped()

    commits = Lander(context, run, origin, check).move_to(goal.id)
    if not commits:  # an earlier attempt at this command landed them, and died before saying so
        marks = reversed(BranchState(clone, run, origin).last_landing)
        commits = tuple(m.commit for m in marks if (m.came_from or run.seed.id) == run.baseline_id)
    if not commits:
        return "The branch already has this version.", None
    answer_threads(context, run, goal, commits[-1], links)
    rest = " That is the first draft; the later changes wait." if goal != run.head else ""
    said = landed(clone.pull.head.ref, commits, links) + rest
    return said + waiting_workflows(clone.author.name), commits[-1]


def _holding(run: Run, reason: str) -> Run:
    confirmation = run.confirmation or Confirmation(decided_by="", findings={})
    held = replace(confirmation, missing="guards", held_because=reason)
    return replace(run, verdict="unconfirmed", confirmation=held)
