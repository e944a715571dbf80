"""A task is a folder with `prompt.md`, `cases.csv` and `test.csv`, raced as one of three kinds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from bot.errors import Refusal
from bot.evaluate.cases import grading
from bot.evaluate.cases.case import Case, Mark
from bot.evaluate.cases.files import read_cases
from bot.evaluate.cases.split import is_held_back, share_held_back

Prompts = tuple[str, ...]  # one for each step
WEAK, GOOD_SEED, TWO_STEP = KINDS = ("weak", "good-seed", "two-step")
ASK_FOR_NOTES = "Do not answer yet: write brief notes of what in the message matters for this."


@dataclass(frozen=True)
class Task:
    folder: Path
    kind: str
    start: Prompts  # the seed; that word is left to the number of a repeat
    shown: tuple[Case, ...]
    held_back: tuple[Case, ...]

    @property
    def name(self) -> str:
        return self.folder.name if self.kind == WEAK else f"{self.folder.name}:{self.kind}"

    @property
    def files(self) -> tuple[str, ...]:
        """The prompts' names."""
        return ("notes.md", "answer.md") if self.kind == TWO_STEP else ("prompt.md",)

    @property
    def max_tokens(self) -> int:
        """A token for every two bytes of the longest expected answer, and four to spare."""
        cases = self.shown + self.held_back
        return max(len(grading.wanted(case).encode()) for case in cases) // 2 + 4

    @property
    def background(self) -> str:
        """What every arm is told of the application."""
        if self.kind != TWO_STEP:
            return ""
        first, second = self.files
        return (
            f"Step 1, whose prompt is {first}, gets the input. Step 2, whose prompt is {second}, "
            "gets only step 1's output, and its own output is graded. "
            f"Each output is cut off at {self.max_tokens} tokens."
        )

    def mark(self, case: Case, reply: str) -> Mark:
        """As Simmer grades, which passes over an application's fields that no case labels."""
        if self.kind == TWO_STEP and grading.earns_by_fields(case):
            reply = grading.with_only(grading.wanted_names(self.shown + self.held_back), reply)
        return grading.mark(case, reply, _no_judge, criteria="")

    def test_cases(self) -> tuple[Case, ...]:
        return _read_cases(self.folder / "test.csv")


def find_tasks(folder: Path, only: Sequence[str]) -> list[Task]:
    """Each of `only` is `NAME` or `NAME:KIND`. A good seed is for the race to put in."""
    found = {path.parent.name: path.parent for path in sorted(folder.glob("*/prompt.md"))}
    if not found:
        raise Refusal(f"No folder in `{folder}` has a `prompt.md`.")
    tasks = []
    for name, _, kind in (entry.partition(":") for entry in only or found):
        if name not in found:
            raise Refusal(f"There is no task `{name}`. The tasks are {', '.join(found)}.")
        if kind and kind not in KINDS:
            raise Refusal(f"There is no kind `{kind}`. The kinds are {', '.join(KINDS)}.")
        tasks.append(_read_task(found[name], kind or WEAK))
    return tasks


def _read_task(folder: Path, kind: str) -> Task:
    cases = _read_cases(folder / "cases.csv")
    share = share_held_back(len(cases))
    held_back = tuple(case for case in cases if is_held_back(case.input, share))
    if not held_back:
        raise Refusal(f"`{folder.name}` has too few cases for any to be held back.")
    shown = tuple(case for case in cases if not is_held_back(case.input, share))
    prompt = (folder / "prompt.md").read_text("utf-8-sig")
    start = (f"{prompt.strip()} {ASK_FOR_NOTES}\n", prompt) if kind == TWO_STEP else (prompt,)
    return Task(folder, kind, start, shown, held_back)


def _read_cases(path: Path) -> tuple[Case, ...]:
    try:
        cases = read_cases(str(path), path.read_bytes(), None).cases
    except OSError as error:
        raise Refusal(f"`{path}` cannot be read: {error}") from error
    for case in cases:
        if len(case.inputs) != 1 or [it.kind for it in case.assertions] != ["expected"]:
            raise Refusal(f"`{path}`, line {case.line}: give just `input` and `expected`.")
    return cases


def _no_judge(*_: str) -> NoReturn:
    raise AssertionError("a case with a rubric is refused when it is read")
