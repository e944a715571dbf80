"""What a call is charged, against the stand-in's own bill and prices that are written out here."""

from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random

import pytest

from bench.stand_ins.model import cache
from bench.stand_ins.model.cache import Cache
from bench.stand_ins.model.server import Turn, api_error
from bot.demo.model.streaming import tool_use
from bot.model.adjustments import Adjustments
from bot.model.caller import ATTEMPTS
from bot.model.meter import Meter, OutOfBudget
from bot.model.transport import ModelUnavailable
from bot.model.usage import Tokens, Usage
from tests.model.asking import ask, in_turn, limits
from tests.support.script import SEED

WORD = {"word": "hi"}
CALL = tool_use("submit", WORD)
LONG = "word " * 2000
MILLION = 1_000_000


def billed(model):
    """At $2 in, $10 out and $0.10 from the cache."""
    return (
        sum(
            2 * e.bill.fresh
            + 0.1 * e.bill.read
            + 2.5 * (e.bill.written - e.bill.written_for_an_hour)
            + 4 * e.bill.written_for_an_hour
            + 10 * e.output_tokens
            for e in model.exchanges
        )
        / MILLION
    )


def test_a_run_s_bill_is_what_the_api_reported(project, script, model):
    project.write({"pitch.md": SEED * 200})

    usage = project.run()["usage"]

    reported = {
        "requests": len(model.exchanges),
        "input_tokens": sum(e.bill.fresh for e in model.exchanges),
        "output_tokens": sum(e.output_tokens for e in model.exchanges),
        "cache_read_tokens": sum(e.bill.read for e in model.exchanges),
        "cache_write_tokens": sum(e.bill.written for e in model.exchanges),
    }
    assert all(reported.values())
    assert usage == reported | {"cost_usd": pytest.approx(billed(model)), "price_known": True}


def test_thinking_is_paid_for(caller, model):
    model.answers["submit"] = in_turn(Turn([CALL], "tool_use", thinking_tokens=5000))

    ask(caller)

    assert caller.meter.usage.cost_usd == pytest.approx(billed(model))
    assert (billed(model) > 0.05, caller.meter.notices) == (True, ())


@pytest.mark.parametrize("error", [None, "overloaded_error"])
def test_a_stream_that_is_cut_while_thinking_counts_at_its_reservation(caller, model, error):
    model.answers["submit"] = in_turn(Turn([], None, error, thinking_tokens=MILLION), WORD)

    ask(caller)

    assert caller.meter.usage.output_tokens == limits(model)[0] + model.exchanges[1].output_tokens
    assert billed(model) - 1e-9 <= caller.meter.usage.cost_usd < billed(model) + 0.01
    assert "before its bill came" in caller.meter.notices[0]


def test_a_reply_that_calls_the_tool_twice_is_read_to_its_bill(caller_of, model):
    model.answers["submit"] = in_turn(Turn([CALL, CALL], "tool_use", thinking_tokens=27_000), WORD)

    ask(caller := caller_of())

    assert caller.meter.usage.output_tokens > 27_000
    assert caller.meter.usage.cost_usd == pytest.approx(billed(model))


def test_a_call_that_is_turned_away_costs_nothing(caller, model):
    model.answers["submit"] = in_turn(*[api_error(529, "overloaded_error", "Away")] * ATTEMPTS)

    with pytest.raises(ModelUnavailable):
        ask(caller)

    assert caller.meter.usage == Usage()


@pytest.mark.parametrize("text", ["a" * 18_000, "語" * 6000], ids=["ASCII", "Japanese"])
def test_the_budget_holds_even_if_each_byte_is_a_token(caller_of, model, text):
    model.answers["submit"] = lambda _: WORD

    ask(caller_of(budget_usd=0.1), text, cached=True)

    assert 0.095 < (2.5 * 18_000 + 10 * limits(model)[0]) / MILLION <= 0.1


def test_cases_in_base64_cost_at_most_the_budget(caller_of, model, monkeypatch):
    def until_refused(_):
        with pytest.raises(OutOfBudget):
            while True:
                caller.complete("", case)

    monkeypatch.setattr(cache, "tokens_in", lambda value: int(len(str(value)) / 1.35))
    caller, case = caller_of(budget_usd=5), b64encode(Random(0).randbytes(360_000)).decode()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(until_refused, range(8)))

    assert 4 < billed(model) <= 5


def test_parallel_calls_take_turns_and_stay_within_what_is_left(caller_of, model):
    def longest(question):
        return Turn([CALL], "tool_use", thinking_tokens=question.request["max_tokens"])

    def until_refused(_):
        with pytest.raises(OutOfBudget, match=r"budget of \$0.5"):
            while True:
                ask(caller)

    model.answers["submit"], model.seconds_per_call = longest, 0.05
    caller = replace(caller_of(), meter=Meter(Usage(cost_usd=7.1), 7, 0.5, None))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(until_refused, range(8)))

    assert 0.37 < billed(model) <= 0.4
    assert min(limits(model)) >= 2000


def test_a_call_is_not_refused_for_what_its_siblings_only_hold(caller_of, model):
    model.answers[""], model.seconds_per_call = lambda _: "ok", 0.05
    caller = caller_of(budget_usd=0.025)

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: caller.complete("", "Hi", 1000).text, range(8)))

    assert replies == ["ok"] * 8


def test_a_prefix_that_has_expired_once_is_cached_for_an_hour(caller_of, model):
    now = 0
    caller = replace(caller_of(), adjustments=Adjustments(lambda: now))
    model.answers["submit"] = lambda _: WORD

    for now, text in ((0, "a"), (200, "a"), (400, "a"), (701, "a"), (702, "b"), (703, "a")):
        if now == 701:
            model.cache = Cache()
        ask(caller, f"hour {text} {LONG}", cached=True)

    marks = [
        e.question.request["messages"][0]["content"][0]["cache_control"] for e in model.exchanges
    ]
    assert [mark.get("ttl") for mark in marks] == [None, None, None, "1h", None, "1h"]
    assert model.exchanges[3].bill.written_for_an_hour > 2000
    assert caller.meter.usage.cost_usd == pytest.approx(billed(model))
    assert caller.meter.usage.cache_write_tokens == sum(e.bill.written for e in model.exchanges)


def test_the_hour_s_cache_is_reserved_at_its_own_price(caller_of, model):
    clock = iter([0, 301])
    caller = replace(caller_of(), adjustments=Adjustments(lambda: next(clock)))
    model.answers["submit"] = lambda _: WORD
    ask(caller, "x" * 25_000, cached=True)

    ask(replace(caller, meter=Meter(Usage(), 0, 0.16, None)), "x" * 25_000, cached=True)

    assert (4 * 25_000 + 10 * limits(model)[1]) / MILLION <= 0.16


@pytest.mark.parametrize(
    ("name", "given", "dollars"),
    [
        ("claude-opus-5-6", {}, (4, 20, 0.2, 5, 8)),
        ("claude-haiku-4-5@20251001", {}, (1, 5, 0.1, 1.25, 2)),
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", {}, (1, 5, 0.1, 1.25, 2)),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", {}, (1.1, 5.5, 0.11, 1.375, 2.2)),
        ("my-deployment", {}, (15, 75, 1.5, 18.75, 30)),
        ("my-deployment", {"input_usd": 3, "output_usd": 7}, (3, 7, 0.3, 3.75, 6)),
        ("chat:small", {"input_usd": 3, "output_usd": 7}, (3, 7, 3, 3.75, 6)),
        ("chat:gpt-4o", {}, (15, 75, 1.5, 18.75, 30)),
    ],
)
def test_each_kind_of_token_has_its_price(caller_of, name, given, dollars):
    kinds = ("input", "output", "cache_read", "cache_write", "hour_cache_write")
    caller = caller_of(name, **given)

    prices = [caller.price(Tokens(**{kind: 1000})) for kind in kinds]

    assert [1000 * usage.cost_usd for usage in prices] == pytest.approx(dollars)
    assert sum(prices, Usage()).price_known == (dollars[0] != 15)


def test_an_unknown_price_is_told_once_with_its_remedy(caller_of):
    caller = caller_of("chat:small")

    caller.complete("", "Hi", 5)
    caller.complete("", "Hi", 5)

    (notice,) = caller.meter.notices
    assert "`chat:small`" in notice and "`SIMMER_MODELS`" in notice


def test_a_free_model_is_not_held_back_by_the_budget(caller_of, model):
    model.answers["submit"] = lambda _: WORD
    caller = caller_of("chat:small", budget_usd=0.0001, input_usd=0, output_usd=0)

    assert (ask(caller), limits(model), caller.meter.usage.cost_usd) == (WORD, [16_000], 0)
