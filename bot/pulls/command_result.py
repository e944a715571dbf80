"""How a command ended."""

from dataclasses import dataclass
from typing import Literal

from bot.measures.gate import GateResult
from bot.run.state import Run, Status

Ending = Status | Literal["refused", "ignored"]


@dataclass(frozen=True)
class CommandResult:
    status: Ending
    reply: str = ""  # Markdown, for the pull request
    run: Run | None = None
    ref: str | None = None
    cost_usd: float = 0  # of this command alone
    gate: GateResult | None = None
