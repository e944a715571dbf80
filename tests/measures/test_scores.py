"""Scores between 0 and 1, through the whole loop."""

import json
import re

import pytest

from tests.measures.test_rules_on_code import standing
from tests.support.project import outcomes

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
