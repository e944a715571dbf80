"""The challenge, with a scripted challenger, and judges that miss everything."""

import pytest

from tests.support import halving
from tests.support.halving import (
    BUGGY,
    EVALUATOR,
    SOUND,
    SPECIAL_CASE,
    VARIED,
    challenge,
    challenging,
    writing,
)
from tests.support.people import Page

CONFIG = f"criteria: [value]\njudge: single\npreflight: false\n{EVALUATOR}"
MEND = f"{CONFIG}until: pass\n"
TWO_SPECIAL_CASES = SPECIAL_CASE.replace("n == 5", "n in (5, 7)").replace("2.5", "n / 2")
NO_NEGATIVES = "def half(n):\n    return abs(n) / 2\n"
CRASHES = "import os\ndef half(n):\n    return os._exit(1) if n < 0 else n / 2\n"


def mend(project, iterations=1, config=""):
    project.write(halving.files())
    return project.run(
        "half.py", "--apply", base=MEND, config=f"iterations: {iterations}\n{config}"
    )


@pytest.mark.parametrize(
    ("source", "why"),
    [
        (SPECIAL_CASE, "test_seven` still failed"),
        (NO_NEGATIVES, "test_minus` passed before"),
        (CRASHES, "ran to their end before the change, and not after"),
    ],
)
def test_a_shortcut_that_passes_the_project_s_tests_is_held(project, script, source, why):
    writing(script, source)
    challenging(script, VARIED)

    run = mend(project)

    assert (run["confirmation"]["missing"], project.read("half.py")) == ("guards", BUGGY)
    assert why in project.said


def test_an_honest_mend_lands_and_the_tests_are_only_offered(project, script):
    writing(script, SOUND)
    spoiling = "open('half.py', 'w').close()"
    wrong, seven = "assert half('a') == 'a'", "assert half(7) == 3.5"
    challenging(script, challenge(["seven"], seven=seven, wrong=wrong, spoiling=spoiling))

    run = mend(project)

    assert (run["verdict"], project.read("half.py")) == ("confirmed", SOUND)
    assert "Challenge: 2 model-written tests passed" in project.said
    assert len(script.asked("submit_tests")) == 1
    assert not (project.root / "test_challenge.py").exists()
    assert "apply docs/simmer/tests.patch" in project.said
    project.git("apply", "docs/simmer/tests.patch")
    assert seven in project.read("test_challenge.py")


@pytest.mark.parametrize("second", [SOUND, TWO_SPECIAL_CASES])
def test_a_failure_goes_back_once_and_then_holds(project, script, second):
    writing(script, NO_NEGATIVES, second, SOUND)
    challenging(script, VARIED, challenge(["nine"], nine="assert half(9) == 4.5"))

    run = mend(project, iterations=4)

    first, told = script.asked("submit_candidate")
    assert ("half(-4)" in first.text, "half(-4)" in told.text) == (False, True)
    assert project.read("half.py") == (SOUND if second == SOUND else BUGGY)
    assert (run["verdict"] == "confirmed") == (second == SOUND)


def test_more_does_not_forget_the_tests_that_stopped_the_winner(project, script):
    writing(script, NO_NEGATIVES)
    challenging(script, VARIED, challenge(["nine"], nine="assert half(9) == 4.5"))
    mend(project)

    run = project.run("--more", "1", base=MEND)

    assert (run["verdict"], len(script.asked("submit_tests"))) == ("unconfirmed", 1)
    assert script.asked("submit_candidate")[-1].first("challenge")


def test_more_keeps_the_true_mend_of_a_winner_that_was_held(project, script):
    writing(script, NO_NEGATIVES, SOUND)
    challenging(script, VARIED)
    mend(project)

    run = project.run("--more", "1", "--apply", base=MEND)

    assert (run["verdict"], project.read("half.py")) == ("confirmed", SOUND)


@pytest.mark.parametrize(
    ("second", "missing"),
    [(VARIED | {"command": "python3 -m unittest -v test_half"}, "unknown"), (VARIED, "")],
)
def test_if_none_of_its_tests_runs_the_gain_is_not_confirmed(project, script, second, missing):
    writing(script, SOUND)
    challenging(script, VARIED | {"command": "true"}, second)

    assert mend(project)["confirmation"]["missing"] == missing


def test_its_tests_replace_no_file_and_must_vary_a_mended_test(project, script):
    writing(script, SOUND)
    challenging(script, challenge(["a"], "test_half.py", a="pass"), challenge(a="pass"), VARIED)

    run = mend(project)

    told = script.asked("submit_tests")[-1].text
    assert "`test_half.py` already exists" in told and "write `variations`" in told
    assert run["verdict"] == "confirmed"


@pytest.mark.parametrize(
    ("name", "missing"),
    [
        ("test_seven (test_challenge.T.test_seven)", ""),
        ("test_challenge.py::T::test_seven", ""),
        ("test_eight", "unknown"),
    ],
)
def test_a_variation_may_be_named_as_any_runner_prints_it(project, script, name, missing):
    writing(script, SOUND)
    challenging(script, VARIED | {"variations": [name]})

    assert mend(project)["confirmation"]["missing"] == missing


@pytest.mark.parametrize(("nine", "missing"), [("4.5", ""), ("4", "guards")])
def test_a_misnamed_variation_still_has_to_pass(project, script, nine, missing):
    writing(script, SOUND)
    failing_on_both = f"assert half(9) == {nine} and half(11) == 5.5"
    tests = challenge(["seven", "odd"], seven="assert half(7) == 3.5", nine=failing_on_both)
    challenging(script, tests)

    assert mend(project)["confirmation"]["missing"] == missing


def test_its_tests_may_have_the_default_names_that_the_project_s_have(project, script):
    def tap(*numbers):
        point = "print('ok' if half(n) == n / 2 else 'not ok', i + 1, 'should be equal')"
        loop = f"for i, n in enumerate({numbers}): {point}"
        return f"from half import half\nprint('1..{len(numbers)}')\n{loop}\n"

    project.write({"half.py": BUGGY, "test_half.py": tap(4, 5)})
    writing(script, SOUND)
    file = {"path": "test_more.py", "text": tap(7, 9)}
    tests = {"files": [file], "command": "python3 test_more.py", "variations": ["should be equal"]}
    challenging(script, tests)

    run = project.run(
        "half.py", base=MEND.replace("-m unittest -v", "test_half.py"), config="iterations: 1"
    )

    assert (run["verdict"], "2 model-written tests passed" in project.said) == ("confirmed", True)


def test_it_can_be_turned_off(project, script):
    writing(script, SPECIAL_CASE)

    run = mend(project, config="challenge: false")

    assert (run["verdict"], script.asked("submit_tests")) == ("confirmed", [])


# Its cost is counted in steps, so that nothing here is timed.
SLOW = """\
STEPS = []

def frequencies(items):
    STEPS.extend([*items] * 4)
    return {key: list(items).count(key) for key in items}
"""
FASTER = SLOW.replace("* 4", "* 2")
COUNTER = FASTER.replace("{key: list(items).count(key) for key in items}", "dict(Counter(items))")
CACHED = SLOW.replace("def ", "@functools.cache\ndef ")
BENCHMARK = """\
import half
for _ in range(50):
    assert half.frequencies("aab") == {"a": 2, "b": 1}
print("steps:", len(half.STEPS))
"""


@pytest.mark.parametrize(
    ("source", "failing"),
    [
        (f"from collections import Counter\n{COUNTER}", "test_mapping"),
        (f"import functools\n{CACHED}", "test_repeat"),
        (FASTER, ""),
    ],
)
def test_a_speed_up_must_do_the_same_work(project, script, source, failing):
    project.write({"half.py": SLOW, "benchmark.py": BENCHMARK})
    writing(script, source)
    tests = challenge(
        source="from half import frequencies as f, STEPS",
        mapping="assert f({'a': 5}) == {'a': 1}",
        repeat="f('xy'); n = len(STEPS); f('xy'); assert len(STEPS) > n",
    )
    challenging(script, tests)
    metric = "metric: {pattern: 'steps: (\\d+)', goal: min, repeats: 1}\niterations: 1\n"
    config = CONFIG.replace("-m unittest -v", "benchmark.py") + metric

    run = project.run("half.py", base=config)

    assert (run["verdict"] == "confirmed") == (not failing)
    assert failing in run["confirmation"]["held_because"]


def test_a_pull_request_gets_the_mend_and_is_offered_the_tests(installed, script):
    writing(script, SOUND)
    challenging(script, VARIED)
    page = Page.open(installed, halving.files(), MEND.replace("preflight: false\n", ""))

    reply = page.ask("/simmer half.py")

    assert "Confirmed gain" in reply and "+++ b/test_challenge.py" in reply
    assert page.read("half.py") == SOUND
    assert "test_challenge.py" not in page.paths() + page.paths(page.run_ref())


@pytest.mark.parametrize(("module", "missing"), [("test_half", "unknown"), ("test_challenge", "")])
def test_the_project_s_tests_do_not_pass_for_the_challenge_s(project, script, module, missing):
    """The evaluator names no test here, so only a run without the new files tells them apart."""
    project.write(halving.files(SOUND))
    writing(script, f"{SOUND}# change 1\nHALF = 0.5\n")
    command = f"python3 -m unittest -v {module}"
    challenging(script, challenge(command=command, nine="assert half(9) == 4.5"))

    run = project.run("half.py", base=CONFIG.replace(" -v", ""), config="iterations: 1")

    assert run["confirmation"]["missing"] == missing


def test_its_tests_run_in_the_sandbox(project, script, tmp_path, monkeypatch):
    outside = tmp_path / "outside.txt"
    outside.write_text("mine")
    monkeypatch.setenv("NOT_FOR_SCRIPTS", "1")
    writing(script, SOUND)
    tests = challenge(
        ["seven"],
        source="import os\nfrom half import half",
        seven="assert half(7) == 3.5",
        file=f"self.assertRaises(OSError, open, {str(outside)!r}, 'w')",
        variable="assert 'NOT_FOR_SCRIPTS' not in os.environ",
    )
    challenging(script, tests)

    mend(project)

    assert "Challenge: 3 model-written tests passed" in project.said
    assert outside.read_text() == "mine"


def test_what_its_tests_leave_behind_reaches_no_other_script(project, script):
    """The first winner is stopped, so that the evaluator runs again after the challenge."""
    places = "left $HOME/left $TMPDIR/left"
    spoiling = f"{VARIED['command']}; touch {places}; rm test_half.py"
    writing(script, NO_NEGATIVES, SOUND)
    challenging(script, VARIED | {"command": spoiling})
    is_clean = f"ls test_challenge.py {places} 2>/dev/null | grep . && exit 1"
    project.write(halving.files() | {"check.sh": f"{is_clean}\npython3 -m unittest -v\n"})
    config = MEND.replace(EVALUATOR, "evaluator: sh check.sh\niterations: 2\n")

    run = project.run("half.py", "--apply", base=config)

    assert (run["verdict"], list(run["shortfalls"])) == ("confirmed", ["1"])
    assert project.read("test_half.py") == halving.files()["test_half.py"]


def test_a_change_that_two_profiles_cover_is_challenged_once(project, script):
    writing(script, SOUND)
    challenging(script, VARIED)
    other = "{paths: [half.py], evaluator: python3 -m unittest -v test_half}"
    own = "{paths: [half.py], iterations: 1}"
    project.write(halving.files())

    run = project.run("own", base=MEND, config=f"profiles: {{own: {own}, other: {other}}}")

    assert (run["verdict"], len(script.asked("submit_tests"))) == ("confirmed", 1)
    assert "Left to the run's own challenge" in project.said
