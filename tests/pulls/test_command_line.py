import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.pulls.parse.command_line import find_command, might_be_command

SHAPES = [">#\nb\n", "#\n", "a\n", "\n", ">", "- ", "> - ", "- a: b\n", "`", "` `` ", "<!--", " "]
SHAPES += ["[a]: <\n", "[", "<a b ", "_", "```\n", "/simmer`\n", "`\n/simmer\n`", "\ufeff\n"]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("frame", ["{}\n\n/simmer", "/simmer\n- {}", "/simmer {}"])
def test_no_shape_of_comment_takes_long(shape, frame):
    body = frame.format(shape * (65_000 // len(shape)))

    started = time.process_time()
    find_command(body)

    assert time.process_time() - started < 0.5


def test_a_mention_in_the_middle_of_a_line_is_turned_away_unparsed():
    assert not might_be_command(">#\nb\n" * 13_000 + "\nsee /simmer")


def test_a_command_below_a_long_log_is_found():
    assert find_command("```\n" + "line\n" * 12_000 + "```\n/simmer fix it").line == "fix it"


def test_criteria_and_a_pasted_block_are_taken_apart():
    found = find_command(
        "Hi\r\n/simmer go\r\n- **tone**: very\r\n  warm\r\n-\r\n\r\n ```py\r\n  x\r\n ```"
    )

    assert (found.before, found.line, found.criteria) == ("Hi", "go", [{"tone": "very warm"}])
    assert (found.fence.language, found.fence.text) == ("py", " x\n")
    assert found.after == found.fence.source


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from([*SHAPES, "/simmer", "/SIMMER: a", "\r", "\0", "\t"])).map("".join))
def test_what_is_found_is_a_line_of_the_comment_and_quoting_it_addresses_nobody(body):
    lines = body.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").split("\n")

    if found := find_command(body):
        assert "\n".join(lines).startswith(found.before)
        assert "/simmer" in "\n".join(lines)[len(found.before) :].lower()
    assert find_command("\n".join(f"> {line}" for line in lines)) is None
