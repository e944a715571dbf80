"""Which measures a run has, and how they are taken."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

from bot.measures.added_tests import AddedTests
from bot.measures.application import Application
from bot.measures.cases import Cases
from bot.measures.challenge import Challenge
from bot.measures.checks import Evaluator, Validate
from bot.measures.expenses import Cost, Latency
from bot.measures.flaky import steadied
from bot.measures.form import Schema, Syntax
from bot.measures.goal import CostGoal, LatencyGoal
from bot.measures.holdout import Holdout
from bot.measures.instruments import Instruments
from bot.measures.judged import Contract, Instructions, Judges
from bot.measures.measure import Measure
from bot.measures.metric import Metric
from bot.measures.other_cases import OtherCases
from bot.measures.trial import Purpose, Trial
from bot.run.candidate import Candidate
from bot.run.state import Run
from bot.sandbox.runner import Runner

# In the order of ranking: evidence outranks opinion.
KINDS: list[type[Measure[Any]]] = [
    Syntax,
    Validate,
    Schema,
    Contract,
    Evaluator,
    Metric,
    Application,
    CostGoal,
    LatencyGoal,
    Challenge,
    AddedTests,
    Cases,
    OtherCases,
    Cost,
    Latency,
    Instructions,
    Judges,
    Holdout,
]


def measures_of(run: Run, instruments: Instruments | None = None) -> list[Measure[Any]]:
    """The run's own, and then those with which other profiles guard their files."""
    own = [measure for kind in KINDS for measure in kind.each(run, "", instruments)]
    guards = (
        measure
        for profile in run.brief.other_profiles
        for kind in KINDS
        if not kind.IS_OPINION
        for measure in kind.each(run, profile, instruments)
    )
    return [measure for measure in (*own, *guards) if measure.applies()]


def measured_by(measures: Iterable[Measure[Any]]) -> str:
    return " ".join(measure.name for measure in measures if measure.RECORD)


def taken(
    candidate: Candidate,
    measures: Iterable[Measure[Any]],
    runners: Mapping[str, Runner],
    purpose: Purpose = "measure",
) -> Candidate:
    """With the evidence of these measures, and no other."""
    candidate = replace(candidate, evidence={})
    for (profile, options), group in groupby(measures, lambda it: (it.profile, it.options)):
        sharing = list(group)
        trial = steadied(Trial(candidate, options, runners.get(profile), purpose), sharing)
        for measure in sharing:
            if (record := measure.take(trial)) is not None:
                candidate = measure.recording(candidate, record)
            if purpose != "probe" and measure.needs_repair(candidate):
                break
    return candidate


def taken_again(
    run: Run, runners: Mapping[str, Runner], candidate: Candidate, profile: str, purpose: Purpose
) -> Candidate:
    """With new evidence from one profile's repeatable measures, and no judgement."""
    measures = (it for it in measures_of(run) if it.profile == profile and it.IS_REPEATABLE)
    return taken(replace(candidate, judgement=None, rejudged=None), measures, runners, purpose)


def failure(run: Run, candidate: Candidate) -> str:
    """The first of the run's own checks that it fails, with the output; or nothing."""
    failures = (measure.failure(candidate) for measure in measures_of(run) if not measure.profile)
    return next(filter(None, failures), "")
