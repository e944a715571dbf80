"""How a command ended."""

from dataclasses import dataclass
from typing import Literal

from bot.run.state import Run, Status


@dataclass(frozen=True)
class CommandResult:
    status: Status | Literal["refused", "ignored"]
    reply: str = ""  # Markdown, for the pull request
    run: Run | None = None
    ref: str | None = None
    cost_usd: float = 0  # of this command alone
