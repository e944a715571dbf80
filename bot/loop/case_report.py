"""Gathers what the result says about cases."""

from dataclasses import replace

from bot.evaluate.cases.findings import Example, changes, doubtful_cases, failures_to_show
from bot.evaluate.cases.runner import CaseRunner
from bot.loop.context import LoopContext
from bot.markup import head_and_tail
from bot.roles.case_views import prompt_in
from bot.run.case_findings import CaseFindings
from bot.run.state import Run

FIXED_LISTED = 5
MOST_LISTED = 100
_FAILING_CHARACTERS = 2_000
_TEXT_CHARACTERS = 600


def measure_all(run: Run, context: LoopContext) -> Run:
    """`iterations=0`: the prompt on every case, beside the base branch's if that differs."""
    cases = context.cases.runner(run)
    assert cases is not None
    context.announce(run, "evaluating")
    before, after = _compared(run)
    counts = cases.compare_on_all(before, after)
    findings = replace(findings_of(run, cases), counts=counts, has_before=before != after)
    return replace(run, case_findings=findings)


def findings_of(run: Run, cases: CaseRunner) -> CaseFindings:
    return run.case_findings or CaseFindings(shown=len(cases.shown), held_back=len(cases.held_back))


def with_examples(run: Run, context: LoopContext) -> Run:
    """From results that are there already, so that a run which ended early has them too."""
    cases = context.cases.runner(run) if run.iterations else None
    if cases is None:
        return run
    before, after = map(cases.results, _compared(run))
    changed = changes(cases.shown, after, before)
    findings = replace(
        findings_of(run, cases),
        fixed=_short(changed.fixed[:FIXED_LISTED]),
        broken=_short(changed.broken[:MOST_LISTED]),
        broken_count=len(changed.broken),
        failing=_short(failures_to_show(cases.shown, after, _FAILING_CHARACTERS)[:FIXED_LISTED]),
        doubtful=_short(doubtful_cases(cases.shown, cases.history())[:MOST_LISTED]),
    )
    return replace(run, case_findings=findings)


def _compared(run: Run) -> tuple[str, str]:
    if run.options.iterations == 0:
        return prompt_in(run.base_files or run.baseline.files), prompt_in(run.head.files)
    return prompt_in(run.baseline.files), prompt_in(run.head.files)


def _short(examples: tuple[Example, ...]) -> tuple[Example, ...]:
    def cut(text: str) -> str:
        return head_and_tail(text, _TEXT_CHARACTERS)

    return tuple(
        replace(
            it,
            input=cut(it.input),
            wanted=cut(it.wanted),
            reply=cut(it.reply),
            earlier_reply=cut(it.earlier_reply),
        )
        for it in examples
    )
