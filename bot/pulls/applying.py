"""`/simmer apply` and `/simmer undo`."""

from bot import limits
from bot.errors import Refusal
from bot.markup import code, inline
from bot.pulls import run_comments
from bot.pulls.commits import Position
from bot.pulls.desk import Desk
from bot.pulls.landing import BranchState, Lander, NotLanded, fetch_marks
from bot.pulls.outcome import Outcome
from bot.pulls.reopening import Opened, find_run, for_landing
from bot.pulls.run_comments import RunLinks
from bot.report import markdown


def apply(desk: Desk, iteration: int | None) -> Outcome:
    opened = for_landing(desk, find_run(desk, desk.request.run))
    run = opened.run
    if run.brief.target.kind == "pasted":
        raise Refusal("The last run refined pasted text, which has no file to land in.")
    n = run.winner.n if iteration is None else iteration
    if n >= len(run.iterations):
        raise Refusal(f"There is no iteration {n}. The run has 0 to {len(run.iterations) - 1}.")
    if desk.pull.is_fork:
        return Outcome("done", run_comments.fork_instructions(run, n, _where(desk, opened)))
    return _move(desk, opened, n, is_undo=False)


def undo(desk: Desk) -> Outcome:
    _, marks = fetch_marks(desk)
    if desk.pull.is_fork or not marks:
        raise Refusal(
            "Simmer has landed nothing on this pull request, so there is nothing to undo."
        )
    last = marks[0]
    if last.is_undo:
        return Outcome("done", "The last landing is already undone. Nothing was changed.")
    opened = for_landing(desk, find_run(desk, last.run))
    if last not in BranchState(desk, opened.run, opened.artifact).marks:
        raise Refusal("The run that made the last landing is gone. Revert it with `git revert`.")
    return _move(desk, opened, last.came_from, is_undo=True)


def _move(desk: Desk, opened: Opened, goal: Position, is_undo: bool) -> Outcome:
    run, artifact, where = opened.run, opened.artifact, _where(desk, opened)
    version = (
        f"iteration {goal}" if goal or (goal == 0 and not artifact.original) else "the original"
    )
    try:
        commits = Lander(desk, run, artifact).move_to(goal, is_undo)
    except NotLanded as error:
        patch = markdown.difference(error.start, error.goal, limits.COMMENT_CHARACTERS - 5_000)
        reply = markdown.document(f"❌ **Not landed.** {inline(str(error))} The patch:", patch)
        return Outcome("failed", reply, ref=where.ref)
    branch = desk.pull.head.ref
    if not commits:
        reply = f"{code(branch)} already has {version}. Nothing was changed."
    elif is_undo:
        reply = f"↩️ **Undone** by {where.commit_link(commits[-1])}: back to {version}."
    else:
        landed = run_comments.landed(branch, commits, where)
        reply = f"✅ {landed} It now has {version}; `/simmer undo` reverts that."
    return Outcome("done", reply, ref=where.ref)


def _where(desk: Desk, opened: Opened) -> RunLinks:
    assert opened.stored and opened.run.origin
    return RunLinks(desk.api.web_url, opened.stored.ref, opened.run.origin.commits)
