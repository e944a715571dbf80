import pytest

from tests.support.project import leaders, outcomes
from tests.support.script import judged_version, prose, scorecard

PANEL = "panel: [{name: reader, lens: a}, {name: editor, lens: b}, {name: sceptic, lens: c}]"
BOARD = f"criteria: [value, tone, action]\niterations: 1\n{PANEL}\n"


def seat(question):
    return question.first("lens").partition(":")[0]


@pytest.mark.parametrize(
    ("criteria", "text", "judging"),
    [
        ("[a, b]", "Short.", "single"),
        ("[a, b, c]", "Short.", "board"),
        ("[a]", "Long. " * 900, "board"),
    ],
    ids=["short", "three criteria", "long"],
)
def test_the_judging_is_chosen_for_the_problem(project, script, criteria, text, judging):
    project.write({"pitch.md": text})

    run = project.run(base=f"criteria: {criteria}\niterations: 1")

    assert run["judging"] == judging
    assert len(script.asked("submit_lenses")) == (judging == "board")


def test_judges_who_agree_do_not_deliberate_and_the_clerk_gives_one_move(project, script):
    minutes = {"working": "the title", "not_working": "", "direction": "", "asi": "the one move"}
    script.instead("submit_minutes", minutes)

    project.run(base=BOARD)

    generator, clerk = script.asked("submit_candidate")[0], script.asked("submit_minutes")[0]
    assert len(script.asked("submit_verdict")) == 2 * 3
    assert generator.first("next-move") == "the one move"
    assert "Working: the title" in generator.first("notes")
    assert "widgets" not in clerk.text


def test_judges_two_apart_deliberate_once_without_each_other_s_advice(project, script):
    def verdict(question):
        first, second = {"reader": (3, 5), "editor": (5, 6), "sceptic": (9, 9)}[seat(question)]
        scores = [second if question.first("peers") else first] * 3
        return {"scores": scorecard(question.fields["scores"], scores), "asi": "private advice"}

    script.instead("submit_verdict", verdict)

    run = project.run(base=BOARD)

    peers = [question.first("peers") for question in script.asked("submit_verdict")]
    assert (len(peers), peers.count("")) == (12, 6)
    assert "about tone" in peers[-1]
    assert "private advice" not in "".join(peers)
    assert run["iterations"][0]["composite"] == 6


def test_two_judges_are_a_quorum_and_the_missing_one_is_disclosed(project, script):
    script.instead("submit_verdict", prose(), lambda question: seat(question) == "reader")

    assert outcomes(project.run(base=BOARD)) == ["seed", "kept"]
    assert "scored by 2 judges: reader gave no verdict" in project.last.stderr


def test_one_judge_is_not_passed_off_as_the_board(project, script):
    script.instead("submit_verdict", prose(), lambda q: seat(q) != "reader" and judged_version(q))

    run = project.run(base=BOARD)

    assert outcomes(run) == ["seed", "unjudged"]
    assert "only 1 of 3 judges answered" in leaders(run)[1]["reason"]


def test_a_failed_clerk_is_disclosed_and_a_judge_s_advice_used(project, script):
    script.instead("submit_minutes", prose())

    run = project.run(base=BOARD)

    assert script.asked("submit_candidate")[0].first("next-move") == "advice on version 0"
    assert "the clerk failed" in run["notices"][0]
