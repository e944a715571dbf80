"""What a run would do and cost, as plain text. Backticks mark code."""

from bot.markup import counted
from bot.measures.forecast import Estimate
from bot.report import wording
from bot.run.state import Run


def facts(run: Run, estimate: Estimate) -> list[str]:
    options, low, high = run.options, estimate.low, estimate.high
    calls = f"{low.requests:,}" + ("" if low == high else f" to {high.requests:,}")
    cost = f"${low.cost_usd:.2f}" + ("" if low == high else f" to ${high.cost_usd:.2f}")
    threads = run.brief.threads
    lines = [
        f"{_rounds(run)} with `{options.model}`, judged by {wording.judges(run)}.",
        f"About {calls} model calls and {cost}, before caching and look-ups. "
        f"The budget is ${options.budget_usd:g}.",
        f"Runs `{options.setup}` (`setup`) at most 3 times." if options.setup else "",
        *estimate.facts,
        "The preflight found that the scripts see the target." if run.sight == "seen" else "",
        *(f"Instruction: {instruction.text}" for instruction in run.brief.instructions),
        run.brief.guidance and f"Guidance: {run.brief.guidance}",
        *(f"Follows the style guide `{path}`." for path in run.brief.guides),
        f"Takes in {counted(len(threads), 'review thread')}." if threads else "",
        *run.notices,
    ]
    return list(filter(None, lines))


def _rounds(run: Run) -> str:
    options = run.options
    if options.variants:
        return counted(options.variants, "variant")
    if not options.iterations:
        return "No iteration, only a measurement,"
    rivals = f" of {options.candidates} candidates" if options.candidates > 1 else ""
    return counted(options.iterations, "iteration") + rivals
