import re
import threading
from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from bot.concurrency import Halt, Stopped
from bot.errors import Refusal, SimmerError
from bot.evaluate.cases.case import CaseAnswer, CaseError
from bot.evaluate.cases.chance import sign_test
from bot.evaluate.cases.confirmation import level_after
from bot.evaluate.cases.results import CaseResults
from bot.evaluate.cases.runner import CaseRunner
from tests.evaluate.cases.simulation import World, calls_to, is_confirmed, make_cases, no_judge
from tests.support.waiting import PATIENCE_SECONDS

STORED = TypeAdapter(tuple[CaseResults, ...])


def improved(count=120):
    world = World(1, count)
    world.add_pair(fixes=0.4, breaks=0.02)
    return world


def runs(results):
    return len(results.shown) + len(results.held_back)


def whole_run(runner):
    runner.measure("old")
    lead = runner.challenge("new", "old")
    return (lead.fixed, lead.broken, lead.compared, lead.gain), runner.confirm("old", "new")


def test_stored_results_repeat_no_run_and_hold_no_held_back_text():
    world = improved()

    def echo(prompt, case):
        return CaseAnswer(world.ask(prompt, case).text.replace("wrong", f"<{case.input}>"))

    first = CaseRunner(world.cases, calls_to(echo))
    _, confirmation = whole_run(first)
    stored, paid = STORED.dump_json(first.history()), len(world.calls)
    later = world.runner(earlier=STORED.validate_json(stored))

    assert is_confirmed(confirmation)
    assert later.confirm("old", "new") == confirmation
    assert len(world.calls) == paid
    later.compare_on_all("old", "new")
    assert len(world.calls) == len(set(world.calls)) == 240
    assert any(f"<{case.input}>" in stored.decode() for case in first.shown)
    assert not any(f"<{case.input}>" in stored.decode() for case in first.held_back)


def test_only_confirmation_runs_held_back_cases():
    world = improved()
    runner = world.runner()
    runner.challenge("new", "old")

    assert {message for _, message in world.calls} <= {case.input for case in runner.shown}


def test_results_do_not_depend_on_threads_or_the_file_s_order():
    world = improved()
    one = world.runner()
    world.cases.reverse()
    many = world.runner(parallel=8)

    assert whole_run(one) == whole_run(many)
    assert STORED.dump_json(one.history()) == STORED.dump_json(many.history())


def test_another_model_or_an_edited_row_is_run_again():
    world = improved()
    first = world.runner(setup="small")
    first.compare_on_all("old", "old")
    world.cases[0] = replace(world.cases[0], assertions=world.cases[0].assertions * 2)

    assert runs(world.runner(earlier=first.history(), setup="large").results("old")) == 0
    assert runs(world.runner(earlier=first.history(), setup="small").results("old")) == 119


@pytest.mark.parametrize("share", [0, 0.9])
def test_a_case_that_was_run_keeps_its_side_when_the_share_changes(share):
    world = improved()
    first = world.runner()
    first.compare_on_all("old", "old")

    assert world.runner(earlier=first.history(), share=share).held_back == first.held_back


def test_a_shown_case_that_is_due_to_be_held_back_is_replaced_by_one_that_never_ran():
    world = improved()
    due = world.runner().held_back
    first = world.runner(share=0)
    seen = set(first.measure("old").shown)

    later = world.runner(earlier=first.history())
    later.measure("new")

    assert seen & {case.id for case in due}
    assert not seen & {case.id for case in later.held_back}
    assert len(later.held_back) == len(due)
    assert world.runner(earlier=later.history()).held_back == later.held_back


def test_a_hopeless_seed_and_a_much_worse_challenger_cost_little():
    world = improved()
    world.passes["hopeless"] = set()
    runner = world.runner()

    assert runs(runner.measure("hopeless")) == 16
    assert runner.challenge("new", "hopeless").gain > 0
    world.passes["worse"] = set(world.inputs[::5])
    assert runner.challenge("worse", "new").gain < 0
    assert runs(runner.results("worse")) <= 24


def test_a_prompt_that_changes_no_outcome_does_not_win():
    world = improved()
    world.passes["new"] = world.passes["old"]

    assert world.runner().challenge("new", "old").gain <= 0


def test_an_error_is_neither_a_pass_nor_a_gain():
    def ask(prompt, case):
        if prompt == "old" and int(case.input.split()[-1]) % 2:
            raise CaseError("Refused.")
        return CaseAnswer("right")

    runner = CaseRunner(make_cases(20), calls_to(ask))
    forward, back = runner.compare_on_all("old", "new"), runner.compare_on_all("new", "old")

    assert (forward.cases, forward.before, forward.after, forward.errored) == (10, 10, 10, 10)
    assert back.broken == 10
    assert runner.challenge("new", "old").gain == 0


def test_a_seed_that_only_errors_ends_the_run_with_the_cause():
    def ask(*_):
        raise CaseError("Too long for the model.")

    with pytest.raises(SimmerError, match="ended in an error: Too long"):
        CaseRunner(make_cases(120), calls_to(ask)).measure("seed")


def test_two_versions_take_turns_at_going_first():
    asked = []

    def ask(prompt, _):
        asked.append(prompt)
        return CaseAnswer("right")

    CaseRunner(make_cases(24), calls_to(ask), share=0).compare_on_all("old", "new")

    assert asked == ["new"] * 8 + ["old"] * 16 + ["new"] * 16 + ["old"] * 8


def test_an_outage_ends_the_measuring_and_keeps_the_calls_under_way():
    together, progress, calls = threading.Barrier(4, timeout=PATIENCE_SECONDS), [], []

    def ask(_, case):
        calls.append(case)
        if len(calls) > 4 or together.wait() == 0:
            raise SimmerError("Down.")
        return CaseAnswer("right")

    runner = CaseRunner(make_cases(500), calls_to(ask, parallel=4), progress.append)
    with pytest.raises(SimmerError, match="Down"):
        runner.compare_on_all("seed", "seed")

    assert (runs(runner.results("seed")), progress) == (3, [1, 2, 3])
    assert len(calls) <= 7


def test_a_stop_does_not_wait_for_a_call():
    halt, released, replies = Halt(), threading.Event(), ["right", "wrong"]

    def ask(*_):
        if replies:
            return CaseAnswer(replies.pop())
        halt.set("Stopped.")
        released.wait(PATIENCE_SECONDS)
        return CaseAnswer("right")

    runner = CaseRunner(make_cases(20), calls_to(ask, halt, parallel=1))
    with pytest.raises(Stopped):
        runner.measure("seed")

    assert runs(runner.results("seed")) == 2
    released.set()


def test_a_long_or_broken_reply_can_be_stored():
    runner = CaseRunner(make_cases(1), calls_to(lambda *_: CaseAnswer("\ud800" + "x" * 99_999)))

    assert len(STORED.dump_json((runner.measure("seed"),))) < 2500


def test_a_case_with_nothing_to_grade_it_on_is_refused_before_any_call():
    with pytest.raises(Refusal, match="line 2 has nothing to be graded on"):
        CaseRunner([replace(make_cases(1)[0], assertions=())], calls_to(no_judge))


def test_the_sign_test_is_exact():
    assert [sign_test(0, 0), sign_test(4, 0), sign_test(5, 0)] == [1, 1 / 16, 1 / 32]
    assert sign_test(8, 2) == 56 / 1024
    assert sign_test(2000, 1999) == 0.5


def test_rows_that_share_an_input_count_once_in_the_test():
    world = improved()
    world.cases = [
        replace(case, assertions=case.assertions * n) for case in world.cases for n in (1, 2)
    ]

    twice = world.runner().confirm("old", "new").counts
    once = improved().runner().confirm("old", "new").counts
    assert (twice.fixed, twice.p) == (2 * once.fixed, once.p)


def test_few_or_drafted_cases_confirm_nothing_and_say_how_many_would():
    few = improved(30).runner().confirm("old", "new")
    drafted = improved().runner().confirm("old", "new", is_drafted=True)

    assert not is_confirmed(few) and not few.on_held_back
    assert int(re.search(r"would take about (\d+) real cases", few.sentence)[1]) >= 45
    assert not is_confirmed(drafted) and "model-written" in drafted.exposure


def test_a_miss_raises_the_bar_and_all_bars_add_up_to_five_per_cent():
    runner = improved().runner()

    assert is_confirmed(runner.confirm("old", "new"))
    assert "turned down 99 earlier winners" in runner.confirm("old", "new", misses=99).exposure
    assert sum(map(level_after, range(10_000))) <= 0.05
