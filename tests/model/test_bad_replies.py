import pytest

from bench.stand_ins.model.server import Turn, api_error
from bot.demo.model.streaming import tool_use
from tests.support.project import outcomes
from tests.support.script import SEED, edits, judged_version, look_up, prose


def verdict_with(**scores):
    return {"scores": {k: {"evidence": "seen", "score": v} for k, v in scores.items()}, "asi": "go"}


BAD_VERDICTS = pytest.mark.parametrize(
    "bad",
    [
        prose("value 7, tone 7, action 7"),
        verdict_with(value=7, tone=7),
        verdict_with(value=7, tone=7, action=3.5),
        verdict_with(value=7, tone=7, action=70),
        verdict_with(value=7, tone=7, action=True),
    ],
    ids=["prose", "missing", "fraction", "seventy", "boolean"],
)


@BAD_VERDICTS
def test_a_bad_verdict_is_asked_for_again(project, script, bad):
    script.instead("submit_verdict", bad, times=1)

    run = project.run(config="iterations: 1")

    assert run["iterations"][0]["scores"] == {"value": 4, "tone": 5, "action": 3}


@BAD_VERDICTS
def test_verdicts_that_stay_bad_leave_the_iteration_unjudged(project, script, bad):
    script.instead("submit_verdict", bad, lambda question: judged_version(question) == 1)

    run = project.run(config="iterations: 1")

    assert outcomes(run) == ["seed", "unjudged"]
    assert (run["iterations"][1]["scores"], run["iterations"][1]["composite"]) == ({}, None)
    assert len(script.asked("submit_verdict")) == 1 + 3


def test_a_judge_that_answers_over_and_over_is_cut_off_and_its_first_answer_stands(project, script):
    def over_and_over(question):
        verdicts = (question.completed(verdict_with(value=n, tone=n, action=n)) for n in (2, 9))
        return Turn([tool_use(question.tool, one) for one in verdicts] * 500, "max_tokens")

    script.instead("submit_verdict", over_and_over)

    run = project.run(config="iterations: 1")

    assert run["iterations"][0]["composite"] == 2
    limits = [question.request["max_tokens"] for question in script.asked("submit_verdict")]
    assert run["usage"]["output_tokens"] >= sum(limits)  # the bill was never seen


def test_an_unjudged_seed_fails_the_run(project, script):
    script.instead("submit_verdict", prose())

    run = project.run()

    assert (run["status"], run["best"], project.last.exit_code) == ("failed", None, 1)
    assert script.asked("submit_candidate") == []


PARTIAL = [tool_use("submit_candidate", edits(("pitch.md", "", "half a"), questions=[], why=""))]


@pytest.mark.parametrize(
    "turn",
    [
        Turn(PARTIAL, "max_tokens"),
        Turn(PARTIAL, "schema_enforcement_failed"),
        Turn(PARTIAL * 2, "tool_use"),
        Turn(PARTIAL, None),
        Turn(PARTIAL, None, error="overloaded_error"),
        api_error(429, "rate_limit_error", "Slow down", **{"retry-after": "0"}),
        api_error(529, "overloaded_error", "Overloaded"),
    ],
    ids=["max_tokens", "schema", "split", "cut", "mid-stream error", "429", "529"],
)
def test_nothing_partial_is_applied_and_the_next_try_counts(project, script, turn):
    script.instead("submit_candidate", turn, times=1)

    project.run("pitch.md", "--apply", config="iterations: 1")

    assert project.read() == f"{SEED}change 1\n"


def test_a_refusal_costs_the_iteration_and_not_the_run(project, script):
    script.instead("submit_candidate", Turn(PARTIAL, "refusal"), times=1)

    run = project.run(config="iterations: 2")

    assert outcomes(run) == ["seed", "missing", "kept"]
    assert "declined" in project.last.stderr


@pytest.mark.parametrize(
    ("old", "told"), [("gadgets", "`old` was not found"), ("e", "occurs more than once")]
)
def test_an_edit_that_does_not_apply_is_explained_and_may_be_corrected(project, script, old, told):
    mixed = edits(("pitch.md", "Pitch", "Spoilt"), ("pitch.md", old, "x"))
    script.instead("submit_candidate", mixed, times=1)

    project.run("pitch.md", "--apply", config="iterations: 1")

    assert told in script.asked("submit_candidate")[1].text
    assert project.read() == f"{SEED}change 1\n"


def test_blank_text_beside_a_call_is_not_sent_back(project, script):
    turn = Turn([{"type": "text", "text": "\n\n"}, tool_use("list_files", {})], "tool_use")
    script.instead("submit_candidate", turn, times=1)

    assert outcomes(project.run(config="iterations: 1")) == ["seed", "kept"]


def test_look_ups_are_bounded(project, script):
    script.instead("submit_candidate", lambda _: look_up("list_files"))

    run = project.run(config="iterations: 1")

    assert outcomes(run) == ["seed", "missing"]
    assert len(script.asked("submit_candidate")) == 8 + 3
    assert "nothing that could be compared" in project.last.stderr


def test_an_edit_that_includes_the_prompt_s_own_line_break_applies(project, script):
    script.instead("submit_candidate", edits(("pitch.md", "\n# Pitch", "\n# change 1")))

    project.run("pitch.md", "--apply", config="iterations: 1")

    assert project.read() == SEED.replace("Pitch", "change 1")


def spend_cap():
    answer = api_error(429, "rate_limit_error", "Monthly cap")
    answer.body["error"]["details"] = {"error_code": "enforced_spend_limit_reached"}
    return answer


@pytest.mark.parametrize(
    ("answer", "said", "calls"),
    [
        (spend_cap(), "reached its spend limit", 1),
        (api_error(429, "rate_limit_error", "Wait", **{"retry-after": "9000"}), "9000 seconds", 1),
        (api_error(404, "not_found_error", "No such model"), "Check `model`", 1),
        (api_error(529, "overloaded_error", "Overloaded"), "6 times in a row", 6),
    ],
)
def test_a_model_that_stays_away_ends_the_run_honestly(project, script, answer, said, calls):
    script.instead("submit_candidate", answer)

    run = project.run()

    assert (run["status"], run["best"]) == ("failed", 0)
    assert said in run["ending"]
    assert len(script.asked("submit_candidate")) == calls


def test_edits_to_a_lone_file_are_not_asked_for_its_path(project, script):
    script.instead("submit_candidate", {"edits": [{"old": "", "new": f"{SEED}change 1\n"}]})

    run = project.run(config="iterations: 1")

    (question,) = script.asked("submit_candidate")
    assert question.fields["edits"]["items"]["required"] == ["old", "new"]
    assert run["verdict"] == "confirmed"


def test_an_edit_without_a_path_is_asked_for_again_where_there_are_two_files(project, script):
    project.write({"terms.md": "Terms.\n"})
    script.instead("submit_candidate", {"edits": [{"old": "", "new": "Anything.\n"}]}, times=1)

    run = project.run("pitch.md", "terms.md", config="iterations: 1")

    first, second = script.asked("submit_candidate")
    assert first.fields["edits"]["items"]["required"] == ["path", "old", "new"]
    assert "fields are missing: `edits.0.path`" in str(second.request["messages"][-1])
    assert run["verdict"] == "confirmed"
