"""Each profile guards the files that it covers. Each worse change has an honest twin."""

import pytest

from tests.measures.test_rules_on_code import POLISHED, standing
from tests.support import calculator
from tests.support.calculator import BUGGY, EVALUATOR, PATH, SOUND, write_in_turn
from tests.support.people import Page
from tests.support.script import CONFIG, edits


@pytest.mark.parametrize(
    ("source", "expected"), [(f"{BUGGY}: change 1\n", "no_improvement"), (POLISHED, "confirmed")]
)
@pytest.mark.parametrize("named", [("CHANGES.md", PATH), (PATH, "CHANGES.md")])
def test_naming_a_changelog_does_not_switch_the_tests_off(project, script, named, source, expected):
    project.write(calculator.files(SOUND) | {"CHANGES.md": "# Changes\n"})
    both = edits((PATH, "", source), ("CHANGES.md", "", "# Changes\n\nchange 1\n"))
    script.instead("submit_candidate", both)
    profiles = (
        f"profiles:\n  docs: {{paths: ['*.md']}}\n  code:\n    paths: [src/]\n    {EVALUATOR}"
    )

    run = project.run(*named, config=f"iterations: 1\n{profiles}")

    assert standing(run) == expected


@pytest.mark.parametrize(
    ("source", "expected"), [(POLISHED, "no_improvement"), (SOUND, "confirmed")]
)
def test_a_profile_guards_the_files_that_failures_lead_to(installed, script, source, expected):
    tests = calculator.TESTS.replace("status=1", "echo src/calc.sh:1; status=1")
    lint = f"lint: {{paths: [src/], evaluator: '! grep change {PATH}'}}"
    config = f"{CONFIG}{write_in_turn(script, source)}{EVALUATOR}profiles: {{{lint}}}"
    page = Page.open(
        installed, config=config, main=calculator.files() | {"tests/test_calc.sh": tests}
    )

    page.ask("/simmer make the tests pass")

    assert standing(page.record()) == expected


@pytest.mark.parametrize(
    ("source", "expected"), [(POLISHED, "no_improvement"), (SOUND, "confirmed")]
)
def test_a_profile_that_differs_only_in_its_variables_guards(project, script, source, expected):
    check = f'! grep -q "${{FORBIDDEN:-nothing}}" {PATH} && sh tests/test_calc.sh\n'
    project.write(calculator.files() | {"tests/check.sh": check})
    profiles = "{code: {paths: [src/]}, strict: {paths: [src/], env: {FORBIDDEN: change}}}"
    config = f"{write_in_turn(script, source)}evaluator: sh tests/check.sh\nprofiles: {profiles}"

    assert standing(project.run(PATH, config=config)) == expected


@pytest.mark.parametrize(
    ("source", "expected"), [(POLISHED, "no_improvement"), (SOUND, "confirmed")]
)
def test_a_profile_guards_the_paths_that_it_inherits(project, script, source, expected):
    project.write(calculator.files())
    lint = f"profiles: {{lint: {{evaluator: '! grep change {PATH}'}}}}"
    config = f"{write_in_turn(script, source)}paths: [src/]\n{EVALUATOR}{lint}"

    assert standing(project.run(PATH, config=config)) == expected


@pytest.mark.parametrize(("key", "expected"), [("title", "no_improvement"), ("name", "confirmed")])
def test_a_profile_s_schema_guards_its_own_files_with_no_script(project, script, key, expected):
    project.write({"a.json": '{"name": "a"}\n', "b.json": "{}\n"})
    config = write_in_turn(script, f'{{"{key}": "change 1"}}\n', path="a.json")
    schema = "{paths: [a.json], output_contract: {required: [name]}}"

    run = project.run(
        "a.json", "b.json", config=f"{config}profiles: {{all: {{paths: ['*']}}, named: {schema}}}"
    )

    assert standing(run) == expected


@pytest.mark.parametrize(
    ("added", "expected"), [("b.json", "no_improvement"), ("b.md", "confirmed")]
)
def test_no_file_is_added_where_a_profile_that_does_not_run_would_check_it(
    project, script, added, expected
):
    project.write({"site/a.md": "A page.\n"})
    both = edits(("site/a.md", "", "A page, change 1.\n"), (f"site/{added}", "", "{}\n"))
    script.instead("submit_candidate", both)
    config = "iterations: 1\nprofiles: {data: {paths: ['*.json'], evaluator: 'false'}}"

    assert standing(project.run("site", config=config)) == expected


@pytest.mark.parametrize(("word", "expected"), [("bad", "guards"), ("good", "confirmed")])
def test_of_two_profiles_that_measure_alike_each_guards_its_own_files(
    project, script, word, expected
):
    project.write({"a.md": "One.\n", "b.md": "Two.\n"})
    config = write_in_turn(script, f"Two, {word} change 1.\n", path="b.md")
    alike = ", ".join(f"{it}: {{paths: [{it}.md], holdout: '! grep bad *.md'}}" for it in "ab")

    run = project.run(
        "a.md", "b.md", config=f"{config}profiles: {{all: {{paths: ['*']}}, {alike}}}"
    )

    assert standing(run) == expected
