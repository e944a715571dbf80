"""Tells the comments that only people read from everything else in a source file."""

import re
from collections.abc import Callable

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Error, Text, Whitespace

_LONGEST = 100_000  # characters; some lexers take quadratic time on odd text
_DIRECTIVE = re.compile(
    r"""
    \A(?://|\#|/\*)[^\s/*\#=-]              # no space, as in //go:build and #!/bin/sh
    | (?:^|\#|//)[\s/*]*[a-z][\w-]*[:=]     # type: ignore, fmt: off
    | \+build | <reference | -\*- | coding[:=] | __[A-Z_]+__ | webpack[A-Z]
    | @(?:ts-|jsx|flow|vite|jest|refresh|generated) | Deprecated: | ^[\s/*]*globals?\s
    | (?i:\bno(?:qa|sec|lint|sonar|pmd|inspection|semgrep)|-(?:ignore|disable|enable)\b
        |\b(?:eslint|jshint|istanbul|[cv]8|shellcheck|clang-format|checkstyle|lcov_|iwyu|sbatch)
        |\bfalls?[ -]?thr)
    """,
    re.VERBOSE | re.MULTILINE,
)


def is_directive(comment: str) -> bool:
    """Whether a compiler, a bundler or a linter may read it."""
    return bool(_DIRECTIVE.search(comment))


def lexed(lexer: str, unless: str = "(?!)") -> Callable[[str], object]:
    """A `Language.essence` by Pygments, which cannot be trusted with a text that has `unless`."""

    def essence(text: str) -> object:
        if len(text) > _LONGEST or re.search(unless, text):
            return None
        kept: list[object] = []
        gap, previous = "\n", "\n"
        for kind, value in get_lexer_by_name(lexer).get_tokens(text):
            if kind is Error:
                return None
            is_space = kind in (Text, Whitespace) and value.isspace()
            is_comment = kind in (Comment, Comment.Single, Comment.Multiline)
            if is_space or (is_comment and _is_plain(value, previous, gap)):
                gap += value
            elif value:
                kept.append(("\n" if "\n" in gap else " " * bool(gap), value))
                gap = ""
            previous = value or previous
        return kept

    return essence


def _is_plain(comment: str, previous: str, gap: str) -> bool:
    """After code on its line, it may be the rest of a string or a word that the lexer misread."""
    stands_apart = "\n" in gap or (previous[-1].isspace() and not re.search(r"[\"'`]", comment))
    is_marked = comment.startswith(("//", "/*", "#"))
    return stands_apart and is_marked and "\\\n" not in comment and not is_directive(comment)
