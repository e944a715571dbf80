"""The answer to `/simmer plan`."""

from bot.measures.forecast import Estimate
from bot.report.blocks import Paragraph, Verbatim
from bot.report.markdown import as_markdown
from bot.report.plan import how_to_keep_criteria, plan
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
    command = Paragraph("To run it, comment:"), Verbatim("\n".join(filter(None, lines)))
    return as_markdown(*plan(run, estimate, *how_to_keep_criteria(run, profile), *command))
