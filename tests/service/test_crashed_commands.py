"""A kill at each step that is particular to a command. test_crashes has a plain run's steps."""

import itertools
import re
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from bench.stand_ins.model.explainer import explanation
from bot.demo.loopback import Answer
from bot.pulls import gate
from tests.service import few_cases
from tests.support import halving
from tests.support.faults import Gate
from tests.support.people import Page
from tests.support.script import CONFIG, SEED, edits
from tests.support.waiting import eventually

ONCE = f"{SEED}change 1\n"


@dataclass(frozen=True)
class Command:
    text: str
    cuts: list  # each is a pattern for a call, which one of those calls, and which side of it
    holds: Callable  # of the page and the reply, in the end
    needs_a_run: bool = False
    config: str = CONFIG
    files: dict | None = None


def has_passed_the_gate(page, reply):
    checks = [(it["name"], it.get("conclusion")) for it in page.repository.check_runs.values()]
    return checks == [(gate.NAME, "success")] and f"0 of {few_cases.CASES}" in reply


def has_passed_the_challenge(page, reply):
    is_kept_out = "test_challenge.py" not in page.paths() + page.paths(page.run_ref())
    has_landed = halving.SOUND in page.read("half.py") and len(page.subjects()) == 1
    return has_landed and is_kept_out and "2 model-written tests passed" in reply


COMMANDS = [
    Command(
        "/simmer why was {name} changed?",
        [("submit_answer", 1, "before"), ("simmer:result", 1, "after")],
        lambda page, reply: "step 1" in reply and page.read() == ONCE,
        needs_a_run=True,
    ),
    Command(
        "/simmer undo 1",
        [("receive-pack", 1, "before"), ("receive-pack", 1, "after")],
        lambda page, reply: page.read() == SEED and len(page.subjects()) == 2 and "🚫" not in reply,
        needs_a_run=True,
    ),
    Command(
        "/simmer more, be brief, 1 round",
        [("receive-pack", 1, "after")],
        lambda page, _: (
            len(page.record()["iterations"]) == 3
            and len(page.record()["brief"]["instructions"]) == 1
        ),
        needs_a_run=True,
    ),
    Command(
        "/simmer variants=2",
        [("submit_candidate", 2, "before"), ("receive-pack", 2, "after")],
        lambda page, _: (
            [len(it["candidates"]) for it in page.record()["iterations"]] == [1, 2]
            and page.read() == SEED
        ),
    ),
    Command(
        "/simmer iterations=1 apply=suggest",
        [("/reviews", 1, "before"), ("/reviews", 1, "after")],
        lambda page, _: (len(page.pull.reviews), len(page.suggestions)) == (1, 1),
    ),
    Command(
        "/simmer iterations=1 cases=cases.csv",
        [("ticket-", 3, "before"), ("receive-pack", 1, "after"), ("receive-pack", 2, "after")],
        lambda page, _: [it["kept"] for it in page.record()["iterations"]] == [True, True],
    ),
    Command(
        "/simmer iterations=1",
        [("ticket-", 3, "before"), ("receive-pack", 1, "after")],
        lambda page, _: [it["kept"] for it in page.record()["iterations"]] == [True, True],
        config=few_cases.THROUGH_A_PROGRAM,
    ),
    Command(
        "/simmer iterations=0",
        [("check-runs", 1, "after"), ("ticket-", 3, "before"), ("check-runs", 2, "after")],
        has_passed_the_gate,
        config=few_cases.THROUGH_A_PROGRAM,
    ),
    Command(
        "/simmer iterations=1",
        [("submit_tests", 1, "before"), ("receive-pack", 3, "after")],
        has_passed_the_challenge,
        config=halving.MEND,
        files=halving.files(),
    ),
    Command(
        "/simmer iterations=2",
        [("A challenger wrote these tests", 1, "before")],
        lambda page, reply: page.read("half.py") == halving.BUGGY and "test_seven" in reply,
        config=halving.BY_A_SHORTCUT,
        files=halving.files(),
    ),
]


def test_kill_9_at_each_command_s_own_steps(github, start_service, script, model):
    """Each pull request is held at a boundary of its own, and then one kill hits them all."""
    model.answers |= {"": few_cases.under_test, "submit_answer": explanation}
    halving.beside_other_runs(script)
    service, plans = start_service(), {}
    for command in COMMANDS:
        for cut in command.cuts:
            name = f"example/project-{len(plans) + 1}"  # so that a model call shows whose it is
            page = Page.open(github, command.files, command.config, few_cases.files(name))
            page.pull.title, plans[name] = name, (page, command, cut)
    drafts, varied = (
        itertools.count(),
        [n for n, plan in plans.items() if "variants" in plan[1].text],
    )
    script.instead(
        "submit_candidate",
        lambda _: edits(("pitch.md", "", f"{ONCE}draft {next(drafts)}\n")),
        lambda question: question.first("pull-request") in varied,
    )
    earlier = [(p, p.say("/simmer iterations=1")) for p, c, _ in plans.values() if c.needs_a_run]
    for page, key in earlier:
        page.reply(key)
    seen, held, dead, lock = Counter(), set(), Gate(), threading.Lock()

    def hold(call, proceed):
        whole = call.path + call.body.decode(errors="replace")
        named = re.search(r"example/project-\d+", whole)
        if call.method == "GET" or not named:
            return proceed()
        pattern, number, side = plans[named[0]][2]
        with lock:
            seen[named[0]] += pattern in whole
            is_cut = pattern in whole and seen[named[0]] == number
        if not is_cut:
            return proceed()
        if side == "after":
            proceed()
        held.add(named[0])
        dead.hold()
        return Answer(503)

    github.server.interceptors.append(hold)
    model.server.interceptors.append(hold)
    keys = {name: page.say(c.text.format(name=name)) for name, (page, c, _) in plans.items()}
    eventually(lambda: len(held) == len(plans), "every command to reach its cut")

    service.kill()
    github.server.interceptors.remove(hold)
    model.server.interceptors.remove(hold)
    dead.open()
    service = start_service()

    replies = {name: plans[name][0].reply(key) for name, key in keys.items()}
    eventually(lambda: not list(service.directory.glob(".simmer/workers/*/scratch/*")))
    for name, (page, command, cut) in plans.items():
        assert command.holds(page, replies[name]), (command.text, cut, replies[name])
        assert len(page.replies("result", keys[name])) == 1
        assert not any("⏳" in reply for reply in page.replies())
        if "cases=" in command.text:  # only the unsaved iteration's cases may run again
            runs = sum(f"{name} ticket-" in question.text for question in script.asked(""))
            assert runs <= few_cases.CASES * (3 if cut[2] == "before" else 2), cut
    assert service.errors == []
