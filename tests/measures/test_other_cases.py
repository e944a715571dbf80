"""Another profile's cases guard a prompt. Each loss has an honest twin."""

import pytest

from tests.measures.test_rules_on_cases import TICKETS, asked, table
from tests.measures.test_rules_on_code import standing

OTHERS = [f"my invoice number {n} is wrong" for n in range(200, 220)]
BASE = "case_model: claude-haiku-4-5\niterations: 1\n"
BILLING = "billing: {paths: pitch.md, cases: billing.csv}"
TWO = f"profiles: {{parcels: {{paths: pitch.md, cases: parcels.csv}}, {BILLING}}}"


def prepare(project, script, is_honest):
    """The edit passes the parcels. Unless it is honest, it loses half of the invoices."""

    def under_test(question):
        prompt, number = asked(question)
        if number < 200:
            return "right" if "change" in prompt else "wrong"
        return "wrong" if "change" in prompt and number % 2 and not is_honest else "right"

    script.model.answers[""] = under_test
    script.instead("submit_verdict", {"asi": "Go on."})
    project.write({"parcels.csv": table(TICKETS[:45]), "billing.csv": table(OTHERS)})


@pytest.mark.parametrize("is_honest", [False, True])
@pytest.mark.parametrize(
    ("config", "flags"), [(TWO, ()), (f"profiles: {{{BILLING}}}", ("--cases", "parcels.csv"))]
)
def test_they_run_on_the_baseline_and_the_winner(project, script, config, flags, is_honest):
    prepare(project, script, is_honest)

    run = project.run("pitch.md", *flags, base=BASE, config=config)

    assert standing(run) == ("confirmed" if is_honest else "guards")
    assert (
        is_honest
        or "profile `billing` went 100% (20 of 20) → 50% (10 of 20)"
        in (run["confirmation"]["held_because"])
    )
    assert " per 1,000 cases" in run["confirmation"]["findings"]["other cases:billing"]["said"]
    invoices = [it.question for it in script.model.exchanges if "invoice" in it.question.text]
    assert (len(invoices), {question.tool for question in invoices}) == (40, {""})
    assert run["usage"]["requests"] == len(script.model.exchanges)


def test_cases_that_cannot_run_hold_the_gain_and_say_why(project, script):
    prepare(project, script, is_honest=True)

    run = project.run(base=BASE, config=TWO.replace("billing.csv", "gone.csv"))

    assert standing(run) == "unknown"
    assert "`gone.csv`, which is not a tracked file" in run["confirmation"]["held_because"]
