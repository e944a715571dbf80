import subprocess
import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.config.schema import Options
from bot.git.patch import patch
from bot.target.boundary import Boundary, OutOfBounds
from bot.target.edits import BadEdit, Edit, apply_edits
from bot.target.protection import Protection
from bot.target.scripts import scripts_run_by
from bot.target.sections import enclosing_sections, open_parts, touched_lines

OPEN = Protection(Options())
lines = st.lists(
    st.tuples(st.sampled_from(["a", "é", "", "a\fb"]), st.sampled_from(["\n", "\r\n"]))
)
texts = lines.map(lambda pairs: "".join(map("".join, pairs)))


@given(st.sampled_from(["", "\ufeff"]), texts, texts, st.sampled_from(["", "no final newline"]))
def test_lines_that_were_not_edited_keep_their_bytes(mark, before, after, ending):
    files = {"f": f"{mark}{before}an old word\n{after}{ending}"}
    boundary = Boundary(None, OPEN, files, ["f"], (), (), {})

    edited = apply_edits(files, [Edit(path="f", old="old", new="new")], [], boundary)["f"]

    assert edited == files["f"].replace("old", "new")


trees = st.dictionaries(st.sampled_from(["a.md", "d/é x.md"]), texts.map(lambda text: text + "z"))


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(trees, trees)
def test_git_applies_our_patches(tmp_path_factory, before, after):
    root = tmp_path_factory.mktemp("tree")
    (root / "d").mkdir()
    for path, text in before.items():
        (root / path).write_bytes(text.encode())

    command = ["git", "apply", "--allow-empty", "--whitespace=nowarn"]
    subprocess.run(command, input=patch(before, after).encode(), cwd=root, check=True)

    found = {str(path.relative_to(root)): path.read_bytes().decode() for path in root.rglob("*.md")}
    assert found == after


DOCUMENT = "# A\none\n```\n# not a heading\n```\n# B\ntwo\n# C\nthree\n"


def test_sections_run_from_heading_to_heading():
    touched = touched_lines("@@ -2 +2 @@\n-1\n+one\n@@ -9,2 +9 @@\n three\n-gone")

    assert enclosing_sections("a.md", DOCUMENT, touched) == [(0, 5), (7, 9)]


@pytest.mark.parametrize(
    ("old", "new", "allowed"),
    [
        ("two", "2\n\nmore", True),
        ("one", "1", False),
        ("three\n", "", False),
        ("two\n", "2", False),
    ],
)
def test_only_open_sections_may_differ(old, new, allowed):
    assert (open_parts(DOCUMENT, [(5, 7)], DOCUMENT.replace(old, new)) is not None) == allowed


@pytest.mark.parametrize(
    ("command", "script"),
    [
        ("./evaluate.sh --fast", "evaluate.sh"),
        ("SEED=1 python3 -u tools/score.py input.md", "tools/score.py"),
        ("cd app && bash 'run me.sh'", "app/run me.sh"),
        ("python3 -W ignore run.py", "run.py"),
        ("python3 -m tools.run input.md", "tools/run.py"),
        ("uv run --frozen python run.py", "run.py"),
        ("timeout 60s bash -euo pipefail run.sh", "run.sh"),
        ('python3 "$SIMMER_CANDIDATE/run.py"', "run.py"),
    ],
)
def test_the_script_that_a_command_runs_is_found(command, script):
    assert next(scripts_run_by(command, ".")) == script


@pytest.mark.parametrize(
    "command", ["ruff check a.py", "python3 -m py_compile a.py", "node --check a.py", "./t.sh a.py"]
)
def test_a_file_that_a_command_only_reads_is_not_its_script(command):
    assert "a.py" not in scripts_run_by(command, ".")


def edited(text, old, new):
    boundary = Boundary(None, OPEN, {"f": text}, ["f"], (), (), {})
    return apply_edits({"f": text}, [Edit(path="f", old=old, new=new)], [], boundary)["f"]


def test_plain_quotes_and_spaces_match_and_the_files_own_are_kept():
    text = "It’s a “big” 5\u00a0km walk, isn’t it\r\n"

    assert edited(text, 'It\'s a "big" 5 km walk', 'It\'s one "long" 5 km hike') == (
        "It’s one “long” 5\u00a0km hike, isn’t it\r\n"
    )


def test_an_exact_match_wins_and_two_loose_ones_are_refused():
    assert edited("it’s it's", "it's", "x") == "it’s x"
    with pytest.raises(BadEdit, match="more than once"):
        edited("it’s it‘s", "it's", "x")


@settings(derandomize=True)
@given(texts, texts, st.sampled_from(["", "new\n", "new\nlines\nhere\n"]))
def test_lines_around_an_edit_of_any_length_keep_their_ends(before, after, new):
    result = edited(f"{before}top\nold\r\nbottom\n{after}", "old\n", new)

    assert result.startswith(f"{before}top\n")
    assert result.endswith(f"bottom\n{after}")


def test_mixed_line_ends_in_a_repetitive_file_take_no_time():
    text = "".join(f"{n % 200}\n{n % 200}\r\n" for n in range(20_000))

    started = time.process_time()
    result = edited(f"{text}old\n{text}", "old", "new")

    assert time.process_time() - started < 3
    assert result == f"{text}new\n{text}"


@pytest.mark.parametrize(
    ("paths", "offered"), [("a", "`a`"), ("abcdef", "`a`, `b`, `c`, `d`, `e` and others")]
)
def test_an_edit_to_a_wrong_path_is_told_the_right_ones(paths, offered):
    files = dict.fromkeys(paths, "old")
    boundary = Boundary(None, OPEN, files, list(paths), (), (), {})

    with pytest.raises(OutOfBounds) as raised:
        apply_edits(files, [Edit(path="<file-1a2b>", old="old", new="new")], [], boundary)

    assert str(raised.value) == f"`<file-1a2b>` is outside the target; `path` can be {offered}"
