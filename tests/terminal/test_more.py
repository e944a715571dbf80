"""`simmer run --more` goes on from the records."""

import json
import shutil
import subprocess

import pytest

from bot.demo.model import model_under_test
from bot.demo.scenario import EXAMPLES
from tests.support.project import simmer
from tests.support.script import BEST, SEED, edits

ONE = ("pitch.md", "--iterations", "1")
FIRST = f"{SEED}change 1\n"


def position(run):
    return run["baseline_id"], run["head"], len(run["iterations"]) - 1


def test_it_goes_on_from_the_best_when_nothing_was_applied(project, script):
    project.run(*ONE)

    run = project.run("--more", "2", "--apply", "--guidance", "Lose the table")

    assert position(run) == ("0", "3", 3)
    assert [one["text"] for one in run["brief"]["instructions"]] == ["Lose the table"]
    assert project.read() == BEST
    assert project.read("docs/simmer/iteration-1-candidate.md") == FIRST


def test_what_was_applied_is_the_baseline_and_the_patch_starts_there(project, script):
    project.run(*ONE, "--apply")

    run = project.run("pitch.md", "--more", "2")

    assert position(run) == ("1", "3", 3)
    project.git("apply", "docs/simmer/changes.patch")
    assert project.read() == BEST


def test_going_back_to_the_original_turns_down_what_was_applied(project, script):
    project.run(*ONE, "--apply")
    project.write({"pitch.md": SEED})

    run = project.run("--more", "1")

    assert run["turned_down"] == ["1"]
    assert run["iterations"][2]["candidates"][0]["parent"] == "0"


def test_edited_files_start_a_new_run_with_the_same_aims(project, script):
    project.run(*ONE, "--guidance", "No table", "--criteria", "pace,tone")
    project.write({"pitch.md": "My own words.\n"})

    run = project.run("--more", "1", "--guidance", "Stay warm")

    assert project.read("docs/simmer/iteration-0-candidate.md") == "My own words.\n"
    assert [one["text"] for one in run["brief"]["instructions"]] == ["No table", "Stay warm"]
    assert list(run["brief"]["options"]["criteria"]) == ["pace", "tone"]
    assert "The target has changed since the last run" in project.last.stderr


def test_a_workspace_goes_on_after_files_were_added_and_deleted(project, script):
    project.write({"site/a.md": "A.\n", "site/old.md": "Old.\n"})
    first = edits(("site/new.md", "", "change 1\n"), delete=["site/old.md"])
    script.instead("submit_candidate", first, times=1)
    project.run("site", "--iterations", "1", "--apply")
    script.instead("submit_candidate", edits(("site/new.md", "", "change 3\n")), times=1)

    run = project.run("--more", "1", "--apply")

    assert position(run) == ("1", "2", 2)
    held = {path.name: path.read_text() for path in (project.root / "site").iterdir()}
    assert held == {"a.md": "A.\n", "new.md": "change 3\n"}


def test_a_rival_can_be_taken_with_the_printed_command_and_becomes_the_head(project, script):
    drafts = iter((1, 2))
    script.instead(
        "submit_candidate", lambda _: edits(("pitch.md", "", f"change {next(drafts)}\n")), times=2
    )
    project.run(*ONE, "--candidates", "2")
    rival, command = project.last.stderr.split("To take rival ")[1].splitlines()[0].split(": ")
    subprocess.run(command, shell=True, check=True)
    assert project.read() == "change 2\n"

    run = project.run("--more", "1", "--candidates", "1")

    assert run["baseline_id"] == run["iterations"][2]["candidates"][0]["parent"] == rival


def test_no_case_is_run_twice(project, model):
    example = EXAMPLES / "prompt"
    project.write({name: (example / name).read_bytes() for name in ("triage.md", "cases.csv")})
    model.answers[""] = model_under_test.reply
    project.run("triage.md", "--cases", "cases.csv", "--iterations", "0", base="")
    assert "The prompt ran on all" in project.said

    run = project.run("--more", "1", base="")

    asked = [str(e.question.request) for e in model.exchanges if not e.question.tool]
    assert (run["verdict"], len(asked)) == ("confirmed", len(set(asked)))


def _without_candidates(project):
    (project.root / "docs/simmer/candidates.json").unlink()


def _with_other_files(project):
    path = project.root / "docs/simmer/candidates.json"
    path.write_text(path.read_text().replace("change 1", "change 9"))


def _with_a_path_outside(project):
    path = project.root / "docs/simmer/candidates.json"
    record = json.loads(path.read_text())
    record["selection"]["paths"] = ["../other.md"]
    path.write_text(json.dumps(record))


@pytest.mark.parametrize(
    ("spoil", "arguments", "said"),
    [
        (_without_candidates, [], "`docs/simmer/candidates.json` cannot be read"),
        (_with_other_files, [], "`candidates.json` is damaged"),
        (_with_a_path_outside, [], "is not a relative path inside the repository"),
        (lambda p: p.write({".github/simmer.yml": "validate: 'true'"}), [], "another `validate`"),
        (lambda p: p.write({".github/simmer.yml": "protect: [pitch.md]"}), [], "is not allowed"),
        (lambda p: shutil.copy("pitch.md", "b.md"), ["b.md"], "The last run was of `pitch.md`"),
        (lambda p: None, ["--criteria", "pace"], "cannot change in the middle of a run"),
        (lambda p: None, ["--guidance", "7b, shorter"], "There is no iteration 7b"),
    ],
)
def test_a_run_that_cannot_go_on_is_refused_for_free(project, script, spoil, arguments, said):
    project.run(*ONE, config="confirm: false")
    spoil(project)
    script.model.exchanges.clear()

    result = simmer("run", "--more", "1", *arguments)

    assert (result.exit_code, script.model.exchanges) == (2, [])
    assert said in result.stderr
