"""The steps and the parts of steps that give candidates their evidence."""

from dataclasses import replace
from functools import partial

from bot.loop.context import LoopContext
from bot.measures.catalog import measured_by, taken, taken_again
from bot.measures.ranking import deciding, to_beat
from bot.measures.seed_probe import behind_the_failures
from bot.run.candidate import Candidate, digest
from bot.run.state import Run
from bot.target.boundary import open_boundary
from bot.target.selection import matching


def measure_seed(run: Run, context: LoopContext) -> Run:
    """Only what costs no model call, so that a fault in the set-up costs nothing."""
    if context.runners:
        context.announce(run, "evaluating")
    seed = _with_profile(Candidate(id="0", key_change="seed"), "", run, context)
    if target := behind_the_failures(run, seed, context):
        original = open_boundary(target, run.options, context.boundary.tree).original
        run = replace(run, brief=replace(run.brief, target=target), original=original)
        context = context.following(run)
    guards = run.brief.other_profiles.items()
    run = run.guarded_by({name: it for name, it in guards if matching(it, run.brief.target.paths)})
    for profile in run.brief.other_profiles:
        seed = _with_profile(seed, profile, run, context)
    names = measured_by(measure for measure in context.measures(run) if measure.IS_REPEATABLE)
    seed = replace(seed, files=run.original, digest=digest(run.original), measured_by=names)
    return replace(run, unjudged_seed=seed)


def _with_profile(seed: Candidate, profile: str, run: Run, context: LoopContext) -> Candidate:
    found = taken_again(run, context.runners, replace(seed, files=run.original), profile, "measure")
    check_seed(found, run, context)
    return replace(found, evidence=seed.evidence | found.evidence)


def check_seed(seed: Candidate, run: Run, context: LoopContext) -> None:
    for measure in context.measures(run):
        measure.check_seed(seed)


def measured(candidate: Candidate, run: Run, context: LoopContext) -> Candidate:
    """What the preflight found about the seed is not taken twice."""
    measures = context.measures(run)
    is_begun = candidate is run.unjudged_seed
    left = [it for it in measures if it.RECORD and not (is_begun and it.IS_REPEATABLE)]
    if any(measure.COLUMN for measure in left):
        context.announce(run, "evaluating")
    evidence = taken(candidate, left, context.runners).evidence
    earlier = candidate.evidence if is_begun else {}
    return replace(candidate, evidence=earlier | evidence, measured_by=measured_by(measures))


def is_stale(candidate: Candidate, run: Run, context: LoopContext) -> bool:
    measures = context.measures(run)
    has_others = candidate.measured_by != measured_by(measures)
    return has_others or any(measure.is_outdated(candidate) for measure in measures)


def settled(candidate: Candidate, run: Run, context: LoopContext) -> tuple[Candidate, Run]:
    """Lets the measure that would decide, and those above it, tell a loss from bad luck."""
    rival = to_beat(run)
    last = deciding(run, candidate, rival)
    again = partial(taken_again, run, context.runners, profile="", purpose="measure")
    for measure in context.measures(run):
        if not measure.profile:
            candidate, rival = measure.settle(candidate, rival, again)
        if last and measure.name == last.name:
            break
    return candidate, run.updating(rival)


def survey(run: Run, context: LoopContext) -> Run:
    found = {measure.name: measure.survey() for measure in context.measures(run)}
    return replace(run, survey={name: finding for name, finding in found.items() if finding})


def set_side_by_side(run: Run, context: LoopContext) -> Run:
    found = (measure.side_by_side() for measure in context.measures(run))
    return replace(run, side_by_side=next(filter(None, found), None))
