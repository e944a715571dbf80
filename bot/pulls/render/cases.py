"""What a result says about cases."""

from bot.markup import fenced, folded, inline
from bot.report.markdown import document, fitting
from bot.report.summary import DRAFTED_NOTE
from bot.run.findings import Listing
from bot.run.state import Run

_OPEN_ENTRIES = 5
_TEXT_LIMITS = (600, 300, 150, 80, 40)


def examples(run: Run, room: int) -> str:
    """Texts are shortened before any case is left out."""
    for limit in _TEXT_LIMITS:
        sections = [_section(listing, limit) for listing in run.listings]
        if sum(map(len, sections)) <= room:
            return document(*sections)
    return document(fitting(room, *sections), "The other cases are in the run's `run.json`.")


def drafted(run: Run, room: int) -> str:
    if not run.drafted_cases:
        return ""
    text = fitting(room, fenced(run.drafted_cases, "yaml")) or "They are in the run's `run.json`."
    return folded("The drafted cases (model-written)", document(DRAFTED_NOTE, text))


def _section(listing: Listing, limit: int) -> str:
    entries = "\n".join(_entry(entry, limit) for entry in listing.entries)
    if len(listing.entries) > _OPEN_ENTRIES:
        return folded(listing.title, entries)
    return document(f"**{listing.title}**", entries)


def _entry(entry: dict[str, str], limit: int) -> str:
    (name, first), *rest = entry.items()
    facts = (f"<br>_{inline(label)}:_ {inline(text, limit)}" for label, text in rest)
    return f"- **{inline(name)}:** {inline(first, limit)}{''.join(facts)}"
