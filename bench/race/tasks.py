"""A task is a folder with `prompt.md`, `cases.csv` and `test.csv`."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.errors import Refusal
from bot.evaluate.cases.split import default_share, is_held_back


@dataclass(frozen=True)
class Case:
    input: str
    expected: str


@dataclass(frozen=True)
class Task:
    folder: Path
    seed: str
    shown: tuple[Case, ...]
    held_back: tuple[Case, ...]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def max_tokens(self) -> int:
        """A token for every two bytes of the longest expected answer, and four to spare."""
        return max(len(case.expected.encode()) for case in self.shown + self.held_back) // 2 + 4


def is_right(reply: str, expected: str) -> bool:
    return reply.strip().casefold() == expected.strip().casefold()


def find_tasks(folder: Path, only: Sequence[str]) -> list[Task]:
    found = {path.parent.name: path.parent for path in sorted(folder.glob("*/prompt.md"))}
    if not found:
        raise Refusal(f"No folder in `{folder}` has a `prompt.md`.")
    if unknown := [name for name in only if name not in found]:
        raise Refusal(f"There is no task `{unknown[0]}`. The tasks are {', '.join(found)}.")
    return [_read_task(found[name]) for name in only or found]


def read_cases(path: Path) -> tuple[Case, ...]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file, restval="")
            rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
            cases = tuple(Case(row["input"], row["expected"]) for row in rows)
    except KeyError as error:
        raise Refusal(f"`{path}` has no column {error}.") from error
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise Refusal(f"`{path}` cannot be read: {error}") from error
    if not cases:
        raise Refusal(f"`{path}` has no cases.")
    return cases


def _read_task(folder: Path) -> Task:
    cases = read_cases(folder / "cases.csv")
    share = default_share(len(cases))
    held_back = tuple(case for case in cases if is_held_back(case.input, share))
    if not held_back:
        raise Refusal(f"`{folder.name}` has too few cases for any to be held back.")
    shown = tuple(case for case in cases if not is_held_back(case.input, share))
    return Task(folder, (folder / "prompt.md").read_text("utf-8-sig"), shown, held_back)
