"""Where cases decide, one answer has several drafts, and only the one that is kept is reviewed."""

import json
import re
from collections import Counter

import pytest

from tests.support.project import outcomes, simmer
from tests.support.script import edits, iteration_of

CASES = "input,expected\n" + "".join(f"ticket-{n:03},right\n" for n in range(120))
CONFIG = "cases: cases.csv\ncase_model: claude-haiku-4-5\n"


def skill_of(question):
    return int(re.search(r"skill (\d+)", json.dumps(question.request["system"]))[1])


def under_test(question):
    """A prompt with `skill N` passes N cases in ten."""
    return "right" if int(question.text[-1]) < skill_of(question) else "wrong"


def draft(text, old=""):
    return edits(("pitch.md", old, f"{text}\n"), key_change=text)


@pytest.fixture
def writes(project, script):
    """Sets each iteration's drafts. The last are given again in any further one."""
    script.model.answers[""] = under_test
    project.write({"cases.csv": CASES, "pitch.md": "skill 3\n"})

    def set_drafts(*iterations):
        def answer(question):
            given = iterations[min(iteration_of(question), len(iterations)) - 1]
            first, *others = (draft(it) if isinstance(it, str) else it for it in given)
            return first | {"other_drafts": others}

        script.instead("submit_candidate", answer)

    return set_drafts


def rows(project):
    trajectory = project.read("docs/simmer/trajectory.md")
    return dict(re.findall(r"(?m)^\| \**(\d\w?)\b.*\| (.*?) \|$", trajectory))


def test_the_best_draft_wins_and_the_others_stop_early(project, script, writes):
    writes(["skill 1", "skill 9", "skill 5"])

    run = project.run(base=CONFIG, config="iterations: 1")

    assert (run["verdict"], project.read("docs/simmer/result.md")) == ("confirmed", "skill 9\n")
    assert rows(project)["1a"] == "skill 1 (a rival did better)"
    runs = Counter(map(skill_of, script.asked("")))
    assert runs[1] == 12 < runs[5] < runs[9]
    (asked,), (review,) = script.asked("submit_candidate"), script.asked("submit_verdict")
    assert "Write 3 drafts" in asked.text
    assert "+skill 9" in review.text
    assert "ticket" not in review.text
    assert "asi" not in review.fields


def test_the_best_of_worse_drafts_is_dropped_and_the_generator_hears_of_each(
    project, script, writes
):
    project.write({"pitch.md": "skill 7\n"})
    writes(["skill 0", "skill 4"], ["skill 8"])

    project.run(base=CONFIG, config="iterations: 2")

    history = script.asked("submit_candidate")[1].first("history")
    assert "- dropped: skill 4 (it passes fewer cases)" in history
    assert re.search(r"skill 0 \(it scored 0 on 12 cases where a rival scored [1-9]", history)
    assert project.read("docs/simmer/result.md") == "skill 8\n"
    assert len(script.asked("submit_verdict")) == 1


def test_the_runner_up_goes_on_if_the_best_fails_a_check(project, writes):
    writes(["skill 9 banned", "skill 8", "skill 1"])

    run = project.run(base=CONFIG, config="iterations: 1\nvalidate: '! grep banned pitch.md'")

    assert (run["verdict"], project.read("docs/simmer/result.md")) == ("confirmed", "skill 8\n")


def test_a_draft_that_cannot_be_used_costs_no_call_and_no_case(project, script, writes):
    too_long = f"skill 10 {'x' * 5_000}"
    writes([too_long, draft("skill 7", old="absent"), "skill 3", "skill 9"])

    project.run(base=CONFIG, config="iterations: 1\ncandidates: 4")

    assert project.read("docs/simmer/result.md") == "skill 9\n"
    assert len(script.asked("submit_candidate")) == 1
    assert set(map(skill_of, script.asked(""))) == {3, 9}


def test_a_further_draft_that_is_out_of_bounds_costs_no_call(project, script, writes):
    writes(["skill 9", ""])

    project.run(base=CONFIG, config="iterations: 1")

    assert project.read("docs/simmer/result.md") == "skill 9\n"
    assert len(script.asked("submit_candidate")) == 1


@pytest.mark.parametrize(
    ("drafts", "expected", "ending"),
    [
        (["skill 10"], ["seed", "kept"], "It passes every shown case that it was run on."),
        (["skill 1"], ["seed", "regressed", *["duplicate"] * 3], ""),
    ],
)
def test_a_run_goes_on_for_four_iterations_while_cases_fail(
    project, writes, drafts, expected, ending
):
    writes(drafts)

    run = project.run(base=CONFIG)

    assert (outcomes(run), run["ending"]) == (expected, ending)


@pytest.mark.parametrize(("is_upheld", "verdict"), [(True, "unconfirmed"), (False, "confirmed")])
def test_the_reviewer_s_objection_holds_a_gain(project, script, writes, is_upheld, verdict):
    writes(["skill 9", "skill 1"])
    defect = {"quote": "skill 9", "problem": "A rule is gone.", "is_new": True}
    ruling = {"number": 1, "evidence": "-", "is_upheld": is_upheld}
    script.instead("submit_verdict", {"defects": [defect]})
    script.model.answers["submit_rulings"] = lambda question: {"rulings": [ruling]}

    assert project.run(base=CONFIG, config="iterations: 1")["verdict"] == verdict


@pytest.mark.parametrize(
    ("config", "plan"), [("", "4 iterations of 3 candidates"), ("goal: cost", "3 iterations")]
)
def test_only_a_search_for_quality_has_rivals_by_default(project, writes, config, plan):
    project.write({".github/simmer.yml": CONFIG + config})

    said = " ".join(simmer("run", "pitch.md", "--plan").stdout.split())

    assert re.search(r"\d iterations( of \d candidates)?", said)[0] == plan
