import re

import pytest
import yaml

from bench.stand_ins.github.store import Special
from bench.stand_ins.model.server import api_error
from tests.support.people import Page
from tests.support.rendering import Rendered
from tests.support.script import BEST, CONFIG, SEED, edits, iteration_of, judged_version
from tests.support.waiting import eventually


def test_a_comment_leads_to_a_commit_per_iteration_two_comments_and_a_landing(page):
    result = page.ask("/simmer")

    assert page.delivery.status == 202
    assert page.pull.comments[0]["reacted"] == ["eyes"]
    assert page.subjects(page.run_ref()) == [
        "simmer: iteration 0, seed",
        "simmer: iteration 1, step 1",
        "simmer: iteration 2, step 2",
        "simmer: iteration 3, step 3",
        "simmer: result, iteration 3 is the best",
    ]
    assert page.subjects() == ["simmer: iteration 1, step 1", "simmer: iteration 3, step 3"]
    assert page.read() == BEST
    assert page.paths() == [".github/simmer.yml", "README.md", "pitch.md"]
    assert page.replies() == [page.trajectory, result]
    assert result.startswith("### ✅ Confirmed gain: composite 4.0 → 7.0 (iteration 3)")
    assert "| 6 | 4 | 4 | 4.7 | step 2 (dropped: it was judged worse overall) |" in page.trajectory
    assert "line [4.0, 5.3, 4.7, 7.0]" in page.trajectory


def test_the_run_branch_holds_the_records_and_skips_ci(page):
    page.ask("/simmer")

    candidates = [f"iteration-{n}-candidate.md" for n in range(4)]
    names = [*candidates, "result.md", "run.json", "trajectory.md"]
    assert set(page.paths(page.run_ref())) - set(page.paths()) == {
        f"docs/simmer/{n}" for n in names
    }
    assert page.read("docs/simmer/result.md", page.run_ref()) == BEST
    assert page.store.text("log", f"{page.base}..{page.run_ref()}").count("[skip ci]") == 5
    landed = page.store.text("log", "-1", "--format=%an%n%B", page.pull.ref)
    assert "skip ci" not in landed
    assert re.match(r"(?s)simmer\[bot\].*Simmer-Run: simmer-pr1-run1\nSimmer-Iteration: 3", landed)
    record = page.record()
    assert (record["version"], record["status"], record["best"]) == (3, "done", 3)
    assert record["usage"]["requests"] == 11


def test_progress_is_shown_while_the_run_goes_on(page, script):
    gate = script.gate_at_iteration(2)
    key = page.say("/simmer")
    gate.wait()

    runs = page.repository.check_runs
    eventually(
        lambda: [r["output"]["title"] for r in runs.values()] == ["Working on iteration 2 of 3"]
    )
    assert "Working on iteration 2 of 3" in page.trajectory
    assert f"/commit/{page.store.resolve(page.run_ref())}" in page.trajectory
    gate.open()
    page.reply(key)
    checks = {run["head_sha"]: run["conclusion"] for run in page.repository.check_runs.values()}
    assert checks == {page.base: "success", page.pull.head: "success"}


def test_an_unconfirmed_gain_waits_for_apply(page, script):
    script.instead("submit_comparison", lambda q: dict.fromkeys("ab", script.comparison(q)["a"]))

    result = page.ask("/simmer")

    assert "Gain not confirmed" in result
    assert "only a confirmed gain lands by itself" in result
    assert page.subjects() == []
    assert [run["conclusion"] for run in page.repository.check_runs.values()] == ["neutral"]


def test_without_confirmation_a_higher_score_lands_but_is_not_called_confirmed(installed, script):
    page = Page.open(installed, config=f"{CONFIG}confirm: false")

    assert "Gain not confirmed" in page.ask("/simmer")
    assert page.read() == BEST
    assert script.asked("submit_comparison") == []


def test_a_missed_bar_fails_the_check_and_lands_nothing(installed, script):
    page = Page.open(installed, config=f"{CONFIG}until: 9")

    result = page.ask("/simmer")

    assert "The bar (`until: 9`) was not met" in result
    assert "Weakest is tone" in result
    assert page.subjects() == []
    assert [run["conclusion"] for run in page.repository.check_runs.values()] == ["failure"]


def test_with_no_config_criteria_are_proposed_and_shown_as_config(installed, script):
    page = Page.open(installed, config=None)

    assert "Confirmed gain" in page.ask("/simmer")
    assert "proposed by the model" in page.trajectory
    offered = yaml.safe_load(page.trajectory.split("```yaml")[1].split("```")[0])
    (profile,) = offered["profiles"].values()
    assert profile["criteria"]["concision"] == "No word could be cut."


def test_an_overload_for_good_reports_the_best_and_more_goes_on(page, script):
    overloaded = api_error(529, "overloaded_error", "Overloaded")
    script.instead("submit_candidate", overloaded, lambda q: iteration_of(q) == 2, times=6)

    result = page.ask("/simmer")

    assert "Failed. Best so far, not confirmed: composite 4.0 → 5.3 (iteration 1)" in result
    assert page.subjects() == []
    assert "Confirmed gain" in page.ask("/simmer more 2")
    assert page.read() == BEST


def test_a_budget_ends_the_run_with_the_best_so_far(page):
    result = page.ask("/simmer budget_usd=0.045")

    assert "Out of budget" in result
    assert 0 < page.record()["usage"]["cost_usd"] <= 0.045
    assert page.subjects() == []


@pytest.mark.parametrize("signed", [False, True])
def test_landing_keeps_line_ends_the_byte_order_mark_and_the_mode(installed, script, signed):
    saved = "\ufeff# Café\r\n\r\nWe sell widgets.\r\n"
    page = Page.open(installed, {"pitch.md": Special("100755", saved)})
    if signed:
        page.repository.require_signatures("main")

    page.ask("/simmer")

    assert page.read() == f"{saved}change 1\r\nchange 3\r\n"
    assert page.store.text("ls-tree", page.pull.ref, "pitch.md").startswith("100755")
    assert (page.pull.head in page.repository.signed) == signed


def test_hostile_text_stays_text_in_comments_and_commits(installed, script):
    hostile = "a|b\n@name fixes #1 ![x](http://example.com/x.png) </details> [skip ci] <img src=x>"
    big = "```\nfenced @name\n````\n" + "A line of a long document.\n" * 2_400
    page = Page.open(installed, {"pitch.md": big}, f"{CONFIG}iterations: 1")
    rewritten = big.replace("long", "vast") + "change 1\n"
    script.instead("submit_candidate", edits(("pitch.md", "", rewritten), key_change=hostile))

    def verdict(question):
        scores = script.verdict(question)["scores"]
        return {"scores": {k: v | {"evidence": hostile} for k, v in scores.items()}, "asi": hostile}

    script.instead("submit_verdict", verdict)

    assert "did not fit" in page.ask("/simmer")

    for comment in page.pull.comments[1:]:
        rendered = Rendered(comment["body"])
        assert len(comment["body"]) < 60_000
        assert rendered.pings == []
        assert "img" not in rendered.tags
        assert rendered.tags.count("details") == rendered.tags.count("/details")
        assert all(link.startswith(page.repository.web_url) for link in rendered.links)
    assert Rendered(page.trajectory).tags.count("td") == 2 * 6
    assert page.read() == rewritten
    assert not re.search(
        r"@name|#1|\[skip", page.store.text("log", "-1", "--format=%B", page.pull.ref)
    )


def test_a_plateau_with_one_judge_offers_the_board_which_judges_the_best_again(page, script):
    script.table = {0: (5, 5, 5), 1: (5, 5, 5)}
    assert "`/simmer more judge=board`" in page.ask("/simmer")
    before = len(script.asked("submit_verdict"))

    page.ask("/simmer more 1 judge=board")

    assert len(page.record()["iterations"]) == 1 + 3 + 1 + 2
    assert list(map(judged_version, script.asked("submit_verdict")[before:][:4])) == [0, 0, 0, 4]
    assert "judged again: 5.0" in page.trajectory
    assert page.read() == SEED
