"""Commit messages, and the trailers by which Simmer later recognises its own commits."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote

from bot.markup import commit_line
from bot.pulls.origin import Origin
from bot.run.candidate import ID_PATTERN, Candidate, CandidateId
from bot.run.state import Run

# Where the target stands: a candidate, or None before a new file's first draft.
Position = CandidateId | None

_TRAILER = re.compile(r"^Simmer-([A-Za-z]+): (.+?)\r?$", re.MULTILINE)


@dataclass(frozen=True)
class LandingMark:
    """What a commit on the pull request's branch did to the target."""

    commit: str
    run: int
    position: Position
    came_from: Position  # where the target stood before the whole landing
    is_undo: bool
    reverts: CandidateId | None = None  # whose change alone an undo took back


def trailers(message: str) -> dict[str, str]:
    return dict(_TRAILER.findall(message))


def read_mark(commit: str, message: str, pull: int) -> LandingMark | None:
    found = trailers(message)
    run = re.fullmatch(rf"simmer-pr{pull}-run([0-9]+)", found.get("Run", ""))
    positions = [found.get("Candidate") or found.get("Iteration", ""), found.get("From", "")]
    if not run or not all(re.fullmatch(f"{ID_PATTERN}|none", text) for text in positions):
        return None
    position, came_from = (None if text == "none" else text for text in positions)
    return LandingMark(
        commit, int(run[1]), position, came_from, "Undo" in found, found.get("Reverts")
    )


def iteration_message(run: Run) -> str:
    leader = run.iterations[-1].leader
    return _on_the_run_branch(run, _subject(leader), f"{_scores(leader)} {_fate(leader)}")


def closing_message(run: Run) -> str:
    subject = f"simmer: result, iteration {run.head_id} is the best"
    return _on_the_run_branch(run, subject, f"Status: {run.status}. Verdict: {run.verdict}.")


def choice_message(run: Run, chosen: Candidate) -> str:
    subject = f"simmer: iteration {chosen.id} was chosen"
    return _on_the_run_branch(run, subject, "The next iteration starts from it.")


@dataclass(frozen=True)
class LandingMessages:
    run: Run
    origin: Origin

    def landing(self, position: Position, came_from: Position, is_undo: bool = False) -> str:
        landed = self.run.find(position)
        if is_undo or landed is None:
            before = f"iteration {position}" if landed and landed.n else "the original"
            subject, body = f"simmer: undo, back to {before}", "Reverts the last landing."
        else:
            subject, body = _subject(landed), _scores(landed)
        return f"{subject}\n\n{body}\n\n{self._trailers(position, came_from, is_undo)}"

    def revert(self, reverted: Candidate, standing: Position) -> str:
        position = reverted.parent if standing == reverted.id else standing
        return (
            f"simmer: undo iteration {reverted.id}, {commit_line(reverted.key_change, 45)}\n\n"
            f"Takes back that change alone.\n\n{self._trailers(position, standing, True)}"
            f"Simmer-Reverts: {reverted.id}\n"
        )

    def _trailers(self, position: Position, came_from: Position, is_undo: bool) -> str:
        landed = self.run.find(position)
        given = {
            "Run": f"simmer-{self.origin.name}",
            "Iteration": str(landed.n) if landed else "none",
            "Candidate": landed.id if landed and not landed.id.isdecimal() else "",
            "From": came_from or "none",
            "Undo": "true" if is_undo else "",
        }
        return "".join(f"Simmer-{name}: {value}\n" for name, value in given.items() if value)


def _on_the_run_branch(run: Run, subject: str, body: str) -> str:
    return f"{subject}\n\n{body}\n\n[skip ci]\n\nSimmer-Records: {quote(run.options.output_dir)}\n"


def records_directory(message: str) -> str | None:
    directory = trailers(message).get("Records")
    return directory and unquote(directory)


def _subject(candidate: Candidate) -> str:
    return f"simmer: iteration {candidate.id}, {commit_line(candidate.key_change, 50)}"


def _scores(candidate: Candidate) -> str:
    if candidate.composite is None:
        return "Not scored."
    scores = ", ".join(f"{commit_line(name, 60)} {n}" for name, n in candidate.scores.items())
    return f"Scored {scores}; composite {candidate.composite:.1f}."


def _fate(candidate: Candidate) -> str:
    return "Kept." if candidate.kept else f"Dropped ({candidate.outcome})."
