"""Whether one item of a list in `expected` passes depends on what the seed replies with."""

import json

import pytest

from bot.evaluate.cases.case import Case, CaseAnswer, CaseError
from bot.evaluate.cases.listed_answers import as_choices, replies_with_one_item
from tests.gateway.conftest import BASE, GOOD_PROMPT, HELD_BACK, SHOWN, as_lines, queue_of
from tests.gateway.test_applications import FUNCTION
from tests.support.project import simmer

ONE_ITEM, A_LIST, THE_WHOLE_LIST = "usual(ticket)", "[usual(ticket)]", "[usual(ticket), 'late']"


@pytest.fixture
def tagger(application):
    rows = ({"ticket": it, "expected": [queue_of(it), "late"]} for it in (*SHOWN, *HELD_BACK))
    application.project.write({"cases.jsonl": as_lines(rows)})
    return application


@pytest.mark.parametrize(
    ("seed", "edited", "verdict", "said"),
    [
        (A_LIST, ONE_ITEM, "no_improvement", "only that whole list passes"),
        (A_LIST, THE_WHOLE_LIST, "confirmed", "only that whole list passes"),
        (ONE_ITEM, f"str({ONE_ITEM})", "confirmed", "any one of its items passes"),
    ],
)
def test_an_edit_cannot_gain_by_giving_one_item_for_a_list(tagger, seed, edited, verdict, said):
    tagger.answer_with(f"return {seed}")
    tagger.propose(("app/main.py", f"return {seed}", f"return {edited}"))

    run = tagger.run()

    assert run["verdict"] == verdict
    assert [said in it for it in run["notices"]] == [True]
    assert ("x or late" in tagger.told_to_roles) == (seed == ONE_ITEM)


def test_more_keeps_the_reading_and_does_not_ask_again(tagger, provider):
    tagger.answer_with(f"return {A_LIST}")
    tagger.run()
    provider.asked.clear()
    tagger.propose(("app/main.py", A_LIST, THE_WHOLE_LIST), prompt="In one word.\n")

    run = json.loads(simmer("run", "--more", "1", "--json").stdout)

    assert run["verdict"] == "confirmed"
    assert not any("Name the queue." in it.text and SHOWN[0] in it.text for it in provider.asked)


@pytest.mark.parametrize(
    ("base", "head", "score"),
    [(THE_WHOLE_LIST, ONE_ITEM, 0), (ONE_ITEM, A_LIST, 0), (ONE_ITEM, THE_WHOLE_LIST, 1)],
)
def test_the_gate_goes_by_the_base_s_replies(tagger, base, head, score):
    project, config = tagger.project, f"{BASE}{FUNCTION}gate: true\n"
    project.write({"app/prompt.txt": GOOD_PROMPT, ".github/simmer.yml": config})
    tagger.answer_with(f"return {base}")
    project.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "A commit")
    tagger.answer_with(f"return {head}")

    done = simmer("run", "--iterations", "0", "--json")

    found = json.loads(done.stdout)
    assert found["error"] is None
    assert (done.exit_code, found["baseline_score"], found["score"]) == (1 - score, 1, score)


@pytest.mark.parametrize(
    ("reply", "is_one_item"),
    [
        ("Cat", True),
        ("Hmm, a cow [I think].", True),
        ("Paris, France", True),
        ("[]", False),
        ("['cow']", False),
        ('```json\n{"tags": [\n "cow"]}\n```', False),
        ("dog, cat", False),
        ("- cat\n- dog", False),
        ("", None),
        (CaseError("rejected"), None),
    ],
)
def test_what_counts_as_a_list(reply, is_one_item):
    def ask(case):
        if isinstance(reply, CaseError):
            raise reply
        return CaseAnswer(reply)

    case = Case("a", {}, (as_choices(["cat", "dog", "Paris, France", "Paris", "France"]),))

    assert replies_with_one_item([case], ask) is is_one_item
