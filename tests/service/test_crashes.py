import itertools
import re
import threading
from collections import Counter
from urllib.parse import urlsplit

import pytest

from bot.demo.loopback import Answer
from bot.service.worker import INTERRUPTIONS
from tests.support.faults import Gate, fail, keep_signals_from_the_main_thread
from tests.support.people import Page
from tests.support.script import BEST, SEED, iteration_of
from tests.support.waiting import eventually


def assert_one_whole_run(page):
    assert (len(page.replies("trajectory")), len(page.replies("result"))) == (1, 1)
    assert "**Landed**" in page.replies("result")[0]
    assert "Confirmed gain" in page.trajectory
    assert page.subjects() == ["simmer: iteration 1, step 1", "simmer: iteration 3, step 3"]
    assert page.read() == BEST
    assert len(page.subjects(page.run_ref())) == 5
    assert [ref for ref in page.store.refs() if "simmer" in ref] == [page.run_ref()]
    assert {run["status"] for run in page.repository.check_runs.values()} == {"completed"}


def step_of(call):
    """The repository and the kind, of a call that writes or is paid for."""
    named = re.search(r"example/project-\d+", call.path + call.body.decode(errors="replace"))
    if call.path == "/v1/messages":
        return named[0], "model"
    if call.method == "GET" or call.path.endswith(("upload-pack", "graphql", "access_tokens")):
        return None
    return named[0], re.search(
        r"receive-pack|reactions|check-runs|comments(?!.*reactions)", call.path
    )[0]


# How many of each a run is sure to make. Progress edits may be skipped when they fall behind.
STEPS = {"reactions": 1, "model": 11, "receive-pack": 6, "comments": 3, "check-runs": 3}


def test_kill_9_before_and_after_every_step_of_a_run(github, start_service, script, model):
    """Each pull request is held at a boundary of its own, and then one kill hits them all."""
    boundaries = [(kind, n) for kind, count in STEPS.items() for n in range(1, count + 1)]
    boundaries += [("result", 1)]
    # A model call leaves nothing behind, so after one is the same as before the next step.
    both_sides = itertools.product(boundaries, ("before", "after"))
    pages = {
        cut: Page.open(github) for cut in both_sides if (cut[0][0], cut[1]) != ("model", "after")
    }
    cuts = {page.repository.full_name: cut for cut, page in pages.items()}
    seen, held, dead, lock = Counter(), set(), Gate(), threading.Lock()

    def hold(call, proceed):
        if not (step := step_of(call)):
            return proceed()
        name, kind = step
        with lock:
            seen[step] += 1
            here = {(kind, seen[step]), ("result", int(b"simmer:result" in call.body))}
        boundary, side = cuts[name]
        if boundary not in here:
            return proceed()
        if side == "after":
            proceed()
        held.add(name)
        dead.hold()
        return Answer(503)

    service = start_service(concurrency=len(pages))
    github.server.interceptors.append(hold)
    model.server.interceptors.append(hold)
    keys = {}
    for page in pages.values():
        page.pull.title = page.repository.full_name  # so that a model call shows whose it is
        keys[page] = page.say("/simmer")
    eventually(lambda: len(held) == len(cuts), "every run to reach its boundary")

    service.kill()
    github.server.interceptors.remove(hold)
    model.server.interceptors.remove(hold)
    dead.open()
    service = start_service(concurrency=len(pages))

    for page, key in keys.items():
        page.reply(key)
    eventually(lambda: not list(service.directory.glob(".simmer/workers/*/scratch/*")))
    for cut, page in pages.items():
        assert_one_whole_run(page)
        asked = [
            e.question
            for e in model.exchanges
            if e.question.first("pull-request") == page.pull.title
        ]
        calls = Counter(question.tool for question in asked)
        (kind, _), side = cut
        overlapped_a_lost_push = (kind, side) == ("receive-pack", "before")
        assert calls["submit_candidate"] <= 3 + 1 + overlapped_a_lost_push, cut
        assert calls["submit_verdict"] <= 4 + 1, cut
    assert service.errors == []


def test_sigterm_hands_over_between_iterations_and_nothing_is_lost_or_repeated(
    github, start_service, script, model
):
    service, page, missed = start_service(), Page.open(github), Page.open(github)
    gate = script.gate_at_iteration(2)
    key, delivery = page.say("/simmer"), page.delivery
    gate.wait()

    service.process.terminate()
    eventually(lambda: "draining" in service.log)
    gate.open()
    assert service.process.wait() == 0
    assert len(page.subjects(page.run_ref())) == 3
    assert page.replies("result") == service.errors == []
    missed_key = missed.say("/simmer help")
    assert missed.delivery.status == 0

    start_service(port=urlsplit(service.url).port)
    github.webhooks.deliver(delivery.event, delivery.payload)

    page.reply(key)
    assert "### Simmer" in missed.reply(missed_key)
    assert_one_whole_run(page)
    assert len(model.exchanges) == 11


def test_a_drain_that_takes_too_long_leaves_in_mid_iteration(github, start_service, script):
    service, page = start_service(drain_seconds=0.5), Page.open(github)
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    gate.wait()

    service.process.terminate()
    assert service.process.wait() == 0
    gate.open()
    start_service()

    page.reply(key)
    assert_one_whole_run(page)


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_sigterm_drains_whichever_thread_receives_it(start_service, command):
    service = start_service(command, prepare=keep_signals_from_the_main_thread)

    service.process.terminate()

    assert service.process.wait() == 0
    assert "draining" in service.log


def test_a_stop_that_meets_a_resumed_run_reports_its_best(github, start_service, script):
    service, page = start_service(), Page.open(github)
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    gate.wait()
    eventually(lambda: "iteration 2 of" in "".join(page.replies()))
    service.kill()
    page.say("/simmer stop")
    stop = page.delivery
    refused = fail(github.server, "GET .*/pulls/1$", 503, times=12)

    start_service()
    github.webhooks.deliver(stop.event, stop.payload)

    assert "Stopped. Best so far" in page.reply(key)
    assert refused
    gate.open()


def test_an_outage_past_all_patience_is_answered_when_it_ends(github, start_service, script, model):
    service, page = start_service(retry_seconds=0.001, takeover_seconds=2), Page.open(github)
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    gate.wait()
    fail(github.server, "/comments", 503, times=10**6)
    gate.open()
    eventually(lambda: "cannot be answered now" in service.log)

    github.server.interceptors.pop()

    page.reply(key)
    assert_one_whole_run(page)
    assert len(model.exchanges) == 11


def test_a_job_that_crashes_again_and_again_fails_with_a_comment(github, start_service, script):
    services, page = [start_service()], Page.open(github)

    def crash(question):
        services[-1].kill()
        return Answer(500)

    script.instead("submit_candidate", crash, lambda question: iteration_of(question) == 2)
    key = page.say("/simmer")
    for _ in range(INTERRUPTIONS):
        eventually(lambda: services[-1].process.poll() or page.replies("result"))
        if not page.replies("result"):
            services.append(start_service(wait=False))

    assert f"interrupted {INTERRUPTIONS} times in a row" in page.reply(key)
    assert "Ended early" in page.trajectory
    assert {run["status"] for run in page.repository.check_runs.values()} == {"completed"}
    assert page.read() == SEED
