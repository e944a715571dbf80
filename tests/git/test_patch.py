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
