"""The steps that keep the head's evidence and judgement fit to rank against and to write from."""

from dataclasses import replace

from bot.loop.context import LoopContext
from bot.loop.measuring import is_stale, measured
from bot.model.conversation import BadReply
from bot.roles.clerk import distil, without_clerk
from bot.run.candidate import Candidate
from bot.run.judgement import Judgement
from bot.run.state import Run


def is_outdated(candidate: Candidate, run: Run, context: LoopContext) -> bool:
    """Scores from different judges do not compare, and a person may choose one that has none."""
    is_judged = candidate.latest is not None and candidate.latest.by == run.judged_by
    return not is_judged or is_stale(candidate, run, context)


def update_head(run: Run, context: LoopContext) -> Run:
    if is_stale(run.baseline, run, context):
        run = run.updating(measured(run.baseline, run, context))
    return brought_up_to_date(run.head, run, context)


def brought_up_to_date(candidate: Candidate, run: Run, context: LoopContext) -> Run:
    if is_stale(candidate, run, context):
        run = run.updating(candidate := measured(candidate, run, context))
    if not is_outdated(candidate, run, context):
        return run
    judged = context.judgement(run, candidate)
    if candidate.judgement:
        return run.updating(replace(candidate, rejudged=judged))
    return run.updating(replace(candidate, judgement=judged))


def awaits_clerk(run: Run) -> list[Candidate]:
    """A rival's next move is needed only if a person makes it the head."""
    leaders = (iteration.leader for iteration in run.iterations)
    wanted = {one.id: one for one in (*leaders, run.head)} if run.iterations else {}
    return [one for one in wanted.values() if one.latest and one.latest.asi is None]


def call_clerk(run: Run, context: LoopContext) -> Run:
    for candidate in awaits_clerk(run):
        parent, judged = run.find(candidate.parent), candidate.latest
        assert judged is not None
        earlier_note = parent.latest.note if parent and parent.latest else ""
        try:
            judged = distil(context.reader, run.brief, judged, earlier_note)
        except BadReply as error:
            judged = without_clerk(judged)
            run = run.noting(
                f"In iteration {candidate.n} the clerk failed ({error}), "
                "so the strictest judge's advice was used."
            )
        run = run.updating(_with_latest(candidate, judged))
    return run


def skip_clerk(run: Run) -> Run:
    for candidate in awaits_clerk(run):
        assert candidate.latest is not None
        run = run.updating(_with_latest(candidate, without_clerk(candidate.latest)))
    return run


def _with_latest(candidate: Candidate, judged: Judgement) -> Candidate:
    if candidate.rejudged:
        return replace(candidate, rejudged=judged)
    return replace(candidate, judgement=judged)
