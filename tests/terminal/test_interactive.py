"""`simmer run -i`."""

import json
import os
import signal
import sys

import pexpect
import pytest
from typer.testing import CliRunner

from bot.cli import app
from tests.support.script import BEST, CONFIG, SEED, edits
from tests.support.waiting import PATIENCE_SECONDS


def converse(project, typed, *flags, config=f"{CONFIG}iterations: 1"):
    project.write({".github/simmer.yml": config})
    arguments = ["run", "pitch.md", "-i", *flags]
    return CliRunner().invoke(app, arguments, input=typed, catch_exceptions=False)


def in_a_terminal(*flags):
    env = os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""}
    arguments = ["-m", "bot", "run", "pitch.md", "-i", *flags]
    return pexpect.spawn(
        sys.executable,
        arguments,
        env=env,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
        dimensions=(50, 120),
        # Tests that a shell started in the background would pass on that Ctrl-C is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_a_whole_conversation_in_a_pseudo_terminal(project, script):
    with in_a_terminal("--iterations", "1", "--judge", "single") as terminal:
        for question, answer in [
            ("Criteria: ", "-Directness"),
            ("Criteria: ", "action: Ends with one request."),
            ("Criteria: ", ""),
            ("model calls and $", None),
            ("Start? [Y/n]", "y"),
            ("Ctrl-C keeps the best", None),
            ("\x1b[4;32mchange 1", None),  # in green, and underlined
            ("Run 3 more?", "2, lose the table"),
            ("Run 3 more?", "n"),
            ("Write iteration 3 to pitch.md? [y/N]", "y"),
            ("Applied to your files.", None),
        ]:
            terminal.expect_exact(question)
            assert "Applied" in question or project.read() == SEED
            if answer is not None:
                terminal.sendline(answer)
        terminal.expect(pexpect.EOF)

    assert terminal.exitstatus == 0
    assert project.read() == BEST
    brief = json.loads(project.read("docs/simmer/run.json"))["brief"]
    assert list(brief["options"]["criteria"]) == ["concision", "readability", "action"]
    assert [one["text"] for one in brief["instructions"]] == ["lose the table"]


def test_ctrl_c_at_a_question_writes_nothing(project, script):
    project.write({".github/simmer.yml": f"{CONFIG}iterations: 1"})
    with in_a_terminal("--apply") as terminal:
        terminal.expect_exact("Start?")
        terminal.sendline("")
        terminal.expect_exact("Run 3 more?")
        terminal.sendintr()
        terminal.expect(pexpect.EOF)

    assert "Your files are unchanged." in terminal.before
    assert (terminal.exitstatus, project.read()) == (0, SEED)


@pytest.mark.parametrize("typed", ["", "n\n", "what?\nNo\n"])
def test_nothing_is_spent_until_the_plan_is_accepted(project, script, typed):
    result = converse(project, typed)

    assert "Nothing was run" in result.stdout
    assert (result.exit_code, script.model.exchanges) == (0, [])


@pytest.mark.parametrize("typed", ["y\n", "y\nNo thanks.\n", "y\nquit\n\n"])
def test_the_end_of_input_and_a_plain_no_neither_spend_nor_write(project, script, typed):
    result = converse(project, typed)

    assert len(script.asked("submit_candidate")) == 1
    assert project.read() == SEED
    assert "To take the change: git apply" in result.stdout


def test_a_bad_answer_is_explained_and_asked_for_again(project, script):
    result = converse(project, "-pace\nshorter\n\ny\n9999\nn\ny\n", config="iterations: 1")

    assert "There is no criterion `pace`" in result.stdout
    assert "is above the operator's ceiling" in result.stdout
    assert len(script.asked("submit_lenses")) == (" a board" in result.stdout)
    assert project.read() == f"{SEED}change 1\n"


@pytest.mark.parametrize(
    ("typed", "written"),
    [("b\ny\n", "change 2\n"), ("z\nshorter\nB, with A's opening\nn\ny\n", "change 3\n")],
    ids=["taken", "refined"],
)
def test_a_variant_is_chosen_by_its_letter(project, script, typed, written):
    drafts = iter((1, 2, 3, 3, 3))
    script.instead(
        "submit_candidate", lambda _: edits(("pitch.md", "", f"change {next(drafts)}\n"))
    )

    result = converse(project, f"y\n{typed}", "--variants", "2")

    assert "Variant B: an edit" in result.stdout
    assert project.read() == written


def test_without_the_flag_it_never_asks(project, script):
    project.write({".github/simmer.yml": "iterations: 1"})

    result = CliRunner().invoke(app, ["run", "pitch.md"], input="y\ny\ny\ny\n")

    assert "?" not in result.output
    assert (result.exit_code, project.read()) == (0, SEED)
