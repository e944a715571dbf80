"""Commit messages, and the trailers by which Simmer later recognises its own commits."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from bot.markup import commit_line
from bot.run.state import Iteration, Run

# Where the target stands: an iteration, or None before a new file's first draft.
Position = int | None

_TRAILER = re.compile(r"^Simmer-([A-Za-z]+): (.+?)\r?$", re.MULTILINE)


@dataclass(frozen=True)
class Mark:
    """What a commit on the pull request's branch did to the target."""

    commit: str
    run: int
    position: Position
    came_from: Position  # where the target stood before the whole landing
    is_undo: bool


def trailers(message: str) -> dict[str, str]:
    return dict(_TRAILER.findall(message))


def read_mark(commit: str, message: str, pull: int) -> Mark | None:
    found = trailers(message)
    run = re.fullmatch(rf"simmer-pr{pull}-run([0-9]+)", found.get("Run", ""))
    positions = [found.get(key, "") for key in ("Iteration", "From")]
    if not run or not all(re.fullmatch(r"[0-9]{1,6}|none", text) for text in positions):
        return None
    position, came_from = (None if text == "none" else int(text) for text in positions)
    return Mark(commit, int(run[1]), position, came_from, "Undo" in found)


def iteration_message(run: Run) -> str:
    iteration = run.iterations[-1]
    return _on_the_run_branch(run, _subject(iteration), f"{_scores(iteration)} {_fate(iteration)}")


def closing_message(run: Run) -> str:
    subject = f"simmer: result, iteration {run.best} is the best"
    return _on_the_run_branch(run, subject, f"Status: {run.status}. Verdict: {run.verdict}.")


def landing_message(run: Run, position: Position, came_from: Position, is_undo: bool) -> str:
    assert run.origin is not None
    if is_undo or position is None:
        before = "the original" if not position else f"iteration {position}"
        subject, body = f"simmer: undo, back to {before}", "Reverts the last landing."
    else:
        subject, body = _subject(run.iterations[position]), _scores(run.iterations[position])
    return (
        f"{subject}\n\n{body}\n\nSimmer-Run: simmer-{run.origin.name}\n"
        f"Simmer-Iteration: {_position(position)}\nSimmer-From: {_position(came_from)}\n"
        + ("Simmer-Undo: true\n" if is_undo else "")
    )


def _on_the_run_branch(run: Run, subject: str, body: str) -> str:
    return f"{subject}\n\n{body}\n\n[skip ci]\n\nSimmer-Records: {quote(run.options.output_dir)}\n"


def records_directory(message: str) -> str | None:
    directory = trailers(message).get("Records")
    return directory and unquote(directory)


def _subject(iteration: Iteration) -> str:
    return f"simmer: iteration {iteration.n}, {commit_line(iteration.key_change, 50)}"


def _scores(iteration: Iteration) -> str:
    if iteration.composite is None:
        return "Not scored."
    scores = ", ".join(f"{commit_line(name, 60)} {n}" for name, n in iteration.scores.items())
    metric = "" if iteration.facts.metric is None else f"; metric {iteration.facts.metric:g}"
    return f"Scored {scores}; composite {iteration.composite:.1f}{metric}."


def _fate(iteration: Iteration) -> str:
    return "Kept." if iteration.kept else f"Dropped ({iteration.outcome})."


def _position(position: Position) -> str:
    return "none" if position is None else str(position)
