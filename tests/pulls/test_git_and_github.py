import subprocess
from base64 import b64encode
from pathlib import Path

import psutil
import pytest

from bot.demo.loopback import Answer
from tests.support.faults import fail
from tests.support.people import Page
from tests.support.project import leaders
from tests.support.script import BEST, CONFIG, SEED
from tests.support.waiting import eventually


def during_the_run(page, script, act):
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    gate.wait()
    act()
    gate.open()
    return page.reply(key)


@pytest.mark.parametrize("branch", ["#8982-fix", "feat(x)-y", "a+b,c@d", "simmer"])
@pytest.mark.parametrize("signed", [False, True])
def test_any_branch_name_works(installed, script, branch, signed):
    page = Page.open(installed, branch=branch)
    if signed:
        page.repository.require_signatures(branch)

    page.ask("/simmer iterations=1")

    assert page.read() == f"{SEED}change 1\n"
    assert (page.pull.head in page.repository.signed) == signed


@pytest.mark.parametrize("deleted", [False, True])
def test_a_fork_s_run_reaches_no_branch_and_its_commands_apply_it(
    installed, script, deleted, tmp_path
):
    page = Page.open(installed, branch="main", is_fork=True)
    page.pull.is_fork_deleted = deleted
    before, main = page.store.refs(), page.store.resolve("refs/heads/main")

    result = page.ask("/simmer")

    assert set(page.store.refs()) - set(before) == {"refs/simmer/pr1-run1"}
    assert (page.pull.head, page.store.resolve("refs/heads/main")) == (page.base, main)
    url, token = f"{page.repository.web_url}.git", installed.accounts.issue("author")
    checkout = f"""git init -q copy && cd copy
        git config http.extraHeader 'Authorization: Bearer {token}'
        git fetch -q {url} refs/pull/1/head && git checkout -q FETCH_HEAD\n"""
    subprocess.run(["sh", "-ec", checkout + result.split("```sh\n")[1].split("```")[0]], check=True)
    assert (tmp_path / "copy/pitch.md").read_text() == BEST


def test_a_fork_s_code_runs_only_for_the_named_commit_and_its_config_never(installed, script):
    files = {"pitch.md": SEED, ".github/simmer.yml": "evaluator: echo theirs"}
    page = Page.open(installed, files, f"{CONFIG}iterations: 1\nevaluator: echo ours", is_fork=True)

    assert "none of the config's scripts were run" in page.ask("/simmer")
    assert "evaluator" not in leaders(page.record())[0]["evidence"]
    assert "its config is not trusted" in page.ask("/simmer config=pr")
    assert "full id" in page.ask(f"/simmer sha={page.base[:8]}")
    page.ask(f"/simmer sha={page.base}")
    assert leaders(page.record(2))[0]["evidence"]["evaluator"]["output"] == "ours"
    page.pull.push({"pitch.md": "Swapped after the review.\n"})
    assert "not the commit" in page.ask(f"/simmer sha={page.base}")


@pytest.mark.parametrize("force", [False, True])
def test_a_clean_replay_lands_on_what_the_author_pushed_meanwhile(page, script, force):
    theirs = {"pitch.md": SEED.replace("# Pitch", "# Title"), "new.txt": "New.\n"}

    during_the_run(page, script, lambda: page.pull.push(theirs, force))

    assert page.read() == BEST.replace("# Pitch", "# Title")
    assert page.read("new.txt") == "New.\n"


@pytest.mark.parametrize("theirs", [f"{SEED}their ending\n", None])
def test_a_conflict_leaves_the_author_s_work_and_says_why(page, script, theirs):
    result = during_the_run(page, script, lambda: page.pull.push({"pitch.md": theirs}))

    assert "the two changes conflict" in result
    assert "+change 3" in result
    assert page.subjects() == ["The author's next commit"]


def test_a_push_that_races_the_landing_is_kept(page, installed):
    def race(call, proceed):
        if b"refs/heads/topic-1\0" in call.body and not page.subjects():
            page.pull.push({"late.txt": "Late.\n"})
        return proceed()

    installed.server.interceptors.append(race)

    page.ask("/simmer")

    assert (page.read("late.txt"), page.read()) == ("Late.\n", BEST)


@pytest.mark.parametrize(
    "cause",
    [
        "GH013: Repository rule violations found",
        "refusing to allow a GitHub App to create or update workflow",
        "Commits must have verified signatures.",
    ],
)
def test_a_refused_push_gives_the_cause_and_the_patch(page, installed, cause):
    page.store.refuse_pushes("*", cause)
    fail(installed.server, "PATCH .*/git/refs", 422, message=cause)

    result = page.ask("/simmer")

    assert "**Not landed.**" in result
    assert cause in result
    assert "+change 3" in result
    assert "`/simmer more`" not in result
    assert page.subjects() == []


def test_a_rule_against_new_branches_moves_the_run_to_a_hidden_ref(page):
    page.store.refuse_pushes("refs/heads/simmer-*", "Cannot create ref")

    page.ask("/simmer iterations=1")
    page.ask("/simmer more 2")

    assert page.read() == BEST
    assert "refs/simmer/pr1-run1" in page.store.refs()


def test_a_token_that_expires_between_iterations_is_replaced(page, script, installed):
    result = during_the_run(page, script, installed.accounts.grants.clear)

    assert "Landed" in result
    assert len(page.subjects(page.run_ref())) == 5


def test_a_comment_that_was_stored_before_a_502_is_not_posted_again(page, installed):
    failed = fail(installed.server, r"POST .*/issues/\d+/comments", 502, times=2, stored=True)

    page.ask("/simmer")
    page.ask("/simmer apply")

    assert len(failed) == 2
    assert len(page.replies("trajectory")) == 1
    assert len(page.replies("result")) == 2


def test_a_deleted_trajectory_is_posted_again_and_a_pasted_marker_ignored(page, script):
    def meddle():
        ours = eventually(lambda: page.pull.comments[1:])[0]
        page.pull.comments.remove(ours)
        page.pull.store_comment(ours["body"].partition("\n")[0] + "\nMine.", "maintainer")

    during_the_run(page, script, meddle)

    assert len(page.replies("trajectory")) == 1
    assert "Confirmed gain" in page.trajectory
    assert [c["body"].endswith("Mine.") for c in page.pull.comments].count(True) == 1


def test_a_failing_push_leaks_the_token_nowhere(page, installed, service):
    seen = []

    def inspect(call, proceed):
        if "receive-pack" in f"{call.path} {call.query}":
            process = psutil.Process(service.process.pid)
            seen.extend(str(c.as_dict(["cmdline"])) for c in process.children(recursive=True))
            seen.extend(file.read_text() for file in Path(process.cwd()).rglob("clone.git/config"))
        return proceed()

    installed.server.interceptors.append(inspect)
    page.ask("/simmer help")
    token = list(installed.accounts.grants)[-1]
    page.store.refuse_pushes("*", f"bad credential {token}")

    page.ask("/simmer iterations=1")

    everything = " ".join([*seen, *page.replies(), service.log])
    assert "'push'" in everything
    assert "bad credential [redacted]" in everything
    assert token not in everything
    assert b64encode(f"x-access-token:{token}".encode()).decode() not in everything


@pytest.mark.parametrize(
    "limit",
    [
        {"status": 502, "times": 6},
        {"status": 403, "message": "You have exceeded a secondary rate limit"},
        {"status": 429, "headers": {"Retry-After": "1"}},
        {"status": 403, "headers": {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "0"}},
    ],
)
def test_an_outage_or_a_rate_limit_is_waited_out(page, installed, limit):
    failed = fail(installed.server, "GET .*/files", **limit)

    assert "Landed" in page.ask("/simmer iterations=1")
    assert len(failed) == limit.get("times", 1)


def test_an_outage_that_lasts_ends_in_a_failure_that_says_so(page, installed):
    fail(installed.server, "GET .*/files", 503, times=10_000)

    assert "Failed\n\nGitHub answered 503" in page.ask("/simmer")


def test_a_missing_checks_api_does_not_fail_a_run(page, installed):
    fail(installed.server, "check-runs", 404, times=100)

    assert "Landed" in page.ask("/simmer")
    assert page.repository.check_runs == {}


def test_a_plan_without_branch_rules_can_still_land(page, installed):
    fail(installed.server, "/rules/", 403, times=100, message="Upgrade to GitHub Pro")

    assert "**Landed**" in page.ask("/simmer iterations=1")


def test_a_run_that_could_not_be_saved_or_reported_is_not_paid_for_again(page, installed, model):
    page.store.refuse_pushes("*simmer*", "No new refs")
    outage = []

    def refuse_the_result(call, proceed):
        if b"simmer:result" in call.body and len(outage) < 6:
            outage.append(call)
            return Answer(502)
        return proceed()

    installed.server.interceptors.append(refuse_the_result)

    assert "**Landed**" in page.ask("/simmer")
    assert len(model.exchanges) == 11


def test_a_branch_that_is_deleted_in_mid_run_does_not_lose_the_result(page, script, installed):
    frozen = page.pull.json()

    def delete():
        installed.server.interceptors.append(
            lambda call, proceed: (
                Answer(200, frozen) if call.path.endswith("/pulls/1") else proceed()
            )
        )
        page.store.git("update-ref", "-d", page.pull.ref)

    result = during_the_run(page, script, delete)

    assert "Confirmed gain" in result
    assert "**Not landed.**" in result
    assert "+change 3" in result


def test_a_force_push_before_the_first_commit_does_not_keep_the_run_from_being_saved(page, script):
    page.pull.push({"second.txt.lock": "A second commit.\n"})

    def amend(question):
        page.pull.push({"pitch.md": SEED}, force=True)
        return script.verdict(question)

    script.instead("submit_verdict", amend, times=1)

    page.ask("/simmer iterations=1")

    assert page.record()["status"] == "done"


def test_a_fork_s_run_can_be_continued_though_its_commands_were_left_out(installed, script):
    page = Page.open(
        installed, {"requirements.txt": "a\n"}, f"{CONFIG}evaluator: pytest", is_fork=True
    )
    page.ask("/simmer iterations=1")

    assert "To take iteration 3" in page.ask("/simmer more 2")
