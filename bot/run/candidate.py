"""One version of the target, and the iteration that made it."""

import json
from dataclasses import dataclass, field
from hashlib import sha256
from string import ascii_lowercase
from typing import Annotated, Any, Literal

from pydantic import Field

from bot.git.files import Files
from bot.run.judgement import Judgement

# The iteration's number, and a letter if it had rivals: "2" or "2b".
CandidateId = str
ID_PATTERN = r"[0-9]{1,6}[a-z]?"

# For a field of a record that can run to megabytes. It is stored beside `run.json`, and not in it.
BULKY = {"bulky": True}

Outcome = Literal[
    "seed",
    "kept",
    "offered",  # a variant, which only a person can make the head
    "outranked",  # by a rival in its iteration
    "regressed",
    "tied",
    "vetoed",
    "duplicate",
    "unjudged",
    "missing",  # the generator gave nothing, so its files are its parent's
]


def candidate_id(n: int, attempt: int, attempts: int) -> CandidateId:
    return f"{n}{ascii_lowercase[attempt]}" if attempts > 1 else str(n)


def digest(files: Files) -> str:
    return sha256(json.dumps(sorted(files.items())).encode()).hexdigest()


@dataclass(frozen=True, kw_only=True)
class Candidate:
    id: Annotated[CandidateId, Field(pattern=f"^{ID_PATTERN}$")]
    parent: CandidateId | None = None
    key_change: str
    why: str = ""  # the generator's reason in a sentence; for a variant, its trade-off
    questions: tuple[str, ...] = ()  # facts that the generator lacked
    wrong_test: str = ""  # which test the generator holds to be wrong, and why
    outcome: Outcome = "unjudged"
    reason: str = ""  # why it was dropped; never holds a judge's score
    files: Files = field(default_factory=dict, repr=False)  # not in `run.json`
    changed: tuple[str, ...] = ()  # against the files that the run began with
    adds_tests: bool = False  # or may have, against the same files
    digest: str = ""  # empty if it has no files of its own
    evidence: dict[str, Any] = field(default_factory=dict)  # each measure's record, by its name
    measured_by: str = ""  # those names; if the run's are others, it has to be measured again
    judgement: Judgement | None = None
    rejudged: Judgement | None = None  # after the judging changed in mid-run
    config: str = ""
    untried: str = ""

    @property
    def n(self) -> int:
        return int(self.id.rstrip(ascii_lowercase))

    @property
    def kept(self) -> bool:
        return self.outcome in ("seed", "kept")

    @property
    def changed_files(self) -> dict[str, str]:
        """Those that it changed or added. Those it changed and lacks are deleted."""
        return {path: self.files[path] for path in self.changed if path in self.files}

    @property
    def scores(self) -> dict[str, int]:
        return self.judgement.scores if self.judgement else {}

    @property
    def composite(self) -> float | None:
        return self.judgement.composite if self.judgement and self.scores else None

    @property
    def latest(self) -> Judgement | None:
        return self.rejudged or self.judgement


@dataclass(frozen=True, kw_only=True)
class Iteration:
    n: int
    candidates: tuple[Candidate, ...]
    leader_id: CandidateId  # the one that ranks first among them, which its commit holds
    are_variants: bool = False

    @property
    def leader(self) -> Candidate:
        return next(one for one in self.candidates if one.id == self.leader_id)

    @property
    def rivals(self) -> tuple[Candidate, ...]:
        return tuple(one for one in self.candidates if one.id != self.leader_id)
