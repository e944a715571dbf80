"""What lands is what was tested, and what cannot be saved or landed is said."""

import random
import threading

from bot.demo.loopback import Answer
from tests.action.runner import Runner
from tests.support.people import Page
from tests.support.project import leaders
from tests.support.script import CONFIG, SEED, edits
from tests.support.waiting import eventually

UNITTEST = "evaluator: python3 -m unittest -v"
TEST = (
    "import unittest, calc\nclass T(unittest.TestCase):\n"
    "    def test_{0}(self): self.assertEqual({1})\n"
)
FAILING = {"test_add.py": TEST.format("add", "calc.add(1, 2), 3")}
MAIN = {"calc.py": "def add(a, b):\n    return a - b\n"}


def open_a_failing_test(installed, script):
    script.instead("submit_candidate", edits(("calc.py", "a - b", "a + b  # change 1")))
    return Page.open(installed, FAILING, f"{CONFIG}iterations: 1\n{UNITTEST}", MAIN)


def test_a_pull_request_that_only_adds_a_failing_test_is_mended(installed, script):
    page = open_a_failing_test(installed, script)

    page.ask("/simmer make the tests pass")

    assert "a + b" in page.read("calc.py")
    asked = script.asked("submit_candidate")[0]
    assert (asked.first("guidance"), asked.first("instructions")) == ("make the tests pass", "")
    assert "+    def test_add" in asked.first("pull-request-diff")


def test_a_gain_that_fails_a_test_pushed_meanwhile_is_held(installed, script):
    page = open_a_failing_test(installed, script)
    gate = script.gate_at_iteration(1)
    key = page.say("/simmer make the tests pass")
    gate.wait()
    page.pull.push({"test_new.py": TEST.format("new", "calc.add(5, 2), 3")})
    gate.open()

    result = page.reply(key)

    assert "test_new" in result
    assert "✅" not in result
    assert page.read("calc.py") == MAIN["calc.py"]
    record = page.record()
    assert record["verdict"] == "unconfirmed"
    assert "test_new" in record["confirmation"]["held_because"]


def test_apply_tests_a_tree_that_the_author_has_pushed_to(installed, script):
    page = open_a_failing_test(installed, script)
    page.ask("/simmer apply=manual make the tests pass")
    page.pull.push({"test_new.py": TEST.format("new", "calc.add(5, 2), 3")})

    refusal = page.ask("/simmer apply")

    assert "test_new` passed before and now fails" in refusal
    assert "`/simmer apply 1 force=true`" in refusal
    assert page.read("calc.py") == MAIN["calc.py"]
    assert "no script was run" in page.ask("/simmer apply force=true")
    assert "a + b" in page.read("calc.py")


def test_apply_lands_beside_a_test_that_fails_on_the_branch_too(installed, script):
    page = open_a_failing_test(installed, script)
    page.ask("/simmer apply=manual make the tests pass")
    page.pull.push({"test_new.py": TEST.format("new", "calc.add(5, 2), 99")})

    assert "Landed" in page.ask("/simmer apply")
    assert "a + b" in page.read("calc.py")


def test_apply_goes_by_the_record_for_a_tree_that_was_tested(installed, script):
    says_when = "evaluator: date +%s%N; ! grep -q 'change 2' pitch.md"
    page = Page.open(installed, config=f"{CONFIG}iterations: 2\n{says_when}")
    page.ask("/simmer apply=manual")
    printed = leaders(page.record())[2]["evidence"]["evaluator"]["output"].strip()

    assert f"status 1: {printed}`" in page.ask("/simmer apply 2")
    assert "Landed" in page.ask("/simmer apply 1")


def test_a_held_gain_is_not_landed_by_a_later_attempt_at_its_command(tmp_path, github, script):
    runner = Runner(tmp_path, github, script.model)
    page = open_a_failing_test(github, script)
    gate = script.gate_at_iteration(1)
    page.say("/simmer make the tests pass")
    job = runner.start(page.delivery)
    gate.wait()
    page.pull.push({"test_new.py": TEST.format("new", "calc.add(5, 2), 3")})
    gate.open()
    job.finish()
    page.pull.comments.pop()  # as if the job had died before its reply
    page.pull.push({"test_new.py": None})

    assert runner.start(page.delivery).finish().outputs["verdict"] == "unconfirmed"
    assert page.read("calc.py") == MAIN["calc.py"]


def test_a_stop_just_before_the_push_keeps_the_gain_from_landing(page, installed):
    def stop(call, proceed):
        if "/rules/branches/" in call.path:
            page.ask("/simmer stop")
        return proceed()

    installed.server.interceptors.append(stop)

    result = page.ask("/simmer iterations=1")

    assert "**Not landed.** `maintainer` asked for the stop." in result
    assert page.read() == SEED


def test_a_stop_does_not_wait_for_github_to_answer(page, installed):
    asked, released = threading.Event(), threading.Event()

    def trickle():
        """So that the call never times out."""
        asked.set()
        while not released.wait(0.1):
            yield b" "

    def hang(call, proceed):
        return Answer(200, trickle()) if call.path.endswith("/files") else proceed()

    installed.server.interceptors.append(hang)
    key = page.say("/simmer")
    eventually(asked.is_set)
    page.say("/simmer stop")

    try:
        assert "Stopped" in page.reply(key)
    finally:
        released.set()


def test_without_a_run_branch_the_run_is_kept_under_a_hidden_ref(installed, script):
    page = Page.open(installed, config=f"{CONFIG}run_branch: false")

    page.ask("/simmer iterations=1")

    assert [ref for ref in page.store.refs() if "simmer" in ref] == ["refs/simmer/pr1-run1"]
    assert "Undone" in page.ask("/simmer undo")


def test_a_fork_that_edits_a_workflow_is_told_what_is_lost(installed, script):
    files = {"pitch.md": SEED, ".github/workflows/ci.yml": "on: push\n"}
    page = Page.open(installed, files, is_fork=True)

    result = page.ask("/simmer iterations=1")

    assert "could not be saved" in result
    assert "refusing to allow a GitHub App" in result
    assert "+change 1" in result
    assert "`/simmer" not in result
    assert "git fetch" not in result
    assert "could not be saved" in page.ask("/simmer more")


def test_a_fork_s_run_moves_kilobytes_after_the_base_has_moved(installed, script):
    large = random.Random(0).randbytes(2_000_000)
    page, sizes = Page.open(installed, main={"large.png": large}, is_fork=True), []
    page.store.commit("refs/heads/main", "refs/heads/main", {"later.txt": "Later.\n"}, "Move on")

    def measure(call, proceed):
        answer = proceed()
        if ".git/" in call.path:
            sizes.append(len(call.body) + len(answer.body))
        return answer

    installed.server.interceptors.append(measure)

    page.ask("/simmer iterations=1")

    assert page.record()["status"] == "done"
    assert sum(sizes) < 200_000
