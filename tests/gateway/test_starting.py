"""How a function is loaded and called, what its end leaves behind, and what it was seen to read."""

import json
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bot.concurrency import Halt
from bot.config.schema import Options
from bot.evaluate.application import function_worker, reads
from bot.evaluate.application.under_test import ApplicationUnderTest, version_of
from bot.evaluate.cases.case import Case
from bot.gateway.upstream import Upstream
from bot.git.local_tree import LocalTree
from bot.model.meter import Meter
from bot.model.providers import connect
from bot.model.usage import Usage
from bot.settings import Settings
from tests.sandbox.conftest import Repository

DATA = """
import dataclasses, enum
class Queue(enum.Enum):
    BUG = "bug"
@dataclasses.dataclass
class Found:
    queue: Queue
def f(text):
    return Found(Queue.BUG)
"""
LAYOUTS = {
    "a package under src": {
        "src/pkg/__init__.py": "",
        "src/pkg/words.py": "WORD = 'hello'",
        "src/pkg/main.py": "from pkg.words import WORD\nf = lambda text: WORD",
    },
    "a relative import with no __init__": {
        "app/words.py": "WORD = 'hello'",
        "app/main.py": "from .words import WORD\nf = lambda text: WORD",
    },
    "a script and its sibling": {
        "my-app/words.py": "WORD = 'hello'",
        "my-app/main.py": "from words import WORD\nf = lambda text: WORD",
    },
}


def reply_of(tmp_path, files, inputs):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    ours, theirs = socket.socketpair()
    with ours, theirs, ours.makefile() as replies:
        ours.sendall(f"{json.dumps(inputs)}\n".encode())
        ours.shutdown(socket.SHUT_WR)
        source = Path(function_worker.__file__).read_text()
        command = [sys.executable, "-S", "-c", source, f"{name}:f"]
        subprocess.run(command, stdin=theirs, cwd=tmp_path, check=True)
        return [json.loads(replies.readline()) for _ in range(2)][1]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_function_s_own_imports_work(tmp_path, layout):
    assert reply_of(tmp_path, LAYOUTS[layout], {"text": "a"}) == {"text": "hello"}


@pytest.mark.parametrize(
    ("source", "inputs", "text"),
    [
        ("f = lambda Body, n: Body * n", {"id": 1, "n": 2, "Body": "a"}, "aa"),
        ("f = lambda ticket, tone='': ticket", {"input": "a"}, "a"),
        ("f = lambda **all: all", {"a": [1], "é": None}, '{"a": [1], "é": null}'),
        ("def f(text):\n  print('noise')\n  yield 'a'\n  yield 'b'", {"text": ""}, "ab"),
        ("async def f(text):\n  yield 'a'\n  yield 'b'", {"text": ""}, "ab"),
        (DATA, {"text": ""}, '{"queue": "bug"}'),
    ],
)
def test_inputs_and_replies(tmp_path, source, inputs, text):
    assert reply_of(tmp_path, {"main.py": source}, inputs) == {"text": text}


@pytest.mark.parametrize("way", [reads._Notified, reads._Accessed])
def test_only_a_file_that_is_opened_counts_as_read(tmp_path, way):
    for name in "abc":
        (tmp_path / name).write_text(name)

    with closing(way(tmp_path, "abc")) as watch:
        (tmp_path / "a").read_text()
        (tmp_path / "b").stat()
        (tmp_path / "c").unlink()

        assert watch.newly_read() == {"a"}


@pytest.fixture
def under_test(tmp_path, model, provider):
    opened = []

    def under_test(source, **config):
        (root := tmp_path / "checkout").mkdir()
        (repository := Repository(root)).commit({"main.py": source})
        repository.open("main.py", **config)
        transport = connect(Settings(**model.settings))
        upstream = Upstream(transport, Meter(Usage(), 0, 1, None), Halt(), 0.001)
        tree = LocalTree(root, [])
        opened.append(ApplicationUnderTest(Options(**config), repository.runner, upstream, tree))

        def ask(text, is_held_back=False):
            case = Case(text, {}, inputs={"text": text})
            return opened[0].ask(version_of({"main.py": source}), case, is_held_back)

        return ask

    yield under_test
    opened[0].close()


@pytest.mark.parametrize("start", [{"function": "main.py:f"}, {"program": "python3 -S main.py"}])
def test_a_hang_costs_that_case_alone(under_test, start):
    source = """
import json, sys, time
f = lambda text: time.sleep(999) if text == "hang" else text
if __name__ == "__main__":
    print(f(**json.load(sys.stdin)))
"""
    ask = under_test(source, timeout=5, **start)

    hung, next_one = ask("hang"), ask("fine")

    assert (hung.lack, next_one.lack, next_one.text) == ("missing", None, "fine")
    assert "over the limit of 5 seconds" in hung.trace


def test_a_worker_stays_warm_and_nothing_of_the_held_back_cases_outlasts_them(under_test, tmp_path):
    source = """
import os
seen = []
def f(text):
    seen.append(text)
    places = [f"{it}/seen" for it in (".", ".git", os.environ["HOME"], "/dev/shm")]
    found = [seen, sorted({open(it).read() for it in filter(os.path.exists, places)})]
    found.append(os.stat("..").st_mode & 7 == 2)
    for place in places:
        open(place, "w").write(text)
    os.chmod("..", 0o702)
    return found
"""
    ask = under_test(source, function="main.py:f")

    _, second = ask("hidden", is_held_back=True), ask("secret", is_held_back=True)

    assert json.loads(second.text) == [["hidden", "secret"], ["hidden"], True]
    assert json.loads(ask("shown").text) == [["shown"], [], False]
