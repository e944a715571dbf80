"""Counts what a run spends, and refuses the call that it cannot afford."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from bot.errors import SimmerError
from bot.model.usage import Tokens, Usage, priced

MAX_OUTPUT_TOKENS = 32_000
USUAL_OUTPUT_TOKENS = 2_000
CHARACTERS_PER_TOKEN = 3.5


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
        self._reserved = 0.0
        self._lock = threading.Lock()

    @contextmanager
    def reserve(self, model: str, characters: int) -> Iterator[int]:
        """Hold a call's likely cost while it runs. Yields the output tokens it can afford."""
        prompt = Tokens(cache_write=round(characters / CHARACTERS_PER_TOKEN))
        answer = priced(model, Tokens(output=USUAL_OUTPUT_TOKENS)).cost_usd
        likely = priced(model, prompt).cost_usd + answer
        if self._account:
            self._account.check(likely)
        with self._lock:
            spare = self._limit - self.usage.cost_usd - self._reserved - likely
            if spare < 0:
                raise OutOfBudget(
                    f"The next model call would take the run past its budget of ${self._budget:g}."
                )
            self._reserved += likely
        try:
            affordable = USUAL_OUTPUT_TOKENS * (1 + spare / answer) if answer else MAX_OUTPUT_TOKENS
            yield int(min(MAX_OUTPUT_TOKENS, affordable))
        finally:
            with self._lock:
                self._reserved -= likely

    def charge(self, model: str, tokens: Tokens) -> None:
        usage = priced(model, tokens)
        with self._lock:
            self.usage += usage
        if self._account:
            self._account.charge(usage)
