import json

import pytest

from bot.concurrency import Halt
from bot.model.caller import Caller
from bot.model.meter import Meter
from bot.model.providers import connect
from bot.model.usage import Usage
from bot.settings import load_settings

SONNET = "claude-sonnet-5-6"


@pytest.fixture
def environment(model, monkeypatch):
    """The stand-in is the default provider, and the endpoints `chat` and `messages`."""

    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value if isinstance(value, str) else json.dumps(value))

    endpoints = {"chat": model.endpoint("openai"), "messages": model.endpoint("anthropic")}
    set_variables(**model.settings, STAND_IN_KEY=model.key, OPENAI_API_KEY="")
    set_variables(SIMMER_ENDPOINTS=endpoints, SIMMER_RETRY_SECONDS="0.001")
    return set_variables


@pytest.fixture
def caller_of(environment):
    def make(name=SONNET, budget_usd=100, effort=None, **sizes_and_prices):
        environment(SIMMER_MODELS={name: sizes_and_prices})
        meter = Meter(Usage(), 0, budget_usd, None)
        return Caller(connect(load_settings()), meter, Halt(), name, effort, 0.001)

    return make


@pytest.fixture(params=[SONNET, "chat:small"], ids=["anthropic", "openai"])
def caller(request, caller_of):
    """Through each API in turn, at one price."""
    return caller_of(request.param, input_usd=2, output_usd=10)


@pytest.fixture
def calls(model):
    """Every HTTP request that reaches the stand-in."""
    seen = []
    model.server.interceptors.append(lambda call, proceed: seen.append(call) or proceed())
    return seen
