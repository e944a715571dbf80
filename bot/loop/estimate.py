"""What a run is likely to cost, before it is paid for."""

from dataclasses import dataclass

from bot.loop.confirmation import CALLS_PER_ORDER, CALLS_PER_ORDER_ON_PRIMARY
from bot.model.meter import CHARACTERS_PER_TOKEN, USUAL_OUTPUT_TOKENS
from bot.model.usage import Tokens, Usage, priced
from bot.run.state import Run

_PROMPT_TOKENS = 1_200
_UNKNOWN_DRAFT_CHARACTERS = 4_000


@dataclass(frozen=True)
class Estimate:
    """From judges who agree at once, to judges who deliberate in every round."""

    low: Usage
    high: Usage


def estimate(run: Run) -> Estimate:
    characters = sum(map(len, run.original.values())) or _UNKNOWN_DRAFT_CHARACTERS
    options = run.options
    reader = options.judge_model or options.model

    def calls(count: int, model: str, copies: int) -> Usage:
        size = _PROMPT_TOKENS + round(copies * characters / CHARACTERS_PER_TOKEN)
        return sum([priced(model, Tokens(size, USUAL_OUTPUT_TOKENS))] * count, Usage())

    drafts = options.iterations * options.candidates
    is_board = run.judging == "board"
    readings = (1 + drafts) * ((len(options.panel) or 3) if is_board else 1)
    low = calls(drafts, options.model, 1) + calls(readings, reader, 2)
    extra = Usage()
    if is_board:
        low += calls(not options.panel, reader, 1) + calls(1 + options.iterations, reader, 0)
        extra += calls(readings, reader, 2)
    if options.confirm:
        low += calls(2 * CALLS_PER_ORDER, reader, 2)
        more = 2 * (CALLS_PER_ORDER_ON_PRIMARY - CALLS_PER_ORDER)
        extra += calls(more if options.primary else 0, reader, 2)
    return Estimate(low, low + extra)
