"""What is known of a model before it is called: its price, its sizes and its settings."""

import re
from dataclasses import dataclass, replace

from bot.model.usage import (
    UNKNOWN_RATE,
    ListedRate,
    Rate,
    Tokens,
    Usage,
    claude_name,
    list_price,
    listed,
)
from bot.settings import Endpoint, ModelApi, ModelSettings

CHARACTERS_PER_TOKEN = 2.5  # of current Claude models, and so of a plan's estimate
_OTHERS_CHARACTERS_PER_TOKEN = 3.5
_REGIONAL_SURCHARGE = 1.1
_OPENAI_URL = re.compile(r"https://(?P<region>[a-z]+\.)?api\.openai\.com(/v1)?/?")


@dataclass(frozen=True, kw_only=True)
class ModelSpec:
    name: str
    api: ModelApi = "anthropic"
    rate: Rate | ListedRate | None = None
    surcharge: float = 1
    context_tokens: int | None = None
    output_tokens: int = 32_000
    characters_per_token: float = _OTHERS_CHARACTERS_PER_TOKEN  # to tell whether a request fits
    has_temperature: bool = True
    has_effort: bool = True
    may_cut_input: bool = True  # where a known provider would refuse the request

    def price(self, tokens: Tokens) -> Usage:
        return Usage(
            requests=1,
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write + tokens.hour_cache_write,
            cost_usd=(self.rate or UNKNOWN_RATE).cost(tokens) * self.surcharge,
            price_known=self.rate is not None,
        )

    def dearest_input(self, count: int, is_cached: bool, for_an_hour: bool) -> Tokens:
        """The way to bill so many tokens that costs most, given what the request asks to cache."""
        count = min(count, self.context_tokens or count)
        bills = [Tokens(input=count)]
        if is_cached or self.api == "openai":  # OpenAI writes to its cache unasked
            bills.append(Tokens(cache_write=count))
        if for_an_hour and self.api == "anthropic":
            bills.append(Tokens(hour_cache_write=count))
        return max(bills, key=lambda tokens: self.price(tokens).cost_usd)


def describe(
    name: str,
    endpoint: Endpoint | None = None,
    given: ModelSettings | None = None,
    is_regional: bool = False,
) -> ModelSpec:
    """What the operator has `given` stands above what is listed."""
    bare = name.partition(":")[2] if endpoint else name
    spec = ModelSpec(name=name)
    if endpoint and endpoint.api == "openai":
        spec = replace(spec, api="openai", output_tokens=16_000)
    if claude := claude_name(bare):
        spec = _as_claude(spec, claude)
        if is_regional or re.match(r"(?!global)[a-z-]+\.anthropic\.", bare):
            spec = replace(spec, surcharge=_REGIONAL_SURCHARGE)
    elif endpoint and (endpoint.url or endpoint.api == "openai"):
        spec = _at_address(spec, endpoint.url or "https://api.openai.com", bare)
    return _overridden(spec, given) if given else spec


def claude_version(model: str) -> tuple[int, ...] | None:
    name = claude_name(model)
    return tuple(map(int, re.findall(r"\d+", name))) if name else None


def _as_claude(spec: ModelSpec, name: str) -> ModelSpec:
    version, rate = claude_version(name) or (), list_price("anthropic", name)
    is_current = version >= (4, 7)
    return replace(
        spec,
        rate=rate,
        context_tokens=rate.context_tokens if isinstance(rate, ListedRate) else 1_000_000,
        output_tokens=128_000 if is_current else 64_000 if version >= (4, 5) else 32_000,
        characters_per_token=CHARACTERS_PER_TOKEN if is_current else spec.characters_per_token,
        has_temperature=not is_current,
        has_effort="haiku-4" not in name,
        may_cut_input=False,
    )


def _at_address(spec: ModelSpec, url: str, name: str) -> ModelSpec:
    if openai := _OPENAI_URL.fullmatch(url):
        spec = _as_openai(spec, name, list_price("openai", name))
        return replace(spec, surcharge=_REGIONAL_SURCHARGE) if openai["region"] else spec
    listing = listed(name.removeprefix("models/"), provider_api_url=url)  # Gemini's names have that
    if listing is None:
        return replace(spec, rate=_above_the_unknown_rate(name))
    if listing.provider == "azure":
        return _as_openai(spec, name, listing)
    return replace(spec, rate=listing, context_tokens=listing.context_tokens, may_cut_input=False)


def _above_the_unknown_rate(name: str) -> Rate | ListedRate | None:
    """A gateway may serve one of OpenAI's dearest models, and the budget must bind that too."""
    rate, sample = list_price("openai", name.rpartition("/")[2]), Tokens(1000, 1000)
    return rate if rate and rate.cost(sample) > UNKNOWN_RATE.cost(sample) else None


def _as_openai(spec: ModelSpec, name: str, rate: Rate | ListedRate | None) -> ModelSpec:
    reasons = bool(re.match(r"o\d|gpt-[5-9](?!.*chat)", name))
    return replace(
        spec,
        rate=rate,
        context_tokens=rate.context_tokens if isinstance(rate, ListedRate) else None,
        output_tokens=100_000 if reasons else spec.output_tokens,
        has_temperature=not reasons,
        may_cut_input=False,
    )


def _overridden(spec: ModelSpec, given: ModelSettings) -> ModelSpec:
    if given.input_usd is not None and given.output_usd is not None:
        # Servers of OpenAI's API differ in what they take off for the cache, so nothing is.
        cache_read = given.input_usd * (0.1 if spec.api == "anthropic" else 1)
        spec = replace(spec, rate=Rate(given.input_usd, given.output_usd, cache_read), surcharge=1)
    return replace(
        spec,
        context_tokens=given.context_tokens or spec.context_tokens,
        output_tokens=given.output_tokens or spec.output_tokens,
    )
