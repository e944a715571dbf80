import re

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.markup import cell, code, commit_line, fenced, inline, quoted
from tests.support.rendering import Rendered

PIECES = ["@a", "#1", "`", "``", "```", "|", "\\", "\n", " ", "<img src=x>", "</details>", "&#64;a"]
PIECES += [
    "![a](b)",
    "[a](b)",
    "http://a.b",
    "www.a.b",
    "*",
    "_",
    "~",
    "- ",
    "1.",
    ">",
    "a@b.c",
    "a",
]
PIECES += [
    "[skip ci]",
    "fixes ",
    "GH-1",
    "/issues/1",
    "skip-checks: true",
    "\r",
    "\x1b[2J",
    "@",
    "#",
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join)


@settings(max_examples=500)
@given(hostile)
def test_inline_text_renders_as_nothing_but_text_and_code(text):
    rendered = Rendered(inline(text))

    assert set(rendered.tags) <= {"p", "/p", "code", "/code"}
    assert rendered.pings == []


@settings(max_examples=500)
@given(hostile)
def test_a_cell_stays_one_cell(text):
    rendered = Rendered(f"| a | b |\n|--|--|\n| {cell(text)} | end |")

    assert "<td>end</td>" in rendered.html
    assert (rendered.pings, rendered.links) == ([], [])


@given(hostile)
def test_a_fence_cannot_be_closed_from_inside(text):
    assert Rendered(f"{fenced(text)}\n\nafter").tags == ["pre", "code", "/code", "/pre", "p", "/p"]


@given(hostile)
def test_a_commit_line_closes_nothing_mentions_nobody_and_skips_no_ci(text):
    assert not re.search(r"(?i)[\n\r@#\[]|gh-\d|/issues/|skip-checks", commit_line(text, 72))


def test_quoted_text_cannot_close_its_own_block():
    closing = quoted("file", "text").splitlines()[-1]

    assert quoted("file", f"text\n{closing}").splitlines()[-1] != closing


def test_a_name_keeps_its_spaces():
    name = "my  notes\u202f1.md"

    assert f'name="{name}"' in quoted("file", "text", name)
    assert code(name) == f"`{name}`"
    assert inline(f"see  `{name}`\n now") == f"see `{name}` now"
