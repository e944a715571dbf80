"""The steps that keep the head's evidence and judgement fit to rank against and to write from."""

from dataclasses import replace

from bot.loop.context import LoopContext
from bot.loop.measuring import measured
from bot.model.conversation import BadReply
from bot.roles.board import judge
from bot.roles.clerk import distil, without_clerk
from bot.run.candidate import Candidate
from bot.run.judgement import Judgement
from bot.run.state import Run


def stale(run: Run) -> Candidate | None:
    return next((one for one in (run.baseline, run.head) if one.evidence.is_stale), None)


def measure_stale_again(run: Run, context: LoopContext) -> Run:
    candidate = stale(run)
    assert candidate is not None
    return run.updating(measured(candidate, run, context))


def head_needs_judging(run: Run) -> bool:
    """Scores from different judges do not compare, and a person may choose one that has none."""
    return run.head.latest is None or run.head.latest.by != run.judged_by


def judge_head_again(run: Run, context: LoopContext) -> Run:
    head = run.head
    if head.outcome in ("vetoed", "missing"):  # it was dropped before it was measured
        head = measured(head, run, context)
    context.announce(run, "judging")
    judged = judge(context.reader, context.entry(run, head))
    return run.updating(
        replace(head, rejudged=judged) if head.judgement else replace(head, judgement=judged)
    )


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
