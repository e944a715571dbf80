"""The reply to `/simmer why`."""

from bot.markup import inline, joined
from bot.model.usage import Usage

_PARAGRAPHS = 8


def answer_comment(answer: str, run_number: int, usage: Usage) -> str:
    paragraphs = [line for line in answer.splitlines() if line.strip()][:_PARAGRAPHS]
    cost = f"${usage.cost_usd:.2f}" if usage.cost_usd >= 0.005 else "under $0.01"
    return joined(
        *map(inline, paragraphs),
        f"<sub>Written by the model from run {run_number}'s records, for {inline(cost)}. "
        "Nothing was changed.</sub>",
    )
