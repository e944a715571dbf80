"""A list in `case_model`."""

import json
from collections import Counter

import pytest

from bench.stand_ins.model.server import api_error
from bot.evaluate.cases.split import is_held_back
from tests.support.project import simmer

FIRST, SECOND = "claude-sonnet-5-6", "claude-haiku-4-5"
CONFIG = f"cases: cases.csv\ncase_model: [{FIRST}, {SECOND}]\nheld_back: 0.6\niterations: 1\n"
TICKETS = [f"ticket {n}" for n in range(16)]
HELD_BACK = [text for text in TICKETS if is_held_back(text, 0.6)]


@pytest.fixture
def prompted(project, script):
    """A changed prompt passes every case with the first model, and one with the second."""

    def under_test(question):
        is_able = question.request["model"] == FIRST or question.text == HELD_BACK[0]
        return "right" if is_able and "change" in json.dumps(question.request["system"]) else "no"

    script.model.answers[""] = under_test
    script.instead("submit_verdict", {"asi": "Go on."})
    project.write({"cases.csv": "input,expected\n" + "".join(f"{it},right\n" for it in TICKETS)})
    return project


def asked_of_the_second(script):
    return Counter(it.text for it in script.asked("") if it.request["model"] == SECOND)


def test_the_winner_runs_on_each_model_once(prompted, script):
    run = prompted.run(base=CONFIG)

    seed, winner, on_second = run["side_by_side"]["points"]
    assert run["verdict"] == "confirmed"
    assert [it["score"] for it in (seed, winner, on_second)] == [0, 1, 1 / len(HELD_BACK)]
    assert 0 < on_second["usd"] < winner["usd"]
    assert f"C: Iteration 1 on {SECOND}: pass rate" in prompted.said.replace("`", "")
    assert prompted.run("--more", "1", base=CONFIG)["side_by_side"]["points"][-1] == on_second
    assert asked_of_the_second(script) == Counter(HELD_BACK)


def test_a_model_that_fails_does_not_cost_the_verdict(prompted, script):
    rejected = api_error(404, "not_found_error", "no such model")
    script.instead("", rejected, lambda question: question.request["model"] == SECOND)

    run = prompted.run(base=CONFIG)

    assert (run["status"], run["verdict"]) == ("done", "confirmed")
    assert f"on {SECOND}: not measured" in prompted.said.replace("`", "")


def test_a_measurement_runs_each_model_on_all_cases_and_the_plan_says_so(prompted, script):
    prompted.run(base=CONFIG.replace("iterations: 1", "iterations: 0"))
    plan = " ".join(simmer("run", "pitch.md", "--plan").output.replace("`", "").split())

    assert asked_of_the_second(script) == Counter(TICKETS)
    assert f"Runs the winner with {SECOND} too." in plan
