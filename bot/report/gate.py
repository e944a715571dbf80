"""What the gate found. It quotes no case, since some are held back."""

from bot.markup import counted
from bot.measures.gate import Gated, GateResult
from bot.report.blocks import Block, Item, Listed, Paragraph


def headline(result: GateResult) -> str:
    worst = result.worst
    if worst and result.fell(worst):
        counts = worst.counts
        return f"The gate fails: the {counts.noun} of {worst.name} went {counts.rates}"
    if worst and worst.is_too_low:
        return f"The gate fails: {worst.name} {_under(worst)}"
    if result.error:
        return "The gate fails: the measurement was not completed"
    return "The gate passes" if worst else "The gate passes: nothing that it guards has changed"


def blocks(result: GateResult) -> list[Block]:
    return [
        Paragraph(headline(result), "heading"),
        Paragraph(str(result.error or ""), "warning"),
        Listed("", [Item(_account(one, result)) for one in result.gated]),
        *(Paragraph(notice, "warning") for notice in result.notices),
        Paragraph(f"It cost ${result.cost_usd:.2f}.", "footer"),
    ]


def figures(result: GateResult) -> dict[str, object]:
    """For programs."""

    def scores(one: Gated | None) -> dict[str, float | None]:
        score, baseline = (one.score, one.baseline_score) if one else (None, None)
        return {"score": score, "baseline_score": baseline}

    return {
        "passes": result.passes,
        **scores(result.worst),
        "measured": [
            {"name": one.name, "passes": not result.fails(one), **scores(one)}
            for one in result.gated
        ],
        "error": result.error and str(result.error),
        "cost_usd": result.cost_usd,
    }


def _account(one: Gated, result: GateResult) -> str:
    counts = one.counts
    said = [f"The {counts.noun} of {one.name} went {counts.rates}: {counts.changes}."]
    if one.why_alone:
        cases = counted(counts.cases + counts.left_out, "case")
        said = [f"On {cases}, {one.name} scores {one.score:.2f}.", one.why_alone]
    elif result.fell(one) or counts.rise < 0:
        p = "p < 0.001" if one.chance < 0.001 else f"p = {one.chance:.3f}"
        verdict = "is more than chance" if result.fell(one) else "could be chance"
        said.append(f"That fall {verdict} ({p}; the gate fails at {result.level:.2g}).")
    if one.is_too_low:
        said.append(f"It {_under(one)}.")
    return " ".join([*said, *counts.remarks(has_before=not one.why_alone)])


def _under(one: Gated) -> str:
    return f"scores {one.score:.3f}, under the {one.at_least:g} of `at_least`"
