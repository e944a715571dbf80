import time

import pytest
from docutils import nodes
from docutils.core import publish_doctree
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.git.files import lines_of
from bot.target.headings import READERS
from bot.target.sections import enclosing_sections, open_parts, open_ranges, outline, touched_lines


@pytest.mark.parametrize(
    ("path", "patch", "expected"),
    [
        ("a.md", "@@ -1,2 +1,5 @@\n # A\n one\n+\n+# B\n+two", (3, 5)),
        ("a.md", "@@ -1,2 +1,5 @@\n # A\n-one\n\\ No newline\n+one\n+\n+# B\n+two", (3, 5)),
        ("a.md", "@@ -1,2 +1,5 @@\n # A\n one\n+more\n+\n+# B", (0, 5)),
        ("a.txt", "@@ -1 +1,3 @@\n one\n+\n+two", (2, 3)),
        ("a.rst", "@@ -1,2 +1,7 @@\n A\n =\n+\n+.. _b:\n+\n+B\n+=", (5, 7)),
    ],
)
def test_an_appended_section_opens_alone(path, patch, expected):
    text = "".join(f"{row[1:]}\n" for row in patch.split("\n") if row[0] in " +")

    assert enclosing_sections(path, text, touched_lines(patch)) == [expected]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.MD", "---\ntitle: x\n---\n# A #\n> # no\n\nB\n-\n", (4, 7)),
        ("a.rst", "===\n A\n===\n\n::\n\n  no\n  ~~\n\nB\n~\n", (1, 10)),
        ("book.asc", "= A\n----\n== no\n----\n== B\n", (1, 5)),
        ("a.adoc", "= A\n----\n== no\n----\n== B\n", (1, 5)),
        ("a.org", "* A\n*no*\n** B\n", (1, 3)),
        (
            "a.tex",
            "\\part{A}\n\\begin{verbatim}\n\\part{no}\n\\end{verbatim}\n\\chapter*{B}",
            (1, 5),
        ),
        ("a.wiki", "= A =\n<pre>\n= no =\n</pre>\n==B==\n", (1, 5)),
        ("a.pod", "=head1 A\n\n=head2 B\n", (1, 3)),
        ("a.textile", "h1. A\n\nh2(#b). B\n", (1, 3)),
    ],
)
def test_each_format_has_its_own_headings(path, text, lines, saved):
    found = [(h.line, h.level, h.title) for h in outline(path, saved(text))]

    assert found == [(lines[0], 1, "A"), (lines[1], 2, "B")]


RST = ["Title\n=====", "Long title\n====", "Short\n==", "two\nlines\n=====", "- item\n======"]
RST += ["::\n\n  In\n  ==", ".. _label:\nNext\n====", "text", "==  ==\na   b\n==  ==", "Ü\n="]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(RST), max_size=6).map("\n\n".join))
def test_restructured_text_has_the_titles_that_docutils_finds(text):
    quiet = {"report_level": 5, "halt_level": 5, "doctitle_xform": False}
    document = publish_doctree(text, settings_overrides=quiet)

    titles = [section[0].astext() for section in document.findall(nodes.section)]

    assert [heading.title for heading in outline("a.rst", text)] == titles


SHAPES = [">#\nb\n", "> - ", "- a\n\nb\n\n", "=", " ", "\\part{", "{", "<pre ", "[a]: <\n", ":a"]


@pytest.mark.parametrize("suffix", {read: suffix for suffix, read in READERS.items()}.values())
def test_no_shape_of_document_takes_long(suffix):
    for shape in SHAPES:
        started = time.process_time()
        enclosing_sections(f"a{suffix}", shape * (60_000 // len(shape)), range(100))

        assert time.process_time() - started < 2, shape


@settings(max_examples=200, derandomize=True)
@given(
    st.sampled_from(sorted(READERS)),
    st.lists(st.sampled_from([*SHAPES, "# A\n", "\n", "\r\n", "\r", "a\n===\n"])).map("".join),
    st.sets(st.integers(0, 20)),
)
def test_sections_hold_a_touched_line_and_are_found_again(suffix, text, touched):
    sections = enclosing_sections(f"a{suffix}", text, touched)

    assert all(touched & set(range(*section)) for section in sections)
    assert all(end <= len(lines_of(text)) for _, end in sections)
    assert open_ranges(text, sections, text) == sections


def test_frozen_lines_that_an_open_section_repeats_are_not_taken_for_the_edge():
    seed = "use a\n\na\n\nend\n"

    assert open_ranges(seed, [(0, 2), (4, 5)], f"So\n{seed}") == [(0, 3), (5, 6)]


def test_without_an_open_section_nothing_may_change():
    assert (open_parts("a\n", [], "a\n"), open_parts("a\n", [], "b\n")) == ([], None)
