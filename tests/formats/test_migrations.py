import json
import re
from pathlib import Path

import pytest

from bot.stored.format import parse_run

CONTEXT = "This is about lines 3 to 3:\nWe sell.\n\nThe review thread so far:\n\nx"


def last_record(name):
    stream = (Path(__file__).parent / f"{name}.fast-import").read_text()
    *_, start = re.finditer(r'(?m)^\{\n  "version"', stream)
    return json.JSONDecoder().raw_decode(stream, start.start())[0]


@pytest.mark.parametrize(
    ("kind", "instructions", "guidance"),
    [("file", ["no jargon"], CONTEXT), ("seedless", [], f"no jargon\n\n{CONTEXT}")],
)
def test_the_words_in_an_old_run_s_guidance_become_instructions(kind, instructions, guidance):
    old = last_record("1/finished-single")
    old["brief"]["guidance"] = f"no jargon\n\n{CONTEXT}"
    old["brief"]["target"]["kind"] = kind

    brief = parse_run(json.dumps(old).encode()).run.brief

    assert ([one.text for one in brief.instructions], brief.guidance) == (instructions, guidance)


def test_a_choice_and_a_fresh_start_are_kept():
    old = last_record("2/finished-prose") | {"choice": "1b"}
    old["origin"]["overrides"] = {"fresh": True, "candidates": 2}

    origin = parse_run(json.dumps(old).encode()).origin

    assert (origin["choice"], origin["is_fresh"]) == ("1b", True)
    assert origin["overrides"] == {"candidates": 2}
