"""The gate gives the same answer in the App, in the Action and in a terminal."""

import json
import random
import re

import pytest

from bench.gate_simulation import share_failed
from bench.stand_ins.github.repository import MAINTAINER
from bench.stand_ins.model.server import api_error
from bot.config.loader import parse_config
from bot.errors import Refusal
from bot.evaluate.cases.confirmation import PairedCounts
from bot.measures.gate import Gated, GateResult
from bot.pulls.gate import NAME
from tests.action.runner import Runner
from tests.support.people import Page
from tests.support.project import simmer
from tests.support.waiting import eventually

PATH, GOOD, WEAK = ".github/simmer.yml", "claude-haiku-4-5", "claude-haiku-5-5"
RETIRED = "claude-sonnet-4-5"
CONFIG = f"""gate: true
case_model: {GOOD}
profiles:
  first: {{paths: first.md, cases: cases.csv}}
  second: {{paths: second.md, cases: cases.csv}}
"""
CASES = 36
FILES = {
    "first.md": "Answer.\n",
    "second.md": "Reply.\n",
    "cases.csv": "input,expected\n" + "".join(f"ticket {n},right\n" for n in range(CASES)),
}


@pytest.fixture(autouse=True)
def _under_test(model):
    """A prompt that says `worse`, or the weak model, fails every sixth case."""

    def reply(question):
        if question.request["model"] == RETIRED:
            return api_error(404, "not_found_error", "There is no such model.")
        is_weak = "worse" in str(question.request["system"]) or question.request["model"] == WEAK
        return "wrong" if is_weak and int(re.search(r"\d+", question.text)[0]) % 6 == 0 else "right"

    model.answers[""] = reply


def pushed(page, login=MAINTAINER):
    pull = page.pull.json()
    return page.repository.announce("pull_request", "synchronize", login, pull_request=pull)


def gate_checks(page):
    checks = page.repository.check_runs.values()
    return [it for it in checks if it["name"] == NAME and it["status"] == "completed"]


def in_the_app(request, changes, config):
    page = Page.open(request.getfixturevalue("installed"), changes, config, FILES)
    pushed(page)
    (check,) = eventually(lambda: gate_checks(page))
    assert (page.pull.comments, check["head_sha"]) == ([], page.pull.head)
    return {"success": True, "failure": False}[check["conclusion"]], check["output"]["summary"]


def job_for(request, changes, config=CONFIG):
    github, model, directory = map(request.getfixturevalue, ("github", "model", "tmp_path"))
    page = Page.open(github, changes, config, FILES)
    return page, Runner(directory, github, model).start(pushed(page)).finish()


def commit(project, files):
    project.write(files)
    project.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "A commit")


def in_a_terminal(request, changes, config):
    project = request.getfixturevalue("project")
    project.git("checkout", "-qB", "main")
    commit(project, FILES | {PATH: config})
    project.git("checkout", "-qb", "topic")
    commit(project, changes)
    done = simmer("run", "--iterations", "0")
    return {0: True, 1: False}[done.exit_code], " ".join(done.stdout.split())


@pytest.fixture(params=[in_the_app, in_a_terminal])
def gate(request):
    return lambda changes, config=CONFIG: request.param(request, changes, config)


def test_a_fall_fails(gate):
    passes, said = gate({"first.md": "Answer worse.\n"})

    assert not passes
    assert "100% (36 of 36) → 83% (30 of 36)" in said


def test_a_harmless_edit_passes(gate, model):
    passes, said = gate({"first.md": "Answer kindly.\n"})

    assert (passes, len(model.exchanges)) == (True, 2 * CASES)
    assert "second" not in said


def test_each_touched_profile_is_measured(gate):
    passes, said = gate({"first.md": "Answer kindly.\n", "second.md": "Reply worse.\n"})

    assert not passes
    assert re.search(r"`?first`? went 100% \(36 of 36\) → 100%", said)
    assert re.search(r"`?second`? went 100% \(36 of 36\) → 83%", said)


def test_a_change_of_model_is_compared(gate):
    passes, said = gate({PATH: CONFIG.replace("first: {", f"first: {{case_model: {WEAK}, ")})

    assert not passes
    assert "→ 83% (30 of 36)" in said


def test_a_change_that_touches_nothing_passes_at_no_cost(gate, model):
    passes, said = gate({"notes.md": "Words.\n", PATH: f"{CONFIG}iterations: 2\n"})

    assert (passes, model.exchanges) == (True, [])
    assert "nothing that it guards has changed" in said


@pytest.mark.parametrize(("at_least", "passes"), [(0.8, True), (0.85, False)])
def test_a_new_prompt_is_held_to_at_least(request, at_least, passes):
    third = f"  third: {{paths: third.md, cases: cases.csv, gate: {{at_least: {at_least}}}}}\n"

    found, said = in_a_terminal(request, {"third.md": "Do worse.\n"}, CONFIG + third)

    assert found == passes
    assert "scores 0.83. There is no earlier version" in said


def test_a_measurement_that_the_budget_cuts_short_fails(request):
    passes, said = in_a_terminal(request, {"first.md": "Go.\n"}, f"{CONFIG}budget_usd: 0.00001")

    assert not passes
    assert "past its budget" in said


def test_a_base_that_cannot_run_does_not_block_its_mend(request):
    broken = CONFIG.replace(GOOD, RETIRED)

    passes, said = in_a_terminal(request, {PATH: CONFIG}, broken)

    assert passes
    assert "The base could not run" in said


def test_a_run_goes_on_after_its_profile_gets_a_gate(project):
    ungated = CONFIG.replace("gate: true", "confirm: false")
    project.write(FILES | {PATH: ungated})
    assert simmer("run", "first", "--iterations", "1").exit_code == 0

    project.write({PATH: f"{ungated}gate: true"})
    assert simmer("run", "--more", "1").exit_code == 0
    project.write({PATH: f"{ungated}held_back: 0.5"})
    assert "another `held_back`" in simmer("run", "--more", "1").output


def test_a_named_profile_and_uncommitted_work_are_measured(project):
    commit(project, FILES | {PATH: CONFIG})
    project.write({"second.md": "Reply worse.\n"})

    done = simmer("run", "first", "--iterations", "0", "--base", "HEAD", "--json")

    found = json.loads(done.stdout)
    assert (done.exit_code, found["score"], found["baseline_score"]) == (1, 30 / 36, 1)
    assert [one["passes"] for one in found["measured"]] == [True, False]
    assert simmer("run", "--iterations", "0", "--base", "nowhere").exit_code == 2


def test_a_pull_request_cannot_switch_its_gate_off(request):
    changes = {"first.md": "Answer worse.\n", PATH: "iterations: 1\n"}

    assert not in_the_app(request, changes, CONFIG)[0]


def test_a_comment_gets_a_reply_and_the_base_s_later_changes_do_not_count(installed, model):
    page = Page.open(
        installed, {"first.md": "Still worse.\n"}, CONFIG, FILES | {"first.md": "worse"}
    )
    page.store.commit("refs/heads/main", "refs/heads/main", {"first.md": "Mended.\n"}, "Mend it")

    reply = page.ask("/simmer iterations=0")

    assert "83% (30 of 36) → 83% (30 of 36)" in reply
    assert [check["conclusion"] for check in gate_checks(page)] == ["success"]


@pytest.mark.parametrize("case", ["a stranger's", "overtaken", "with no gate"])
def test_other_pushes_are_passed_over_in_silence(installed, model, case):
    config = CONFIG.replace("gate: true", "") if case == "with no gate" else CONFIG
    page = Page.open(installed, {"first.md": "Answer worse.\n"}, config, FILES)
    pull = page.pull.json()
    if case == "overtaken":
        page.pull.push({"first.md": "Answer far worse.\n"})

    login = "stranger" if case == "a stranger's" else MAINTAINER
    page.repository.announce("pull_request", "synchronize", login, pull_request=pull)
    page.ask("/simmer undo")  # it is answered after the push

    assert (model.exchanges, page.repository.check_runs) == ([], {})
    assert len(page.replies("result")) == 1


def test_a_push_that_came_while_the_app_was_down_gets_its_check(github, start_service):
    service = start_service(takeover_seconds=0.2)
    page = Page.open(github, {"first.md": "Answer worse.\n"}, CONFIG, FILES)
    github.webhooks.url = None
    pushed(page)
    github.webhooks.url = f"{service.url}/webhook"

    (check,) = eventually(lambda: gate_checks(page))

    assert check["conclusion"] == "failure"


@pytest.mark.parametrize(("word", "status", "score"), [("worse", 1, "0.8333"), ("on", 0, "1.0000")])
def test_the_action_s_step_fails_and_gives_both_scores(request, word, status, score):
    page, job = job_for(request, {"first.md": "Answer kindly.\n", "second.md": f"Reply {word}.\n"})

    outputs = job.outputs["score"], job.outputs["baseline-score"]
    assert (job.status, *outputs) == (status, score, "1.0000"), job.log
    assert [it["conclusion"] for it in gate_checks(page)] == ["failure" if status else "success"]
    assert page.pull.comments == []


@pytest.mark.parametrize(
    ("config", "error"),
    [
        ("gate: true\ncases: a.csv", "line 1: `gate` needs a file in `cases`, and the `paths`"),
        ("profiles:\n  a: {paths: a.md, cases: draft, gate: true}", "line 2: `gate` needs a file"),
        ("gate: {at_least: 85}", "`gate.at_least`: should be less than or equal to 1"),
        ("gate: {atleast: 0.5}", "unknown key `atleast`. Did you mean `at_least`?"),
        ("gate: 0.85", "`gate`: should be a valid boolean"),
    ],
)
def test_a_gate_that_could_guard_nothing_is_refused(config, error):
    with pytest.raises(Refusal, match=re.escape(error)):
        parse_config(config.encode(), PATH)


def test_the_simulation_tells_noise_from_a_fall():
    """Too few runs to give a rate, which the next test and the benchmark do."""
    assert share_failed("unchanged", 8) < 0.5 < share_failed("a fall of 0.15", 4)


@pytest.mark.parametrize("profiles", [1, 4])
def test_noise_fails_the_gate_in_at_most_one_run_of_twenty(profiles):
    luck = random.Random(0)

    def unchanged():
        changes = tuple(((luck.random() < 0.8) - (luck.random() < 0.8),) for _ in range(120))
        counts = PairedCounts(120, 0, 0, 0, 0, 0, by_input=changes)
        return Gated(name="", score=0.8, at_least=0, counts=counts)

    runs = [GateResult(gated=tuple(unchanged() for _ in range(profiles))) for _ in range(1000)]

    assert 0 < sum(not run.passes for run in runs) <= 50
