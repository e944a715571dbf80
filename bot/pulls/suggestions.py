"""Turns a gain into GitHub suggestions, as far as GitHub's rules allow. No I/O."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256

from bot.git.diff import spans_of
from bot.git.files import Files, changed_paths, lines_of, plain
from bot.markup import printable
from bot.pulls.hunks import Hunk, hunks
from bot.run.state import Run

MOST_SUGGESTIONS = 50
SUGGESTION_CHARACTERS = 20_000


@dataclass(frozen=True)
class Proposal:
    path: str
    hunk: Hunk
    reason: str

    @property
    def digest(self) -> str:
        """The same wherever in the file it comes to lie."""
        return sha256(ascii((self.path, self.hunk.old, self.hunk.new)).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Suggestion:
    proposal: Proposal
    lines: range  # counted from zero, and never empty
    text: str  # what replaces them


def proposals(run: Run, before: Files, after: Files) -> list[Proposal]:
    """Each with the reasons of the iterations that wrote or removed its lines."""
    steps = run.steps_to(run.head)
    found = []
    for path in changed_paths(before, after):
        touched = [
            (
                one.why or one.key_change,
                _lines(one.files, path) ^ _lines(run.candidate(one.parent).files, path),
            )
            for one in steps
        ]
        for hunk in hunks(plain(before.get(path, "")), plain(after.get(path, ""))):
            differing = {*hunk.old} ^ {*hunk.new}
            reasons = [reason for reason, lines in touched if lines & differing]
            reasons = reasons or [reason for reason, _ in touched[-1:]]
            found.append(Proposal(path, hunk, " ".join(dict.fromkeys(reasons))))
    return found


def placed(
    proposed: Iterable[Proposal], present: Files, patches: Mapping[str, str]
) -> list[Suggestion]:
    """Those that lie within one hunk of the pull request's diff. No two share a line."""
    suggestions: list[Suggestion] = []
    lines = {path: lines_of(plain(text)) for path, text in present.items()}
    for one in proposed:
        is_after_another = suggestions and suggestions[-1].proposal.path == one.path
        first_free = suggestions[-1].lines.stop if is_after_another else 0
        spans = [span.new for span in spans_of(patches.get(one.path, ""))]
        for way in _ways(one, lines.get(one.path, [])):
            first, last = way.lines[0], way.lines[-1]
            if first >= first_free and any(first in s and last in s for s in spans) and _fits(way):
                suggestions.append(way)
                break
        if len(suggestions) == MOST_SUGGESTIONS:
            break
    return suggestions


def untouched(proposed: Sequence[Proposal], before: Files, present: Files) -> list[Proposal]:
    """Those that nobody accepted, nor replaced with words of their own."""
    edits = {
        path: hunks(plain(before.get(path, "")), plain(present.get(path, "")))
        for path in {one.path for one in proposed}
    }
    return [one for one in proposed if not any(map(one.hunk.overlaps, edits[one.path]))]


def _ways(proposal: Proposal, lines: list[str]) -> list[Suggestion]:
    """An insertion has no line of its own, so it takes in the one above or the one below."""
    hunk, new = proposal.hunk, "".join(proposal.hunk.new)
    if "".join(hunk.old).removesuffix("\n") == new.removesuffix("\n") and hunk.old and hunk.new:
        return []  # a suggestion cannot change how a file ends
    ways = [Suggestion(proposal, range(hunk.start, hunk.end), new)] if hunk.old else []
    if hunk.start:
        above = range(hunk.start - 1, hunk.end)
        ways.append(Suggestion(proposal, above, lines[hunk.start - 1] + new))
    if hunk.end < len(lines):
        ways.append(Suggestion(proposal, range(hunk.start, hunk.end + 1), new + lines[hunk.end]))
    return ways


def _fits(suggestion: Suggestion) -> bool:
    """Whether a comment can hold it exactly. Blank lines alone would read as a deletion."""
    text = suggestion.text
    return len(text) <= SUGGESTION_CHARACTERS and printable(text) == text and not text.isspace()


def _lines(files: Files, path: str) -> set[str]:
    return {line for line in lines_of(plain(files.get(path, ""))) if line.strip()}
