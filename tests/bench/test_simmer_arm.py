"""The real `simmer run`, with its sandbox and gateway, against stand-ins for both models."""

import json
import sys
from pathlib import Path

import pytest

from bench.race.apis import without_timings
from bot.demo.loopback import Answer
from bot.demo.model.answers import ANSWERS
from bot.demo.model.question import Question
from bot.demo.model.streaming import tool_use
from bot.errors import SimmerError
from tests.bench.conftest import BETTER, SEED, anthropic_reply, write_cases
from tests.support.script import edits


def propose(stand_in, path):
    answers = ANSWERS | {"submit_candidate": lambda _: edits((path, "", f"{BETTER}\n"))}

    def play_the_role(call, proceed):
        if "tools" not in call.json:
            return proceed()
        stand_in.calls.append(call)
        question = Question(call.json)
        answer = tool_use(question.tool, question.completed(answers[question.tool](question)))
        return Answer(200, anthropic_reply([answer]) | {"stop_reason": "tool_use"})

    stand_in.server.interceptors.append(play_the_role)


def systems(stand_in):
    return {request["messages"][0]["content"] for request in stand_in.requests("small")}


def test_a_confirmed_prompt_lands_and_is_scored_just_as_simmer_sent_it(race, stand_in, folder):
    write_cases(folder / "cases.csv", range(90))
    propose(stand_in, "prompt.md")
    [(_, _, _, runs, *_, verdict)] = race("--arms", "simmer")[2:]
    assert (int(runs), verdict) == (len(stand_in.requests("small")), "confirmed")

    sent = systems(stand_in)
    assert race("--arms", "simmer", "--final", "1")[-1][2:5] == ["50.0%", "100.0%", "100.0%"]
    assert systems(stand_in) == sent


def test_two_steps_are_one_case_run_even_where_the_first_is_unchanged(race, stand_in, folder):
    # Too few held-back cases fail for a gain to be confirmed.
    write_cases(folder / "cases.csv", [*range(0, 84, 2), 1, 3, 5, 7])
    propose(stand_in, "answer.md")
    flags = ("--only", "parity:two-step", "--arms", "simmer")
    [(_, _, _, runs, tokens, *_, verdict)] = race(*flags)[2:]
    second_steps = [it for it in stand_in.requests("small") if "brief notes" not in str(it)]
    assert (runs, tokens) == (f"{len(second_steps):,}", f"{20 * len(second_steps):,}")
    assert verdict == "unconfirmed"
    assert {SEED, f"{BETTER}\n"} < systems(stand_in)
    assert race(*flags, "--final", "1")[-1][2:5] == ["50.0%", "100.0%", "50.0%"]

    asked = stand_in.requests("big")
    assert "Got: It says number" in json.dumps(asked)
    assert " s\\nSent as" in json.dumps(asked)
    assert " s\\nSent as" not in json.dumps(list(map(without_timings, asked)))


def test_simmer_gets_none_of_the_users_keys(race, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the user's own")
    show = f"import os; print(*os.environ.values(), file=open('{Path.cwd()}/seen', 'w'))"
    monkeypatch.setattr("bench.race.arms.simmer_run.COMMAND", (sys.executable, "-c", show))
    with pytest.raises(SimmerError, match="status 0 and no result"):
        race("--arms", "simmer", "--case-context", "4096")
    assert '"context_tokens": 4096' in Path("seen").read_text()
    assert "the user's own" not in Path("seen").read_text()


def test_a_run_that_failed_leaves_no_result(race, stand_in):
    stand_in.server.interceptors.append(
        lambda call, proceed: Answer(401, b"bad key") if call.json["model"] == "big" else proceed()
    )
    with pytest.raises(SimmerError, match=r"ended as `failed`|no result"):
        race("--arms", "simmer")
    assert race("--arms", "none")[2:] == []
