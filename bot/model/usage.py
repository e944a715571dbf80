"""Tokens and what they cost."""

import re
from dataclasses import dataclass

import genai_prices

from bot.frozen import Frozen


@dataclass(frozen=True)
class Tokens:
    """As Anthropic counts them: `input` leaves out what was read from or written to the cache."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Usage(Frozen):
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
        sums = {name: value + getattr(other, name) for name, value in self}
        return Usage(**{**sums, "price_known": self.price_known and other.price_known})


@dataclass(frozen=True)
class _Rate:
    """Dollars per million tokens."""

    input: float
    output: float
    cache_read: float

    def cost(self, tokens: Tokens) -> float:
        fresh = (tokens.input + 1.25 * tokens.cache_write) * self.input
        return (fresh + tokens.cache_read * self.cache_read + tokens.output * self.output) / 1e6


# Models that genai-prices does not list yet.
_RATES = {"claude-sonnet-5-6": _Rate(2, 10, 0.1), "claude-opus-5-6": _Rate(4, 20, 0.2)}
# Above every current Claude model, so that a budget still binds a model of unknown price.
_UNKNOWN = _Rate(15, 75, 1.5)


def priced(model: str, tokens: Tokens) -> Usage:
    cost, known = _cost(model, tokens)
    return Usage(
        requests=1,
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        cost_usd=cost,
        price_known=known,
    )


def _cost(model: str, tokens: Tokens) -> tuple[float, bool]:
    # Bedrock and Vertex wrap the name, as in us.anthropic.claude-haiku-4-5-20251001-v1:0.
    found = re.search(r"claude-[a-z]+(-\d{1,2}\b)+", model)
    name = found[0] if found else model
    if name in _RATES:
        return _RATES[name].cost(tokens), True
    usage = genai_prices.Usage(
        input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        output_tokens=tokens.output,
    )
    try:
        price = genai_prices.calc_price(usage, name, provider_id="anthropic")
    except LookupError:
        return _UNKNOWN.cost(tokens), False
    return float(price.total_price), True
