"""Floods, rate limits and late deliveries, against the stops and closes that must still count."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.github.permissions import USUAL_DENIALS
from tests.support.faults import Gate, fail
from tests.support.people import Page
from tests.support.script import SEED
from tests.support.waiting import PATIENCE_SECONDS, eventually


def calls_to(page, github):
    calls = []

    def record(call, proceed):
        if f"/repos/{page.repository.full_name}/" in call.path:
            calls.append(call)
        return proceed()

    github.server.interceptors.append(record)
    return calls


def hold_up_intake(page, github):
    """Intake takes one repository's commands in turn, so none gets past this one."""
    gate = Gate()

    def hold(call, proceed):
        if "/collaborators/slow/" in call.path:
            gate.hold()
        return proceed()

    github.server.interceptors.append(hold)
    page.say("/simmer", "slow")
    gate.wait()
    return gate


def gate_at_confirmation(script):
    gate = Gate()

    def held(question):
        gate.hold()
        return script.comparison(question)

    script.instead("submit_comparison", held)
    return gate


def test_300_strangers_get_few_replies_and_calls_and_lock_nobody_out(page, installed):
    page.repository.permissions["Colleague"] = "admin"
    calls = calls_to(page, installed)
    began = time.monotonic()
    with ThreadPoolExecutor(2) as strangers:
        list(strangers.map(lambda n: page.pull.comment("/simmer stop", f"u{n}"), range(300)))

    assert "### Simmer" in page.ask("/simmer help", "Colleague")
    assert sum("does not have it" in reply for reply in page.replies()) == USUAL_DENIALS
    assert len(calls) < 35 + (time.monotonic() - began) / 60


def test_a_flood_locks_nobody_out_where_the_writers_cannot_be_listed(page, installed):
    calls = calls_to(page, installed)
    fail(installed.server, "/collaborators$", 403, times=100)

    for _ in range(20):
        page.say("/simmer", "stranger")

    assert "### Simmer" in page.ask("/simmer help")
    assert len(page.replies()) == USUAL_DENIALS + 1
    assert sum("/stranger/" in call.path for call in calls) < 10


@pytest.mark.parametrize("login", ["maintainer", "colleague"])
def test_a_stop_does_not_wait_for_intake(page, installed, script, login):
    page.repository.permissions["colleague"] = "write"
    run, key = script.gate_at_iteration(2), page.say("/simmer")
    run.wait()
    intake = hold_up_intake(page, installed)
    fail(installed.server, "/collaborators/maintainer/", times=10**6)  # their own run needs none

    page.say("/simmer stop", "stranger")
    stop = page.say("/simmer stop", login)

    assert f"`{login}` asked for the stop" in page.reply(key)
    assert page.read() == SEED
    installed.server.interceptors.pop()
    intake.open()
    assert "Stopping" in page.reply(stop)
    run.open()


@pytest.mark.parametrize("can_be_checked", [True, False])
def test_a_stranger_s_stop_holds_a_landing_only_if_they_cannot_be_checked(
    page, installed, script, can_be_checked
):
    run, key = gate_at_confirmation(script), page.say("/simmer iterations=1")
    run.wait()
    intake = hold_up_intake(page, installed)
    fail(installed.server, "/collaborators/someone/", times=0 if can_be_checked else 10**6)

    page.say("/simmer stop", "someone")
    run.open()

    assert ("could not say whether" in page.reply(key)) is not can_be_checked
    assert (page.read() == SEED) is not can_be_checked
    intake.open()


def test_a_stop_under_a_rate_limit_is_obeyed_and_answered_when_the_limit_ends(
    page, installed, script
):
    run, key = gate_at_confirmation(script), page.say("/simmer iterations=1")
    run.wait()
    limit = {"retry-after": "2"}
    limited = fail(installed.server, f"/repos/{page.repository.full_name}/", 429, headers=limit)

    stop = page.say("/simmer stop")
    eventually(lambda: limited)
    run.open()

    assert "**Landed**" not in page.reply(key)
    assert "Stopping" in page.reply(stop)
    assert page.read() == SEED
    assert "⏳" not in page.trajectory


def test_a_stop_ends_the_wait_for_a_call_that_keeps_failing(github, start_service, script):
    service, page = start_service(retry_seconds=2 * PATIENCE_SECONDS), Page.open(github)
    failed = fail(github.server, "GET .*/pulls/1$", 503, times=10**6)
    key = page.say("/simmer")
    eventually(lambda: failed)

    page.say("/simmer stop")

    assert "**Stopped**" in page.reply(key)
    assert service.errors == []


def test_a_stop_in_a_review_s_summary_ends_only_what_came_before_it(page, script):
    late = page.pull.store_review("/simmer stop", "maintainer")
    run, key = script.gate_at_iteration(1), page.say("/simmer iterations=1")
    run.wait()

    page.pull.announce_review(late)
    assert "Nothing is running" in page.reply(f"summary-{late['id']}")
    page.pull.announce_review(page.pull.store_review("/simmer stop", "maintainer"))

    assert "asked for the stop" in page.reply(key)
    run.open()


def test_a_close_that_is_delivered_after_a_reopening_is_ignored(page, installed, script):
    late = page.pull.json() | {"state": "closed"}
    run, key = script.gate_at_iteration(2), page.say("/simmer")
    run.wait()

    page.repository.announce("pull_request", "closed", "maintainer", pull_request=late)
    page.ask("/simmer help")  # admitted after it
    run.open()

    assert "**Landed**" in page.reply(key)
    page.ask("/simmer undo")
    assert page.run_ref() in page.store.refs()


def test_a_run_branch_that_may_not_be_deleted_does_not_keep_the_others(page):
    for number in (1, 2, 3):
        page.store.git("update-ref", page.run_ref(number), page.base)
    page.store.refuse_pushes(page.run_ref(1), "Cannot delete this branch")

    page.pull.close()

    eventually(lambda: [ref for ref in page.store.refs() if "simmer" in ref] == [page.run_ref(1)])
