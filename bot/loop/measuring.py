"""Gives candidates their evidence: the checks, the cases, and enough samples of a noisy metric."""

from dataclasses import replace

from bot.evaluate.paired_test import is_noisy, needs_another_sample, needs_baseline_sample
from bot.loop.context import LoopContext
from bot.roles.case_views import prompt_in
from bot.run.candidate import Candidate
from bot.run.ranking import compare
from bot.run.state import Run


def measured(candidate: Candidate, run: Run, context: LoopContext) -> Candidate:
    if run.options.evaluator or run.options.cases:
        context.announce(run, "evaluating")
    evidence = context.checks.measure(candidate.files, candidate.n, run.unit)
    candidate = replace(candidate, evidence=evidence)
    return with_cases(candidate, run, context) if evidence.is_valid else candidate


def with_cases(candidate: Candidate, run: Run, context: LoopContext) -> Candidate:
    cases, parent = context.cases.runner(run), run.find(candidate.parent)
    if cases is None:
        return candidate
    prompt, gain = prompt_in(candidate.files), 0.0
    if parent:
        lead = cases.challenge(prompt, prompt_in(parent.files))
        gain = (parent.evidence.case_gain or 0) + lead.gain
    elif run.options.iterations:  # otherwise all of them are about to be run
        cases.measure(prompt)
    evidence = replace(candidate.evidence, cases=cases.results(prompt), case_gain=gain)
    return replace(candidate, evidence=evidence)


def metric_is_noisy(run: Run) -> bool:
    return is_noisy(*(one.evidence.samples for one in run.candidates))


def resampled(candidate: Candidate, run: Run, context: LoopContext) -> tuple[Candidate, Run]:
    """A candidate that trails on the metric may have been unlucky, or the head lucky."""
    metric, head = run.options.metric, run.head
    if not (metric and candidate.evidence.samples and head.evidence.samples):
        return candidate, run
    if compare(candidate, head, run.options).factor not in (None, "metric"):
        return candidate, run

    def once_more(one: Candidate) -> Candidate:
        again = context.checks.measure(one.files, one.n, run.unit)
        return replace(
            one, evidence=replace(one.evidence, samples=one.evidence.samples + again.samples)
        )

    is_steady = not metric_is_noisy(run) and any(
        len(it.evidence.samples) > 1 for it in run.candidates
    )
    if not is_steady and needs_baseline_sample(
        candidate.evidence.samples, head.evidence.samples, metric
    ):
        run = run.updating(head := once_more(head))
    while needs_another_sample(
        candidate.evidence.samples, head.evidence.samples, metric, metric_is_noisy(run)
    ):
        before, candidate = candidate, once_more(candidate)
        if candidate == before:  # it gave no metric this time
            break
    return candidate, run
