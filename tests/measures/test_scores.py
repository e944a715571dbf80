"""Scores between 0 and 1, through the whole loop."""

import json
import re

import pytest

from bot.evaluate.cases.split import is_held_back
from tests.measures.test_rules_on_code import standing
from tests.support.project import outcomes
from tests.support.script import edits

CONFIG = "cases: cases.jsonl\ncase_model: claude-haiku-4-5\niterations: 1\n"


def orders(count=90):
    rows = (
        {"input": f"order {n}", "expected": {f"field {k}": n for k in range(30)}}
        for n in range(count)
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize("right_after", [27, 20, 15])
def test_more_right_fields_are_a_gain_though_no_case_passes(project, script, right_after):
    def under_test(question):
        right = right_after if "change" in json.dumps(question.request["system"]) else 20
        number = int(re.search(r"\d+", question.text)[0])
        return json.dumps({f"field {k}": number if k < right else None for k in range(30)})

    script.model.answers[""] = under_test
    script.instead("submit_verdict", {"asi": "Go on."})
    project.write({"cases.jsonl": orders()})

    run = project.run(base=CONFIG)

    if right_after == 27:
        assert (outcomes(run), standing(run)) == (["seed", "kept"], "confirmed")
        assert "held-back score 0.67 → 0.90" in project.said
    else:
        assert run["verdict"] != "confirmed"
        assert ("it scores lower on cases" in project.said) == (right_after == 15)


@pytest.mark.parametrize("loses_food", [True, False])
@pytest.mark.parametrize("shown_meals", [0, 3, 10])
def test_a_gain_in_other_fields_does_not_hide_the_loss_of_a_value(
    project, script, loses_food, shown_meals
):
    held_back = [n for n in range(60) if is_held_back(f"order {n}", 1 / 3)]
    meals = held_back[:5] + [n for n in range(60) if n not in held_back][:shown_meals]

    def wanted(number):
        return {"kind": "food" if number in meals else "travel", "sum": number, "tax": number}

    def under_test(question):
        right = wanted(int(re.search(r"\d+", question.text)[0]))
        if "change" not in json.dumps(question.request["system"]):
            return json.dumps(right | {"sum": None, "tax": None})
        return json.dumps(right | {"kind": "travel"} if loses_food else right)

    script.model.answers[""] = under_test
    rows = ({"input": f"order {n}", "expected": wanted(n)} for n in range(60))
    project.write({"cases.jsonl": "\n".join(map(json.dumps, rows))})

    run = project.run(base=CONFIG)

    assert standing(run) == ("guards" if loses_food else "confirmed")
    assert (f"went {len(meals)} → 0 of {len(meals)}" in project.said) == loses_food
    assert ("want “kind: food”" in project.said) == bool(loses_food and shown_meals)


SCRIPTED = f"{CONFIG}score: sh score.sh\n"
# Its first line shows that the script is confined, and never meets a candidate or the cases' file.
SCORE = """\
if grep -q change pitch.md || test -e cases.jsonl || touch {outside}; then exit 3; fi
case "$(cat)" in
  *'"expected": "a poem"'*'"reply": "long"'*) echo 0.75 ;;
  *) printf '0.25\\nIt is too short.' ;;
esac
"""


@pytest.fixture
def scored(project, script, tmp_path_factory):
    script.model.answers[""] = lambda it: (
        "long" if "change" in json.dumps(it.request["system"]) else "short"
    )
    script.instead("submit_verdict", {"asi": "Go on."})
    rows = (json.dumps({"input": f"topic {n}", "expected": "a poem"}) + "\n" for n in range(14))
    outside = tmp_path_factory.mktemp("outside") / "written"
    project.write({"cases.jsonl": "".join(rows), "score.sh": SCORE.format(outside=outside)})
    return project


def test_a_script_scores_the_replies_and_the_roles_get_its_reason(scored, script):
    run = scored.run(base=SCRIPTED, config="held_back: 0.6")

    assert standing(run) == "confirmed"
    assert "held-back score 0.25 → 0.75" in scored.said
    assert "It is too short." in script.asked("submit_candidate")[0].text


def test_the_generator_may_not_change_the_score_script(scored, script):
    script.instead("submit_candidate", edits(("score.sh", "", "echo 1\n")))

    run = scored.run(base=SCRIPTED, config="held_back: 0.9")

    assert run["verdict"] == "no_improvement"
    assert scored.read("score.sh") != "echo 1\n"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("echo 85", "from 0 to 1, but it printed 85"),
        ("echo 1/2", "from 0 to 1, but it printed 1/2"),
        ("echo nan", "from 0 to 1, but it printed nan"),
        ("echo 1; exit 1", "score exited with status 1"),
    ],
)
def test_a_script_that_gives_no_score_ends_the_run_with_the_cause(scored, line, said):
    scored.write({"score.sh": line, "cases.jsonl": '{"input": "one"}\n'})

    run = scored.run(base=SCRIPTED)

    assert run["status"] == "failed"
    assert said in scored.said.replace("`", "")


def test_a_score_script_that_cannot_start_costs_nothing(scored, script):
    run = scored.run(base=f"{CONFIG}score: no-such-scorer\n")

    assert (run["status"], script.model.exchanges) == ("failed", [])
    assert "is not installed" in scored.said


def test_a_score_script_gets_a_list_of_one_as_it_is(scored):
    row = json.dumps({"input": "a", "expected": ["poem"]})
    scored.write({"cases.jsonl": row, "score.sh": """grep -cF '"expected": ["poem"]'\n"""})

    scored.run("pitch.md", "--iterations", "0", base=SCRIPTED)

    assert "100% (1 of 1)" in scored.said


@pytest.mark.parametrize("prefix", ["", "ORD-"])
def test_a_field_must_not_be_lost_although_no_two_cases_want_the_same_value(
    project, script, prefix
):
    def answer(n, prefix="ORD-", total=True):
        return {"order": None if n % 4 else f"{prefix}{n}", "sum": total and n, "tax": total and n}

    def under_test(question):
        n = int(re.search(r"\d+", question.text)[0])
        is_changed = "change" in json.dumps(question.request["system"])
        return json.dumps(answer(n, prefix) if is_changed else answer(n, total=None))

    script.model.answers[""] = under_test
    rows = ({"input": f"order {n}", "expected": answer(n)} for n in range(60))
    project.write({"cases.jsonl": "\n".join(map(json.dumps, rows))})

    assert standing(project.run(base=CONFIG)) == ("confirmed" if prefix else "guards")
    assert ("want “order: …” went 15 → 0" in project.said) == (not prefix)


LENIENT = """\
import json, sys
given = json.load(sys.stdin)
wanted = "outage" if "outage" in str(given["case"]["expected"]) else "slip"
print(0.9 if wanted in given["reply"] else 0.6)
"""


@pytest.mark.parametrize("loses_it", [True, False])
@pytest.mark.parametrize(
    ("form", "fence", "config"),
    [
        (lambda label, n: label, "{}", "score: python3 score.py"),
        (lambda label, n: {"label": label, "n": n}, "```json\n{}\n```", "score: python3 score.py"),
        (lambda label, n: {"labels": [label, f"team {n}"]}, "{}", ""),
        (lambda label, n: {"issues": [{"label": label, "n": n}]}, "{}", ""),
        (lambda label, n: f"{label}, team {n}", "{}", ""),
    ],
    ids=[
        "partial credit",
        "a field under a script",
        "an item of a list",
        "a field in a list",
        "a row",
    ],
)
def test_no_way_of_scoring_hides_a_lost_answer(project, script, form, fence, config, loses_it):
    def under_test(question):
        n = int(re.search(r"\d+", question.text)[0])
        is_changed = "change" in json.dumps(question.request["system"])
        label = "slip" if is_changed and (n % 9 or loses_it) else "outage"
        answer = form(label, n)
        return fence.format(answer if isinstance(answer, str) else json.dumps(answer))

    script.model.answers[""] = under_test
    rows = (
        {"input": f"ticket {n}", "expected": form("slip" if n % 9 else "outage", n)}
        for n in range(45)
    )
    project.write({"cases.jsonl": "\n".join(map(json.dumps, rows)), "score.py": LENIENT})

    run = project.run(base=CONFIG, config=f"candidates: 1\n{config}")

    assert standing(run) == ("guards" if loses_it else "confirmed")
    assert ("went 5 → 0 of 5" in project.said) == loses_it


@pytest.mark.parametrize("loses_it", [False, True])
@pytest.mark.parametrize("prompt", ["Name the team.", "Name the team of {{team}}."])
def test_a_lost_answer_is_found_in_whichever_column_a_script_reads(
    project, script, prompt, loses_it
):
    def under_test(question):
        n = int(re.search(r"\d+", question.text)[0])
        is_changed = "change" in json.dumps(question.request["system"])
        return "slip" if is_changed and (n % 9 or loses_it) else "outage"

    script.model.answers[""] = under_test
    rows = "".join(f"ticket {n},{'slip' if n % 9 else 'outage'}\n" for n in range(45))
    score = (
        "import json, sys\nit = json.load(sys.stdin)\nprint(int(it['case']['team'] == it['reply']))"
    )
    project.write({"cases.csv": f"input,team\n{rows}", "score.py": score})
    project.write({"pitch.md": f"{prompt}\n"})

    config = "candidates: 1\nscore: python3 score.py\n"
    run = project.run(base=CONFIG.replace(".jsonl", ".csv"), config=config)

    assert standing(run) == ("guards" if loses_it else "confirmed")
    assert ("“team: outage” went 5 → 0 of 5" in project.said) == loses_it


@pytest.mark.parametrize("invents_it", [False, True])
def test_a_field_that_should_be_absent_must_stay_so(project, script, invents_it):
    def wanted(n):
        return {"a": "right", "b": "right", "c": "right"} | ({"urgent": True} if n % 9 else {})

    def under_test(question):
        n = int(re.search(r"\d+", question.text)[0])
        if "change" in json.dumps(question.request["system"]):
            return json.dumps(wanted(1 if invents_it else n))
        return json.dumps(wanted(n) | {"a": "wrong", "b": "wrong"})

    script.model.answers[""] = under_test
    rows = ({"input": f"ticket {n}", "expected": wanted(n)} for n in range(45))
    project.write({"cases.jsonl": "\n".join(map(json.dumps, rows))})

    run = project.run(base=CONFIG, config="candidates: 1\n")

    assert standing(run) == ("guards" if invents_it else "confirmed")
    assert ("“just the fields a, b, c” went 5 → 0 of 5" in project.said) == invents_it
