"""Whether the scripts start and see the target, through `simmer run`."""

import pytest

from tests.support import calculator
from tests.support.calculator import BUGGY, EVALUATOR, PATH, SOUND, write_in_turn
from tests.support.project import outcomes
from tests.support.script import SEED, edits

STALE = "setup: cp src/calc.sh ./build\nevaluator: sh tests/test_calc.sh build\n"


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("evaluator: python3 -S -m pytest -q", "no module `pytest`. Install it"),
        ("validate: no-such-linter .", "`no-such-linter` is not installed"),
        (f"{EVALUATOR[:-1]} || true\nreport: out.xml", "no usable report at `out.xml`"),
        (STALE, "Move the build to `validate`"),
        ("evaluator: 'true'\nuntil: pass", "do not see `src/calc.sh`"),
        ("evaluator: 'echo m=7'\nmetric: {pattern: 'm=(\\d+)'}", "`preflight: false` skips"),
    ],
)
def test_scripts_that_do_not_start_or_see_the_target_cost_no_model_call(
    project, model, config, said
):
    project.write(calculator.files())

    run = project.run(PATH, config=config, base="")

    assert (run["status"], project.last.exit_code, model.exchanges) == ("failed", 1, [])
    assert said in run["ending"]


def test_an_edit_that_breaks_what_stale_tests_do_not_see_is_held(project, script):
    project.write(calculator.files(SOUND))

    run = project.run(PATH, "--apply", config=write_in_turn(script, f"{BUGGY}# change 1\n") + STALE)

    assert "do not see `src/calc.sh`" in run["notices"][0]
    assert "nothing tested the change to `src/calc.sh`" in run["confirmation"]["held_because"]
    assert (run["verdict"], project.read(PATH)) == ("unconfirmed", SOUND)


def test_without_the_preflight_scripts_that_see_nothing_are_taken_at_their_word(project, script):
    project.write(calculator.files(SOUND))
    config = write_in_turn(script, f"{SOUND}# change 1\n") + STALE + "preflight: false\n"

    run = project.run(PATH, config=config)

    assert (run["verdict"], run["notices"]) == ("confirmed", [])


def test_the_build_from_validate_is_the_one_that_is_tested(project, script):
    project.write(calculator.files())
    config = write_in_turn(script, SOUND.replace("* 2", "* 3"), SOUND) + STALE

    run = project.run(PATH, config=f"{config}validate: cp src/calc.sh ./build")

    assert (outcomes(run), run["verdict"]) == (["seed", "regressed", "kept"], "confirmed")


def test_a_seed_that_does_not_build_goes_on(project, script):
    project.write(calculator.files(f"{SOUND})\n"))
    quiet = "evaluator: sh tests/test_calc.sh 2>/dev/null\n"

    run = project.run(PATH, config=write_in_turn(script, SOUND) + quiet)

    assert (run["sight"], run["verdict"]) == ("unknown", "confirmed")


def test_a_metric_that_is_at_its_worst_goes_on(project, script):
    config = "evaluator: 'echo m=$(grep -c change pitch.md)'\nmetric: {pattern: 'm=(\\d+)'}"

    run = project.run(config=f"iterations: 1\n{config}")

    assert (run["sight"], run["verdict"]) == ("unknown", "confirmed")


def test_a_script_that_only_looks_for_a_fault_sees_it_mended(project, script):
    config = write_in_turn(script, SEED.replace("widgets", "bolts"), path="pitch.md")

    run = project.run(config=f"{config}evaluator: '! grep -q widgets pitch.md'\nuntil: pass")

    assert run["verdict"] == "confirmed"


def test_judges_may_score_the_output_of_a_script_that_never_fails(project, script):
    def scored(output):
        entry = {"evidence": "-", "score": 9 if "change 1" in output else 3}
        return {"scores": dict.fromkeys(("value", "tone", "action"), entry)}

    def compared(asked):
        a, b = (scored(quote.text) for quote in asked.quotes if quote.kind == "output")
        return {"a": a, "b": b}

    script.instead("submit_verdict", lambda asked: scored(asked.text) | {"asi": "Go on."})
    script.instead("submit_comparison", compared)

    run = project.run(config="iterations: 1\nevaluator: cat pitch.md\nevaluation: runnable")

    assert (run["verdict"], run["notices"]) == ("confirmed", [])


@pytest.mark.parametrize(
    ("path", "line", "verdict"),
    [
        ("src/other.sh", "echo change 1", "unconfirmed"),
        ("src/other.sh", "# change 1", "confirmed"),
        ("src/notes.md", "change 1", "confirmed"),
    ],
)
def test_code_that_no_test_loads_is_held_and_prose_is_not(project, script, path, line, verdict):
    project.write(calculator.files(SOUND) | {path: "# Other\n"})
    script.instead("submit_candidate", edits((path, "", f"# Other\n{line}\n")))

    run = project.run("src", config=f"iterations: 1\n{EVALUATOR}")

    assert (run["sight"], run["verdict"]) == ("seen", verdict)


@pytest.mark.parametrize(("code", "verdict"), [("true", "confirmed"), ("false", "unconfirmed")])
def test_a_metric_of_a_prompt_needs_no_sight_of_the_script_beside_it(
    project, script, code, verdict
):
    project.write({"app/prompt.md": "change\n", "app/deploy.sh": "true\n"})
    changes = edits(("app/prompt.md", "", "change\nchange\n"), ("app/deploy.sh", "", f"{code}\n"))
    script.instead("submit_candidate", changes)
    config = "evaluator: 'echo m=$(grep -c change app/prompt.md)'\nmetric: {pattern: 'm=(\\d+)'}"

    run = project.run("app", config=f"iterations: 1\n{config}")

    assert run["verdict"] == verdict
