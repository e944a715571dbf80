"""The short replies: refusals, and news of the queue."""

from bot.errors import Refusal
from bot.markup import fenced, inline, joined

QUEUED = "⏸️ **Queued.** A pull request's commands run one at a time, in the order given."
STOPPING = "⏹️ **Stopping.** What was asked for before this comment ends with the best so far."
NOTHING_TO_STOP = "Nothing is running on this pull request."
STOPPED_IN_THE_QUEUE = "⏹️ **Stopped** before it began."
STOPPED_IN_AN_OUTAGE = "⏹️ **Stopped** while Simmer was waiting for GitHub."
ENDED_BELOW = "❌ **Ended early.** The reply below says why. `/simmer more` goes on from the best."
CLOSED = "The pull request was closed."
CANNOT_TELL = (
    "Simmer cannot tell which of the run's changes the branch has: it has no commit of that run, "
    "as after a squash, and the same lines were edited by hand. Nothing was changed. The run's "
    "result shows the changes, to take back by hand."
)
NO_LANDING = (
    "The branch has no commit of Simmer's, so there is nothing to undo. If its commits were "
    "squashed, Simmer cannot tell which came last: name an iteration, as in `/simmer undo 2`, or "
    "go back to the original with `/simmer apply 0`."
)


def unsaved(cause: str) -> str:
    return (
        "The run could not be saved, so this comment has all that is left of it: later commands "
        f"cannot go on from it, apply it or explain it, and its instructions are not kept. {cause}"
    )


def refused(error: Refusal) -> str:
    snippet = fenced(error.snippet, "yaml") if error.snippet else ""
    return joined(f"🚫 {inline(str(error), 4000)}", snippet)


def failed(reason: str) -> str:
    return f"### ❌ Failed\n\n{inline(reason)}"


def stopped_by(login: str) -> str:
    return f"`{login}` asked for the stop."


def not_applied(name: str, reason: str) -> Refusal:
    return Refusal(
        f"Not landed: with iteration {name} on the branch, {reason}. "
        f"`/simmer apply {name} force=true` lands it all the same."
    )


def not_undone(name: str, reason: str) -> Refusal:
    return Refusal(
        f"Not undone: without iteration {name}, {reason}. "
        f"`/simmer undo {name} force=true` takes it back all the same."
    )
