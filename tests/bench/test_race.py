import json
import shlex
import subprocess
from pathlib import Path

import pytest

from bench.race.__main__ import _parser
from bench.race.tasks import find_tasks
from bot.demo.loopback import Answer
from bot.errors import Refusal, SimmerError
from tests.bench.conftest import BETTER, write_cases


@pytest.fixture
def task(folder):
    return find_tasks(folder.parent, [])[0]


def test_an_arm_is_charged_for_its_search_and_not_for_scoring_its_winner(race, task):
    shown, held_back = len(task.shown), f"100.0% of {len(task.held_back)}"
    expected = ["parity", "one-call", held_back, shown, shown * 10, 1, 10, len(BETTER), ""]
    assert race("--arms", "one-call")[2:] == [list(map(str, expected))]


def test_gepa_finds_the_better_prompt_and_spends_its_budget(race):
    [(_, _, held_back, runs, _, calls, *_)] = race("--arms", "gepa")[2:]
    assert held_back.startswith("100.0%")
    assert 60 <= int(runs) < 66
    assert calls == "1"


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
        c for c in task.shown if c.expected == "odd"
    ]
    assert "The expected answer is" in gepa
    assert not any(case.input in one_call + gepa for case in task.held_back)


def test_the_test_cases_are_opened_only_in_the_final(race, folder):
    (folder / "test.csv").unlink()
    assert len(race()) == 4
    with pytest.raises(Refusal, match=r"test\.csv` cannot be read"):
        race("--arms", "none", "--final", "1")


def test_the_final_scores_the_stored_winners(race, stand_in):
    race()
    stand_in.calls.clear()
    assert race("--arms", "none", "--final", "1")[-1][:3] == ["Mean", "100.0%", "100.0%"]
    assert len(stand_in.calls) == 20  # the two winners are the same prompt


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
    assert find_tasks(folder.parent, ["parity"]) == [task]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--arms gpea", "no arm `gpea`"),
        ("--only odd", "no task `odd`. The tasks are parity"),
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
    given |= {"gepa_runs": "9", "iterations": "2", "case_context": "4096"}
    for model in ("optimiser", "case"):
        given |= {f"{model}_{part}": "openai" for part in ("model", "api", "url", "key_env")}
    variables = [f"{name.upper()}={value}" for name, value in given.items()]
    printed = subprocess.check_output(
        ["make", "--dry-run", "--silent", "race", *variables], cwd=Path(__file__).parents[2]
    )
    flags = vars(_parser().parse_args(shlex.split(printed.decode().split("-m bench.race")[1])))
    assert {k: " ".join(v) if isinstance(v, list) else str(v) for k, v in flags.items()} == given
