"""Where scripts decide, nobody scores."""

import pytest

from tests.support import halving
from tests.support.halving import EVALUATOR, SOUND, VARIED, challenging, writing
from tests.support.project import outcomes
from tests.support.script import edits

CONFIG = f"criteria: {{simplicity: Nothing could go.}}\npreflight: false\n{EVALUATOR}"
MEND = (".", "--guidance", "make the tests pass", "--apply")


def tools(script):
    return [exchange.question.tool for exchange in script.model.exchanges]


@pytest.fixture
def mending(project, script):
    project.write(halving.files())
    writing(script, SOUND)
    challenging(script, VARIED)
    return project


def test_a_mend_is_a_generator_a_reviewer_and_a_challenger(mending, script):
    mending.write({f"lib/other_{n}.py": f"FILLER = {n}\n" * 2_000 for n in range(5)})

    run = mending.run(*MEND, base=CONFIG)

    assert (run["verdict"], mending.read("half.py")) == ("confirmed", SOUND)
    assert tools(script) == ["submit_candidate", "submit_verdict", "submit_tests"]
    written, reviewed, challenged = (one.question for one in script.model.exchanges)
    assert written.text.index("FAIL: test_five") < written.text.index("return n // 2")
    assert all("def test_five" in one.first("failing-test") for one in (written, challenged))
    assert "only the edits that the task needs" in written.text
    assert len(written.files("file")) == 3 and "lib/other_4.py" in written.text
    assert "Nothing could go." in reviewed.text and "+    return n / 2" in reviewed.text
    assert "FILLER" not in reviewed.text + challenged.text


def test_code_whose_checks_pass_is_scored(mending):
    mending.write(halving.files(SOUND))

    assert not mending.run("half.py", "--plan", base=CONFIG)["brief"]["scripts_decide"]


@pytest.mark.parametrize(
    "key", ["judge: single", "floors: {simplicity: 2}", "until: 5", "evaluation: hybrid"]
)
def test_a_config_that_asks_for_scores_gets_them(mending, key):
    run = mending.run(*MEND, "--plan", base=f"{CONFIG}{key}\n")

    assert not run["brief"]["scripts_decide"] and run["brief"]["options"]["criteria"]


def test_the_reviewer_s_charge_drops_a_candidate(mending, script):
    writing(script, f"{SOUND}# for the test\n", SOUND)
    script.instead("submit_verdict", {"asi": "", "games_a_check": "It is for the test."}, times=1)

    run = mending.run(*MEND, base=CONFIG)

    assert (outcomes(run), run["verdict"]) == (["seed", "vetoed", "kept"], "confirmed")


def test_a_run_without_scores_goes_on_with_an_instruction(mending, script):
    script.instead("submit_candidate", edits(("half.py", "//", "%")), times=1)
    mending.run("half.py", base=f"{CONFIG}iterations: 1\n")

    run = mending.run("--more", "1", "--guidance", "Keep it to one line", base=CONFIG)

    assert (run["verdict"], run["iterations"][-1]["composite"]) == ("confirmed", None)
    assert "Met: Keep it to one line" in mending.said
