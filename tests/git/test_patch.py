import random
import subprocess
import time

from bot.git.patch import patch


def test_git_applies_every_patch(tmp_path):
    chance = random.Random(0)

    def text():
        lines = chance.choices(["a\n", "b\n", "\n", "c\r\n", "d\n"], k=chance.choice([0, 3, 200]))
        return "".join(lines) + chance.choice(["", "end"])

    def edited(old):
        lines = old.splitlines(True)
        return "".join(line * chance.choices([1, 0, 2], [30, 1, 1])[0] for line in lines)

    before = {f"file {n}": text() for n in range(150)}
    after = {path: chance.choice([text(), edited(old)]) for path, old in before.items()}
    after["added"] = after.pop("file 0")
    for path, old in before.items():
        (tmp_path / path).write_bytes(old.encode())

    subprocess.run(["git", "apply"], input=patch(before, after).encode(), cwd=tmp_path, check=True)

    assert {file.name: file.read_bytes().decode() for file in tmp_path.iterdir()} == after


def test_a_change_to_every_other_line_of_the_largest_file_takes_seconds_at_most():
    lines = [f"Line {n} of a long document, with words.\n" for n in range(12_000)]
    changed = [line if n % 2 else f"A {line}" for n, line in enumerate(lines)]
    began = time.process_time()

    shown = patch({"a": "".join(lines)}, {"a": "".join(changed)})

    assert shown.count("\n+A ") == 6_000
    assert time.process_time() - began < 10


def test_two_small_edits_to_a_text_that_stands_twice_are_four_lines():
    lines = [f"Line {n}.\n" for n in range(300)] * 2
    edited = [f"A {line}" if n in (90, 505) else line for n, line in enumerate(lines)]

    rows = patch({"a": "".join(lines)}, {"a": "".join(edited)}).splitlines()[3:]

    assert [row for row in rows if row[0] != " "] == [
        *("@@ -88,7 +88,7 @@", "-Line 90.", "+A Line 90."),
        *("@@ -503,7 +503,7 @@", "-Line 205.", "+A Line 205."),
    ]


def test_the_user_s_git_config_and_text_that_looks_like_a_patch_change_nothing(
    tmp_path, monkeypatch
):
    config = "[core]\nautocrlf = true\n[color]\nui = always\n[diff]\nnoprefix = true\n"
    (tmp_path / ".gitconfig").write_text(config)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    kept = "diff --git a/old/1 b/new/1\r@@ -1 +1 @@ x\n"

    assert patch({"a": f"{kept}\0\r\n"}, {"a": f"{kept}\0\n"}) == (
        f"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n {kept}-\0\r\n+\0\n"
    )
