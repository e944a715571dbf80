"""The trajectory as rows of plain text, for Markdown and the terminal alike."""

from bot.markup import one_line
from bot.measures.catalog import measures_of
from bot.run.candidate import Candidate
from bot.run.state import Run

SHOWN_ITERATIONS = 40
_REASON_CHARACTERS = 80

_FATES = {
    "offered": "a variant",
    "outranked": "a rival did better",
    "tied": "no better, dropped",
    "vetoed": "vetoed",
    "duplicate": "a repeat, dropped",
    "unjudged": "unjudged, dropped",
}


def headings(run: Run) -> list[str]:
    """What was measured comes first, since it ranks first and a phone shows few columns."""
    scored = [*map(_title, run.options.criteria), "Composite"] if run.options.criteria else []
    return ["Iter", *measured(run, run.seed), *scored, "Key change"]


def rows(run: Run) -> list[list[str]]:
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
    columns: dict[str, list[str]] = {}
    for measure in measures_of(run):
        if measure.COLUMN:
            columns.setdefault(measure.COLUMN, []).append(measure.cell(candidate))
    if run.options.search_space:
        columns["Config"] = [candidate.config]
    return {
        name: "; ".join(dict.fromkeys(filter(None, cells))) or "–"
        for name, cells in columns.items()
    }


def _row(run: Run, candidate: Candidate) -> list[str]:
    scores = [str(candidate.scores.get(name, "–")) for name in run.options.criteria]
    composite = "–" if candidate.composite is None else f"{candidate.composite:.1f}"
    scored = [*scores, composite] if scores else []
    return [candidate.id, *measured(run, candidate).values(), *scored, key_change(candidate)]


def key_change(candidate: Candidate) -> str:
    notes = [_FATES.get(candidate.outcome, "")]
    if candidate.outcome == "regressed":
        notes = [f"dropped: {one_line(candidate.reason, _REASON_CHARACTERS) or 'it regressed'}"]
    if candidate.rejudged and candidate.rejudged.scores:
        notes.append(f"judged again: {candidate.rejudged.composite:.1f}")
    note = "; ".join(filter(None, notes))
    return f"{candidate.key_change} ({note})" if note else candidate.key_change


def _title(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
