"""The trajectory as rows of plain text, for Markdown and the terminal alike."""

from dataclasses import dataclass

from bot.evaluate.cases.results import difference
from bot.run.candidate import Candidate
from bot.run.state import Run

SHOWN_ITERATIONS = 40

_FATES = {
    "offered": "a variant",
    "outranked": "a rival did better",
    "regressed": "regressed, dropped",
    "tied": "no better, dropped",
    "vetoed": "vetoed",
    "duplicate": "a repeat, dropped",
    "unjudged": "unjudged, dropped",
}


@dataclass(frozen=True)
class Row:
    id: str
    measured: list[str]
    scores: list[str]
    composite: str  # empty in a run without criteria
    key_change: str
    is_head: bool


def headings(run: Run) -> list[str]:
    """What was measured comes first, since it ranks first and a phone shows few columns."""
    scored = [*map(_title, run.options.criteria), "Composite"] if run.options.criteria else []
    return ["Iter", *measured(run, run.seed), *scored, "Key change"]


def rows(run: Run) -> list[Row]:
    """A very long run shows its seed, its head and its latest candidates."""
    candidates = list(run.candidates)
    recent = len(candidates) - SHOWN_ITERATIONS
    return [
        _row(run, one)
        for place, one in enumerate(candidates)
        if one.n == 0 or one.id == run.head_id or place >= recent
    ]


def measured(run: Run, candidate: Candidate) -> dict[str, str]:
    """By heading. Every candidate of a run has the same headings."""
    options, evidence = run.options, candidate.evidence
    cells = {}
    if options.evaluator or options.validator or options.output_contract:
        cells["Checks"] = _checks(candidate)
    if options.metric:
        cells["Metric"] = (
            "–" if evidence.metric is None else f"{evidence.metric:g} {evidence.unit}".strip()
        )
    if options.cases:
        cells["Shown cases"] = _cases(run, candidate)
    if options.search_space:
        cells["Config"] = candidate.config or "–"
    return cells


def _checks(candidate: Candidate) -> str:
    """A status of 0 is shown as no more than that, since it does not prove that any test ran."""
    evidence = candidate.evidence
    if suites := evidence.suites:
        counts = {
            "passed": sum(suite.passed for suite in suites),
            "failed": evidence.failed_tests,
            "skipped": sum(suite.skipped for suite in suites),
        }
        said = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        said = said or "no tests"
        return f"fail ({said})" if candidate.failure and not evidence.failed_tests else said
    if candidate.failure:
        return "fail"
    if evidence.evaluation or evidence.validation:
        return "exit 0"
    return "contract met" if candidate.judgement else "–"


def _cases(run: Run, candidate: Candidate) -> str:
    """Against its parent. It ran on chosen cases, so its share of passes would be no pass rate."""
    results = candidate.evidence.cases
    if results is None or candidate.outcome in ("duplicate", "missing"):
        return "–"
    parent = run.find(candidate.parent)
    if parent is None or (earlier := parent.evidence.cases) is None:
        return f"{results.failures:,} of {len(results.shown):,} failed"
    changes = [difference(results.status(case), earlier.status(case)) for case in results.shown]
    counts = f"{changes.count(1):,} fixed, {changes.count(-1):,} broken"
    gain = (candidate.evidence.case_gain or 0) - (parent.evidence.case_gain or 0)
    if (gain > 0) == (sum(changes) > 0):
        return counts
    return f"{counts} (estimated on all: {gain:+.1%})"  # the counts alone would mislead


def _row(run: Run, candidate: Candidate) -> Row:
    scores, criteria = candidate.scores, run.options.criteria
    composite = "–" if candidate.composite is None else f"{candidate.composite:.1f}"
    return Row(
        id=candidate.id,
        measured=list(measured(run, candidate).values()),
        scores=[str(scores.get(name, "–")) for name in criteria],
        composite=composite if criteria else "",
        key_change=key_change(candidate),
        is_head=candidate.id == run.head_id,
    )


def key_change(candidate: Candidate) -> str:
    notes = [_FATES.get(candidate.outcome, "")]
    if candidate.rejudged and candidate.rejudged.scores:
        notes.append(f"judged again: {candidate.rejudged.composite:.1f}")
    note = "; ".join(filter(None, notes))
    return f"{candidate.key_change} ({note})" if note else candidate.key_change


def _title(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
