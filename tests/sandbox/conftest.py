import os
import shlex
import sys
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from textwrap import dedent

import pytest

from bot.concurrency import Halt
from bot.config.schema import Options
from bot.git.local_tree import LocalTree
from bot.sandbox.confinement import Sandbox
from bot.sandbox.machine import this_machine
from bot.sandbox.runner import SandboxedRunner, sandbox_for
from bot.sandbox.supervised import SUPERVISOR
from bot.settings import Settings
from bot.target.boundary import Boundary
from bot.target.protection import Protection
from tests.support.project import Project
from tests.support.tools import ROOT, program, require

PYTHON = shlex.quote(str(Path(sys.executable).resolve()))
WITHOUT_NAMESPACES = [
    *("env", f"PYTHONPATH={ROOT}", sys.executable, "-S"),
    str(Path(__file__).with_name("without_namespaces.py")),
]


def python(code):
    return f"{PYTHON} -S -c {shlex.quote(dedent(code))}"


@cache
def _found_behind(*launcher):
    return this_machine.__wrapped__()


def _pretend(monkeypatch, kind):
    """Supervisors start behind a launcher that takes something away, and Simmer finds that out."""
    launcher = WITHOUT_NAMESPACES if "refused" in kind else []
    leaves_root = "not root" in kind and os.geteuid() == 0
    if leaves_root:
        launcher = [program("unshare"), "--map-user=1000", "--map-group=1000", *launcher]
    if leaves_root or "refused" not in kind:
        require(this_machine().isolation == "namespaces", "Permission to use namespaces")
    monkeypatch.setattr("bot.sandbox.supervised.SUPERVISOR", [*launcher, *SUPERVISOR])
    found = _found_behind(*launcher)
    assert found.isolation == ("landlock" if "refused" in kind else "namespaces"), found
    if "Linux 5.13" in kind:
        found = replace(found, landlock_abi=1)
    monkeypatch.setattr("bot.sandbox.confinement.this_machine", lambda: found)


@pytest.fixture(
    params=[
        f"{namespaces}{more}"
        for namespaces in ("namespaces", "refused")
        for more in ("", ", not root", ", Linux 5.13")
    ]
)
def machine(request, monkeypatch):
    _pretend(monkeypatch, request.param)


@pytest.fixture(params=["namespaces", "refused"])
def either_machine(request, monkeypatch):
    _pretend(monkeypatch, request.param)


@pytest.fixture
def namespaces(monkeypatch):
    _pretend(monkeypatch, "namespaces")


@pytest.fixture
def no_namespaces(monkeypatch):
    _pretend(monkeypatch, "refused")


@pytest.fixture
def run(tmp_path):
    (area := tmp_path / "area").mkdir()

    def run(command, network=False, timeout=120, variables=(), **settings):
        environ = os.environ | {"CANARY": "canary-value"}
        sandbox = Sandbox(Settings(**settings), environ, variables)
        return sandbox.run(
            command, area=area, cwd=area, env={}, network=network, timeout=timeout, halt=Halt()
        )

    return run


@pytest.fixture
def small_disk(namespaces, monkeypatch):
    """Puts a file system of 20 MB at a path, for supervisors and their scripts alone."""

    def mount(path):
        script = 'mount -t tmpfs -o size=20m tmpfs "$0" && exec "$@"'
        launcher = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", script, str(path)]
        monkeypatch.setattr("bot.sandbox.supervised.SUPERVISOR", [*launcher, *SUPERVISOR])

    return mount


class Repository(Project):
    """A user's checkout, and the runner that a terminal would open on it."""

    def commit(self, files, tag=None):
        self.write(files)
        author = ("-c", "user.name=Author", "-c", "user.email=author@example.test")
        self.git(*author, "commit", "--quiet", "--message=Change")
        if tag:
            self.git(*author, "tag", "--message=Release", tag)

    def open(self, target, environ=(), tree=None, installed=True, settings=None, **config):
        options, tree = Options.model_validate(config), tree or LocalTree(self.root, [])
        original = {target: tree.read([target])[target].decode()}
        boundary = Boundary(tree, Protection(options), original, [target], [], [], {})
        checkout, scratch = self.root if installed else None, self.root.with_name("scratch")
        sandbox = sandbox_for(settings or Settings(), os.environ | dict(environ), options, checkout)
        self.runner = SandboxedRunner(sandbox, scratch, boundary, options, Halt())
        self.target = target

    @contextmanager
    def checkout(self, text, **more):
        with self.runner.check_out({self.target: text}, 1, **more) as checkout:
            yield checkout

    def output(self, script, text="candidate\n", **more):
        with self.checkout(text, **more) as checkout:
            return checkout.run(script).output


@pytest.fixture
def repository(tmp_path):
    (root := tmp_path / "checkout").mkdir()
    return Repository(root)
