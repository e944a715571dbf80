import subprocess

import pytest

from bot.git.local_tree import LocalTree


@pytest.fixture
def tree_of(tmp_path):
    """A real repository with these files."""

    def make(files):
        for path, content in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content.encode() if isinstance(content, str) else content)
        subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
        subprocess.run(["git", "add", "-Af"], cwd=tmp_path, check=True)
        return LocalTree(tmp_path.resolve(), ())

    return make
