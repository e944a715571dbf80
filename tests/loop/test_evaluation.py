import pytest

from tests.support.project import leaders, outcomes, simmer
from tests.support.script import SEED, edits

METRIC = "metric: {pattern: 'accuracy: ([\\d.]+)'}\n"
COUNT_CHANGES = "echo accuracy: $(grep -c change pitch.md)"


def test_a_candidate_that_fails_the_evaluator_is_not_kept_whatever_the_judge_says(project, script):
    script.table = {0: (3, 3, 3), 1: (10, 10, 10)}

    run = project.run(config="iterations: 2\nevaluator: '! grep change pitch.md'")

    assert outcomes(run) == ["seed", "regressed", "regressed"]
    told = script.asked("submit_candidate")[1]
    assert ("exited with status 1" in told.text, told.first("output")) == (True, "change 1")


def test_a_fix_that_passes_is_confirmed_by_running_again(project, script):
    script.table = {0: (9, 9, 9), 1: (8, 8, 8)}

    run = project.run(config="evaluator: grep change pitch.md\nuntil: pass")

    assert (run["best"], run["verdict"], len(run["iterations"])) == (1, "confirmed", 2)
    assert script.asked("submit_comparison") == []


def test_a_bar_that_is_missed_shows_the_last_failure_and_applies_nothing(project, script):
    config = "iterations: 1\nevaluator: echo 2 tests failed; false\nuntil: pass"

    project.run("pitch.md", "--apply", config=config)

    assert project.last.exit_code == 1
    assert "was not met" in project.last.stderr
    assert "2 tests failed" in project.last.stderr
    assert project.read() == SEED


@pytest.mark.parametrize(("repaired", "outcome"), [(True, "kept"), (False, "regressed")])
def test_a_failed_validation_gets_one_repair(project, script, repaired, outcome):
    repair = edits(("pitch.md", "BROKEN", "fine" if repaired else "BROKEN still"))
    script.instead("submit_candidate", repair)
    script.instead("submit_candidate", edits(("pitch.md", "", "change 1 BROKEN")), times=1)

    run = project.run(config="iterations: 1\nvalidate: '! grep BROKEN pitch.md'\nevaluator: 'true'")

    assert outcomes(run) == ["seed", outcome]
    assert "validate exited with status 1" in script.asked("submit_candidate")[-1].text
    assert len(script.asked("submit_candidate")) == 2
    assert ("evaluator" in leaders(run)[1]["evidence"]) == repaired


@pytest.mark.parametrize(
    "path",
    [
        "app/tests/test_a.py",
        "app/conftest.py",
        "app/pytest.ini",
        "app/check.sh",
        "app/evaluate.py",
        "app/ruff.toml",
        "app/gold.txt",
    ],
)
def test_the_generator_cannot_touch_what_checks_it(project, script, path):
    project.write(
        {"app/a.py": "a = 1\n", "app/tests/test_a.py": "pass\n", "app/check.sh": "true\n"}
    )
    project.write({"app/gold.txt": "gold\n"})
    script.instead("submit_candidate", edits((path, "", "skip everything")))

    run = project.run(
        "app", config="iterations: 1\nevaluator: sh app/check.sh\nprotect: [gold.txt]"
    )

    assert outcomes(run) == ["seed", "missing"]
    assert f"`{path}` may not change" in script.asked("submit_candidate")[-1].text


def test_a_script_can_be_tuned_only_if_the_config_spells_it_out(project, script):
    project.write({"extract.sh": "true\n", ".github/simmer.yml": "evaluator: sh extract.sh | wc"})

    assert "not spelled out in `paths`" in simmer("run", "extract.sh").stderr
    config = "iterations: 1\nevaluator: sh extract.sh | wc\npaths: [extract.sh]"
    assert outcomes(project.run("extract.sh", config=config)) == ["seed", "kept"]


def test_a_redacted_variable_does_not_spoil_the_metric(project, script, monkeypatch):
    monkeypatch.setenv("WORKERS", "8")
    monkeypatch.setenv("SIMMER_ALLOW_ENV", "WORKERS")

    evaluator = "evaluator: 'grep -q Pitch pitch.md && echo accuracy: 0.85'"

    run = project.run(config=f"iterations: 1\nenv: [WORKERS]\n{METRIC}{evaluator}")

    facts = leaders(run)[0]["evidence"]
    assert (facts["metric"]["samples"], facts["evaluator"]["output"]) == ([0.85], "accuracy: 0.85")


def test_blind_readers_get_fresh_output_from_the_evaluator(project, script):
    project.run(config="iterations: 1\nevaluator: od -An -N8 -tx /dev/urandom")

    def outputs(tool):
        return {q.text for asked in script.asked(tool) for q in asked.quotes if q.kind == "output"}

    assert len(outputs("submit_comparison") - outputs("submit_verdict")) == 4


def test_the_holdout_s_own_script_is_hidden_and_the_directory_is_the_candidate(
    project, script, model
):
    project.write({"app/a.md": SEED, "app/secret.sh": "false a hidden case\n"})
    config = "iterations: 1\nworkspace: app\nholdout: sh secret.sh\n"
    config += "evaluator: basename $SIMMER_CANDIDATE"

    run = project.run("app", config=config)

    assert not any("hidden case" in exchange.question.text for exchange in model.exchanges)
    assert leaders(run)[0]["evidence"]["evaluator"]["output"] == "app"
    assert "the holdout does not show that it is no worse" in run["confirmation"]["held_because"]


def test_a_test_that_is_named_is_a_target(project, script):
    project.write({"tests/test_a.sh": "true\n"})

    run = project.run("tests/test_a.sh", config="iterations: 1\nevaluator: 'true'")

    assert outcomes(run) == ["seed", "kept"]


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("evaluator: ./no-such-script", "could not start"),
        (f"evaluator: echo nothing\n{METRIC}", "no number that matches"),
        ("setup: echo no such package; false\nevaluator: 'true'", "no such package"),
    ],
)
def test_a_broken_command_ends_the_run_before_any_model_call(project, model, config, said):
    run = project.run(config=config, base="")

    assert run["status"] == "failed"
    assert said in run["ending"]
    assert model.exchanges == []


def test_an_evaluator_that_hangs_is_reported(project, script):
    project.run(config="iterations: 1\nevaluator: sleep 60\ntimeout: 0.5\nconfirm: false")

    assert "over the limit of 0.5 seconds" in project.last.stderr


def test_huge_and_binary_output_is_capped_and_readable(project, script):
    noisy = "echo first; yes | head -c 3000000; printf '\\\\377\\\\376 last'"

    run = project.run(config=f'iterations: 1\nevaluator: "{noisy}"')

    output = leaders(run)[0]["evidence"]["evaluator"]["output"]
    assert output.startswith("first")
    assert output.endswith("\ufffd\ufffd last")
    assert len(output) < 7000


@pytest.mark.parametrize(
    ("mode", "sees"),
    [("judge", (True, False)), ("runnable", (False, True)), ("hybrid", (True, True))],
)
def test_the_mode_decides_what_the_judge_scores_from(project, script, mode, sees):
    project.run(config=f"iterations: 1\nevaluator: expr 40 + 2\nevaluation: {mode}")

    judged = script.asked("submit_verdict")[0]
    assert ("widgets" in judged.text, judged.first("output") == "42") == sees


def test_a_holdout_that_gets_worse_withholds_the_confirmation(project, script, model):
    project.write({"held.txt": "a hidden case\n"})
    config = f"""iterations: 1\n{METRIC}holdout_paths: [held.txt]
evaluator: "test ! -e held.txt && {COUNT_CHANGES}"
holdout: cat held.txt && ! grep change pitch.md"""

    run = project.run(config=config)

    assert (run["best"], run["verdict"]) == (1, "unconfirmed")
    assert run["confirmation"]["held_because"] == "the holdout got worse: exit 0 → fail"
    assert not any("hidden case" in exchange.question.text for exchange in model.exchanges)


def test_the_search_space_is_tracked_and_judges_hear_what_is_untried(project, script):
    tried = {"config": "size=2", "untried": "size=3"}
    script.instead("submit_candidate", lambda question: script.candidate(question) | tried)

    run = project.run(config="iterations: 2\nsearch_space: {size: [1, 2, 3]}\nbackground: No GPU.")

    assert leaders(run)[1]["config"] == "size=2"
    assert "Untried then: size=3" in script.asked("submit_verdict")[-1].first("search")
    assert script.asked("submit_candidate")[0].first("background") == "No GPU."


def test_scripts_that_are_found_are_suggested_and_not_run(project, script):
    project.write({"evaluate.sh": "touch ran"})

    run = project.run(config="iterations: 1")
    refused = simmer("run", "pitch.md", "--guidance", "make the tests pass")

    assert 'evaluator: "sh evaluate.sh"' in run["notices"][0]
    assert "evaluator" not in leaders(run)[0]["evidence"]
    assert refused.exit_code == 2
    assert 'evaluator: "sh evaluate.sh"\nuntil: pass' in refused.stderr
