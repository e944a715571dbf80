"""Running a prompt on one message, through both APIs."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from bench.in_process_model import InProcessModel
from bench.stand_ins.model.server import Turn, api_error
from bot.concurrency import Halt, Stopped, spawn
from bot.demo.loopback import Answer
from bot.errors import Refusal
from bot.model.caller import sharing_a_prefix
from bot.model.meter import OutOfBudget
from bot.model.transport import ModelUnavailable
from tests.model.asking import in_turn
from tests.support.waiting import PATIENCE_SECONDS, eventually

HALF = [{"type": "text", "text": "half"}]


def test_the_prompt_and_the_message_arrive_and_the_text_comes_back(caller, model):
    model.answers[""] = lambda question: f"{question.request['system']}|{question.text}"

    assert caller.complete("Be brief.", "héllo", 50, None).text == "Be brief.|héllo"
    assert model.exchanges[0].question.request["max_tokens"] == 50


@pytest.mark.parametrize(("reason", "stop"), [("max_tokens", "length"), ("refusal", "refusal")])
def test_a_reply_that_is_cut_off_or_refused_is_not_repeated(caller, model, reason, stop):
    model.answers[""] = in_turn(Turn(HALF, reason))

    reply = caller.complete("", "Hi", 5, None)

    assert (reply.text, reply.stop) == ("half", stop)


@pytest.mark.parametrize(
    "failure",
    [Turn(HALF, None), Turn(HALF, None, "overloaded_error"), api_error(503, "api_error", "Away")],
    ids=["cut", "mid-stream error", "503"],
)
def test_a_passing_failure_is_tried_again(caller, model, failure):
    model.answers[""] = in_turn(failure, "whole")

    assert caller.complete("", "Hi", 5, None).text == "whole"


def test_half_a_character_does_not_spoil_the_text(caller, model):
    model.answers[""] = lambda _: "a\ud83db"

    assert caller.complete("", "Hi", 5, None).text == "a\ufffdb"


def test_the_length_limit_does_not_shrink_to_fit_the_budget(caller_of, model):
    with pytest.raises(OutOfBudget):
        caller_of(budget_usd=0.009).complete("", "Hi", 1000, None)

    assert model.exchanges == []


@pytest.mark.parametrize("name", ["claude-haiku-4-5", "messages:small", "chat:small"])
def test_a_temperature_is_sent_where_the_model_has_one(caller_of, model, name):
    caller_of(name).complete("", "Hi", 5, 0)

    assert model.exchanges[0].question.request["temperature"] == 0


@pytest.mark.parametrize("name", ["claude-haiku-5-5", "chat:anthropic/claude-opus-4.7"])
def test_a_temperature_is_refused_where_the_model_has_none(caller_of, calls, name):
    with pytest.raises(Refusal, match="has no `temperature`"):
        caller_of(name).complete("", "Hi", 5, 0.5)

    assert calls == []


def test_a_temperature_past_claude_s_range_is_refused(caller_of, calls):
    with pytest.raises(Refusal, match="from 0 to 1"):
        caller_of("claude-haiku-4-5").complete("", "Hi", 5, 1.5)

    assert calls == []


def test_tasks_that_share_a_prefix_wait_for_the_first_one_s_reply_and_not_its_end(caller, model):
    has_started = threading.Event()

    def first():
        caller.complete("", "Hi", 5)
        return has_started.wait(PATIENCE_SECONDS)

    def second():
        has_started.set()
        return len(model.exchanges)

    assert [future.result() for future in sharing_a_prefix([first, second])] == [True, 1]


def test_a_rate_limit_that_one_call_meets_holds_back_the_others(caller, model):
    limit = api_error(429, "rate_limit_error", "Slow down", **{"retry-after": "0.5"})
    model.answers[""] = in_turn(limit, *["ok"] * 4)
    first = replace(caller, halt=Halt())
    first.halt.sleep = first.halt.set  # it gives up as soon as it has heard of the limit

    with pytest.raises(Stopped):
        first.complete("", "Hi", 5, None)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: caller.complete("", "Hi", 5, None), range(4)))

    limited, *others = model.exchanges
    assert min(exchange.began for exchange in others) >= limited.began + 0.5


def test_a_long_rate_limit_fails_the_other_calls_without_sending_them(caller, model):
    model.answers[""] = in_turn(api_error(429, "rate_limit_error", "No", **{"retry-after": "900"}))

    for _ in range(2):
        with pytest.raises(ModelUnavailable, match=r"a wait of \d{3} seconds"):
            caller.complete("", "Hi", 5, None)

    assert len(model.exchanges) == 1


@pytest.mark.parametrize("seconds_between_pings", [0.02, None], ids=["pings", "silence"])
def test_a_stop_closes_a_stream_that_says_nothing(caller, model, seconds_between_pings):
    began, over = threading.Event(), threading.Event()

    def pings():
        while not over.is_set():
            yield b": ping\n\n"
            began.set()
            over.wait(seconds_between_pings)

    def our_threads():
        return [t for t in set(threading.enumerate()) - before if "process_request" not in t.name]

    before = set(threading.enumerate())
    model.answers[""] = lambda _: Answer(200, pings(), {"Content-Type": "text/event-stream"})
    call = spawn(lambda: caller.complete("", "Hi", 1000, None))
    assert began.wait(PATIENCE_SECONDS)
    time.sleep(0.1)

    caller.halt.set("Stop.")

    assert isinstance(call.exception(PATIENCE_SECONDS), Stopped)
    eventually(lambda: not our_threads())
    over.set()
    assert caller.meter.usage.output_tokens == 1000


def test_the_stand_in_without_a_server_answers_in_text(caller_of):
    caller = replace(caller_of(), transport=InProcessModel(lambda question: question.text.upper()))

    assert caller.complete("", "hi", None, None).text == "HI"


def test_half_a_character_in_a_case_is_sent_as_a_replacement(caller, model):
    model.answers[""] = lambda question: question.text

    assert caller.complete("\udc80", "a\ud83db", 5, None).text == "a\ufffdb"


def test_a_connection_that_breaks_in_mid_reply_is_tried_again(caller, model):
    broken = {"Content-Type": "text/event-stream", "Content-Length": "9999"}
    model.answers[""] = in_turn(Answer(200, iter([b": ping\n\n"]), broken), "whole")

    assert caller.complete("", "Hi", 5, None).text == "whole"
