"""A job that is killed in a model call, and then run again."""

import re

import pytest

from tests.action.runner import Runner
from tests.support.people import Page
from tests.support.script import CONFIG
from tests.support.waiting import eventually


@pytest.fixture
def runner(tmp_path, github, model):
    return Runner(tmp_path, github, model)


def kill_in_iteration(n, runner, page, script):
    gate = script.gate_at_iteration(n)
    job = runner.start(page.delivery)
    gate.wait()
    job.process.kill()
    job.process.wait()
    gate.open()


def spending_refs(page):
    return [ref for ref in page.store.refs() if "-running-" in ref]


@pytest.mark.parametrize("is_fork", [False, True])
def test_what_the_lost_call_cost_is_counted(runner, github, script, is_fork):
    page, undisturbed = (Page.open(github, is_fork=is_fork) for _ in "12")
    usual = runner.comment(undisturbed, "/simmer iterations=2")
    assert "interruption" not in usual.summary
    page.say("/simmer iterations=2")
    kill_in_iteration(2, runner, page, script)

    again = runner.start(page.delivery).finish()

    lost = float(re.search(r"up to \\?\$([\d.]+) for work that an interruption", again.summary)[1])
    assert lost > 0
    extra = float(again.outputs["cost"]) - float(usual.outputs["cost"])
    assert extra == pytest.approx(lost, abs=0.02)
    assert spending_refs(page) == spending_refs(undisturbed) == []


def test_running_a_job_again_gives_it_no_fresh_budget(runner, github, script):
    page = Page.open(github, config=f"{CONFIG}iterations: 1\nbudget_usd: 0.3")
    page.say("/simmer")
    gate = script.gate_at_iteration(1)

    for _ in range(10):
        gate.reached.clear()
        job = runner.start(page.delivery)
        eventually(lambda job=job: gate.reached.is_set() or job.process.poll() is not None, "it")
        if not gate.reached.is_set():
            break
        job.process.kill()
        job.process.wait()

    gate.open()
    assert job.finish().outputs["status"] == "out_of_budget"
    assert "an interruption lost" in job.summary


def test_closing_the_pull_request_deletes_what_a_killed_job_left(runner, github, script):
    page = Page.open(github)
    page.say("/simmer")
    kill_in_iteration(1, runner, page, script)
    assert spending_refs(page)

    runner.start(page.pull.close()).finish()

    assert [ref for ref in page.store.refs() if "simmer" in ref] == []
