"""The answer to `/simmer plan`."""

from bot.markup import fenced, inline
from bot.measures.forecast import Estimate
from bot.report import markdown, plan, wording
from bot.report.markdown import bullets, document
from bot.run.state import Run


def plan_comment(
    run: Run, profile: str | None, typed: str, guidance: str, estimate: Estimate
) -> str:
    options = run.options
    lines = [f"/simmer {typed}".strip(), guidance]
    if run.brief.criteria_from != "config" and "criteria=" not in typed.lower():
        # An item with nothing after its colon would make the whole list read as guidance.
        items = (f"- {name}: {ideal or name}\n" for name, ideal in options.criteria.items())
        lines.insert(1, "".join(items))
    return document(
        f"### Plan for {inline(wording.subject(run))}",
        bullets(inline(fact, 1000) for fact in plan.facts(run, estimate)),
        markdown.criteria(run),
        markdown.how_to_keep_criteria(run, profile),
        markdown.extent(run),
        "To run it, comment:",
        fenced("\n".join(filter(None, lines)), "text"),
        f"<sub>This plan: {inline(wording.spend(run))}</sub>" if run.usage.requests else "",
    )
