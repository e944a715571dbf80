"""The answer to `/simmer plan`."""

from bot.loop.estimate import Estimate
from bot.markup import code, counted, fenced, inline
from bot.report import markdown, wording
from bot.report.markdown import bullets, document
from bot.run.state import Run


def plan_comment(run: Run, typed: str, guidance: str, estimate: Estimate) -> str:
    options, low, high = run.options, estimate.low, estimate.high
    calls = str(low.requests) if low == high else f"{low.requests} to {high.requests}"
    cost = f"${low.cost_usd:.2f}" + ("" if low == high else f" to ${high.cost_usd:.2f}")
    facts = [
        f"{counted(options.iterations, 'iteration')} with {code(options.model)}, "
        f"judged by {inline(wording.judges(run))}.",
        f"About {calls} model calls and {inline(cost)}, before caching and look-ups. "
        f"The budget is {inline(f'${options.budget_usd:g}')}.",
        *(f"Runs {code(line)}." for line in options.commands),
        *([f"Guidance: {inline(run.brief.guidance)}"] if run.brief.guidance else []),
        *(
            [f"Takes in {counted(len(run.brief.threads), 'review thread')}."]
            if run.brief.threads
            else []
        ),
        *map(inline, run.notices),
    ]
    lines = [f"/simmer {typed}".strip(), guidance]
    if run.brief.criteria_from != "config" and "criteria=" not in typed.lower():
        lines.insert(1, "".join(f"- {name}: {ideal}\n" for name, ideal in options.criteria.items()))
    return document(
        f"### Plan for {inline(wording.subject(run))}",
        bullets(facts),
        markdown.criteria(run),
        markdown.extent(run),
        "To run it, comment:",
        fenced("\n".join(filter(None, lines)), "text"),
        f"<sub>This plan: {inline(wording.spend(run))}</sub>" if run.usage.requests else "",
    )
