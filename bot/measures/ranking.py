"""Which of two candidates is better: the first measure on which they differ says."""

from dataclasses import replace
from typing import Any

from bot.measures.catalog import measures_of
from bot.measures.instruments import Instruments
from bot.measures.measure import Comparison, Measure
from bot.run.candidate import Candidate, Iteration, Outcome
from bot.run.state import Run


def deciding(
    run: Run, new: Candidate, old: Candidate, instruments: Instruments | None = None
) -> Measure[Any] | None:
    own = (measure for measure in measures_of(run, instruments) if not measure.profile)
    return next((measure for measure in own if measure.compare(new, old).lead), None)


def compare(run: Run, new: Candidate, old: Candidate) -> Comparison:
    return measure.compare(new, old) if (measure := deciding(run, new, old)) else Comparison()


def final_loss(run: Run, new: Candidate, old: Candidate) -> str:
    found = (measure.compare(new, old) for measure in measures_of(run))
    return next((one.loss for one in found if one.is_final), "")


def to_beat(run: Run) -> Candidate:
    """What mends a head that cannot be confirmed need not outrank it."""
    return run.baseline if run.head_shortfall else run.head


def disqualification(run: Run, candidate: Candidate, is_variant: bool = False) -> str:
    """Why no judgement could keep it, so that none is paid for; or nothing."""
    unjudged, rival = replace(candidate, judgement=None, rejudged=None), to_beat(run)
    found = compare(run, unjudged, rival)
    is_behind = found.lead < 0 and not is_variant
    return final_loss(run, unjudged, rival) or (found.loss if is_behind else "")


def decide(run: Run, candidate: Candidate) -> tuple[Outcome, str]:
    """What becomes of a judged candidate, and why."""
    if loss := final_loss(run, candidate, to_beat(run)):
        return "vetoed", loss
    found = compare(run, candidate, to_beat(run))
    if found.lead <= 0:
        return (
            ("regressed", found.loss)
            if found.lead
            else ("tied", "it ranks level with the best so far")
        )
    # Steps that are each under `min_delta` could otherwise add up to a loss.
    if not is_below_baseline(run) and compare(run, candidate, run.baseline).lead < 0:
        return "regressed", "it ranks below the version that the run began with"
    return "kept", ""


def is_below_baseline(run: Run) -> bool:
    """Whether the head ranks lower, as one that a person chose may."""
    return compare(run, run.head, run.baseline).lead < 0


def adding(run: Run, iteration: Iteration) -> Run:
    """A leader that was kept becomes the head."""
    run, leader = replace(run, iterations=(*run.iterations, iteration)), iteration.leader
    if not leader.kept:
        return run
    is_best = run.best_id == run.head_id or compare(run, leader, run.best).lead > 0
    return replace(
        run,
        head_id=leader.id,
        best_id=leader.id if is_best else run.best_id,
        baseline_id=run.baseline_id or leader.id,
    )
