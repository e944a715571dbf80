"""Tokens and what they cost."""

import re
from dataclasses import dataclass
from typing import Any

import genai_prices


@dataclass(frozen=True)
class Tokens:
    """`input` leaves out what was read from or written to the cache."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0  # for five minutes
    hour_cache_write: int = 0

    @property
    def all_input(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.hour_cache_write


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float = 0
    price_known: bool = True

    @property
    def all_input_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    def __add__(self, other: "Usage") -> "Usage":
        sums = {name: amount + getattr(other, name) for name, amount in vars(self).items()}
        return Usage(**sums | {"price_known": self.price_known and other.price_known})


@dataclass(frozen=True)
class Rate:
    """Dollars per million tokens."""

    input: float
    output: float
    cache_read: float

    def cost(self, tokens: Tokens) -> float:
        fresh = tokens.input + 1.25 * tokens.cache_write + 2 * tokens.hour_cache_write
        cached = tokens.cache_read * self.cache_read
        return (fresh * self.input + cached + tokens.output * self.output) / 1e6


@dataclass(frozen=True)
class ListedRate:
    """A model in genai-prices, whose rates may depend on the request's size."""

    provider: str
    name: str
    context_tokens: int | None

    def cost(self, tokens: Tokens) -> float:
        usage = genai_prices.Usage(
            input_tokens=tokens.all_input,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write + tokens.hour_cache_write,
            cache_write_1h_tokens=tokens.hour_cache_write,
            output_tokens=tokens.output,
        )
        price = genai_prices.calc_price(usage, self.name, provider_id=self.provider)
        return float(price.total_price)


# Models that genai-prices does not list yet.
_RATES = {"claude-sonnet-5-6": Rate(2, 10, 0.1), "claude-opus-5-6": Rate(4, 20, 0.2)}
# Above every current Claude model, so that a budget still binds a model of unknown price.
UNKNOWN_RATE = Rate(15, 75, 1.5)


def claude_name(model: str) -> str | None:
    """Clouds and gateways wrap the name, as in us.anthropic.claude-haiku-4-5-20251001-v1:0."""
    found = re.search(r"claude-(\d(-\d)?-[a-z]+|[a-z]+([-.]\d{1,2}\b)+)", model)
    return found[0].replace(".", "-") if found else None


def list_price(provider: str, name: str) -> Rate | ListedRate | None:
    return _RATES.get(name) or listed(name, provider_id=provider)


def listed(name: str, **provider: Any) -> ListedRate | None:
    """genai-prices also knows a provider by its address, as for OpenRouter, Azure or Gemini."""
    try:
        found = genai_prices.calc_price(genai_prices.Usage(), name, **provider)
    except LookupError:
        return None
    return ListedRate(found.provider.id, name, found.model.context_window)
