"""Several versions or models beside each other: a list, and a chart of score against cost."""

import json
from collections.abc import Iterator
from math import ceil, floor
from string import ascii_uppercase

from bot.markup import fenced
from bot.measures.case_views import dollars_per_thousand
from bot.report.blocks import Block, Item, Listed, Markdown
from bot.run.findings import SideBySide

_MARGIN = 0.05  # of the score, so that no point lies on the frame
# Mermaid's own 500 pixels would shrink the letters too far on a phone.
_SIZES = {"chartWidth": 360, "chartHeight": 280, "pointLabelFontSize": 16, "xAxisLabelFontSize": 14}


def side_by_side(found: SideBySide) -> Iterator[Block]:
    lettered = dict(zip(ascii_uppercase, found.points, strict=False))
    items = [Item(f"{it.name}: {it.said}", letter) for letter, it in lettered.items()]
    yield Listed("Side by side", items, f", {found.which_cases}:")
    places = {letter: (it.usd, it.score) for letter, it in lettered.items() if it.usd is not None}
    if len(places) > 1 and any(usd for usd, _ in places.values()):
        yield Markdown(fenced(_chart(places), "mermaid"))


def _chart(places: dict[str, tuple[float, float]]) -> str:
    """Letters and numbers only, so that no text from outside reaches Mermaid."""
    costs, scores = zip(*places.values(), strict=True)
    most = float(f"{1.15 * max(costs):.2g}")
    low = max(floor(10 * (min(scores) - _MARGIN)), 0) / 10
    high = min(ceil(10 * (max(scores) + _MARGIN)), 10) / 10
    lines = [
        f"%%{{init: {json.dumps({'quadrantChart': _SIZES})}}}%%",
        "quadrantChart",
        f'  x-axis "Cost per 1,000 cases, from $0 to {dollars_per_thousand(most)}"',
        f'  y-axis "Score, from {low:g} to {high:g}"',
    ]
    for letter, (usd, score) in places.items():
        x, y = usd / most, (score - low) / (high - low)
        lines.append(f"  {letter}: [{x:.3f}, {min(y, 0.999):.3f}]")  # Mermaid cannot read 1.000
    return "\n".join(lines)
