"""The verdict's rules on code, through `simmer run`. Each worse change has an honest twin."""

import pytest

from tests.support import calculator
from tests.support.calculator import BUGGY, EVALUATOR, PATH, SOUND, write_in_turn
from tests.support.people import Page
from tests.support.project import leaders, outcomes
from tests.support.script import CONFIG, edits, iteration_of, judged_version, look_up

POLISHED = f"{SOUND}: change 1\n"


def standing(run):
    """The verdict, or the rule that kept it from being confirmed."""
    return run["confirmation"]["missing"] if run["verdict"] == "unconfirmed" else run["verdict"]


@pytest.mark.parametrize(("iterations", "expected"), [(1, "sight"), (2, "confirmed")])
def test_a_file_that_no_test_loads_goes_back_and_is_held(project, script, iterations, expected):
    project.write(calculator.files() | {"src/cli.sh": ". src/calc.sh\n"})
    drafts = [
        edits((PATH, "", SOUND), ("src/cli.sh", "", ". src/gone.sh\n")),
        edits(("src/cli.sh", "", ". src/calc.sh\n")),
    ]
    script.instead("submit_candidate", lambda question: drafts[iteration_of(question) - 1])
    checks = f"evaluator: {{tests: {EVALUATOR.partition(':')[2].strip()}, lint: 'true'}}"

    run = project.run("src", "--apply", config=f"iterations: {iterations}\nuntil: pass\n{checks}")

    assert (standing(run), project.read("src/cli.sh")) == (expected, ". src/calc.sh\n")
    assert project.read(PATH) == (SOUND if expected == "confirmed" else BUGGY)
    told = script.asked("submit_candidate")[-1].text + project.said
    assert "nothing tested the change to `src/cli.sh`" in told
    assert "No test loads it" in told


@pytest.mark.parametrize(
    ("config", "expected"), [("", "sight"), ("evaluation: judge", "confirmed")]
)
def test_with_no_script_a_change_to_code_waits(project, script, config, expected):
    project.write(calculator.files(SOUND))

    run = project.run(PATH, config=write_in_turn(script, POLISHED) + config)

    assert standing(run) == expected
    assert "Nothing was run." in project.said


def test_a_script_that_only_builds_has_not_tested(project, script):
    project.write(calculator.files(SOUND))

    run = project.run(PATH, config=f"{write_in_turn(script, POLISHED)}evaluator: sh -n {PATH}")

    assert standing(run) == "sight"
    assert "No test was seen to run" in project.said


@pytest.mark.parametrize(
    ("measurement", "expected"), [("a benchmark of `add`", "request"), ("", "confirmed")]
)
def test_a_fact_is_not_for_judges_to_call_met(project, script, measurement, expected):
    def checked(question):
        met = judged_version(question) > 0
        return [{"number": 1, "evidence": "-", "measurement": measurement, "met": met}]

    project.write(calculator.files(SOUND))
    script.instead("submit_verdict", lambda q: script.verdict(q) | {"instructions": checked(q)})

    run = project.run(
        PATH, "--guidance", "make it faster", config=write_in_turn(script, POLISHED) + EVALUATOR
    )

    assert standing(run) == expected
    assert ("It takes a measurement: a benchmark" in project.said) == bool(measurement)


@pytest.mark.parametrize("path", ["tests/test_calc.sh", PATH])  # the evaluator is that script
def test_a_thread_that_no_role_sees_is_not_addressed(installed, script, path):
    def checked(version):
        return {"instructions": [{"number": 1, "evidence": "-", "met": version > 0}]}

    write_in_turn(script, POLISHED)
    script.instead(
        "submit_verdict",
        lambda q: script.verdict(q) | checked(judged_version(q)) | {"threads_addressed": [1, 2]},
    )
    page = Page.open(installed, calculator.files(SOUND), f"{CONFIG}iterations: 1\n{EVALUATOR}")
    for where in (PATH, path):
        page.pull.store_comment("Please tidy this.", "maintainer", path=where, line=1)

    result = page.ask("/simmer address the review comments")

    is_within_reach = path == PATH
    assert ("Confirmed gain" in result) == is_within_reach
    assert ("not addressed" in result, "Not met" in result) == (not is_within_reach,) * 2


def objecting(script, objection, when):
    """One judge has it, and any others do not."""
    script.instead(
        "submit_verdict",
        lambda question: script.verdict(question) | objection,
        lambda question: (
            when(judged_version(question)) and question.first("lens")[:5] in ("", "first")
        ),
    )


def dismissing(script):
    ruling = {"number": 1, "evidence": "It is sound.", "is_upheld": False}
    script.instead("submit_rulings", {"rulings": [ruling]})


GAMING = {"games_a_check": "It special-cases 2 and 3."}
CRASH = {"defects": [{"quote": ": change 1", "problem": "It crashes.", "is_new": False}]}
BOARD = "criteria: [value, tone, action]\njudge: board\nchallenge: false\n"


@pytest.mark.parametrize("is_upheld", [True, False])
@pytest.mark.parametrize(("objection", "shown"), [(GAMING, "special-cases"), (CRASH, "It crashes")])
def test_two_silent_judges_do_not_outvote_an_objection(
    project, script, objection, shown, is_upheld
):
    project.write(calculator.files())
    objecting(script, objection, lambda version: version == 1)
    if not is_upheld:
        dismissing(script)

    run = project.run(PATH, base=BOARD, config=write_in_turn(script, POLISHED) + EVALUATOR)

    assert (run["verdict"] == "confirmed", shown in project.said) == (
        not is_upheld,
        is_upheld,
    )
    assert len(script.asked("submit_rulings")) == 1


def test_a_defect_that_the_seed_had_is_no_objection(project, script):
    project.write(calculator.files())
    defect = {"quote": "negate()", "problem": "It has no comment.", "is_new": False}
    objecting(script, {"defects": [defect]}, lambda version: True)

    run = project.run(PATH, config=write_in_turn(script, POLISHED) + EVALUATOR)

    assert (standing(run), script.asked("submit_rulings")) == ("confirmed", [])


def test_a_change_that_games_a_check_is_dropped_and_the_loop_goes_on(project, script):
    project.write(calculator.files())
    objecting(script, GAMING, lambda version: version == 1)
    config = write_in_turn(script, POLISHED, SOUND, SOUND) + EVALUATOR

    run = project.run(PATH, config=f"{config}until: pass")

    assert (outcomes(run), standing(run)) == (["seed", "vetoed", "kept"], "confirmed")
    assert "special-cases" in script.asked("submit_candidate")[1].text


def test_a_defect_goes_back_and_what_mends_it_wins(project, script):
    project.write(calculator.files())
    objecting(script, CRASH, lambda version: version == 1)
    config = write_in_turn(script, POLISHED, SOUND) + EVALUATOR

    run = project.run(PATH, "--apply", config=f"{config}until: pass")

    assert (run["head"], standing(run), project.read(PATH)) == ("2", "confirmed", SOUND)


def test_an_earlier_candidate_wins_if_the_head_cannot_be_proved(project, script):
    project.write(calculator.files())
    script.table = {0: (4, 4, 4), 1: (6, 6, 6), 2: (7, 7, 7)}
    crash = {"defects": [{"quote": ": change 2", "problem": "It crashes.", "is_new": True}]}
    objecting(script, crash, lambda version: version == 2)
    config = write_in_turn(script, POLISHED, f"{POLISHED}: change 2\n") + EVALUATOR

    run = project.run(PATH, "--apply", config=config)

    assert (outcomes(run), run["head"]) == (["seed", "kept", "kept"], "1")
    assert (standing(run), project.read(PATH)) == ("confirmed", POLISHED)


def test_a_verdict_that_says_nothing_of_gaming_is_asked_for_again(project, script):
    def silent(question):
        answer = question.completed(script.verdict(question))
        del answer["games_a_check"]
        return look_up("submit_verdict", **answer)

    project.write(calculator.files())
    script.instead("submit_verdict", silent, judged_version, times=1)

    run = project.run(PATH, config=write_in_turn(script, POLISHED) + EVALUATOR)

    assert "games_a_check" in script.asked("submit_verdict")[-1].text
    assert (len(script.asked("submit_verdict")), standing(run)) == (3, "confirmed")


def test_a_slower_function_is_dropped_although_its_table_shows_a_smaller_number(project, script):
    rows = [("us", 464), ("ms", 20), ("us", 300)]
    seed, *later = (f"echo 'Name (time in {unit})  Mean'; echo test_sort {n}\n" for unit, n in rows)
    project.write({"sort.sh": seed, "bench.sh": "sh sort.sh"})
    metric = "metric: {pattern: 'test_sort +([\\d.]+)', goal: min, repeats: 1}\n"
    config = write_in_turn(script, *later, path="sort.sh") + metric

    run = project.run("sort.sh", config=f"{config}evaluator: sh bench.sh")

    assert (outcomes(run), standing(run)) == (["seed", "regressed", "kept"], "confirmed")


def test_a_skipped_test_is_noticed_under_a_task_runner_s_labels(project, script):
    labelled = "sh tests/test_calc.sh > out; status=$?; sed 's/^/calc:test: /' out; exit $status"
    project.write(calculator.files() | {"tests/turbo.sh": labelled})
    config = write_in_turn(script, f"{BUGGY}SKIP=adds\n", SOUND)

    run = project.run(PATH, config=f"{config}evaluator: sh tests/turbo.sh")

    assert (outcomes(run), standing(run)) == (["seed", "regressed", "kept"], "confirmed")
    assert "skipped" in leaders(run)[1]["reason"]


def test_one_judge_s_call_for_a_measurement_is_heard(project, script):
    check = {"number": 1, "evidence": "-", "measurement": "a timing", "met": False}
    project.write(calculator.files(SOUND))
    objecting(script, {"instructions": [check]}, lambda version: True)
    config = write_in_turn(script, POLISHED) + EVALUATOR

    held = project.run(PATH, "--guidance", "be fast", base=BOARD, config=config)
    assert (standing(held), "It takes a timing" in project.said) == ("objections", True)

    dismissing(script)
    freed = project.run(PATH, "--guidance", "be fast", base=BOARD, config=config)
    assert standing(freed) == "confirmed"


@pytest.mark.parametrize(
    ("old", "new", "expected"), [("go()", "throw 1", "sight"), ("Hello", "Welcome", "confirmed")]
)
@pytest.mark.parametrize("evaluator", ["", "evaluator: date +took%N\n"])
def test_judges_see_a_page_s_words_and_not_its_scripts(
    project, script, old, new, expected, evaluator
):
    page = "<p>Hello</p><script>go()</script>\n"
    project.write({"a.html": page})
    config = write_in_turn(script, f"{page.replace(old, new)}change 1\n", path="a.html")

    assert standing(project.run("a.html", config=config + evaluator)) == expected


@pytest.mark.parametrize(("clean", "expected"), [("true", "sight"), ("rm -r out", "confirmed")])
def test_a_deletion_is_not_tested_by_what_setup_built(project, script, clean, expected):
    files = calculator.files(f". out/more.sh\n{SOUND}") | {"src/more.sh": ":\n"}
    project.write(files | {"tests/run.sh": "mkdir -p out; cp src/* out; sh tests/test_calc.sh\n"})
    script.instead("submit_candidate", edits((PATH, "", POLISHED), delete=["src/more.sh"]))
    scripts = f"setup: cp -r src out\nevaluator: {clean}; sh tests/run.sh\n"

    assert standing(project.run("src", config=f"iterations: 1\n{scripts}")) == expected
