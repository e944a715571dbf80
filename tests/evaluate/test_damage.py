import subprocess
import sys

import pytest

from bot.evaluate.damage import damaged
from bot.evaluate.syntax import syntax_failure
from bot.git.files import changed_paths

FILES = dict.fromkeys(["README.md", "a.py", "b.c", "setup.py", "tests/test_a.py"], "")


@pytest.mark.parametrize(
    ("only", "paths"),
    [
        (None, ["a.py", "b.c"]),
        (["README.md", "tests/test_a.py"], ["README.md"]),
        (["README.md", "a.py"], ["a.py"]),
    ],
)
def test_source_is_damaged_before_anything_else(only, paths):
    assert changed_paths(FILES, damaged(FILES, only)) == paths


def test_there_may_be_nothing_to_damage():
    assert damaged({}) is damaged({"tests/test_a.py": ""}) is damaged(FILES, []) is None


@pytest.mark.parametrize(("name", "program"), [("a.py", sys.executable), ("a.sh", "sh")])
def test_damaged_source_does_not_run(tmp_path, name, program):
    (tmp_path / name).write_text(damaged({name: ""})[name])
    assert subprocess.run([program, name], cwd=tmp_path, capture_output=True).returncode


@pytest.mark.parametrize("name", ["a.json", "a.yaml", "a.toml"])
def test_damaged_data_does_not_parse(name):
    files = {name: "{}" if name == "a.json" else ""}
    assert syntax_failure(files, damaged(files))
