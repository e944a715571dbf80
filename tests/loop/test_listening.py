"""Instructions, plain defects, questions and variants, as the loop treats them."""

import pytest

from tests.support.project import leaders, outcomes
from tests.support.script import SEED, edits, judged_version, version_of

RULE = "Never say widgets."
FLAT = {0: (5, 5, 5)}


def checked(is_met):
    return {"instructions": [{"number": 1, "evidence": "-", "met": is_met}]}


def meeting(script, judged, blind=None):
    """Each says, from a version, whether it meets the instruction."""
    script.instead(
        "submit_verdict", lambda q: script.verdict(q) | checked(judged(judged_version(q)))
    )
    script.instead(
        "submit_comparison",
        lambda q: {
            side: scores | checked((blind or judged)(version_of(q, f"version-{side}")))
            for side, scores in script.comparison(q).items()
        },
    )


def instructed(project, config="iterations: 1"):
    return project.run("pitch.md", "--guidance", RULE, config=config)


def test_meeting_an_instruction_outranks_the_scores_and_is_confirmed_blind(project, script):
    script.table = {0: (6, 6, 6), 1: (5, 5, 5)}
    meeting(script, lambda version: version == 1)

    run = instructed(project)

    assert (run["verdict"], run["confirmation"]["decided_by"]) == ("confirmed", "instructions")
    assert script.asked("submit_candidate")[0].first("unmet") == f"1. {RULE}"


def test_higher_scores_do_not_excuse_a_broken_instruction(project, script):
    meeting(script, lambda version: version == 0)

    assert outcomes(instructed(project)) == ["seed", "regressed"]


@pytest.mark.parametrize(
    ("table", "judged", "blind"),
    [
        (FLAT, lambda version: version == 1, lambda version: False),
        ({0: (4, 4, 4), 1: (8, 8, 8)}, lambda version: True, lambda version: version == 0),
    ],
    ids=["it is not met after all", "it is broken after all"],
)
def test_blind_readers_have_the_last_word_on_an_instruction(project, script, table, judged, blind):
    script.table = table
    meeting(script, judged, blind)

    assert instructed(project)["verdict"] == "unconfirmed"


def test_a_check_outranks_an_instruction_but_then_a_person_decides(project, script):
    meeting(script, lambda version: version == 0)

    run = instructed(project, "iterations: 1\nevaluator: grep -q change pitch.md")

    assert (run["best"], run["verdict"]) == (1, "unconfirmed")
    assert "breaks an instruction" in run["confirmation"]["held_because"]


def test_a_met_bar_does_not_end_a_run_with_an_unmet_instruction(project, script):
    meeting(script, lambda version: version > 0)

    assert outcomes(instructed(project, "until: 2")) == ["seed", "kept"]


def defect(quote, problem):
    return {"quote": quote, "problem": problem, "is_new": False}


@pytest.mark.parametrize("judge", ["single", "board"])
def test_all_defects_go_to_the_generator_and_nothing_left_ends_the_run(project, script, judge):
    defects = [defect("widgets", "it should be bolts"), defect("", "step 3 is missing")]
    script.instead(
        "submit_verdict",
        lambda q: script.verdict(q) | {"asi": "", "defects": [] if judged_version(q) else defects},
    )

    run = project.run(base=f"criteria: [value, tone, action]\njudge: {judge}\n")

    (asked,) = script.asked("submit_candidate")
    assert asked.first("defects") == "- “widgets”: it should be bolts\n- step 3 is missing"
    assert (run["verdict"], run["ending"]) == (
        "confirmed",
        "The judging found nothing more worth changing.",
    )
    assert script.asked("submit_minutes") == []


def test_mending_a_defect_breaks_a_tie(project, script):
    script.table = FLAT
    script.instead(
        "submit_verdict",
        lambda q: script.verdict(q) | {"defects": [defect("", "a typo")] * (not judged_version(q))},
    )

    assert outcomes(project.run(config="iterations: 1")) == ["seed", "kept"]


def test_a_generator_may_ask_for_a_fact_and_edit_nothing(project, script):
    script.instead("submit_candidate", edits(questions=["What does a widget cost?"]))

    run = project.run(config="iterations: 1")

    assert leaders(run)[1]["questions"] == ["What does a widget cost?"]
    assert "What does a widget cost?" in project.last.stderr
    assert len(script.asked("submit_candidate")) == len(script.asked("submit_verdict")) == 1


def directions(question):
    n = int(question.text.partition("This is attempt ")[2][0])
    path = question.first("new-path") or "pitch.md"
    return edits((path, "", f"{SEED}change {n}\n"), key_change=f"direction {n}", why=f"trade {n}")


def test_variants_know_of_each_other_and_none_is_taken(project, script):
    script.instead("submit_candidate", directions)

    run = project.run("pitch.md", "--apply", config="variants: 3\nuntil: 9")

    offered = [(one["id"], one["outcome"]) for one in run["iterations"][1]["candidates"]]
    assert offered == [("1a", "offered"), ("1b", "offered"), ("1c", "offered")]
    assert (run["verdict"], run["head"], project.last.exit_code) == ("unconfirmed", "0", 0)
    assert "direction 2: trade 2" in script.asked("submit_candidate")[2].first("variants")
    assert (project.read(), script.asked("submit_comparison")) == (SEED, [])


def test_first_drafts_compete(page, script):
    script.instead("submit_candidate", directions, lambda question: question.first("new-path"))
    script.table = {1: (5, 5, 5), 2: (9, 9, 9), 3: (6, 6, 6)}
    script.instead(
        "submit_candidate", edits(("faq.md", "", f"{SEED}change 3\n")), lambda q: q.files("file")
    )

    page.ask("/simmer new faq.md the questions candidates=3 iterations=1")

    assert page.read("faq.md") == f"{SEED}change 2\n"
    assert page.record()["head"] == "0b"
