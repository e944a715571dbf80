"""Counts what a run spends, and refuses the call that it cannot afford."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import Protocol

from bot.errors import SimmerError
from bot.model.usage import Tokens, Usage, priced

MAX_OUTPUT_TOKENS = 32_000
AMPLE_OUTPUT_TOKENS = 8_000
USUAL_OUTPUT_TOKENS = 2_000
CHARACTERS_PER_TOKEN = 3.5
_SHARES = 3  # no call holds all that is left, since its siblings start a moment later


class OutOfBudget(SimmerError):
    """The next call would cost more than is left."""


class Account(Protocol):
    """A spending limit that several runs share."""

    def check(self, cost_usd: float) -> None:
        """Raise OutOfBudget if that much is not left."""

    def charge(self, usage: Usage) -> None: ...


class Meter:
    def __init__(
        self, usage: Usage, spent_before: float, budget_usd: float, account: Account | None
    ) -> None:
        """`spent_before` is the part of `usage` that earlier commands' budgets paid for."""
        self.usage = usage
        self._budget = budget_usd
        self._limit = spent_before + budget_usd
        self._account = account
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    @contextmanager
    def reserve(self, model: str, characters: int) -> Iterator[int]:
        """Hold the most that a call can cost while it runs. Yields its limit on output tokens."""
        prompt_tokens = Tokens(cache_write=round(characters / CHARACTERS_PER_TOKEN))
        prompt = priced(model, prompt_tokens).cost_usd
        per_token = priced(model, Tokens(output=1_000_000)).cost_usd / 1_000_000
        if self._account:
            self._account.check(prompt + USUAL_OUTPUT_TOKENS * per_token)

        def affordable() -> float:
            spare = self._limit - self.usage.cost_usd - sum(self._reserved) - prompt
            return spare / per_token if per_token else inf

        with self._changed:
            # Calls in flight hold more than they will spend, so near the limit they take turns.
            self._changed.wait_for(
                lambda: not self._reserved or affordable() >= AMPLE_OUTPUT_TOKENS
            )
            if (most := affordable()) < USUAL_OUTPUT_TOKENS:
                raise OutOfBudget(
                    f"The next model call would take the run past its budget of ${self._budget:g}."
                )
            tokens = int(min(most, MAX_OUTPUT_TOKENS, max(most / _SHARES, AMPLE_OUTPUT_TOKENS)))
            self._reserved.append(held := prompt + tokens * per_token)
        try:
            yield tokens
        finally:
            with self._changed:
                self._reserved.remove(held)
                self._changed.notify_all()

    def charge(self, model: str, tokens: Tokens) -> None:
        usage = priced(model, tokens)
        with self._changed:
            self.usage += usage
        if self._account:
            self._account.charge(usage)
