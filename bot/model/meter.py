"""Counts what a run spends, and refuses the call that it cannot afford."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Protocol

from bot.concurrency import Halt
from bot.errors import SimmerError
from bot.model.catalog import ModelSpec
from bot.model.progress import Progress
from bot.model.usage import UNKNOWN_RATE, Tokens, Usage

USUAL_OUTPUT_TOKENS = 2_000
_SHARES = 3  # no call holds all that is left, since its siblings start a moment later
_UNBILLED = (
    "A model call ended before its bill came, so it is counted at the most that it could have "
    "cost. The provider may charge less."
)


class OutOfBudget(SimmerError):
    """The next call would cost more than is left."""


@dataclass(frozen=True)
class Claim:
    """What a call asks for, in output tokens or in dollars."""

    least: float  # with less, it is not made
    ample: float  # with less, it waits for the calls in flight, which hold more than they spend
    most: float

    def share_of(self, spare: float) -> float:
        return min(spare, self.most, max(spare / _SHARES, self.ample))


@dataclass(frozen=True)
class Reservation:
    usd: float
    settle: Callable[[Usage], None]  # with what the call did cost


class Account(Protocol):
    """A spending limit that several runs share, and that outlives the process."""

    def reserve(self, claim: Claim, halt: Halt) -> Reservation:
        """Raise OutOfBudget if the claim's least is not left."""

    def spent_by_command(self) -> float:
        """In dollars, with what the command's interrupted attempts spent or had reserved."""


class Meter:
    def __init__(
        self, usage: Usage, spent_before: float, budget_usd: float, account: Account | None
    ) -> None:
        """`spent_before` is the part of `usage` that earlier commands' budgets paid for."""
        self.usage = usage
        self.notices: tuple[str, ...] = ()
        self._budget = budget_usd
        self._limit = spent_before + budget_usd
        self._account = account
        self._held: list[float] = []
        self._changed = threading.Condition()
        lost = account.spent_by_command() - (usage.cost_usd - spent_before) if account else 0
        if lost > 1e-6:
            self.usage += Usage(cost_usd=lost)
            self.notify(f"The cost includes up to ${lost:.2f} for work that an interruption lost.")

    def notify(self, notice: str) -> None:
        with self._changed:
            if notice not in self.notices:
                self.notices += (notice,)

    @contextmanager
    def paying_for(
        self, spec: ModelSpec, prompt: Tokens, output: Claim, progress: Progress, halt: Halt
    ) -> Iterator[int]:
        """Hold the cost of the input at its dearest and of the output limit, which it yields."""

        def cost(tokens: float) -> float:
            return spec.price(replace(prompt, output=int(tokens))).cost_usd

        claim = Claim(cost(output.least), cost(output.ample), cost(output.most))
        with self._holding(claim, halt) as held:
            claim = Claim(claim.least, min(claim.ample, held), held)
            reservation = self._account.reserve(claim, halt) if self._account else None
            granted, tokens = reservation.usd if reservation else held, output.most
            if granted < cost(tokens):
                per_token = (cost(tokens) - cost(0)) / tokens
                tokens = round((granted - cost(0)) / per_token, 6)
            try:
                yield int(tokens)
            finally:
                usage = self._charge(spec, replace(prompt, output=int(tokens)), progress)
                if reservation:
                    reservation.settle(usage)

    @contextmanager
    def _holding(self, claim: Claim, halt: Halt) -> Iterator[float]:
        with self._changed:
            while self._held and self._spare() < claim.ample:
                halt.check()
                self._changed.wait(0.1)
            if claim.least and self._spare() < claim.least:
                raise OutOfBudget(
                    f"The next model call would take the run past its budget of ${self._budget:g}."
                )
            self._held.append(held := claim.share_of(self._spare()))
        try:
            yield held
        finally:
            with self._changed:
                self._held.remove(held)
                self._changed.notify_all()

    def _spare(self) -> float:
        return max(self._limit - self.usage.cost_usd - sum(self._held), 0)

    def _charge(self, spec: ModelSpec, reserved: Tokens, progress: Progress) -> Usage:
        billing, tokens = progress.bill
        if billing == "free":
            return Usage()
        if billing != "final":  # thinking is billed but not streamed, so the text tells nothing
            tokens = reserved if billing == "unknown" else replace(tokens, output=reserved.output)
        usage = spec.price(tokens)
        if billing != "final" and usage.cost_usd:
            self.notify(_UNBILLED)
        if not usage.price_known:
            self.notify(
                f"The price of `{spec.name}` is not known, so a million tokens count as "
                f"${UNKNOWN_RATE.input:g} in and ${UNKNOWN_RATE.output:g} out. "
                "`SIMMER_MODELS` can give its price: "
                f'`{{"{spec.name}": {{"input_usd": 1, "output_usd": 5}}}}`.'
            )
        with self._changed:
            self.usage += usage
        return usage
