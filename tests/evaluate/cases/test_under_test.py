"""What the model under test may send in place of an answer, from the wire to the result."""

from collections import Counter

import pytest
from pydantic import TypeAdapter

from bench.stand_ins.model.server import Turn, api_error
from bot.config.schema import CaseSettings
from bot.errors import SimmerError
from bot.evaluate.cases.files import read_cases
from bot.evaluate.cases.results import CaseResults
from bot.evaluate.cases.runner import CaseRunner
from bot.evaluate.cases.under_test import ModelUnderTest
from bot.model.caller import ATTEMPTS
from tests.evaluate.cases.simulation import calls_to
from tests.model.conftest import caller, caller_of, environment  # noqa: F401 - fixtures

STORED = TypeAdapter(tuple[CaseResults, ...])
OVERLOADED = api_error(529, "overloaded_error", "Overloaded")


@pytest.fixture
def runner_of(caller):  # noqa: F811
    def make(wanted, count=12, settings=None, **options):
        text = "input,expected\n" + "".join(f"{n},{wanted}\n" for n in range(count))
        ask = ModelUnderTest(caller, settings or CaseSettings()).ask
        cases = read_cases("a.csv", text.encode(), "old").cases
        return CaseRunner(cases, calls_to(ask), **options)

    return make


def by_prompt(model, **answers):
    model.answers[""] = lambda it: answers[it.request["system"]](int(it.text))


def test_a_reply_that_is_no_answer_never_passes_and_each_kind_is_counted(runner_of, model):
    begun = [{"type": "text", "text": "Well"}]
    replies = [Turn([], "refusal"), " ", Turn(begun, "max_tokens"), "Certainly."]
    by_prompt(model, old=lambda n: "Sorry.", new=lambda n: replies[n % 4])
    runner = runner_of("Certainly.", share=0.5)

    counts = runner.compare_on_all("old", "new")

    assert (counts.after, counts.fixed) == (3, 3)
    assert counts.non_answers_after == {"refused": 3, "empty": 3, "cut off": 3}
    assert "Replies that were refused, and so failed: 0 → 3." in counts.remarks()
    assert "and so failed" in runner.confirm("old", "new").sentence
    earlier = STORED.validate_json(STORED.dump_json(runner.history()))
    later = runner_of("Certainly.", earlier=earlier)
    assert later.compare_on_all("old", "new") == counts


def test_an_answer_has_its_own_cost_and_time(caller, model):  # noqa: F811
    by_prompt(model, old=lambda n: "right")
    ask = ModelUnderTest(caller, CaseSettings()).ask

    answers = [ask("old", case) for case in read_cases("a.csv", b"input\n1\n22222222", "old").cases]

    assert sum(answer.usd for answer in answers) == pytest.approx(caller.meter.usage.cost_usd)
    assert all(answer.usd > 0 and answer.seconds > 0 for answer in answers)


@pytest.mark.parametrize(
    "reply", ["<think>bug or billing?</think>\n\n{}", "bug or billing?\n</think>\n{}"]
)
def test_only_the_answer_is_graded_and_not_the_thinking(runner_of, model, reply):
    by_prompt(model, old=lambda n: reply.format("bug"), new=lambda n: reply.format("billing"))

    counts = runner_of("billing", count=1).compare_on_all("old", "new")
    assert (counts.before, counts.after) == (0, 1)


def test_an_overload_that_passes_is_tried_again(runner_of, model):
    tries = Counter()

    def overloaded_at_first(n):
        tries[n] += 1
        return OVERLOADED if n % 3 == 0 and tries[n] <= ATTEMPTS else "right"

    by_prompt(model, old=overloaded_at_first, new=lambda n: "right")

    counts = runner_of("right", count=6).compare_on_all("old", "new")

    assert (counts.rates, counts.errored) == ("100% (6 of 6) → 100% (6 of 6)", 0)


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_an_overload_that_lasts_is_kept_out_of_the_rates_and_is_not_final(runner_of, model, order):
    by_prompt(model, old=lambda n: "right" if n % 3 else OVERLOADED, new=lambda n: "right")
    first = runner_of("right", share=0.5)

    counts = first.compare_on_all(*order)

    assert (counts.rates, counts.broken) == ("100% (8 of 8) → 100% (8 of 8)", 0)
    assert counts.remarks() == ["4 cases ended in an error, and the rates leave out 4."]
    by_prompt(model, old=lambda n: "right")
    assert runner_of("right", earlier=first.history()).compare_on_all(*order).cases == 12


def test_a_request_that_is_rejected_counts_against_the_newer_prompt(runner_of, model):
    blocked = api_error(400, "invalid_request_error", "blocked")
    by_prompt(model, old=lambda n: "right", new=lambda n: "right" if n else blocked)

    counts = runner_of("right", count=3).compare_on_all("old", "new")

    assert (counts.cases, counts.broken, counts.left_out) == (3, 1, 0)


@pytest.mark.parametrize(
    "step", [lambda it: it.measure("old"), lambda it: it.compare_on_all("old", "old")]
)
def test_a_limit_that_thinking_uses_up_stops_after_the_first_batch(
    runner_of, model, monkeypatch, step
):
    monkeypatch.setattr(model, "thinking_tokens", lambda request: 200)
    by_prompt(model, old=lambda n: "right")

    with pytest.raises(SimmerError, match="thinking counts towards `max_tokens`"):
        step(runner_of("right", 100, CaseSettings(max_tokens=20)))

    assert len(model.exchanges) == 8
