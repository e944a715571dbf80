"""The ways in which servers of OpenAI's protocol differ."""

import pytest

from bench.stand_ins.model.chat_completions import ChatServer
from bench.stand_ins.model.server import api_error
from bot.model.catalog import describe
from bot.model.messages import Message, ModelRequest, Text
from bot.model.meter import OutOfBudget
from bot.model.transport import RequestTooLarge
from bot.model.usage import Tokens
from bot.settings import Endpoint
from tests.model.asking import ask, limits

WORD = {"word": "hi"}


@pytest.fixture
def server_is(model, monkeypatch):
    model.answers["submit"] = lambda _: WORD
    return lambda **ways: monkeypatch.setattr(model, "chat_server", ChatServer(**ways))


@pytest.mark.parametrize("style", ["openai", "gemini", "openrouter"])
def test_the_cause_of_an_error_is_read_and_acted_on(server_is, caller_of, calls, style):
    server_is(can_force_schema=False, errors_like=style)

    assert ask(caller_of("chat:small")) == WORD
    assert ["response_format" in call.json for call in calls] == [True, False]


def test_a_write_to_the_cache_is_counted_and_reserved(server_is, caller_of, model):
    server_is(writes_cache=True)
    prices, text = {"input_usd": 2, "output_usd": 0}, "x" * 100_000
    caller = caller_of("chat:gpt", budget_usd=0.26, **prices)

    caller.complete("", text, 5)

    written = model.exchanges[0].bill.written
    assert caller.meter.usage.cache_write_tokens == written > 0
    assert caller.meter.usage.cost_usd == pytest.approx(2.5 * written / 1e6)
    with pytest.raises(OutOfBudget):
        caller_of("chat:gpt", budget_usd=0.24, **prices).complete("", text, 5)


@pytest.mark.parametrize(
    ("url", "name", "dollars"),
    [
        (None, "gpt-6-sol", 0.26),
        ("https://openrouter.ai/api/v1", "openai/gpt-6-sol", 0.26),
        ("https://a.openai.azure.com/openai/v1", "gpt-6-sol", 0.26),
        ("https://generativelanguage.googleapis.com/v1beta", "gemini-3-flash-preview", 0.053),
        ("https://generativelanguage.googleapis.com", "models/gemini-3-flash-preview", 0.053),
        ("https://eu.api.openai.com/v1", "gpt-6-sol", 0.286),
        ("https://openrouter.ai/api/v1", "nobody/nothing", 1.95),
        ("https://gateway.example/v1", "gpt-6-sol", 1.95),
        ("https://gateway.example/v1", "openai/o1-pro", 15.6),
    ],
)
def test_a_provider_that_is_known_by_its_address_has_its_own_prices(url, name, dollars):
    spec = describe(f"there:{name}", Endpoint(api="openai", url=url))

    assert spec.price(Tokens(output=1000, cache_write=100_000)).cost_usd == pytest.approx(dollars)


@pytest.mark.parametrize("host", ["eu.api.openai.com", "a.openai.azure.com/openai"])
def test_a_model_that_reasons_has_no_temperature_wherever_openai_s_are_served(host):
    endpoint = Endpoint(api="openai", url=f"https://{host}/v1")

    assert not describe("there:gpt-6-sol", endpoint).has_temperature
    assert describe("there:gpt-4.1", endpoint).has_temperature


def test_a_small_window_is_learnt_from_the_server_once(server_is, caller_of, model, calls):
    server_is(window=4096)
    caller = caller_of("chat:small")

    assert (ask(caller), ask(caller), caller.complete("", "Hi").stop) == (WORD, WORD, "finished")
    assert len(calls) == 4
    assert all(3000 < limit < 4096 for limit in limits(model))
    with pytest.raises(RequestTooLarge, match="does not fit"):
        ask(caller, "x" * 20_000)


def test_input_that_is_denser_than_it_looks_gets_a_shorter_reply(server_is, caller_of, model):
    server_is(window=4096)

    caller_of("chat:small").complete("", '"' * 6500)  # the stand-in counts each quote's escape

    assert limits(model) == [512]


@pytest.mark.parametrize("sizes", [{}, {"context_tokens": 128_000}], ids=["unknown", "overstated"])
@pytest.mark.parametrize(
    ("window", "text"), [(4321, "word " * 5000), (4096, "x" * 17_000), (3999, "x" * 17_000)]
)
def test_a_reply_to_input_that_the_server_cut_is_not_used(
    server_is, caller_of, sizes, window, text
):
    server_is(reads_at_most=window)
    caller = caller_of("chat:small", **sizes)

    assert ask(caller, text[:14_000]) == WORD
    with pytest.raises(RequestTooLarge, match=f"read only {window:,} tokens"):
        ask(caller, text)


def test_input_that_only_happens_to_be_as_long_as_a_window_is_used(caller_of, model):
    caller = caller_of("chat:small")
    caller.complete("", "x" * 4000)
    framing = model.exchanges[0].bill.fresh - 1000

    assert caller.complete("", "x" * 4 * (4096 - framing)).stop == "finished"
    assert (model.exchanges[1].bill.fresh, limits(model)[2:]) == (4096, [1])


def test_a_reply_is_not_used_if_the_server_dropped_an_earlier_message(server_is, caller_of):
    def conversation(words):
        turns = [("user", "word " * words), ("assistant", "More?"), ("user", "more " * 500)]
        return ModelRequest(system="", messages=tuple(Message(r, (Text(t),)) for r, t in turns))

    server_is(reads_at_most=4096)
    caller = caller_of("chat:small")

    assert caller.call(conversation(2000)).stop == "finished"
    with pytest.raises(RequestTooLarge, match="read only"):
        caller.call(conversation(3000))


def test_a_model_that_cannot_think_is_asked_again_without_an_effort(server_is, caller_of):
    server_is(can_think=False)
    caller = caller_of("chat:small", effort="high")

    assert ask(caller) == WORD
    assert "does not take `effort: high`" in caller.meter.notices[-1]


def test_an_error_in_place_of_a_reply_at_the_limit_is_a_reply_at_the_limit(caller_of, model):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    model.answers[""] = lambda _: api_error(400, "invalid_request_error", said)
    caller = caller_of("chat:small")

    assert caller.complete("", "Hi", 16).stop == "length"
    assert caller.meter.usage.output_tokens == 16


def test_thinking_before_a_tool_call_is_passed_over(caller_of, model):
    call = '{"call": {"tool": "submit", "arguments": {"word": "</think>"}}}'
    model.answers["submit"] = lambda _: f"<think>Perhaps {{}}.</think>{call}"

    assert ask(caller_of("chat:small")) == {"word": "</think>"}
