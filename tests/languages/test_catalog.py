import pytest

from bot.languages import is_code_that_runs
from bot.languages.catalog import is_test

CODE = (
    "a.py A.PY src/a.tsx a.rs a.go a.cpp a.kt a.rb run.sh q.sql a.ipynb a.ps1 Makefile Dockerfile"
)
INERT = "a.md a.txt README a.pyi a.d.ts a.d.mts a.json a.yml a.toml a.ini a.csv a.html a.sql/b.md"


@pytest.mark.parametrize("path", [*CODE.split(), *INERT.split()])
def test_a_name_tells_code_from_prose_stubs_settings_and_data(path):
    assert is_code_that_runs(path) == (path in CODE.split())


def test_a_shebang_makes_a_script():
    assert is_code_that_runs("bin/deploy", "#!/usr/bin/env bash\nmake\n")
    assert not is_code_that_runs("bin/deploy", "# Deploying\n#!/bin/sh\n")


@pytest.mark.parametrize(
    ("test", "source"),
    [
        ("lib/ParserTest.java", "lib/Latest.java"),
        ("Tests/a.swift", "Sources/a.swift"),
        ("a_test.go", "contest.go"),
        ("src/__mocks__/a.js", "src/mocks.js"),
        ("app/conftest.py", "app/conf.py"),
    ],
)
def test_a_name_tells_a_test_from_source(test, source):
    assert is_test(test)
    assert not is_test(source)
