import re
import signal
from datetime import datetime, timedelta

import pytest

from bench.stand_ins.github.accounts import timestamp
from bench.stand_ins.model.server import api_error
from bot.pulls.dispatcher import REPLIES_IN_A_FLOOD
from tests.action.runner import Runner
from tests.support.people import Page
from tests.support.project import leaders
from tests.support.script import BEST, CONFIG, SEED
from tests.support.waiting import eventually


@pytest.fixture
def runner(tmp_path, github, model):
    return Runner(tmp_path, github, model)


@pytest.fixture
def page(github, script):
    return Page.open(github)


def test_a_run_then_more_undo_and_apply_each_in_a_process_of_its_own(runner, page):
    first = runner.comment(page, "/simmer iterations=1")
    assert (first.status, page.read()) == (0, f"{SEED}change 1\n")
    assert float(first.outputs.pop("cost")) == round(page.record()["usage"]["cost_usd"], 4)
    assert first.outputs == {
        "status": "done",
        "verdict": "confirmed",
        "best": "1",
        "composite": "5.33",
        "score": "",
        "baseline-score": "",
        "branch": "simmer-pr1-run1",
    }
    assert "| Iter |" in first.summary
    assert page.replies("result")[0] in first.summary

    assert runner.comment(page, "/simmer more 2").outputs["best"] == "3"
    assert page.read() == BEST
    runner.comment(page, "/simmer undo")
    assert page.read() == f"{SEED}change 1\n"
    runner.comment(page, "/simmer apply 2")
    assert page.read() == f"{SEED}change 1\nchange 2\n"
    runner.comment(page, "/simmer apply 1")
    assert page.read() == f"{SEED}change 1\n"

    assert page.subjects() == [
        "simmer: iteration 1, step 1",
        "simmer: iteration 3, step 3",
        "simmer: undo, back to iteration 1",
        "simmer: iteration 2, step 2",
        "simmer: iteration 1, step 1",
    ]
    assert [reply[:14] for reply in page.replies("result")] == [
        "### ✅ Confirme",
        "### ✅ Confirme",
        "↩️ **Undone** ",
        "✅ **Landed** o",
        "✅ **Landed** o",
    ]
    assert not any("actions" in run for run in page.repository.check_runs.values())
    assert runner.start(page.pull.close()).finish().status == 0
    assert page.run_ref() not in page.store.refs()


def test_a_label_a_dispatch_and_a_review_comment_each_start_a_command(runner, page):
    announce = page.repository.announce
    label = announce("pull_request", "labeled", "maintainer", pull_request=page.pull.json())
    dispatch = announce("workflow_dispatch", "", "maintainer")

    assert runner.start(label).finish().outputs["status"] == "ignored"
    runner.start(label, SIMMER_COMMAND="/simmer iterations=1 apply=manual").finish()
    assert page.read() == SEED
    runner.start(dispatch, SIMMER_COMMAND="apply", SIMMER_PULL_REQUEST="1").finish()
    assert page.read() == f"{SEED}change 1\n"
    runner.comment(page, "/simmer undo", path="pitch.md", line=1)
    assert page.read() == SEED


def test_the_exit_status_is_honest(runner, github, script):
    page = Page.open(github, config=f"{CONFIG}until: 9\niterations: 1")

    assert runner.comment(page, "Nice work").status == 0
    assert runner.comment(page, "/simmer", login="stranger").status == 2
    assert runner.comment(page, "/simmer").status == 1
    assert runner.comment(page, "/simmer", {"ANTHROPIC_API_KEY": ""}).status == 2
    assert "Set `ANTHROPIC_API_KEY`" in page.replies()[-1]
    assert runner.start(page.delivery).finish().status == 2  # run again, with the key


def test_a_run_cannot_slip_past_the_concurrency_group_as_a_stop(runner, github, model):
    page = Page.open(github, {"stopwords.md": SEED})

    assert "takes this for a stop" in runner.comment(page, "/simmer stopwords.md").summary


def test_closing_the_pull_request_ends_its_run_and_leaves_no_branch(runner, page, script):
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    job = runner.start(page.delivery)
    gate.wait()

    page.pull.close()

    assert job.finish().outputs["status"] == "stopped"
    assert "was closed" in page.reply(key)
    assert page.run_ref() not in page.store.refs()
    gate.open()


def test_a_stop_given_while_a_label_s_job_starts_up_counts(runner, page, model):
    labelled = page.pull.json() | {"updated_at": timestamp()}
    label = page.repository.announce("pull_request", "labeled", "maintainer", pull_request=labelled)
    page.say("/simmer stop")

    assert runner.start(label, SIMMER_COMMAND="/simmer").finish().outputs["status"] == "stopped"
    assert model.exchanges == []


def test_a_stop_reaches_the_running_job_and_a_displaced_command_is_still_served(
    runner, page, script
):
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    running = runner.start(page.delivery)
    gate.wait()
    page.say("/simmer stop", "stranger")
    edited = page.pull.store_comment("A remark.", "maintainer")
    edited |= {"updated_at": "2999-01-01T00:00:00Z", "body": "/simmer stop"}
    waiting = page.say("/simmer plan")
    page.reply(waiting, "queued")
    assert running.process.poll() is None

    stop = runner.comment(page, "/simmer stop")

    assert running.finish().outputs["status"] == "stopped"
    assert "Best so far" in page.reply(key)
    assert "before it began" in page.reply(waiting)
    assert stop.status == 0
    gate.open()


def test_a_job_serves_the_command_whose_job_it_displaced(runner, page, script):
    gate = script.gate_at_iteration(1)
    page.say("/simmer iterations=1 apply=manual")
    running = runner.start(page.delivery)
    gate.wait()
    displaced = page.say("/simmer apply")
    gate.open()
    running.finish()

    runner.comment(page, "Is /simmer worth it?", login="stranger")

    assert "Landed" in page.reply(displaced)


def test_a_displaced_command_that_was_edited_is_not_carried_out(runner, page, model):
    key = page.say("/simmer plan")
    page.pull.comments[-1] |= {"updated_at": "2999-01-01T00:00:00Z", "body": "/simmer"}
    page.pull.store_comment(f"<!-- simmer:queued:{key} -->\nQueued.", "github-actions[bot]")

    runner.comment(page, "/simmer help")

    assert "was edited while it waited" in page.reply(key)
    assert model.exchanges == []


def test_a_displaced_summary_is_carried_out_unless_it_was_edited(runner, page):
    edited, intact = (page.pull.store_review("/simmer help", "maintainer")["id"] for _ in "12")
    page.pull.reviews_edited_at[edited] = "2999-01-01T00:00:00Z"
    for review in (edited, intact):
        page.pull.store_comment(f"<!-- simmer:queued:summary-{review} -->", "github-actions[bot]")

    runner.comment(page, "Is /simmer worth it?")

    assert "was edited while it waited" in page.reply(f"summary-{edited}")
    assert "### Simmer" in page.reply(f"summary-{intact}")


def test_a_cancelled_job_leaves_a_final_comment(runner, page, script):
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    job = runner.start(page.delivery)
    gate.wait()

    job.process.send_signal(signal.SIGINT)

    assert job.finish().outputs["status"] == "stopped"
    assert "The job was cancelled" in page.reply(key)
    gate.open()


def test_outside_text_cannot_become_a_workflow_command(runner, github, script):
    evaluator = "echo ::error::planted; echo '##[error]planted'; env"
    page = Page.open(github, config=f'{CONFIG}iterations: 1\nevaluator: "{evaluator}"')
    planted = api_error(529, "overloaded_error", "\n::error::planted ##[error]planted")
    script.instead("submit_verdict", planted, times=1)

    job = runner.comment(page, "/simmer")

    first, *middle, last = job.log.splitlines()
    assert last == f"::{re.fullmatch('::stop-commands::([0-9a-f]{32})', first)[1]}::"
    assert "planted" in job.log
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in middle)
    assert "GITHUB_" not in leaders(page.record())[0]["evidence"]["evaluator"]["output"]


def test_a_fork_s_code_never_runs(runner, github, script):
    page = Page.open(github, config=f"{CONFIG}iterations: 1\nevaluator: 'true'", is_fork=True)

    runner.comment(page, f"/simmer sha={page.base}", {"SIMMER_ALLOW_FORK_COMMANDS": "true"})

    assert "evaluator" not in leaders(page.record())[0]["evidence"]


def test_a_stop_that_the_running_job_saw_first_gets_a_true_answer(runner, page, script, github):
    statuses = []

    def record(call, proceed):
        answer = proceed()
        if call.method == "GET" and call.path.startswith("/api/"):
            statuses.append(answer.status)
        return answer

    github.server.interceptors.append(record)
    gate = script.gate_at_iteration(2)
    page.say("/simmer")
    running = runner.start(page.delivery)
    gate.wait()
    page.say("/simmer", "stranger")  # it never gets a reply
    eventually(lambda: statuses[-12:] == [304] * 12, "polls that cost nothing")

    stop = page.pull.store_comment("/simmer stop", "maintainer")
    stop["updated_at"] = timestamp(
        datetime.fromisoformat(stop["created_at"]) + timedelta(seconds=1)
    )

    assert running.finish().outputs["status"] == "stopped"
    assert "Stopping" in runner.start(page.pull.announce_comment(stop)).finish().summary
    assert "Nothing is running" in runner.comment(page, "/simmer stop").summary
    gate.open()


def test_a_stop_between_two_looks_still_keeps_a_run_from_landing(runner, page, script, github):
    def stop_at_the_closing_commit(call, proceed):
        answer = proceed()
        is_saved = call.path.endswith("receive-pack") and page.run_ref() in page.store.refs()
        if is_saved and page.record()["status"] == "done":
            page.pull.store_comment("/simmer stop", "maintainer")
        return answer

    github.server.interceptors.append(stop_at_the_closing_commit)

    job = runner.comment(page, "/simmer iterations=1", {"SIMMER_RETRY_SECONDS": "10"})

    assert "asked for the stop" in job.summary
    assert page.read() == SEED


def test_commands_in_a_review_s_summary_queue_and_stop(runner, page, script):
    gate = script.gate_at_iteration(1)
    page.say("/simmer")
    running = runner.start(page.delivery)
    gate.wait()
    waiting = f"summary-{page.pull.store_review('/simmer plan', 'maintainer')['id']}"
    page.reply(waiting, "queued")

    stop = page.pull.announce_review(page.pull.store_review("/simmer stop", "maintainer"))

    assert running.finish().outputs["status"] == "stopped"
    assert "Stopping" in runner.start(stop).finish().summary
    assert "before it began" in page.reply(waiting)
    gate.open()


def test_a_flood_of_strangers_gets_no_further_reply(runner, page):
    for n in range(REPLIES_IN_A_FLOOD):
        page.pull.store_comment(f"<!-- simmer:result:comment-{n} -->\nNo.", "github-actions[bot]")

    assert runner.comment(page, "/simmer", login="stranger").status == 2
    assert len(page.replies()) == REPLIES_IN_A_FLOOD
