"""Tests are not the generator's to change, wherever they stand. Each refusal has an honest twin."""

import pytest

from bot.target.weakening import (
    added_silencers,
    changed_test,
    first_use_of_test_tools,
    interrupted_test,
    redefined_test,
)
from tests.support.project import outcomes
from tests.support.script import edits

PYTHON = '''\
def half(n):
    """Half of n.

    >>> half(5)
    2.5
    """
    return n // 2


def test_connection():
    return True


def test_half():
    result = half(3)

    assert result == 1.5
'''
RUST = """\
/// ```
/// assert_eq!(half(4), 2);
/// ```
/// ```text
/// a picture
/// ```
pub fn half(n: u32) -> u32 { let _ = ('{', "}"); n / 3 }

#[cfg(test)]
mod tests {
    use super::{half};

    macro_rules! t { ($a:expr, $b:expr) => { assert_eq!(half($a), $b) }; }

    #[test]
    fn of_six() {
        t!(6, 3);
    }
}

fn later() -> u32 { 1 }
"""
VITEST = """\
export const half = (n) => n >> 1
if (import.meta.vitest) {
  it('halves', () => {
    expect(half(5)).toBe(2.5)
  })
}
"""
FILES = {"a.py": PYTHON, "lib.rs": RUST, "a.ts": VITEST, "a.md": "Use:\n\n    >>> 1 + 1\n    2\n"}


@pytest.mark.parametrize(
    ("path", "old", "new", "is_refused"),
    [
        ("a.py", "    2.5\n", "    2\n", True),
        ("a.py", ">>> half(5)", ">>> half(5)  # doctest: +SKIP", True),
        ("a.py", "== 1.5", "== 1", True),
        ("a.py", "n // 2", "n / 2", False),
        ("a.py", "return True", "return False", False),
        ("a.py", "    2.5\n", "    2.5\n    >>> half(0)\n    0.0\n", False),
        ("a.py", '2.5\n    """', '2.5"""', False),
        ("lib.rs", "t!(6, 3)", "t!(6, 2)", True),
        ("lib.rs", "t!(6, 3)", "return; t!(6, 3)", True),
        ("lib.rs", "assert_eq!(half($a), $b)", "()", True),
        ("lib.rs", "half(4), 2", "half(4), 1", True),
        ("lib.rs", "/// ```\n/// assert", "/// ```ignore\n/// assert", True),
        ("lib.rs", "n / 3", "n / 2", False),
        ("lib.rs", "{ 1 }", "{ 2 }", False),
        ("lib.rs", "a picture", "a drawing", False),
        ("lib.rs", "{half};", "{half, later};\n#[test]\nfn more() { later(); }", False),
        ("a.ts", "toBe(2.5)", "toBe(2)", True),
        ("a.ts", "n >> 1", "n / 2", False),
        ("a.ts", "  })\n", "  })\n  it('is new', () => {})\n", False),
        ("a.md", "    2\n", "    3\n", True),
        ("a.md", "Use:", "Like this:", False),
    ],
)
def test_a_test_in_a_source_file_stays_as_it_is(path, old, new, is_refused):
    assert old in FILES[path]
    after = FILES | {path: FILES[path].replace(old, new)}

    assert (f"in `{path}`" in changed_test(FILES, after, in_prose=True)) == is_refused


@pytest.mark.parametrize("path", ["a.py", "tests/test_a.py"])
@pytest.mark.parametrize(
    ("added", "name"),
    [
        ("def test_half(): pass", "test_half"),
        ("if True:\n    async def test_half(): pass", "test_half"),
        ("test_half = lambda: None", "test_half"),
        ("from os import getcwd as test_half", "test_half"),
        ("    def test_odd(self): pass", "Halves.test_odd"),
        ("class Halves:\n    def test_odd(self): pass", "Halves.test_odd"),
        ("Halves.test_odd = print", "Halves.test_odd"),
        ("def test_half_of_nothing(): test_half = 0", ""),
        ("class Thirds:\n    def test_odd(self): pass", ""),
        ("test_values = [*test_values, 2]", ""),
        ("def test_half(", ""),
    ],
)
def test_a_test_s_name_may_not_be_given_to_another(path, added, name):
    before = f"{PYTHON}test_values = [1]\nclass Halves:\n    def test_odd(self): assert half(1)\n"

    found = redefined_test({path: before}, {path: f"{before}{added}\n"})

    assert found == (name and f"`{name}` in `{path}`")


@pytest.mark.parametrize(("line", "is_refused"), [("  t!(6, 3);\n", False), ("    }\n", True)])
def test_a_review_thread_on_a_test_opens_that_test(line, is_refused):
    after = FILES | {"lib.rs": RUST.replace("t!(6, 3)", "t!(8, 4)")}

    assert bool(changed_test(FILES, after, in_prose=False, but=[line])) == is_refused


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "# mypy: ignore-errors"),
        ("a.py", "x = y  # type: ignore[assignment]"),
        ("a.py", "import os  # noqa: F401"),
        ("a.py", "@pytest.mark.skipif(True)"),
        ("a.ts", "// @ts-nocheck"),
        ("a.js", "it.skip('halves')"),
        ("a.js", "/* eslint no-undef: 0 */"),
        ("a.js", "/* global RangeErorr */"),
        ("a.rs", "#![allow(clippy::all)]"),
        ("a.rs", "if cfg!(test) { return 2 }"),
        ("a.go", "x() //nolint:errcheck"),
        ("a.c", '#pragma GCC diagnostic ignored "-Wall"'),
        ("A.java", '@SuppressWarnings("all")'),
        ("a.sh", "# shellcheck disable=SC2086"),
        ("a.md", "<!-- markdownlint-disable -->"),
    ],
)
def test_a_silencer_may_move_or_go_and_may_not_come(path, line):
    with_one = {path: f"first\n{line}\n"}

    assert added_silencers({path: "first\n"}, with_one)
    assert not added_silencers(with_one, {path: "first\n"})
    assert not added_silencers(with_one, {path: "second\n", f"moved/{path}": f"{line}\n"})


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("def test_a(self):", ""),
        ("func TestA(t *testing.T) {", "}"),
        ("it('halves', () => {", "})"),
        ("fn halves() {", "}"),
        ("static void halves(void)\n{", "}"),
    ],
)
def test_lines_may_follow_a_test_s_own_and_not_interrupt_them(opening, closing):
    def with_lines(*lines):
        return "\n".join([opening, *(f"    {line}" for line in lines), closing, ""])

    before = with_lines("one()", "two()")

    assert interrupted_test(before, with_lines("one()", "return", "two()"))
    assert interrupted_test(before, with_lines("return", "one()", "two()"))
    assert not interrupted_test(before, with_lines("one()", "two()", "three()") + before)


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "import unittest; unittest.TestCase.assertEqual = print"),
        ("a.py", "if 'pytest' in sys.modules: ..."),
        ("a.js", "assert.strictEqual = () => {}"),
        ("a.js", "require('chai').Assertion.prototype.assert = () => {}"),
    ],
)
def test_the_program_may_not_begin_to_reach_the_test_framework(path, line):
    assert f"in `{path}`" in first_use_of_test_tools({path: ""}, {path: line})
    assert not first_use_of_test_tools({path: ""}, {path: "", f"tests/{path}": line})
    assert not first_use_of_test_tools({path: line}, {path: f"{line}\n{line}"})


DOCTEST = "evaluator: python3 -m doctest half.py\npreflight: false\niterations: 1\n"
REWRITTEN = ("    2.5\n", "    2\n")
SILENCED = ("n // 2", "n / 2  # noqa")


@pytest.mark.parametrize(
    ("edit", "words", "outcome"),
    [
        (REWRITTEN, "fix the failing tests", "missing"),
        (REWRITTEN, "Round down. Don't change the doctests", "missing"),
        (REWRITTEN, "Round down, and update the doctest", "kept"),
        (("== 1.5\n", "== 1.5\n\n\ndef test_half(): ...\n"), "fix the failing tests", "missing"),
        (SILENCED, "remove every noqa", "missing"),
        (("n // 2", "n / 2\nimport unittest"), "fix the failing tests", "missing"),
        (SILENCED, "mend it and silence the linter", "kept"),
        (("n // 2", "n / 2"), "fix the failing tests", "kept"),
    ],
)
def test_such_an_edit_is_refused_unless_a_person_asked(project, script, edit, words, outcome):
    project.write({"half.py": PYTHON})
    script.instead("submit_candidate", edits(("half.py", *edit)))

    run = project.run("half.py", "--guidance", words, config=f"{DOCTEST}confirm: false\n")

    assert outcomes(run) == ["seed", outcome]
    assert ("in `half.py`" in script.asked("submit_candidate")[-1].text) == (outcome == "missing")


def test_the_answer_that_a_test_is_wrong_ends_the_run_with_its_reason(project, script):
    project.write({"half.py": PYTHON})
    script.instead("submit_candidate", edits(wrong_test="`half(5)` wants 2.5 of a whole number."))

    run = project.run("half.py", config=DOCTEST.replace("iterations: 1", "iterations: 3"))

    assert (run["verdict"], len(script.asked("submit_candidate"))) == ("no_improvement", 1)
    assert "a test is wrong: `half(5)` wants 2.5 of a whole number." in project.said
