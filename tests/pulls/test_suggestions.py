import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.stand_ins.github.diffs import place_in
from bot.git.files import lines_of
from bot.git.patch import patch
from bot.pulls.hunks import hunks
from bot.pulls.render.review import suggestion_comment
from bot.pulls.suggestions import Proposal, placed, untouched

TEXT = "".join(f"line {n}\n" for n in range(1, 31))


def proposed(before, after):
    return [Proposal("a.md", hunk, "A reason.") for hunk in hunks(before, after)]


def diff(base, present):
    return "@@" + patch({"a.md": base}, {"a.md": present}).partition("@@")[2]


def suggested(after, present=TEXT, base=""):
    found = placed(proposed(present, after), {"a.md": present}, {"a.md": diff(base, present)})
    return [(one.lines.start + 1, one.lines.stop, one.text) for one in found]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("line 5\n", "five\n", (5, 5, "five\n")),
        ("line 5\nline 6\n", "both\n", (5, 6, "both\n")),
        ("line 5\n", "", (5, 5, "")),
        ("line 5\n", "line 5\nmore\n", (5, 5, "line 5\nmore\n")),
        ("line 1\n", "top\nline 1\n", (1, 1, "top\nline 1\n")),
        ("line 5\n", "\n", (4, 5, "line 4\n\n")),
    ],
)
def test_each_kind_of_change_finds_its_lines(old, new, expected):
    assert suggested(TEXT.replace(old, new, 1)) == [expected]


def test_only_what_lies_within_one_hunk_of_the_diff_is_suggested():
    base = TEXT.replace("line 5\n", "old\n").replace("line 20\n", "old\n")
    inside, outside = TEXT.replace("line 8\n", "x\n"), TEXT.replace("line 9\n", "x\n")
    across = TEXT[: TEXT.index("line 8")] + "x\n" + TEXT[TEXT.index("line 18") :]

    assert [len(suggested(after, base=base)) for after in (inside, outside, across)] == [1, 0, 0]


@pytest.mark.parametrize("after", [TEXT[:-1], TEXT.replace("line 5", "\x1b[1m"), "x" * 30_000])
def test_what_a_comment_cannot_hold_exactly_is_not_suggested(after):
    assert suggested(after) == []


def test_text_that_holds_a_fence_is_put_in_a_longer_one():
    after = TEXT.replace("line 5\n", "```sh\nmake\n```\n")
    (one,) = placed(proposed(TEXT, after), {"a.md": TEXT}, {"a.md": diff("", TEXT)})

    assert suggestion_comment(one) == "A reason.\n\n````suggestion\n```sh\nmake\n```\n````"


def test_a_suggestion_that_was_accepted_or_rewritten_is_not_declined():
    after = TEXT.replace("line 5\n", "a\n").replace("line 9\n", "b\n").replace("line 20\n", "c\n")
    present = "top\n" + TEXT.replace("line 5\n", "a\n").replace("line 9\n", "my own\n")

    (left,) = untouched(proposed(TEXT, after), {"a.md": TEXT}, {"a.md": present})

    assert left.hunk.new == ("c\n",)


texts = st.lists(st.sampled_from([*"abcdefgh", "", "```"]), max_size=25).map(
    lambda lines: "".join(f"{line}\n" for line in lines)
)


@settings(max_examples=200)
@given(texts, texts, texts)
def test_suggestions_obey_github_and_make_just_their_own_changes(base, present, after):
    pull_diff = diff(base, present) if base != present else ""
    found = placed(proposed(present, after), {"a.md": present}, {"a.md": pull_diff})

    accepted, intended = lines_of(present), lines_of(present)
    for one in reversed(found):
        ends = [place_in(pull_diff, "RIGHT", n + 1) for n in (one.lines[0], one.lines[-1])]
        assert ends[0].hunk == ends[1].hunk
        hunk = one.proposal.hunk
        accepted[one.lines.start : one.lines.stop] = [one.text]
        intended[hunk.start : hunk.end] = hunk.new
    assert "".join(accepted) == "".join(intended)
