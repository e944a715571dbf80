import random
import time

import pytest
from pathspec import GitIgnoreSpec

from bot.target.patterns import compile_patterns


def test_patterns_match_what_pathspec_matches():
    chance = random.Random(1)
    parts = ["a", "b", "*", "**", "**", "*a", "a*b*", "*a*?", "[ab]*a*", "?", "\\*"]
    for _ in range(400):
        patterns = [
            start
            + "/".join(chance.choices(parts, k=chance.randint(1, 5)))
            + chance.choice(["", "/"])
            for start in (chance.choice(["", "/"]), chance.choice(["", "!"]))
        ]
        ours, theirs = compile_patterns(patterns), GitIgnoreSpec.from_lines(patterns)
        for _ in range(20):
            path = "/".join(chance.choices(["a", "b", "ab", "aba", "*"], k=chance.randint(1, 7)))

            assert ours.match_file(path) == theirs.match_file(path), (patterns, path)


@pytest.mark.parametrize(
    ("pattern", "path"), [("*a" * 30 + "*b", "a" * 250), ("**/a/" * 30 + "b", "a/" * 500 + "a")]
)
def test_many_wildcards_take_no_time(pattern, path):
    started = time.process_time()

    assert not compile_patterns([pattern]).match_file(path)
    assert time.process_time() - started < 0.5
