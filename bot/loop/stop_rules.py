"""When a run ends, and what may happen then without anyone asking."""

from bot.run.candidate import Candidate
from bot.run.state import Run

PLATEAU = 3


def reason_to_stop(run: Run) -> str | None:
    """None to go on. The reason is empty if the run has simply had its iterations."""
    head = run.head
    if meets_until(run):
        return "`until` was met."
    if head.latest and head.latest.composite == 10 and not head.failure and not run.options.metric:
        return "The score is perfect."
    return "" if len(run.iterations) > run.planned else None


def meets_until(run: Run) -> bool:
    until = run.options.until
    if until is None or not run.iterations or run.head.failure or not run.head.latest:
        return False
    return until == "pass" or run.head.latest.composite >= until


def missed_until(run: Run) -> bool:
    return run.options.until is not None and not meets_until(run)


def fell_short(run: Run) -> bool:
    """Whether a process that made this run exits with a failure."""
    return run.status == "failed" or not run.iterations or missed_until(run)


def on_plateau(run: Run) -> bool:
    return bool(run.iterations) and len(run.iterations) - 1 - run.head.n >= PLATEAU


def awaits_first_landing(run: Run) -> bool:
    """A new file is worth having even if no iteration improved on its first draft."""
    is_wanted = run.seed.id not in run.turned_down
    return run.brief.target.kind == "seedless" and run.baseline_id == run.seed.id and is_wanted


def lands_by_itself(run: Run) -> Candidate | None:
    """The candidate that is applied without being asked for, if any."""
    if run.status != "done" or missed_until(run) or run.brief.target.kind == "pasted":
        return None
    if run.has_gain and (run.verdict == "confirmed" or not run.options.confirm):
        return run.head
    return run.seed if awaits_first_landing(run) else None
