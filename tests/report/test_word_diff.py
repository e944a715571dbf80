import html
import random
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.report.changes import changes
from bot.report.word_diff import passages
from tests.support.rendering import Rendered

MARKS = {"same": "{}", "removed": "[-{}-]", "added": "[+{}+]"}


def marked(before, after):
    def shown(piece):
        return piece.space + MARKS[piece.kind].format(piece.text)

    return [(p.line, "".join(map(shown, p.pieces))) for p in passages(before, after)]


def test_only_the_changed_words_are_marked_with_a_few_around_them():
    words = [f"w{n}" for n in range(40)]
    before = "# Title\n\nSame.\n\n" + " ".join(words) + "\n"

    assert marked(before, before.replace("w20", "new")) == [
        (5, f"… {' '.join(words[10:20])} [-w20-] [+new+] {' '.join(words[21:31])} …")
    ]


def test_a_rewrite_is_not_cut_up_at_a_word_that_it_happens_to_share():
    assert marked("Go: we really like the old slow way.", "Go: they all use the new fast one.") == [
        (1, "Go: [-we really like the old slow way-] [+they all use the new fast one+].")
    ]


def test_wrapping_and_line_ends_are_no_change_but_a_list_keeps_its_lines():
    assert marked("\ufeffOne two\r\nthree.\r\n", "One\ntwo three.\n") == []
    assert marked("Do\nit:\n- a\n- b\n", "Do\nit:\n- a\n- c\n") == [
        (4, "Do it:\n- a\n- [-b-] [+c+]")
    ]


texts = st.lists(st.sampled_from(["a ", "b ", "c ", "d\n", "e\n\n", "\n"]), max_size=30).map(
    "".join
)


@given(texts, texts)
def test_every_word_that_came_or_went_is_marked(before, after):
    pieces = [piece for passage in passages(before, after) for piece in passage.pieces]
    removed, added = (
        [word for piece in pieces if piece.kind == kind for word in piece.text.split()]
        for kind in ("removed", "added")
    )

    assert sorted(before.split() + added) == sorted(after.split() + removed)


@pytest.mark.parametrize("vocabulary", [2, 5_000])
@pytest.mark.parametrize("space", [" ", "\n\n"])
def test_the_largest_file_takes_seconds_at_most(vocabulary, space):
    def text(seed):
        numbers = random.Random(seed).choices(range(vocabulary), k=250_000)
        return space.join(map(str, numbers))[:500_000]

    before, after, began = text(1), text(2), time.process_time()

    assert sum(1 for _ in passages(before, after)) > 0
    assert time.process_time() - began < 10


def test_text_from_outside_is_shown_as_it_is_and_does_nothing():
    hostile = "@name #1 </blockquote><img src=x> [a](http://x.test) `b` **c** $d$ :tada: &amp; \\"

    shown = changes({"a.md": "Old.\n"}, {"a.md": f"{hostile}\n"}, 5_000, is_titled=False)
    shown = shown.split("<details>")[0]

    rendered = Rendered(shown)
    assert (rendered.pings, rendered.links) == ([], [])
    assert {tag.strip("/") for tag in rendered.tags} == {
        *("blockquote", "sub", "br", "del", "ins", "b", "code", "span")
    }
    assert hostile in html.unescape(re.sub("<[^>]*>", "", rendered.html))


@pytest.mark.parametrize("room", [0, 700, 3_000, 20_000, 59_000])
def test_it_keeps_to_its_room_and_a_whole_patch_comes_first(room):
    before = "".join(f"Paragraph {n} says an old thing.\n\n" for n in range(200))

    shown = changes({"a.md": before}, {"a.md": before.replace("old", "new")}, room)

    assert len(shown) <= max(room, 100)
    assert ("The diff is cut here" in shown) == (room < 20_000)
