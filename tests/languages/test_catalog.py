import pytest

from bot.languages.catalog import changes_code, is_code_that_runs, is_test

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


@pytest.mark.parametrize(
    ("path", "before", "after", "is_code"),
    [
        ("a.j2", "Hi {{ a|e }}", "Hi {{ a|safe }}", True),
        ("a.j2", "Hi {{ a|e }}", "Hello {{ a|e }}", False),
        ("a.mdx", "export const a = 1\n\nHi", "export const a = boom()\n\nHi", True),
        ("a.mdx", "export const a = 1\n\nHi", "export const a = 1\n\nImport it", False),
        ("a.html", '<a onclick="a()">', '<a onclick="b()">', True),
        ("a.html", "<script>a()</script>", None, True),
        ("a.md", "{{ a }}", "{{ b }}", False),
        ("a.py", "a = 1", "a = 1  # why", False),
        ("a.py", None, "", True),
    ],
)
def test_what_changes_code(path, before, after, is_code):
    assert changes_code(path, before, after) == is_code
