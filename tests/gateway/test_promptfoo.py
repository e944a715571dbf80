"""The real promptfoo runs its config, through the real `simmer run`. Each start takes seconds."""

import json
import os
import shutil

import pytest

from tests.gateway.conftest import HELD_BACK, SHOWN, queue_of
from tests.support.project import outcomes, simmer
from tests.support.script import edits
from tests.support.tools import ROOT, require

CONFIG = """\
# A remark on the tests: ONLY-FOR-PEOPLE
providers: [anthropic:messages:claude-haiku-5-5]
prompts:
  - |
    Name the queue.
    {{ticket}}
defaultTest: {assert: [{type: javascript, value: 'file://same.js'}]}
tests: file://tests.csv
"""
FILES = {
    "evals/promptfooconfig.yaml": CONFIG,
    "evals/same.js": "module.exports = (output) => output === output.toLowerCase();\n",
    "evals/tests.csv": "ticket,__expected\n"
    + "".join(f"{it},icontains:{queue_of(it)}\n" for it in (*SHOWN, *HELD_BACK)),
}
BASE = "profiles: {evals: {cases: evals/promptfooconfig.yaml, held_back: 0.5, iterations: 1}}\n"


@pytest.fixture(autouse=True)
def _promptfoo(monkeypatch):
    monkeypatch.setenv("PATH", str(ROOT / ".tools/lib/promptfoo/bin"), prepend=os.pathsep)
    require(shutil.which("promptfoo"), "promptfoo")


def test_a_prompt_in_the_config_is_tuned_and_no_role_sees_the_rest(project, provider, model):
    project.write(FILES)
    model.answers["submit_candidate"] = lambda _: edits(("", "queue.", "queue, in one word."))

    run = project.run("evals", "--apply", base=BASE, config="preflight: false\n")

    assert (outcomes(run), run["verdict"]) == (["seed", "kept"], "confirmed"), project.said
    tuned = CONFIG.replace("queue.", "queue, in one word.")
    assert project.read("evals/promptfooconfig.yaml") == tuned
    told = "\n".join(json.dumps(it.question.request) for it in model.exchanges)
    assert SHOWN[0] in told
    assert "Custom function returned false" in told
    for secret in (*HELD_BACK, "ONLY-FOR-PEOPLE", "tests.csv", "providers:"):
        assert secret not in told


@pytest.mark.parametrize(
    ("test", "lost"),
    [
        (
            "vars: {ticket: TICKET, team: TEAM}, assert: [{type: equals, value: '{{team}}'}]",
            "team:",
        ),
        (
            "vars: {ticket: TICKET}, "
            "assert: [{type: assert-set, assert: "
            "[{type: equals, value: TEAM}, {type: not-contains, value: TICKET}]}]",
            '"value": "outage"',
        ),
        ("vars: {ticket: TICKET, team: TEAM}, assert: [{type: equals, value: '{{team}}'}]", ""),
    ],
    ids=["in a variable", "in a set, beside another assertion", "not lost"],
)
def test_a_gain_that_loses_an_answer_is_held(project, provider, model, test, lost):
    teams = {f"ticket {100 + n}": "slip" if n % 7 else "outage" for n in range(35)}
    outages = [it for it in teams if teams[it] == "outage"]
    tests = (f"{{{test}}}".replace("TICKET", it).replace("TEAM", teams[it]) for it in teams)
    config = f"{CONFIG.partition('defaultTest')[0]}tests: [{', '.join(tests)}]\n"
    project.write({"evals/promptfooconfig.yaml": config})
    model.answers["submit_candidate"] = lambda _: edits(("", "queue.", "queue, in one word."))

    def reply(asked):
        is_kept = not lost and any(it in asked.text for it in outages)
        return "slip" if "one word" in asked.text and not is_kept else "outage"

    provider.reply = reply

    run = project.run("evals", base=BASE, config="preflight: false\n")

    assert run["verdict"] == ("unconfirmed" if lost else "confirmed"), project.said
    assert lost in run["confirmation"]["held_because"]


@pytest.mark.parametrize("loses_it", [False, True])
def test_a_gain_that_loses_a_provider_is_held(project, provider, model, loses_it):
    two = CONFIG.replace("5-5]", "5-5, anthropic:messages:claude-sonnet-5-6]")
    rows = "".join(f"ticket {100 + n},right\n" for n in range(30))
    project.write(FILES | {"evals/promptfooconfig.yaml": two})
    project.write({"evals/tests.csv": f"ticket,__expected\n{rows}"})
    model.answers["submit_candidate"] = lambda _: edits(("", "queue.", "queue, in one word."))

    def reply(asked):
        is_right = is_changed = "one word" in asked.text
        if "haiku" in asked.request["model"]:
            is_right = queue_of(asked.text).endswith(("0x", "5x")) and not (is_changed and loses_it)
        return "right" if is_right else "wrong"

    provider.reply = reply

    run = project.run("evals", base=BASE, config="preflight: false\n")

    assert run["verdict"] == ("unconfirmed" if loses_it else "confirmed"), project.said
    assert ("column 1 of promptfoo's results” went 6 → 0" in project.said) == loses_it


MIXED = """\
providers: [anthropic:messages:claude-haiku-5-5]
prompts: [file://short.txt, 'Name the queue of {{ticket}}']
tests:
  - vars: {ticket: ticket 1}
    assert: [{type: model-graded-closedqa, value: It is RUBRIC-MET}]
  - vars: {ticket: ticket 2}
    threshold: 0.5
    assert: [{type: equals, value: queue2x}, {type: is-json}]
scenarios:
  - config: [{vars: {ticket: ticket 3}}, {vars: {ticket: ticket 4}}]
    tests: [{assert: [{type: starts-with, value: QUEUE3, transform: output.toUpperCase()}]}]
"""


def test_the_score_is_promptfoo_s_own_share_of_passes(project, provider):
    usual = provider.reply
    provider.reply = lambda asked: "Y" if "RUBRIC-MET" in asked.text else usual(asked)
    project.write({"promptfooconfig.yaml": MIXED, "short.txt": "In one word: {{ticket}}\n"})

    run = project.run("short.txt", base="cases: promptfooconfig.yaml\niterations: 0\n")

    assert "0.50 (4 cases)" in json.dumps(run["survey"]), project.said
    assert len(provider.asked) == 4 * 2 + 2  # the grader's calls pass the gateway too


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{{ticket}}", "{{ticket}} {{_conversation}}", "its tests depend on each other"),
        ("{{ticket}}", "{{ticket | shouted}}", "filter not found: shouted"),
        ("anthropic:messages:claude-haiku-5-5", "openai:gpt-6-sol", "OPENAI_API_KEY"),
    ],
)
def test_a_config_that_cannot_run_is_refused_with_the_cause(project, provider, old, new, cause):
    project.write(FILES | {"evals/promptfooconfig.yaml": CONFIG.replace(old, new)})
    project.write({".github/simmer.yml": BASE})

    result = simmer("run", "evals")

    assert result.exit_code
    assert cause in " ".join((result.stdout + result.stderr).split())
    assert provider.asked == []
