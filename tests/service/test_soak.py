import itertools
import random
import re
from collections import Counter

from bot.demo.loopback import Answer
from bot.demo.model.server import api_error
from tests.support.people import Page
from tests.support.waiting import eventually

COMMANDS = {
    "/simmer iterations=1": 4,
    "/simmer iterations=2 apply=manual": 1,
    "/simmer more 1": 2,
    "/simmer apply": 2,
    "/simmer undo": 2,
    "/simmer stop": 1,
    "/simmer plan": 2,
    "/simmer help": 2,
    "/simmer iteratons=2": 2,
}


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

    service = start_service()
    github.server.interceptors.append(unreliable_github)
    model.server.interceptors.append(unreliable_model)
    pages = [Page.open(github) for _ in range(25)]
    asked = [(page, page.say("/simmer iterations=1")) for page in pages]
    for text in choices.choices(list(COMMANDS), list(COMMANDS.values()), k=200 - len(asked)):
        page = choices.choice(pages)
        asked.append((page, page.say(text)))

    eventually(lambda: all(page.replies("result", key) for page, key in asked), seconds=250)
    eventually(lambda: not list(service.directory.glob(".simmer/workers/*/scratch/*")))

    assert min(failures["github"], failures["model"]) > 10
    assert [len(page.replies("result", key)) for page, key in asked] == [1] * 200
    assert max(len(page.replies("trajectory", key)) for page, key in asked) == 1
    for page in pages:
        assert not any("⏳" in reply or "error of its own" in reply for reply in page.replies())
        log = page.store.text("log", f"{page.base}..{page.pull.ref}")
        moves = re.findall(r"Simmer-Run: (\S+)\s+Simmer-Iteration: (\w+)", log)
        assert all(earlier != later for earlier, later in itertools.pairwise(moves))
