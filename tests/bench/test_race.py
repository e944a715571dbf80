import json
import shlex
import subprocess
import threading
from pathlib import Path

import pytest

from bench.race.__main__ import _parser
from bench.race.tasks import find_tasks
from bot.demo.loopback import Answer
from bot.errors import Refusal, SimmerError
from bot.evaluate.cases.grading import wanted
from tests.bench.conftest import BETTER, SEED, openai_reply, write_cases
from tests.support.waiting import PATIENCE_SECONDS


@pytest.fixture
def task(folder):
    return find_tasks(folder.parent, [])[0]


def test_an_arm_is_charged_for_its_search_and_nothing_else_is_run(race, task, stand_in):
    shown = len(task.shown)
    expected = ["parity", 0, "one-call", shown, shown * 10, 1, 10, len(BETTER), ""]
    assert race("--arms", "one-call")[2:] == [list(map(str, expected))]
    assert len(stand_in.requests("small")) == shown


@pytest.mark.parametrize("name", ["parity", "parity:two-step"])
def test_both_rivals_find_the_better_prompt_and_gepa_spends_its_budget(race, task, name):
    one_call, gepa = race("--only", name)[2:]
    assert int(one_call[3]) == len(task.shown)
    assert 60 <= int(gepa[3]) < 66
    assert race("--only", name, "--final", "1")[-1][2:5] == ["50.0%", "100.0%", "100.0%"]


def test_step_two_gets_only_the_notes_and_gepa_sees_both_steps(race, stand_in):
    race("--only", "parity:two-step", "--arms", "gepa")
    turns = [[turn["content"] for turn in it["messages"]] for it in stand_in.requests("small")]
    assert {user[:8] for system, user in turns[:40] if system == SEED} == {"It says "}
    reflection = stand_in.requests("big")[0]["messages"][0]["content"]
    for part in ("Generated Outputs\nIt says number", "Step 2's output\nIt is odd.", "is 'odd'"):
        assert part in reflection


def test_a_good_seed_is_made_once_for_all_and_charged_to_none(race, stand_in):
    race("--arms", "one-call")
    stand_in.calls.clear()
    rows = race("--only", "parity:good-seed", "--arms", "gepa", "--seeds", "0 1")[2:]
    assert [(row[1], row[5]) for row in rows] == [("0", "0"), ("1", "0"), ("all", "0")]
    assert {call.json["messages"][0]["content"] for call in stand_in.calls} == {BETTER}


def test_a_good_seed_that_is_missing_is_made_only_for_an_arm_that_runs(race):
    with pytest.raises(Refusal, match="no good seed yet"):
        race("--only", "parity:good-seed", "--final", "1")
    race("--only", "parity:good-seed", "--arms", "gepa")
    assert race("--only", "parity:good-seed", "--final", "1")[-1][2] == "100.0%"


def test_each_seed_has_its_own_optimiser_replies_and_gepa_its_own_batches(race, stand_in):
    race("--seeds", "0 1")
    one_call, gepa, one_call_again, gepa_again = stand_in.requests("big")
    assert (one_call == one_call_again, gepa == gepa_again) == (True, False)


def test_cases_are_sent_together(race, stand_in, task):
    together = threading.Barrier(len(task.shown), timeout=PATIENCE_SECONDS)

    def wait_for_the_rest(call, proceed):
        if call.json["model"] == "small":
            together.wait()
        return proceed()

    stand_in.server.interceptors.append(wait_for_the_rest)
    race("--arms", "one-call")
    assert not together.broken


def test_json_earns_its_share_and_gepa_is_told_the_wrong_fields(race, folder, stand_in):
    rows = "".join(f'number {n},"{{""a"": 1, ""b"": 2}}"\n' for n in range(48))
    for name in ("cases.csv", "test.csv"):
        (folder / name).write_text(f"input,expected\n{rows}")
    half = Answer(200, openai_reply({"content": '{"a": 1, "b": 3}'}))
    stand_in.server.interceptors.append(
        lambda call, proceed: half if call.json["model"] == "small" else proceed()
    )
    race("--arms", "gepa", "--gepa-runs", "20")
    assert "wrong, missing or not wanted: b." in str(stand_in.requests("big"))
    assert race("--final", "1")[-1][2:4] == ["50.0%", "50.0%"]


def test_a_case_is_paid_for_once_whichever_arm_asks_and_with_the_same_settings(race, stand_in):
    race()
    requests = stand_in.requests("small")
    assert len(requests) == len(set(map(json.dumps, requests)))
    assert {(r["max_completion_tokens"], r["temperature"]) for r in requests} == {(6, 0)}


def test_a_second_race_pays_nothing_and_counts_the_same(race, stand_in):
    first = race()
    stand_in.calls.clear()
    assert race() == race("--arms", "none") == first
    assert stand_in.calls == []


def test_a_race_that_broke_off_resumes_without_paying_twice(race, stand_in):
    unbroken, paid = race("--arms", "gepa", "--store", "other"), len(stand_in.calls)
    stand_in.calls.clear()
    stand_in.server.interceptors.append(
        lambda call, proceed: proceed() if len(stand_in.calls) < 25 else Answer(402, b"no credit")
    )
    with pytest.raises(SimmerError, match="answered 402: no credit"):
        race("--arms", "gepa")
    stand_in.server.interceptors.clear()
    assert race("--arms", "gepa") == unbroken
    assert len(stand_in.calls) == paid


def test_a_failed_optimiser_call_leaves_no_result(race, stand_in):
    stand_in.server.interceptors.append(
        lambda call, proceed: Answer(401, b"bad key") if call.json["model"] == "big" else proceed()
    )
    with pytest.raises(SimmerError, match="answered 401: bad key"):
        race("--arms", "gepa")
    assert race("--arms", "none")[2:] == []


def test_the_optimiser_sees_failures_and_no_held_back_case(race, stand_in, task):
    race()
    one_call, gepa = map(str, stand_in.requests("big"))
    assert [c for c in task.shown if c.input in one_call] == [
        c for c in task.shown if wanted(c) == "odd"
    ]
    assert "The expected answer is" in gepa
    assert not any(case.input in one_call + gepa for case in task.held_back)


def test_the_test_cases_are_opened_only_in_the_final(race, folder):
    (folder / "test.csv").unlink()
    assert len(race()) == 4
    with pytest.raises(Refusal, match=r"test\.csv` cannot be read"):
        race("--arms", "none", "--final", "1")


def test_the_final_scores_only_the_start_and_the_arms_named(race, stand_in):
    race()
    stand_in.calls.clear()
    assert race("--arms", "none", "--final", "1")[-1] == ["Mean", "all", "50.0%", ""]
    assert len(stand_in.calls) == 20
    assert race("--arms", "gepa", "--final", "1")[-1][2:5] == ["50.0%", "100.0%", "100.0%"]
    assert len(stand_in.calls) == 40  # the two winners are the same prompt


def test_a_result_for_other_cases_or_models_is_not_shown(race, folder):
    race("--arms", "one-call")
    assert race("--arms", "none", "--optimiser-model", "other")[2:] == []
    write_cases(folder / "cases.csv", range(50))
    assert race("--arms", "none")[2:] == []


def test_a_key_goes_only_where_it_is_named_and_is_not_stored(race, stand_in):
    race("--optimiser-key-env", "MINE", MINE="key-one", OPENAI_API_KEY="key-two")
    sent = {(call.json["model"], call.headers.get("authorization")) for call in stand_in.calls}
    assert sent == {("big", "Bearer key-one"), ("small", None)}
    assert not any("key-one" in path.read_text() for path in Path(".simmer").rglob("*.json"))


def test_a_task_saved_by_a_spreadsheet_is_the_same_task(folder, task):
    path = folder / "cases.csv"
    text = path.read_text().replace("input,expected", "Input, Expected") + "\n"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    [saved] = find_tasks(folder.parent, ["parity"])
    assert [case.id for case in saved.shown] == [case.id for case in task.shown]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--arms gpea", "no arm `gpea`"),
        ("--only odd", "no task `odd`. The tasks are parity"),
        ("--only parity:good", "no kind `good`"),
        ("--tasks nowhere", "No folder in `nowhere`"),
        ("--case-key-env UNSET", "Set `UNSET`"),
    ],
)
def test_a_mistake_is_named_before_any_call(race, stand_in, flags, message):
    with pytest.raises(Refusal, match=message):
        race(*flags.split())
    assert stand_in.calls == []


def test_make_passes_a_variable_for_every_flag():
    given = {"tasks": "my tasks", "only": "a b", "arms": "gepa", "store": "s", "final": "1"}
    given |= {"gepa_runs": "9", "seeds": "0 1", "case_context": "4096"}
    for model in ("optimiser", "case"):
        given |= {f"{model}_{part}": "openai" for part in ("model", "api", "url", "key_env")}
    variables = [f"{name.upper()}={value}" for name, value in given.items()]
    printed = subprocess.check_output(
        ["make", "--dry-run", "--silent", "race", *variables], cwd=Path(__file__).parents[2]
    )
    flags = vars(_parser().parse_args(shlex.split(printed.decode().split("-m bench.race")[1])))
    assert {
        k: " ".join(map(str, v)) if isinstance(v, list) else str(v) for k, v in flags.items()
    } == given
