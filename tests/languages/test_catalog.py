import pytest

from bot.languages.catalog import changes_code, is_code_that_runs, is_test, may_be_a_prompt

CODE = (
    "a.py A.PY src/a.tsx a.rs a.go a.cpp a.kt a.rb run.sh q.sql a.ipynb a.ps1 Makefile Dockerfile"
)
INERT = "a.md a.txt README a.pyi a.d.ts a.d.mts a.json a.yml a.toml a.ini a.csv a.html a.sql/b.md"


@pytest.mark.parametrize("path", [*CODE.split(), *INERT.split()])
def test_a_name_tells_code_from_prose_stubs_settings_and_data(path):
    assert is_code_that_runs(path) == (path in CODE.split())


@pytest.mark.parametrize(
    ("path", "before", "after", "is_code"),
    [
        *((path, "a", "b", True) for path in ("app.wsgi", "k.tpp", "a.jq", "ci/Jenkinsfile")),
        *(
            (path, "a", "b", False)
            for path in ("LICENSE", ".gitignore", "a.prompt", "a.yml", "a.1")
        ),
        ("a.Rmd", "Hi\n```{r}\n1\n```\n", "Hi\n```{r}\n2\n```\n", True),
        ("a.Rmd", "Hi\n```{r}\n1\n```\nA.", "Hello\n```{r}\n1\n```\nB.", False),
    ],
)
def test_a_file_may_be_code_unless_it_is_known_not_to_be(path, before, after, is_code):
    assert changes_code(path, before, after) == is_code


DOCUMENTS = "README readme.md Changelog.rst CHANGES.txt app/README.zh-CN.md docs/a/b.txt"
PROMPTS = "readme_qa.txt app/readme.txt readme/system.txt app/CHANGELOG_WRITER.j2 app/changes.md"


@pytest.mark.parametrize("path", [*DOCUMENTS.split(), *PROMPTS.split()])
def test_a_prompt_that_is_named_after_a_document_is_still_a_prompt(path):
    assert may_be_a_prompt(path) == (path in PROMPTS.split())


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
