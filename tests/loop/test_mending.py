"""A failing build on a pull request, through the webhook."""

from tests.support import calculator
from tests.support.calculator import EVALUATOR, PATH, SOUND, TESTS, write_in_turn
from tests.support.people import Page
from tests.support.script import CONFIG, look_up

PROFILES = f"""\
profiles:
  prose: {{paths: ["*.md"]}}
  code:
    paths: ["*.sh"]
    {EVALUATOR}"""


def test_the_code_profile_mends_a_file_outside_the_pull_request_from_all_of_the_output(
    installed, script
):
    long = TESTS.replace("echo 1..3", f"seq 2000; echo error in {PATH}:1; seq 2000; echo 1..3")
    main = calculator.files() | {"tests/test_calc.sh": long}
    config = CONFIG + write_in_turn(script, SOUND) + PROFILES
    script.instead("submit_candidate", look_up("read_output", first_line=2001), times=1)
    page = Page.open(installed, {"README.md": "More.\n", "src/new.sh": "true\n"}, config, main)

    reply = page.ask("/simmer make the tests pass")

    assert "Confirmed gain: the checks now pass" in reply
    assert (page.read(PATH), page.read("README.md")) == (SOUND, "More.\n")
    before, after = (f"error in {PATH}" in one.text for one in script.asked("submit_candidate"))
    assert (before, after) == (False, True)


def test_a_push_that_the_winner_still_passes_does_not_hold_it(installed, script):
    config = CONFIG + write_in_turn(script, SOUND) + EVALUATOR
    gate = script.gate_at_iteration(1)
    page = Page.open(installed, calculator.files(), config)

    key = page.say(f"/simmer {PATH}")
    gate.wait()
    more = TESTS.replace("echo 1..3", 'echo 1..4\ncheck zero "add 0 1" 1')
    page.pull.push({"tests/test_calc.sh": more})
    gate.open()

    assert "Confirmed gain" in page.reply(key)
    assert page.read(PATH) == SOUND
