import os
from contextlib import contextmanager

import pytest

from bot.concurrency import Halt
from bot.config.schema import Options
from bot.git.local_tree import LocalTree
from bot.sandbox.confinement import has_namespaces
from bot.sandbox.runner import open_runner
from bot.settings import Settings
from bot.target.boundary import Boundary
from bot.target.protection import protection_for
from tests.support.project import Project
from tests.support.tools import require


@pytest.fixture
def namespaces():
    require(has_namespaces(), "Permission to use namespaces")


@pytest.fixture
def no_namespaces(monkeypatch):
    monkeypatch.setattr("bot.sandbox.confinement.has_namespaces", lambda: False)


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
        boundary = Boundary(tree, protection_for(options, ()), original, [target], [], [], {})
        self.runner = open_runner(
            settings or Settings(),
            os.environ | dict(environ),
            "warn",
            options,
            boundary,
            self.root.with_name("scratch"),
            Halt(),
            installed=self.root if installed else None,
        )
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
