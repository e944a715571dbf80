import json
import signal
import subprocess
import sys

import pytest

from tests.support.project import simmer
from tests.support.script import BEST, CONFIG, SEED, look_up


def test_it_writes_records_and_changes_the_file_only_with_apply(project, script):
    run = project.run()

    assert project.read() == SEED
    assert project.read("docs/simmer/result.md") == BEST
    assert project.read("docs/simmer/run.json") == project.last.stdout
    assert {key: run[key] for key in ("version", "status", "best", "verdict")} == {
        "version": 3,
        "status": "done",
        "best": 3,
        "verdict": "confirmed",
    }
    assert {key: run["iterations"][2][key] for key in ("n", "scores", "kept", "key_change")} == {
        "n": 2,
        "scores": {"value": 6, "tone": 4, "action": 4},
        "kept": False,
        "key_change": "step 2",
    }
    project.git("apply", "docs/simmer/changes.patch")
    assert project.read() == BEST


@pytest.mark.parametrize(
    "saved",
    ["\ufeffCafé, really good.\r\n\r\nKeep\r\nthis", "Café, really good.\nKeep\r\nthis\n"],
    ids=["Windows", "mixed line ends"],
)
def test_a_file_as_people_save_it_keeps_its_other_bytes(project, saved):
    project.write({"NOTE.MD": saved})

    project.run("NOTE.MD", "--apply", "--iterations", "1")

    assert project.read("NOTE.MD") == saved.replace("really ", "")


def test_a_file_that_changed_during_the_run_is_not_overwritten(project, script):
    def meddle(question):
        (project.root / "pitch.md").write_text("Typed meanwhile.\n")
        return script.comparison(question)

    script.instead("submit_comparison", meddle)

    project.run("pitch.md", "--apply")

    assert project.read() == "Typed meanwhile.\n"
    assert "changed during the run" in project.last.stderr


def test_a_later_run_moves_the_records_and_no_file_of_the_user_s(project, script):
    project.write({"docs/simmer/result.csv": "Mine.\n"})
    project.run()

    project.run(config="iterations: 1")

    assert sorted(path.name for path in (project.root / "docs/simmer").iterdir()) == [
        *(
            "candidates.json",
            "changes.patch",
            "earlier",
            "iteration-0-candidate.md",
            "iteration-1-candidate.md",
        ),
        *("result.csv", "result.md", "run.json", "trajectory.md"),
    ]
    project.write({"data.csv": "a,b\n"})
    assert "`docs/simmer/result.csv` is in the way" in simmer("run", "data.csv").stderr


def test_the_command_that_it_prints_works_from_a_subdirectory(project, script, monkeypatch):
    project.write({"sub/file": "", ".github/simmer.yml": CONFIG})
    monkeypatch.chdir("sub")

    printed = simmer("run", "../pitch.md").stdout.split("To take the change: ")[1].splitlines()[0]

    subprocess.run(printed, shell=True, check=True)
    assert project.read() == BEST


def test_it_works_outside_git_and_shows_a_table(project, script, tmp_path, monkeypatch):
    (tmp_path / "loose").mkdir()
    monkeypatch.chdir(tmp_path / "loose")
    (tmp_path / "loose/note.txt").write_text(SEED)
    (tmp_path / "own.yml").write_text(CONFIG)

    result = simmer("run", "note.txt", "--config", "../own.yml")

    assert result.exit_code == 0
    assert "step 2 (dropped: it was judged worse overall)" in result.stdout
    assert "Confirmed gain: composite 4.0 → 7.0" in result.stdout


def test_a_profile_can_be_named_and_opens_no_other_untracked_file(project, script):
    project.write({"own.yml": CONFIG + "profiles: {docs: {paths: '*.md', iterations: 1}}"})
    (project.root / "private.txt").write_text("Not tracked.")
    script.instead("submit_candidate", look_up("list_files"), times=1)

    run = json.loads(simmer("run", "Docs", "--config", "own.yml", "--json").stdout)

    assert script.asked("submit_candidate")[1].first("paths") == "own.yml\npitch.md"
    assert (run["brief"]["target"]["paths"], run["planned"]) == (["pitch.md"], 1)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["ptich.md"], "Did you mean `pitch.md`?"),
        (["pitch.md", "--judge", "jury"], "'single' or 'board'"),
        (["pitch.md", "--iterations", "-1"], "--iterations"),
        (["pitch.md", "--variants", "1"], "variants"),
        (["pitch.md", "--criteria", "tone,Tone"], "`Tone` is given twice"),
        (["pitch.md", "--cases", "none.csv"], "There is no file `none.csv`"),
        (["pitch.md", "--more", "1", "--iterations", "1"], "leave out `--iterations`"),
        (["--more", "1"], "There is no run in `docs/simmer`"),
        ([], "Name a file"),
        (["pitch.md", "--config", "none.yml"], "cannot be read"),
        (["latin.md"], "save it as UTF-8"),
        (["empty.md"], "is empty"),
        (["link.md"], "symbolic link"),
    ],
)
def test_bad_usage_is_status_2_and_costs_nothing(project, model, arguments, said):
    project.write({"latin.md": "café".encode("cp1252"), "empty.md": "\n"})
    (project.root / "link.md").symlink_to("pitch.md")

    result = simmer("run", *arguments)

    assert result.exit_code == 2
    assert said in result.stderr
    assert model.exchanges == []
    assert not (project.root / "docs").exists()


def test_guidance_becomes_instructions_and_criteria_come_from_flags(project, script):
    project.write({"STYLE.md": "No exclamation marks.\n"})
    flags = ("--criteria", "value: Short, and true", "--criteria", "pace, tone")

    run = project.run("pitch.md", "--plan", "--guidance", "- No table\n- Stay warm", *flags)

    brief = run["brief"]
    assert [one["text"] for one in brief["instructions"]] == ["No table", "Stay warm"]
    assert brief["options"]["criteria"] == {"value": "Short, and true", "pace": "", "tone": ""}
    assert (brief["guidance"], brief["guides"]) == ("", {"STYLE.md": "No exclamation marks.\n"})


@pytest.mark.parametrize(
    ("path", "config", "is_read"),
    [
        ("STYLE.md", "", True),
        ("docs/writing.md", "", False),
        ("house/rules.md", "guides: house/", True),
        ("house/rules.md", "", False),
    ],
)
def test_a_style_guide_need_not_be_tracked_unless_it_is_ignored(
    project, script, path, config, is_read
):
    project.write({".gitignore": "writing.md\n", "docs/a.md": "", "house/a.txt": ""})
    (project.root / path).write_text("No exclamation marks.\n")

    run = project.run("pitch.md", config=f"iterations: 0\n{config}")

    assert (path in run["brief"]["guides"]) == is_read


def test_each_guidance_is_an_instruction(project, script):
    wishes = ("--guidance", "Be brief.", "--guidance", "Be kind.")

    run = project.run("pitch.md", *wishes, config="iterations: 1")

    assert [it["text"] for it in run["brief"]["instructions"]] == ["Be brief.", "Be kind."]


def test_a_diff_in_a_log_keeps_its_long_lines(project, script):
    line = "A pitch that goes on " + "and on " * 30
    project.write({"pitch.md": f"{line}.\n"})

    project.run("pitch.md", config="iterations: 1")

    assert f"{line}." in simmer("run", "--more", "1").stdout


def test_a_plan_shows_the_cost_and_writes_nothing(project, model):
    result = simmer("run", "pitch.md", "--plan", "--candidates", "2")

    assert result.exit_code == 0
    assert "Criteria, proposed by the model" in result.stdout
    assert "3 iterations of 2 candidates" in result.stdout
    assert [exchange.question.tool for exchange in model.exchanges] == ["submit_criteria"]
    assert not (project.root / "docs").exists()


def test_flags_give_the_consent_that_a_refusal_asks_for(project, script, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "lent-to-the-script")
    scripts = 'validate: test "$MY_TOKEN" && grep -q Pitch pitch.md\nnetwork: true\nenv: [MY_TOKEN]'
    project.write({".github/simmer.yml": f"{CONFIG}{scripts}\niterations: 1"})

    flags = simmer("run", "pitch.md").stderr.split("`simmer run ")[1].split("`")[0].split()

    assert flags == ["--allow-network", "--allow-env", "MY_TOKEN"]
    assert " exit 0 " in simmer("run", "pitch.md", *flags).stdout


def test_ctrl_c_keeps_the_best_so_far(project, script):
    project.write({".github/simmer.yml": CONFIG})
    gate = script.gate_at_iteration(2)
    command = [sys.executable, "-m", "bot", "run", "pitch.md", "--apply"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        gate.wait()
        process.send_signal(signal.SIGINT)
        assert "Stopped. Best so far" in process.communicate()[0]
    gate.open()

    assert project.read("docs/simmer/result.md") == f"{SEED}change 1\n"
    assert project.read() == SEED


def test_help_loads_no_heavy_library():
    probe = "import sys, bot.cli; print({'anthropic', 'pydantic', 'git', 'rich'} & {*sys.modules})"

    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
