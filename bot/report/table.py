"""The trajectory as rows of plain text, for Markdown and the terminal alike."""

from dataclasses import dataclass

from bot.run.candidate import Candidate
from bot.run.state import Run

SHOWN_ITERATIONS = 40

_FATES = {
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
    scores: list[str]
    composite: str
    rest: list[str]
    is_head: bool


def headings(run: Run) -> list[str]:
    options = run.options
    optional = {
        "Checks": options.evaluator or options.validator or options.output_contract,
        "Metric": options.metric,
        "Config": options.search_space,
    }
    extra = [name for name, is_shown in optional.items() if is_shown]
    return ["Iter", *map(_title, options.criteria), "Composite", *extra, "Key change"]


def rows(run: Run) -> list[Row]:
    """A very long run shows its seed, its head and its latest candidates."""
    candidates = list(run.candidates)
    recent = len(candidates) - SHOWN_ITERATIONS
    return [
        _row(run, one)
        for place, one in enumerate(candidates)
        if one.n == 0 or one.id == run.head_id or place >= recent
    ]


def _row(run: Run, candidate: Candidate) -> Row:
    options, evidence = run.options, candidate.evidence
    rest = []
    if options.evaluator or options.validator or options.output_contract:
        was_checked = evidence.validation or evidence.evaluation or candidate.judgement
        rest.append("fail" if candidate.failure else "pass" if was_checked else "–")
    if options.metric:
        rest.append("–" if evidence.metric is None else f"{evidence.metric:g}")
    if options.search_space:
        rest.append(candidate.config or "–")
    scores = candidate.scores
    return Row(
        id=candidate.id,
        scores=[str(scores.get(name, "–")) for name in options.criteria],
        composite="–" if candidate.composite is None else f"{candidate.composite:.1f}",
        rest=[*rest, _key_change(candidate)],
        is_head=candidate.id == run.head_id,
    )


def _key_change(candidate: Candidate) -> str:
    notes = [_FATES.get(candidate.outcome, "")]
    if candidate.rejudged:
        notes.append(f"judged again: {candidate.rejudged.composite:.1f}")
    note = "; ".join(filter(None, notes))
    return f"{candidate.key_change} ({note})" if note else candidate.key_change


def _title(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
