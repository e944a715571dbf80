"""Finds the command line in a comment, and the parts around it."""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.token import Token

MARKER_PREFIX = "<!-- simmer:"

_BLOCKS = MarkdownIt().disable("inline")
_COMMAND = re.compile(r"[\s\ufeff]*/simmer(?:[,:.!]?(?:\s+|$))(.*)", re.IGNORECASE)
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CODE_OR_COMMENT = re.compile(r"(?<!`)(`{1,8})(?!`).*?(?<!`)\1(?!`)|<!--.*?(?:-->|\Z)", re.DOTALL)
_CRITERION = re.compile(r"[*_`]*(\w[\w '/&-]{0,59}?)[*_`]*:[*_]*\s+(.+)", re.DOTALL)


@dataclass(frozen=True)
class Fence:
    language: str
    text: str
    source: str


@dataclass(frozen=True)
class Addressed:
    """A comment that addresses Simmer."""

    line: str  # what follows `/simmer`
    before: str
    after: str  # less the criteria
    criteria: list[dict[str, str]]
    fence: Fence | None


def find_command(body: str) -> Addressed | None:
    """Quotes, code and HTML comments address nobody, and nor do Simmer's own comments."""
    if "/simmer" not in body.lower() or body.startswith(MARKER_PREFIX):
        return None
    lines = re.split(r"\r\n|\r|\n", body.replace("\0", ""))
    tokens = _BLOCKS.parse("\n".join(lines))
    at = _command_line(tokens, lines)
    command = None if at is None else _COMMAND.match(_HTML_COMMENT.sub("", lines[at]))
    if at is None or command is None:
        return None
    criteria, listed = _criteria(tokens, at)
    after = (line for n, line in enumerate(lines) if n > at and n not in listed)
    fences = (
        Fence(t.info.strip(), t.content, "\n".join(lines[t.map[0] : t.map[1]]))
        for t in tokens
        if t.type == "fence" and t.level == 0 and t.map
    )
    return Addressed(
        command[1].strip(), "\n".join(lines[:at]), "\n".join(after), criteria, next(fences, None)
    )


def without_html_comments(text: str) -> str:
    return _HTML_COMMENT.sub("", text).strip()


def _command_line(tokens: list[Token], lines: list[str]) -> int | None:
    quotes = 0
    for token in tokens:
        quotes += token.nesting if token.tag == "blockquote" else 0
        if token.type == "inline" and token.map and not quotes:
            start, end = token.map
            # Code and comments can span lines; blank them out, keeping the line breaks.
            visible = _CODE_OR_COMMENT.sub(
                lambda match: re.sub(r"[^\n]", "`", match[0]), "\n".join(lines[start:end])
            )
            for offset, line in enumerate(visible.split("\n")):
                if _COMMAND.match(line):
                    return start + offset
    return None


def _criteria(tokens: list[Token], command_line: int) -> tuple[list[dict[str, str]], range]:
    """The first list below the command, if every item reads `name: description`."""
    for index, token in enumerate(tokens):
        if token.type == "bullet_list_open" and token.map and token.map[0] > command_line:
            start, end = token.map
            items = [t for t in tokens[index:] if t.type == "inline" and t.map and t.map[0] < end]
            matches = [m for item in items if (m := _CRITERION.fullmatch(item.content))]
            if len(matches) == len(items) and all(len(m[1].split()) <= 5 for m in matches):
                return [{m[1]: " ".join(m[2].split())} for m in matches], range(start, end)
            break
    return [], range(0)
