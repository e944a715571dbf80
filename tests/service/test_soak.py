import itertools
import random
import re
from collections import Counter

import pytest

from bench.stand_ins.model.explainer import explanation
from bench.stand_ins.model.server import api_error
from bot.demo.loopback import Answer
from tests.service import few_cases
from tests.support import halving
from tests.support.people import Page
from tests.support.script import CONFIG
from tests.support.waiting import eventually

COMMANDS = {
    "/simmer iterations=1": 2,
    "/simmer iterations=1 cases=cases.csv": 1,
    "/simmer iterations=1 apply=suggest": 1,
    "/simmer variants=2": 1,
    "/simmer iterations=2 apply=manual": 1,
    "/simmer more 1": 1,
    "/simmer more, be brief, 1 round": 1,
    "/simmer why was that kept?": 1,
    "/simmer undo 1": 1,
    "/simmer apply": 2,
    "/simmer undo": 2,
    "/simmer stop": 1,
    "/simmer plan": 2,
    "/simmer help": 2,
    "/simmer iteratons=2": 2,
}


@pytest.mark.soak
def test_200_commands_with_one_call_in_ten_failing_each_end_once(
    github, start_service, script, model
):
    choices, chaos, failures = random.Random(1), random.Random(2), Counter()

    def unreliable_github(call, proceed):
        if chaos.random() >= 0.1:
            return proceed()
        failures["github"] += 1
        if chaos.random() < 0.5:  # it took effect all the same
            proceed()
        return Answer(502, {"message": "Bad Gateway"})

    def unreliable_model(call, proceed):
        if chaos.random() >= 0.1:
            return proceed()
        failures["model"] += 1
        return api_error(chaos.choice([429, 500, 529]), "api_error", "Try again")

    model.answers |= {"": few_cases.under_test, "submit_answer": explanation}
    halving.beside_other_runs(script)
    service = start_service()
    github.server.interceptors.append(unreliable_github)
    model.server.interceptors.append(unreliable_model)
    setups = [(halving.files(), config) for config in (halving.MEND, halving.BY_A_SHORTCUT)]
    setups += [(None, CONFIG)] * 20 + [(None, few_cases.THROUGH_A_PROGRAM)] * 3
    pages = [Page.open(github, *setup, main=few_cases.files()) for setup in setups]
    asked = [(page, page.say("/simmer iterations=1")) for page in pages]
    gated = [(page, page.say("/simmer iterations=0")) for page in pages[-3:]]
    asked += gated
    for text in choices.choices(list(COMMANDS), list(COMMANDS.values()), k=200 - len(asked)):
        page = choices.choice(pages)
        asked.append((page, page.say(text)))

    eventually(lambda: all(page.replies("result", key) for page, key in asked), seconds=1500)
    eventually(lambda: not list(service.directory.glob(".simmer/workers/*/scratch/*")))

    assert min(failures["github"], failures["model"]) > 10
    assert [len(page.replies("result", key)) for page, key in asked] == [1] * 200
    assert max(len(page.replies("trajectory", key)) for page, key in asked) == 1
    mended, held = (page.replies("result", key)[0] for page, key in asked[:2])
    assert "2 model-written tests passed" in mended and "**Landed**" in mended
    assert "test_seven" in held and "**Landed**" not in held
    for page, key in gated:
        checks = [it for it in page.repository.check_runs.values() if it["external_id"] == key]
        assert [it["status"] for it in checks] in (["completed"], [])  # a stop may come first
    for page in pages:
        markers = [review["body"].partition("\n")[0] for review in page.pull.reviews]
        assert len(markers) == len(set(markers))  # one for each command, and `more` suggests too
        assert not any("⏳" in reply or "error of its own" in reply for reply in page.replies())
        log = page.store.text("log", f"{page.base}..{page.pull.ref}")
        moves = re.findall(r"Simmer-Run: (\S+)\s+Simmer-Iteration: (\w+)", log)
        assert all(earlier != later for earlier, later in itertools.pairwise(moves))
