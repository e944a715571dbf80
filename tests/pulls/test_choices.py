"""What a person chose, or changed, is never lost."""

import pytest

from tests.support.people import Page
from tests.support.project import leaders
from tests.support.script import BEST, SEED, edits, judged_version, prose

LONG = "# Pitch\n\nWe sell widgts.\n" + "".join(f"Line {n}.\n" for n in range(9))


def last_draft_request(script):
    return script.asked("submit_candidate")[-1]


def test_what_was_undone_does_not_land_again(page, script):
    script.table = {0: (4, 5, 3), 1: (7, 5, 4), 2: (1, 1, 1)}
    page.ask("/simmer iterations=1")
    page.ask("/simmer undo")

    result = page.ask("/simmer more 1")

    assert "No improvement" in result
    assert page.read() == SEED
    assert (page.record()["head"], page.record()["best"]) == ("0", 1)
    assert last_draft_request(script).files("file") == {"pitch.md": SEED}
    assert "step 1 (the owner turned it down" in last_draft_request(script).first("history")


def test_what_was_undone_is_not_kept_when_it_is_written_again(page, script):
    page.ask("/simmer iterations=1")
    page.ask("/simmer undo")
    script.instead("submit_candidate", edits(("pitch.md", "", f"{SEED}change 1\n")))

    page.ask("/simmer more 1")

    assert page.read() == SEED


def test_a_landing_that_was_reverted_by_hand_does_not_land_again(page, script):
    script.table = {0: (4, 5, 3), 1: (7, 5, 4), 2: (1, 1, 1)}
    page.ask("/simmer iterations=1")
    page.pull.push({"pitch.md": SEED})

    page.ask("/simmer more 1")

    assert page.read() == SEED


def test_more_goes_on_from_a_dropped_iteration_that_was_applied(page, script):
    page.ask("/simmer iterations=2")
    page.ask("/simmer apply 2")

    result = page.ask("/simmer more 1")

    assert page.read() == f"{SEED}change 1\nchange 2\nchange 3\n"
    assert "iteration 2 averaged" in result
    assert leaders(page.record())[3]["parent"] == "2"


def test_a_choice_stays_when_the_next_candidate_loses(page, script):
    script.table = {0: (4, 5, 3), 1: (7, 5, 4), 2: (6, 4, 4), 3: (1, 1, 1)}
    page.ask("/simmer iterations=2")
    page.ask("/simmer apply 2")

    page.ask("/simmer more 1")

    assert page.read() == f"{SEED}change 1\nchange 2\n"


@pytest.mark.parametrize("options", [{}, {"is_fork": True}], ids=["already there", "on a fork"])
def test_a_choice_that_makes_no_commit_is_remembered_too(installed, script, options):
    page = Page.open(installed, **options)
    page.ask("/simmer iterations=1 apply=manual")
    page.ask("/simmer apply 0")

    page.ask("/simmer more 1")

    assert last_draft_request(script).files("file") == {"pitch.md": SEED}


def test_a_gain_that_only_waits_is_still_where_more_starts(page, script):
    page.ask("/simmer iterations=1")
    page.ask("/simmer more 2 apply=manual")

    page.ask("/simmer more 1")

    assert last_draft_request(script).files("file") == {"pitch.md": BEST}


def test_undo_keeps_a_fix_that_the_author_made_too(installed, script):
    page, fixed = Page.open(installed, {"pitch.md": LONG}), LONG.replace("widgts", "widgets")
    script.instead("submit_candidate", edits(("pitch.md", "", f"{fixed}change 1\n")))
    gate = script.gate_at_iteration(1)
    key = page.say("/simmer iterations=1")
    gate.wait()
    page.pull.push({"pitch.md": fixed})
    gate.open()
    assert "Landed" in page.reply(key)

    page.ask("/simmer undo")

    assert page.read() == fixed


@pytest.mark.parametrize("left", ["", "change 1\n"], ids=["all of it", "its last commit"])
def test_apply_after_a_revert_and_another_edit(installed, script, left):
    page, edited = Page.open(installed, {"pitch.md": LONG}), LONG.replace("Pitch", "Offer")
    page.ask("/simmer")
    page.pull.push({"pitch.md": edited + left})

    assert "Landed" in page.ask("/simmer apply")
    assert page.read() == f"{edited}change 1\nchange 3\n"


def before_the_landing_push(github, act):
    """Runs `act` once, after Simmer has read the branch and before it asks to push there."""
    done = []

    def intercept(call, proceed):
        if "/rules/branches/" in call.path and not done:
            done.append(act())
        return proceed()

    github.server.interceptors.append(intercept)


@pytest.mark.parametrize("signed", [False, True], ids=["pushed", "through the API"])
def test_a_commit_that_was_forced_away_stays_away(page, installed, signed):
    page.pull.push({"secret.txt": "oops\n"})
    if signed:
        page.repository.require_signatures("main")
    before_the_landing_push(
        installed, lambda: page.store.git("update-ref", page.pull.ref, page.base)
    )

    assert "Landed" in page.ask("/simmer iterations=1")
    assert "secret.txt" not in page.paths()


def test_a_deleted_branch_stays_deleted(page, installed):
    before_the_landing_push(installed, lambda: page.store.git("update-ref", "-d", page.pull.ref))

    assert "Not landed" in page.ask("/simmer iterations=1")
    assert page.pull.ref not in page.store.refs()


def test_a_candidate_whose_judging_failed_is_judged_when_it_comes_again(project, script):
    script.instead("submit_candidate", edits(("pitch.md", "", f"{SEED}change 1\n")))
    script.instead("submit_verdict", prose(), lambda asked: judged_version(asked) == 1, times=3)

    run = project.run(config="iterations: 2")

    assert [one["outcome"] for one in leaders(run)] == ["seed", "unjudged", "kept"]


def rivals(question):
    version = 1 if "attempt 1 of" in question.text else 3
    return edits(("pitch.md", "", f"{SEED}change {version}\n"), key_change=f"version {version}")


def test_a_rival_that_lost_is_not_judged_again(project, script):
    script.instead("submit_candidate", rivals)

    run = project.run(config="iterations: 2\ncandidates: 2")

    assert sorted(map(judged_version, script.asked("submit_verdict"))) == [0, 1, 3]
    assert [one["outcome"] for one in run["iterations"][1]["candidates"]] == ["outranked", "kept"]


def test_a_rival_can_be_applied_and_gone_on_from(page, script):
    script.instead("submit_candidate", rivals, times=2)
    page.ask("/simmer iterations=1 candidates=2")

    page.ask("/simmer apply 1a")
    assert page.read() == f"{SEED}change 1\n"
    page.ask("/simmer more 1 candidates=1")

    assert last_draft_request(script).files("file") == {"pitch.md": f"{SEED}change 1\n"}


def test_a_new_file_that_was_undone_does_not_land_again(page, script):
    script.table = {0: (5, 5, 5), 1: (1, 1, 1)}
    page.ask("/simmer new faq.md the questions iterations=1")
    page.ask("/simmer undo")

    page.ask("/simmer more 1")

    assert "faq.md" not in page.paths()


def test_a_landing_that_is_reverted_while_more_runs_does_not_come_back(page, script):
    page.ask("/simmer iterations=1")
    gate = script.gate_at_iteration(3)
    key = page.say("/simmer more 2")
    gate.wait()
    page.pull.push({"pitch.md": SEED})
    gate.open()

    assert "taken back during the run" in page.reply(key)
    assert page.read() == SEED
