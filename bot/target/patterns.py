"""Gitignore patterns that match quickly, however many wildcards they have."""

import re
from collections.abc import Iterable
from typing import Any

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

# How pathspec writes `*`, a leading `**/` and an inner `/**`.
_STAR_BEFORE_ANOTHER = re.compile(r"\[\^/\]\*((?:\[\^/\](?![*+])|[^/])*?)(?=\[\^/\]\*)")
_LEADING = "^(?:.+/)?"
_INNER = "(?:/.+)?"


class Pattern(GitIgnoreSpecPattern):
    """pathspec's expressions try every way to share a path among the wildcards: `*a*a*a*a*a*b`
    takes minutes on a long name. Here each wildcard but the last stops at its first fit, which
    matches the same paths."""

    @classmethod
    def pattern_to_regex(cls, pattern: Any) -> tuple[Any, bool | None]:
        expression, include = super().pattern_to_regex(pattern)
        return expression and _without_backtracking(expression), include

    def matches_itself(self, path: str) -> bool:
        """As in `.gitattributes`, where a pattern for a directory says nothing of its files."""
        found = self.match_file(path)
        return found is not None and not any(found.match.groupdict().values())


def compile_patterns(patterns: Iterable[str]) -> GitIgnoreSpec:
    return GitIgnoreSpec(list(map(Pattern, patterns)), backend="simple")


def _without_backtracking(expression: str) -> str:
    first, *others = _STAR_BEFORE_ANOTHER.sub(r"(?>[^/]*?\1)", expression).split(_INNER)
    if not others:
        return first
    if first.startswith(_LEADING):
        first = f"^(?>(?:.+?/)??{first.removeprefix(_LEADING)}(?=/))"
    middle = "".join(f"(?>(?:/.+?)??{part}(?=/))" for part in others[:-1])
    return f"{first}{middle}{_INNER}{others[-1]}"
