"""Nothing that was paid for is thrown away."""

import errno
import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.project import simmer
from tests.support.script import CONFIG, SEED, edits, look_up

ONE = ("--iterations", "1")
FIRST = f"{SEED}change 1\n"


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.is_file()}


@contextmanager
def held_in_iteration_2(project, script):
    """Another process's run, which is killed while its call waits for an answer."""
    project.write({".github/simmer.yml": CONFIG})
    gate = script.gate_at_iteration(2)
    with subprocess.Popen([sys.executable, "-m", "bot", "run", "pitch.md"]) as process:
        try:
            gate.wait()
            yield
        finally:
            process.kill()
    gate.open()


def test_each_new_run_keeps_the_last_one_s_records_and_says_where(project, script):
    records = project.root / "docs/simmer"
    project.write({"q.md": "Another.\n"})
    project.run("pitch.md", *ONE)
    (records / "result.md").write_text("Edited by hand.\n")
    first = contents(records)

    project.run("q.md", "--iterations", "0")
    assert "docs/simmer/earlier/1/" in project.last.stderr
    second = contents(records)
    project.run("q.md", "--iterations", "0")

    assert [contents(records / "earlier" / n) for n in "12"] == [first, second]
    assert "changes.patch" not in second
    project.git("apply", "docs/simmer/earlier/1/changes.patch")
    assert project.read() == FIRST


@pytest.mark.parametrize("name", ["result.md", "trajectory.md", "changes.patch"])
def test_more_keeps_a_record_only_if_it_was_edited(project, script, name):
    project.run("pitch.md", *ONE)
    project.run("--more", "1")
    assert not (project.root / "docs/simmer/earlier").exists()
    (project.root / "docs/simmer" / name).write_text("Edited by hand.\n")

    project.run("--more", "1")

    assert contents(project.root / "docs/simmer/earlier/1") == {name: b"Edited by hand.\n"}
    assert "docs/simmer/earlier/1/" in project.last.stderr


def test_a_run_that_scores_nothing_leaves_the_records_in_place(project, script):
    project.run("pitch.md", "--iterations", "0")
    before = contents(project.root / "docs/simmer")

    run = project.run(config="budget_usd: 0.000001")

    assert (run["iterations"], contents(project.root / "docs/simmer")) == ([], before)


def test_earlier_records_reach_no_role_or_script(project, script):
    project.run("pitch.md", "--iterations", "0")
    project.run("pitch.md", "--iterations", "0")
    script.instead("submit_candidate", look_up("list_files"), times=1)

    project.run(config="iterations: 1\nevaluator: find docs -type f\npreflight: false")

    sent = str([exchange.question.request for exchange in script.model.exchanges])
    assert "docs/simmer/trajectory.md" in sent
    assert not any(f"docs/simmer/{name}" in sent for name in ("earlier", "run.json"))


def test_a_link_in_the_place_of_earlier_is_refused_for_free(project, model, tmp_path):
    (project.root / "docs/simmer").mkdir(parents=True)
    (project.root / "docs/simmer/earlier").symlink_to(tmp_path)

    assert "`docs/simmer/earlier` is in the way" in simmer("run", "pitch.md").stderr
    assert model.exchanges == []


def test_a_second_run_is_refused_until_the_first_has_ended(project, script):
    project.write({"q.md": "Another.\n"})
    with held_in_iteration_2(project, script):
        calls = len(script.model.exchanges)
        for arguments in (["q.md"], ["--more", "1"]):
            result = simmer("run", *arguments)

            assert (result.exit_code, len(script.model.exchanges)) == (2, calls)
            assert "Another `simmer run` is writing to `docs/simmer`" in result.stderr

    assert project.run("q.md", "--iterations", "0")["status"] == "done"
    assert project.read("docs/simmer/earlier/1/iteration-1-candidate.md") == FIRST
    assert "interruption" not in project.last.stderr


def test_a_killed_run_s_lost_call_is_counted_once(project, script):
    with held_in_iteration_2(project, script):
        recorded = json.loads(project.read("docs/simmer/run.json"))["usage"]["cost_usd"]
    logged = sum(map(float, project.read("docs/simmer/spending.log").split()))
    assert logged > recorded + 0.01

    run = project.run("--more", "1")

    assert f"includes up to ${logged - recorded:.2f} for work that an" in "".join(run["notices"])
    assert run["usage"]["cost_usd"] > logged
    assert not (project.root / "docs/simmer/spending.log").exists()


@pytest.mark.parametrize("text", ["0.1\nmuch\n", "nan\n"])
def test_a_damaged_spending_log_is_named(project, script, text):
    project.run("pitch.md", "--iterations", "0")
    (project.root / "docs/simmer/spending.log").write_text(text)

    assert "spending.log`" in simmer("run", "--more", "1").stderr


@pytest.mark.parametrize("is_full", [True, False])
def test_a_full_disk_leaves_the_user_s_file_whole(project, script, monkeypatch, is_full):
    def write_bytes(path, content):
        if is_full and (project.root / "docs/simmer/changes.patch").exists():
            write(path, b"")
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    write = Path.write_bytes
    project.write({".github/simmer.yml": CONFIG})
    (project.root / "pitch.md").chmod(0o750)
    monkeypatch.setattr(Path, "write_bytes", write_bytes)

    result = simmer("run", "pitch.md", *ONE, "--apply")

    assert project.read() == (SEED if is_full else FIRST)
    assert ("`pitch.md` cannot be written: No space" in result.stderr) == is_full
    assert (project.root / "pitch.md").stat().st_mode & 0o777 == 0o750
    assert not list(project.root.glob("docs/simmer/.*"))


def test_no_record_is_code_that_the_project_s_own_checks_would_run(project, script):
    project.write({"sums.py": "total = 1\n"})
    script.instead("submit_candidate", edits(("sums.py", "1", "2  # change 1")))

    for _ in range(2):
        project.run("sums.py", config="iterations: 1")

    assert project.read("docs/simmer/result.py.txt") == "total = 2  # change 1\n"
    assert project.read("docs/simmer/earlier/1/iteration-0-candidate.py.txt") == "total = 1\n"
    assert list((project.root / "docs").rglob("*.py")) == []
