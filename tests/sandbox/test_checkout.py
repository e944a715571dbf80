"""What a script finds in a candidate's checkout, and what Simmer takes back from it."""

import pytest

from bot import limits
from bot.concurrency import Halt
from bot.git.clone import Clone
from bot.git.commit_tree import GitTree
from bot.sandbox.runner import SetupFailure
from bot.sandbox.working_copy import remove
from bot.service.worker_directory import WorkerDirectory

EVERY_OBJECT = "git cat-file --batch-all-objects --batch"
NEST = "python3 -c \"import os\nfor _ in range({}): os.mkdir('d'); os.chdir('d')\nopen('f', 'w')\""


def test_it_is_a_git_repository_with_the_candidate_as_its_only_commit(repository):
    repository.commit({"a.txt": "first\n", "b.txt": "b"}, tag="v1.0")
    repository.commit({"a.txt": "second\n"}, tag="v1.1")
    repository.commit({"a.txt": "seed\n"}, tag="nightly")
    repository.git("remote", "add", "origin", "https://user:canary@example.test/a.git")
    repository.open("a.txt", setup="git describe > ~/seen; git config user.name canary")

    output = repository.output(
        "cat ~/seen; git describe --dirty; git ls-files; git rev-list --all --count; git remote; "
        "git status --short; git show HEAD:a.txt; git fsck --unreachable; grep -r canary .git"
    )

    assert output.split() == ["v1.1", "v1.1", "a.txt", "b.txt", "1", "candidate"]


def test_neither_the_holdout_in_an_old_tag_nor_the_cases_can_be_found(repository):
    repository.commit({"a.txt": "seed", "hidden/old.txt": "canary 1"}, tag="v1.0")
    repository.commit({"hidden/old.txt": "canary 2", "cases.csv": "canary 3"})
    search = f"{{ {EVERY_OBJECT} | grep -a canary || grep -rh canary .; }}"
    repository.open("a.txt", holdout_paths=["hidden/"], cases="cases.csv", setup=f"! {search}")

    assert repository.output(search) == ""
    assert repository.output(search, with_holdout=True) == "canary 2"
    assert repository.output(search) == ""


@pytest.mark.parametrize("path", ["draft", "draft/notes.md"])
def test_cases_that_the_model_drafts_take_no_file_out(repository, path):
    repository.commit({"a.txt": "seed", path: "still here"})
    repository.open("a.txt", cases="draft")

    assert repository.output(f"cat {path}") == "still here"


def test_git_never_runs_what_a_script_configured(repository, tmp_path):
    plant = f"git config filter.x.smudge 'touch {tmp_path}/ran'; echo '* filter=x' > .gitattributes"
    repository.commit({"a.txt": "seed"})
    repository.open("a.txt", setup=plant)

    assert [repository.output(f"{plant}; cat a.txt") for _ in range(2)] == ["candidate"] * 2
    assert not (tmp_path / "ran").exists()


def test_a_build_lasts_for_one_checkout_and_is_never_stale(repository):
    repository.commit({"a.txt": "seed\n", "Makefile": "built: a.txt\n\t@cp a.txt built\n"})
    repository.open("a.txt", setup="make")

    for text in ("one", "two", "seed\n"):
        with repository.checkout(text) as checkout:
            assert checkout.run("test ! -e litter && make && touch litter").status == 0
            assert checkout.run("cat built litter").output == text.strip()


def test_the_seed_and_a_candidate_get_the_same_line_ends(repository, github, tmp_path):
    hosted = github.create_repository({".gitattributes": "*.txt eol=crlf", "a.txt": "a\nb\n"})
    token = github.accounts.issue("maintainer", None)
    clone = Clone(tmp_path / "clone.git", f"{hosted.web_url}.git", lambda _: token, 0.01, Halt())
    repository.open("a.txt", tree=GitTree(clone, *clone.fetch("refs/heads/main")))

    sizes = [repository.output("wc -c < a.txt", text) for text in ("a\nb\n", "a\nbc\n")]

    assert sizes == ["6", "7"]
    assert repository.output("git status --short", "a\nb\n") == ""


def test_plain_values_are_set_and_a_short_passed_one_garbles_nothing(repository):
    repository.commit({"a.txt": "seed"})

    repository.open("a.txt", env={"MODE": "production"})
    assert repository.output("echo $MODE") == "production"
    repository.open("a.txt", {"WORKERS": "1"}, env=["WORKERS"])
    assert repository.output("echo accuracy: $WORKERS.00") == "accuracy: 1.00"


def test_a_failing_setup_gives_its_cause_and_keeps_the_long_tail_apart(repository):
    log = "error: subprocess-exited-with-error\nLookupError: no version found\n"
    repository.commit({"a.txt": "seed", "log": log + "note: This is not pip's fault.\n" * 40})
    repository.open("a.txt", setup="cat log; exit 3")

    with pytest.raises(SetupFailure) as failure:
        repository.output("true")

    assert str(failure.value) == "`setup` exited with status 3: `LookupError: no version found`."
    assert failure.value.output.count("pip's fault") == 40


def test_a_report_is_fresh_and_read_from_the_script_s_directory(repository):
    repository.commit({"app/a.txt": "seed", "app/out.xml": "stale"})
    repository.open("app/a.txt", workspace="app")

    with repository.checkout("candidate") as checkout:
        missing = checkout.run("true", "out.xml")
        written = checkout.run("printf fresh > out.xml", "out.xml")

    assert (missing.report, missing.report_problem, written.report) == (None, "", (b"fresh",))


@pytest.mark.parametrize("pattern", ["**/*.xml", "*/reports/*.xml"])
def test_a_pattern_finds_every_fresh_report_and_leaves_other_files(repository, tmp_path, pattern):
    (tmp_path / "outside.xml").write_text("<testsuite>canary")
    old = {"a/reports/stale.xml": "<testsuite>stale", "a/reports/pom.xml": "<project/>"}
    repository.commit({"a.txt": "seed", **old})
    repository.open("a.txt")
    script = (
        "cat a/reports/pom.xml; mkdir -p b/reports c; "
        "for x in a b; do printf '<testsuite>'$x > $x/reports/TEST-x.xml; done; "
        f"ln -s {tmp_path} c/reports; ln -s {tmp_path}/outside.xml b/reports/link.xml"
    )

    with repository.checkout("candidate") as checkout:
        written = checkout.run(script, pattern)
        missing = checkout.run("true", pattern)

    assert (written.report, written.stdout) == ((b"<testsuite>a", b"<testsuite>b"), "<project/>")
    assert (missing.report, (tmp_path / "outside.xml").exists()) == (None, True)


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("mkdir out; ln -s {outside}/r.xml out/r.xml", "not a regular file"),
        ("ln -s {outside} out", "symbolic link on the way"),
        ("mkdir out; mkfifo out/r.xml", "not a regular file"),
        (f"mkdir out; truncate -s {limits.TEST_REPORT_BYTES + 1} out/r.xml", "over the limit"),
    ],
)
def test_a_report_that_is_a_link_or_too_large_is_refused(repository, tmp_path, script, problem):
    (tmp_path / "r.xml").write_text("canary")
    repository.commit({"a.txt": "seed"})
    repository.open("a.txt")

    with repository.checkout("candidate") as checkout:
        finished = checkout.run(script.format(outside=tmp_path), "out/r.xml")
        checkout.run("true", "out/r.xml")

    assert finished.report is None
    assert problem in finished.report_problem
    assert (tmp_path / "r.xml").read_text() == "canary"


def test_thousands_of_nested_directories_are_kept_restored_and_removed(repository, tmp_path):
    repository.commit({"a.txt": "seed", "hidden": "x"})
    repository.open("a.txt", setup=NEST.format(1200), holdout_paths="hidden")

    try:
        assert repository.output(f"rm -r d; {NEST.format(3000)}; chmod 0 d") == ""
        assert repository.output("find d | wc -l", with_holdout=True) == "1201"
    finally:
        remove(tmp_path / "scratch")
    assert not (tmp_path / "scratch").exists()


def test_a_failed_sweep_does_not_stop_a_start(tmp_path, monkeypatch, caplog):
    (tmp_path / "workers/0/scratch").mkdir(parents=True)
    monkeypatch.setenv("PATH", "")  # so that nothing can be removed

    assert WorkerDirectory(tmp_path).scratch.is_dir()
    assert "could not be removed" in caplog.text
