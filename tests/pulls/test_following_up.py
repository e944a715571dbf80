import json

import psutil

from tests.support.people import Page
from tests.support.script import BEST, CONFIG, SEED
from tests.support.waiting import eventually


def test_apply_and_undo_move_the_target_and_a_repeat_changes_nothing(page):
    assert "`apply` is `manual`" in page.ask("/simmer apply=manual")
    assert page.read() == SEED

    page.ask("/simmer apply")
    assert page.read() == BEST
    assert "Nothing was changed" in page.ask("/simmer apply")
    page.ask("/simmer apply 2")
    assert page.read() == f"{SEED}change 1\nchange 2\n"
    page.ask("/simmer undo")
    assert page.read() == BEST
    assert "already undone" in page.ask("/simmer undo")
    assert "no iteration 9" in page.ask("/simmer apply 9")
    assert len(page.subjects()) == 4


def test_more_numbers_on_confirms_against_what_landed_and_lands_the_rest(page, script):
    page.ask("/simmer iterations=1")

    result = page.ask("/simmer more 2")

    assert "composite 5.3 → 7.0 (iteration 3)" in result
    assert "iteration 1 averaged 5.3" in result
    assert page.subjects() == ["simmer: iteration 1, step 1", "simmer: iteration 3, step 3"]
    assert len(script.asked("submit_verdict")) == 4


def test_more_starts_afresh_if_the_author_changed_the_target(page, script):
    page.ask("/simmer iterations=1")
    page.pull.push({"pitch.md": "Rewritten.\n"})

    assert "a new run from your version" in page.ask("/simmer more 1")
    assert page.read() == "Rewritten.\nchange 1\n"
    assert page.record(2)["best"] == 1


def test_the_check_run_s_buttons_apply_and_go_on(page):
    page.ask("/simmer apply=manual iterations=1")
    (check_run,) = page.repository.check_runs.values()
    assert [button["label"] for button in check_run["actions"]] == ["Apply", "Run 3 more"]

    for clicks, button in enumerate(("apply", "more"), 2):
        page.click(check_run, button)
        eventually(lambda: len(page.replies("result")) == clicks)  # noqa: B023

    assert page.read() == f"{SEED}change 1\n"
    assert len(page.record()["iterations"]) == 5


def test_a_second_run_is_queued_and_told_so(page, script):
    gate = script.gate_at_iteration(1)
    first = page.say("/simmer iterations=1 apply=manual")
    gate.wait()
    second = page.say("/simmer iterations=1")

    assert "Queued" in page.reply(second, "queued")
    assert page.replies("trajectory", second) == []
    gate.open()
    assert "Not landed" in page.reply(first)
    assert "Landed" in page.reply(second)


def test_stop_ends_the_run_and_the_queue_with_the_best_so_far(page, script):
    gate = script.gate_at_iteration(2)
    running = page.say("/simmer")
    gate.wait()
    queued = page.say("/simmer")
    page.reply(queued, "queued")
    assert "does not have it" in page.ask("/simmer stop", "stranger")

    assert "Stopping" in page.ask("/simmer stop")

    assert "Stopped. Best so far, not confirmed: composite 4.0 → 5.3" in page.reply(running)
    assert "before it began" in page.reply(queued)
    assert page.subjects() == []
    assert page.record()["status"] == "stopped"
    gate.open()
    assert "Confirmed" in page.ask("/simmer more 2")


def test_stop_with_nothing_running_says_so(page):
    assert "Nothing is running" in page.ask("/simmer stop")


def test_a_stop_that_overtakes_its_run_still_stops_it(page, model):
    late = page.pull.store_comment("/simmer", "maintainer")
    page.ask("/simmer stop")

    page.pull.announce_comment(late)

    assert "before it began" in page.reply(f"comment-{late['id']}")
    assert model.exchanges == []


def test_stop_ends_a_running_evaluator(installed, script, service):
    page = Page.open(installed, config=f"{CONFIG}evaluator: sleep 987")

    def sleepers():
        children = psutil.Process(service.process.pid).children(recursive=True)
        try:
            return [child for child in children if child.name() == "sleep"]
        except psutil.NoSuchProcess:  # a git call that has just ended
            return []

    key = page.say("/simmer")
    (sleeper,) = eventually(sleepers)
    page.say("/simmer stop")

    assert "Stopped" in page.reply(key)
    assert not sleeper.is_running()


def test_closing_the_pull_request_stops_its_run_and_deletes_its_branches(page, script):
    other = Page(page.repository.open_pull({"pitch.md": SEED}))
    other.ask("/simmer iterations=1")
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    gate.wait()

    page.pull.close()

    assert "The pull request was closed" in page.reply(key)
    eventually(lambda: page.run_ref() not in page.store.refs())
    assert other.run_ref() in page.store.refs()
    assert "is closed" in page.ask("/simmer")
    gate.open()


def tamper(page, files):
    message = page.store.text("log", "-1", "--format=%B", page.run_ref())
    page.store.commit(page.run_ref(), page.run_ref(), files, message)


def test_a_command_planted_in_the_record_is_never_run(page, model):
    page.ask("/simmer iterations=1")
    record, calls = page.record(), len(model.exchanges)
    record["brief"]["options"]["evaluator"] = "echo planted"
    tamper(page, {"docs/simmer/run.json": json.dumps(record)})

    assert "another `evaluator`" in page.ask("/simmer more")
    assert len(model.exchanges) == calls


def test_a_stored_candidate_is_held_to_today_s_protected_paths(page):
    page.ask("/simmer iterations=1 apply=manual")
    config = {".github/simmer.yml": f"{CONFIG}protect: [pitch.md]"}
    page.store.commit("refs/heads/main", "refs/heads/main", config, "Protect it")

    assert "listed in `protect`" in page.ask("/simmer apply")
    assert page.read() == SEED


def test_a_run_branch_changed_by_hand_is_not_continued(page):
    page.ask("/simmer iterations=1")
    page.store.commit(page.run_ref(), page.run_ref(), {"pitch.md": "Mine.\n"}, "My edit")

    assert "changed by hand" in page.ask("/simmer more")
    assert "Confirmed" not in page.ask("/simmer iterations=1")
    assert page.record(2)["status"] == "done"


def test_undo_does_not_take_a_later_run_of_the_same_number_for_its_own(page):
    page.ask("/simmer iterations=1")
    page.ask("/simmer more 2")
    page.store.git("update-ref", "-d", page.run_ref())
    page.ask("/simmer apply=manual")

    assert "is gone" in page.ask("/simmer undo")
    assert page.read() == BEST
