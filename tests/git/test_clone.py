"""The private clone, against real git over HTTP."""

import random
import threading
from unittest.mock import Mock

import psutil
import pytest

from bench.stand_ins.github.store import Special
from bot.concurrency import Halt, Stopped
from bot.demo.loopback import Answer, Loopback
from bot.git.clone import Author, Change, Clone, RemoteUnreachable
from bot.git.commit_tree import GitTree
from bot.git.process import GitAbandoned
from bot.git.submodules import on_the_same_host
from tests.support.waiting import eventually, has_ended

AUTHOR = Author("Simmer", "simmer@example.test")


@pytest.fixture
def halt():
    return Halt()


@pytest.fixture
def clone_of(github, tmp_path, halt):
    token = github.accounts.issue("maintainer", None)
    return lambda repository: Clone(
        tmp_path / "clone.git", f"{repository.web_url}.git", lambda _: token, 0.01, halt
    )


def exported(clone, ref, tmp_path):
    (destination := tmp_path / "copy").mkdir()
    GitTree(clone, *clone.fetch(ref)).export(destination)
    return destination


@pytest.mark.parametrize("moves", ["before the fetch", "after the fetch"])
def test_a_fork_s_run_moves_kilobytes_after_the_base_branch_moved(github, clone_of, moves):
    repository = github.create_repository({"data.bin": random.Random(0).randbytes(2_000_000)})
    pull, clone, sizes = repository.open_pull({"a.md": "a"}, is_fork=True), clone_of(repository), []

    def measure(call, proceed):
        sizes.extend([len(call.body), len((answer := proceed()).body)])
        return answer

    def move():
        repository.store.commit("refs/heads/main", "refs/heads/main", {"b.md": "b"}, "Move on")

    github.server.interceptors.append(measure)
    if moves == "before the fetch":
        move()
    tip, _ = clone.fetch(pull.ref, "refs/heads/main")
    if moves == "after the fetch":
        move()
    for text in (b"better", b"best"):
        tip = clone.commit(tip, Change("Refine", {"a.md": text}), AUTHOR)
        clone.push(tip, "refs/simmer/pr1-run1")

    assert repository.store.read("refs/simmer/pr1-run1", "a.md") == b"best"
    assert sum(sizes) < 20_000


@pytest.mark.parametrize(("verb", "error"), [("fetch", Stopped), ("push", RemoteUnreachable)])
def test_git_that_hangs_ends_soon_after_a_stop(github, clone_of, halt, monkeypatch, verb, error):
    monkeypatch.setattr("bot.git.clone.GRACE_SECONDS", 0.3)
    clone, released = clone_of(github.create_repository({"a.md": "a"})), threading.Event()
    (tip,) = clone.fetch("refs/heads/main")

    def hang(call, proceed):
        halt.set("Stop.")
        released.wait()
        return Answer(500)

    github.server.interceptors.append(hang)
    try:
        with pytest.raises(error) as raised:
            clone.fetch("refs/heads/main") if verb == "fetch" else clone.push(tip, "refs/heads/b")
        assert isinstance(raised.value.__context__, GitAbandoned)  # and git did not time out
        everyone = psutil.process_iter(["cmdline"])
        helpers = [p for p in everyone if clone.url in (p.info["cmdline"] or [])]
        eventually(lambda: all(map(has_ended, helpers)), seconds=50)  # git's own limit is 60
    finally:
        released.set()


def test_a_stopped_run_can_still_be_saved(github, clone_of, halt):
    clone = clone_of(repository := github.create_repository({"a.md": "a"}))
    tip = clone.commit(*clone.fetch("refs/heads/main"), Change("Save", {"a.md": b"b"}), AUTHOR)
    halt.set("Stop.")

    clone.push(tip, "refs/heads/run")

    assert repository.store.resolve("refs/heads/run") == tip


def test_the_nearest_version_tag_is_found_and_the_clone_stays_shallow(github, clone_of):
    repository = github.create_repository({"a.md": "a"})
    store, clone = repository.store, clone_of(repository)
    assert GitTree(clone, *clone.fetch("refs/heads/main")).version_tag() is None
    for tag in (["v1.9"], ["-m", "Release", "v1.10"], ["nightly"]):
        store.git("tag", *tag, "main")
        store.commit("refs/heads/main", "refs/heads/main", {"a.md": tag[-1]}, "Go on")
    pull = repository.open_pull({"b.md": "b"})
    store.commit("refs/heads/main", "refs/heads/main", {"a.md": "later"}, "Go on")
    store.git("tag", "v2.0", "main")
    (head,) = clone.fetch(pull.ref)

    assert GitTree(clone, head).version_tag() == "v1.10"
    assert len(clone.messages(head)) == 1


def test_submodules_come_only_from_the_same_host(github, clone_of, tmp_path):
    heard = []
    elsewhere = Loopback(lambda call: heard.append(call) or Answer(404))
    library = github.create_repository({"lib.h": "library"})
    link = Special("160000", library.store.resolve("refs/heads/main"))
    urls = {
        "near": f"../../{library.full_name}.git",
        "far": f"{elsewhere.url}/{library.full_name}.git",
        "private": "../unknown.git",
    }
    listed = "".join(f'[submodule "{p}"]\npath = {p}\nurl = {url}\n' for p, url in urls.items())
    repository = github.create_repository({".gitmodules": listed, **dict.fromkeys(urls, link)})

    try:
        copy = exported(clone_of(repository), "refs/heads/main", tmp_path)
    finally:
        elsewhere.close()

    files = sorted(str(path.relative_to(copy)) for path in copy.rglob("*") if path.is_file())
    assert files == [".gitmodules", "near/lib.h"]
    assert heard == []


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://host.test/a/b", "a/b"),
        ("https://HOST.test/a/b.git/", "a/b"),
        ("git@host.test:a/b.git", "a/b"),
        ("ssh://git@host.test/a/.b", "a/.b"),
        ("../b.git", "owner/b"),
        ("https://host.test.other.test/a/b", None),
        ("https://host.test@other.test/a/b", None),
        ("https://host.test:8443/a/b", None),
        ("https://host.test/a/..", None),
        ("//other.test/a/b", None),
        ("/srv/a/b", None),
        ("ext::true", None),
    ],
)
def test_a_submodule_s_address_is_rebuilt_or_dropped(url, name):
    rebuilt = on_the_same_host(url, "https://host.test/owner/project.git")

    assert rebuilt == (name and f"https://host.test/{name}.git")


def test_a_merge_that_was_killed_is_no_conflict(github, clone_of, halt, monkeypatch):
    clone = clone_of(github.create_repository({"a.md": "a"}))
    assert clone.merge("a", "b", "c") is None
    killed = GitAbandoned("merge-file", -9, b"", b"it did not answer in time")
    monkeypatch.setattr("bot.git.clone.run_git", Mock(side_effect=killed))

    with pytest.raises(GitAbandoned):
        clone.merge("a", "b", "c")
    halt.set("Stopped.")
    with pytest.raises(Stopped):
        clone.merge("a", "b", "c")
