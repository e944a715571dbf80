"""The files in checker_output/ are real tools' output on tiny files."""

import subprocess
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.evaluate.chains import marked, unmarked
from bot.evaluate.diagnostics import new_diagnostics, read_diagnostics
from bot.sandbox.finished import Finished

TOTALS = {
    "gcc": 2,
    "javac": 1,
    "mypy": 3,
    "ruff": 4,
    "ruff-concise": 4,
    "rustc": 2,
    "shellcheck": 3,
}
# These are written by hand, after each tool's layout.
LAYOUTS = [
    "{path}:{line}: error: {message}  [misc]",
    "./{path}:{line}:7: E101 {message}",
    "{path}:{line}:7 MD013/line-length {message}",
    "{path}({line},7): error TS2322: {message}",
    "  /tmp/run{line}/repo/{path}:{line}:7 - error: {message}",
    "[ERROR] /tmp/run{line}/repo/{path}:[{line},7] {message}",
    "F811 {message} from line {line}\n  --> {path}:{line}:7\n   |\n{line} | import os\n",
    "/tmp/run{line}/repo/{path}\n  {line}:7  error  {message}  no-undef\n",
]
PATHS = st.sampled_from(["a.py", "src/a.py", "my app/b c.ts", "pages/[id].tsx", "é.c"])
MESSAGES = st.sampled_from(["`x` is unused", "`y` is unused", 'Argument 1 has type "int": no'])
FOUND = st.lists(st.tuples(PATHS, MESSAGES), min_size=1, max_size=6)


def printed(layout, found, random):
    lines = [layout.format(path=p, line=random.randint(1, 9999), message=m) for p, m in found]
    random.shuffle(lines)
    return read_diagnostics(random.choice(["\n", "\r\n"]).join([*lines, "Found some errors."]))


@pytest.mark.parametrize(("tool", "total"), TOTALS.items())
def test_a_tool_is_read(tool, total):
    found = read_diagnostics(
        (Path(__file__).with_name("checker_output") / f"{tool}.txt").read_text()
    )

    assert (found.total, found.incomplete) == (total, False)


@pytest.mark.parametrize("layout", [it for it in LAYOUTS if "{path}:{line}" in it])
@pytest.mark.parametrize("path", ["bin/tool", "tool2"])
def test_a_file_needs_no_suffix(layout, path):
    found = read_diagnostics(layout.format(path=path, line=4, message="bad"))

    assert [it.partition(":")[0] for it in found.counts] == [path]


@given(st.sampled_from(LAYOUTS), FOUND, FOUND, st.randoms(use_true_random=False))
def test_one_is_new_only_by_its_file_and_message(layout, before, after, random):
    old, new = printed(layout, before, random), printed(layout, after, random)

    assert (old.total, new.total) == (len(before), len(after))
    assert bool(new_diagnostics(new, old)) == bool(Counter(after) - Counter(before))
    assert printed(layout, before, random) == old


PIECES = [
    *"\n\r :/([1\0é",
    "a.py",
    ":1",
    ": ",
    "/repo/",
    " --> ",
    "  1:1  error ",
    "note:",
    "line ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_output_after_a_diagnostic_leaves_it_as_it_is(text):
    alone, followed = (read_diagnostics(f"z.py:1: bad\n{it}") for it in ("", text))

    assert followed.counts["z.py: bad"] == 1
    assert not new_diagnostics(alone, followed)
    assert all(it.isprintable() for it in followed.counts)


@pytest.mark.parametrize(("count", "is_cut"), [(3, False), (4, True)])
def test_a_flood_of_diagnostics_is_read_in_part_and_says_so(count, is_cut, monkeypatch):
    monkeypatch.setattr("bot.limits.DIAGNOSTICS", 3)

    found = read_diagnostics("a.js\n" + "  1:1  error  bad\n" * count)

    assert (found.total, found.incomplete) == (3, is_cut)


@pytest.mark.parametrize(
    "line",
    [
        "a.py:3: note: See the manual",
        "  /lib/a.py:3: DeprecationWarning: old",
        "tests/test_a.py:3: in test_a",
        "SKIPPED [1] test_a.py:3: not yet",
        "12:30:45: started",
        "2026-01-02T12:30:45: started",
        "localhost:8000: refused",
        "listening on 127.0.0.1:8000: ok",
        "a.py" * 100_000,
    ],
    ids=lambda line: line[:40],
)
def test_other_output_is_none(line):
    assert read_diagnostics(line) is None


def shell(script):
    ran = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=False)
    return Finished(ran.returncode, ran.stdout, ran.stderr)


@pytest.mark.parametrize(
    ("script", "unreached"),
    [
        ("true && echo a", 0),
        ("false && echo a && echo b", 2),
        ("cd / && pwd | cat && printf a >&2 && false && echo b", 1),
        ("echo 'a && b' \"c && $(echo d)\" \\&\\& && false&&true", 1),
        ("true && false", 0),
        ("false && echo a || echo b; (false && echo c)", 0),
        ("cat <<END\na && b\nEND\nfalse", 0),
    ],
)
def test_a_chain_does_what_it_did_and_tells_how_far_it_got(script, unreached):
    plain, told = shell(script), unmarked(script, shell(marked(script)))

    assert (told.status, told.stdout, told.stderr) == (plain.status, plain.stdout, plain.stderr)
    assert told.unreached == unreached
