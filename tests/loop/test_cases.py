"""A prompt with `cases`, from the config to the verdict."""

import json
import re
from collections import Counter

import pytest
import yaml

from bench.case_simulation import share_confirmed
from bench.stand_ins.model.server import api_error
from bot.evaluate.cases.runner import runs_per_prompt
from bot.evaluate.cases.split import is_held_back
from tests.support.people import Page
from tests.support.project import outcomes, simmer
from tests.support.script import edits, look_up
from tests.support.tools import ROOT

INPUTS = [f"ticket-{n:02}" for n in range(60)]
HELD_BACK = [text for text in INPUTS if is_held_back(text, 1 / 3)]
CASES = "input,expected\n" + "".join(f"{text},right\n" for text in INPUTS)
CONFIG = "cases: cases.csv\ncase_model: claude-haiku-4-5\n"
WITH_A_JUDGE = f"{CONFIG}criteria: [brevity]\n"
SEED_RATE = "pass rate 20% (12 of 60)"


def under_test(question):
    """Each `change` line in the prompt mends two fifths of the cases."""
    prompt = json.dumps(question.request.get("system", "")) + question.text
    number = int(re.search(r"ticket-(\d+)", question.text)[1])
    return "right" if number % 5 < 1 + 2 * prompt.count("change ") else "wrong"


@pytest.fixture
def prompted(project, script):
    script.model.answers[""] = under_test
    project.write({"cases.csv": CASES})
    return project


def case_runs(script):
    return [(json.dumps(q.request.get("system")), q.text) for q in script.asked("")]


def finding(run):
    return (run["survey"] or run["confirmation"]["findings"])["cases"]


def roles_were_sent(script):
    return "".join(
        json.dumps(e.question.request) for e in script.model.exchanges if e.question.tool
    )


def test_one_line_of_config_runs_the_prompt_and_confirms_on_the_held_back(prompted, script):
    run = prompted.run(base=CONFIG, config="iterations: 2")

    assert (run["verdict"], run["confirmation"]["decided_by"], run["best"]) == (
        "confirmed",
        "cases",
        2,
    )
    assert finding(run)["change"].endswith(f"→ 100% ({len(HELD_BACK)} of {len(HELD_BACK)})")
    assert script.asked("submit_criteria") == script.asked("submit_comparison") == []
    assert {q.request["model"] for q in script.asked("")} == {"claude-haiku-4-5"}
    assert max(Counter(case_runs(script)).values()) == 1
    assert run["iterations"][1]["composite"] is None


def test_roles_see_failing_cases_whole_and_what_changed_but_no_rate(prompted, script):
    prompted.run(base=WITH_A_JUDGE, config="iterations: 2\ncase_settings: {max_tokens: 9}")

    first, _ = script.asked("submit_candidate")
    assert re.match(r"Input: ticket-\d+\nWanted: right\nReply: wrong", first.first("failures"))
    assert "claude-haiku-4-5" in first.first("harness")
    assert "after 9 tokens" in first.first("harness")
    assert re.match(r"Wanted: right(\nInput: ticket-\d+)+$", first.first("answers"))
    assert "Reply before: wrong" in script.asked("submit_verdict")[1].first("fixed")
    assert "%" not in roles_were_sent(script)


def test_a_candidate_that_loses_on_cases_is_abandoned_unjudged(prompted, script):
    script.model.answers[""] = lambda q: (
        "wrong" if "change" in json.dumps(q.request) else under_test(q)
    )

    run = prompted.run(base=CONFIG, config="iterations: 1")

    assert (outcomes(run), run["verdict"]) == (["seed", "regressed"], "no_improvement")
    assert script.asked("submit_verdict") == []
    assert sum("change" in prompt for prompt, _ in case_runs(script)) < len(INPUTS) - len(HELD_BACK)


def test_advice_that_lost_on_cases_is_not_given_again(prompted, script):
    script.model.answers[""] = lambda q: (
        "wrong" if "change" in json.dumps(q.request) else under_test(q)
    )

    prompted.run(base=WITH_A_JUDGE, config="iterations: 2")

    first, second = script.asked("submit_candidate")
    assert (first.first("next-move"), second.first("next-move")) == ("advice on version 0", "")
    assert "Choose the next move yourself" in second.text


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (under_test, ["seed", "kept"]),
        (lambda q: "wrong", ["seed", "tied"]),
        (lambda q: "right", ["seed"]),
    ],
    ids=["mendable", "hopeless", "passing"],
)
def test_a_judge_with_no_advice_ends_no_run_before_failing_cases_were_worked_on(
    prompted, script, reply, expected
):
    script.model.answers[""] = reply
    script.instead("submit_verdict", lambda q: script.verdict(q) | {"asi": ""})
    script.table = {0: (5,)}

    run = prompted.run(base=WITH_A_JUDGE, config="iterations: 3")

    assert outcomes(run) == expected
    assert run["ending"] == "The judging found nothing more worth changing."


def test_a_prompt_that_is_slightly_too_long_goes_back_to_be_cut(prompted, script):
    prompted.write({"pitch.md": "Route it.\n" * 2})

    def too_long_at_first(question):
        is_cutting = "2 characters too long" in question.text
        return edits(("pitch.md", "", "change ".ljust(39 if is_cutting else 41, "x") + "\n"))

    script.instead("submit_candidate", too_long_at_first)

    run = prompted.run(base=CONFIG, config="iterations: 1\nmax_growth: 2")

    assert (outcomes(run), len(script.asked("submit_candidate"))) == (["seed", "kept"], 2)


def test_a_gain_on_few_cases_is_unconfirmed_and_says_how_many_it_takes(prompted):
    prompted.write({"cases.csv": "".join(CASES.splitlines(keepends=True)[:16])})

    run = prompted.run(base=CONFIG, config="iterations: 1")

    assert run["verdict"] == "unconfirmed"
    assert re.search(r"would take about \d+ real cases", finding(run)["said"])


def test_a_case_that_errors_is_neither_a_pass_nor_a_gain(prompted, script):
    def failing_for_the_seed(question):
        if HELD_BACK[0] in question.text and "change" not in json.dumps(question.request):
            return api_error(400, "invalid_request_error", "blocked")
        return "right" if "change" in json.dumps(question.request) else "wrong"

    script.model.answers[""] = failing_for_the_seed

    said = finding(prompted.run(base=CONFIG, config="iterations: 1"))["said"]

    assert f"went 0% (0 of {len(HELD_BACK) - 1})" in said
    assert f"{len(HELD_BACK) - 1} fixed" in said
    assert "1 case ended in an error" in said


@pytest.mark.parametrize(
    ("column", "config"), [("ground_truth", ""), ("Queue", "columns: {expected: Queue}\n")]
)
def test_answers_under_another_name_are_used_and_named(prompted, script, column, config):
    prompted.write({"cases.csv": CASES.replace("expected", column)})

    run = prompted.run(base=CONFIG + config, config="iterations: 0\ncriteria: kindness")

    assert (finding(run)["change"], script.asked("submit_grade")) == (SEED_RATE, [])
    assert f"{column.lower()} is read as expected" in prompted.last.stdout.replace("`", "")


MANUAL = (ROOT / "docs/cases.md").read_text()


@pytest.mark.parametrize("example", re.findall(r"(?m)^case_model: .*\ncase_settings: .*", MANUAL))
def test_the_manual_s_settings_work_on_a_model_that_thinks(prompted, model, monkeypatch, example):
    def thinking(request):
        return 0 if "haiku-4" in request["model"] else 500

    monkeypatch.setattr(model, "thinking_tokens", thinking)

    run = prompted.run(base=f"cases: cases.csv\n{example}\n", config="iterations: 0")

    sent = model.exchanges[0].question.request
    settings = yaml.safe_load(example)["case_settings"]
    assert finding(run)["change"] == SEED_RATE
    assert settings.items() <= (sent | sent.get("output_config", {})).items()


def test_a_model_under_test_that_is_down_ends_the_run(prompted, script):
    script.model.answers[""] = lambda question: api_error(404, "not_found_error", "no such model")

    run = prompted.run(base=CONFIG)

    assert run["status"] == "failed"
    assert "no such model" in run["ending"]
    assert roles_were_sent(script) == ""


@pytest.mark.parametrize(
    ("template", "needed", "said"),
    [
        ("Route {{input}} now.", "{{input}}", "must keep `{{input}}`"),
        ("Route {input} now.", "{input}", "must keep `{input}`"),
        ("Route {% if input %}{{ input }}{% endif %} now.", "{% endif %}", "'endif'"),
    ],
)
def test_a_template_is_filled_and_must_stay_whole(prompted, script, template, needed, said):
    prompted.write({"pitch.md": f"{template}\n"})
    script.instead("submit_candidate", edits(("pitch.md", needed, "it")), times=1)

    run = prompted.run(base=CONFIG, config="iterations: 1")

    assert outcomes(run) == ["seed", "kept"]
    assert said in script.asked("submit_candidate")[1].text.rpartition("\n\n")[2]
    assert all(re.match(r"Route ticket-\d+ now", text) for _, text in case_runs(script))


@pytest.mark.parametrize(
    ("files", "config", "said"),
    [
        ({"cases.csv": "input,__expected\na,javascript: true\n"}, CONFIG, "for promptfoo"),
        ({}, "cases: missing.csv", "`missing.csv`"),
        ({"pitch.md": "#!/usr/bin/env python\n"}, CONFIG, "`function` or `program`"),
        ({}, "cases: cases.csv\ncase_settings: {temperature: 0}", "temperature"),
        ({}, f"{CONFIG}evaluator: x\nmetric: {{pattern: '(.)'}}", "Give only one"),
    ],
)
def test_a_mistake_is_named_before_anything_is_spent(prompted, model, files, config, said):
    prompted.write({".github/simmer.yml": config, **files})

    ended = simmer("run", "pitch.md")

    assert (ended.exit_code, model.exchanges) == (2, [])
    assert said in ended.stderr


def test_no_iterations_measures_every_case_and_asks_no_role(prompted, script):
    run = prompted.run(base=CONFIG, config="iterations: 0")

    assert (run["verdict"], prompted.last.exit_code) == ("no_improvement", 0)
    assert (finding(run)["change"], len(case_runs(script))) == (SEED_RATE, 60)
    assert roles_were_sent(script) == ""


def test_drafted_cases_are_graded_blind_and_confirm_nothing(prompted, script):
    drafted = [{"values": [text], "rubric": "It says right."} for text in INPUTS[:10]]
    script.model.answers["submit_cases"] = lambda question: {"cases": drafted}
    script.model.answers["submit_grade"] = lambda q: {
        "evidence": "-",
        "passes": q.first("reply") == "right",
    }

    run = prompted.run(base="cases: draft\niterations: 1\n")

    assert (run["best"], run["verdict"]) == (1, "unconfirmed")
    assert run["confirmation"]["missing"] == "held back"
    assert "model-written" in run["drafted_cases"]
    assert not any("widgets" in json.dumps(q.request) for q in script.asked("submit_grade"))


def test_no_held_back_case_reaches_a_role_or_a_record_and_more_repeats_no_run(installed, script):
    script.model.answers[""] = under_test
    prying = [
        look_up("read_file", path="cases.csv"),
        look_up("search", text="ticket-"),
        look_up("read_file", path="other.csv"),
        look_up("read_file", path="docs/simmer/iteration-0-evidence.json"),
    ]
    script.instead("submit_candidate", lambda question: prying.pop(), lambda question: prying)
    config = (
        f"{CONFIG}validate: '! cat cases.csv other.csv'\nprofiles: {{other: {{cases: other.csv}}}}"
    )
    files = {"pitch.md": "Route it.\n", "cases.csv": CASES, "other.csv": CASES}
    page = Page.open(installed, files, config)

    assert "Confirmed" in page.ask("/simmer iterations=1")
    assert "Confirmed" in page.ask("/simmer more 1")
    assert max(Counter(case_runs(script)).values()) == 1
    page.ask("/simmer iterations=1")

    ref = page.run_ref()
    records = "".join(page.read(path, ref) for path in page.paths(ref) if path.startswith("docs/"))
    everything = roles_were_sent(script) + records + "".join(page.replies())
    assert [text for text in HELD_BACK if text in everything] == []
    assert any(text in roles_were_sent(script) for text in INPUTS)


@pytest.mark.parametrize("scenario", ["no better", "memorising"])
def test_a_false_gain_on_cases_is_rarely_confirmed(scenario):
    assert share_confirmed(scenario, 20) <= 0.1  # the benchmark holds 400 runs to 5%


def test_a_true_gain_on_cases_is_confirmed():
    assert share_confirmed("fixing 35%, breaking 5%", 20) >= 0.85


@pytest.mark.parametrize(("count", "is_too_few"), [(20, True), (60, False)])
def test_the_plan_says_when_the_cases_can_confirm_nothing(prompted, count, is_too_few):
    cases = "".join(CASES.splitlines(keepends=True)[: count + 1])
    prompted.write({"cases.csv": cases, ".github/simmer.yml": CONFIG})

    said = " ".join(simmer("run", "pitch.md", "--plan").stdout.split())

    assert "Runs the prompt on" in said
    assert ("No gain can be confirmed, with none of the 20 cases" in said) == is_too_few
    assert ("No gain" in said) == is_too_few


def test_a_log_of_a_run_on_cases_is_short_and_true(prompted):
    prompted.write({"eval.py": "print(1)\n"})

    run = prompted.run(base=CONFIG, config="iterations: 0")

    assert prompted.said.startswith("Setting up Evaluating the seed")
    assert not re.search(r"Running cases: 1 so far|iteration \d of 0", prompted.said)
    assert run["notices"] == []


def test_with_few_cases_the_plan_counts_on_each_draft_meeting_them_all():
    assert [min(shown, runs_per_prompt(shown, 3)) for shown in (20, 32, 80)] == [20, 32, 23]
