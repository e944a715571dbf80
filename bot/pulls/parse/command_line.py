"""Finds the command line in a comment, and the parts around it."""

import re
from dataclasses import dataclass

from bot.markdown_blocks import MarkdownBlock, read_blocks
from bot.markup import with_lf

MARKER_PREFIX = "<!-- simmer:"
# More lines and list markers than the longest comment that a person writes. See `read_blocks`.
MAX_STEPS = 4_000

_OPENING = r"^(?:[^\S\n]|\ufeff)*+/simmer[,:.!]?(?=\s|$)"
_COMMAND = re.compile(_OPENING, re.IGNORECASE | re.MULTILINE)
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CODE_SPAN = r"(?<!`)(`{1,8})(?!`)(?:[^`]++|`++)*?\1(?!`)"
_CODE_COMMENT_OR_COMMAND = re.compile(
    rf"{_CODE_SPAN}|{_HTML_COMMENT.pattern}|(?P<command>{_OPENING})",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_CRITERION = re.compile(r"[*_`]{0,8}(\w[\w '/&-]{0,59}?)[*_`]{0,8}:[*_]*+\s+(.+)", re.DOTALL)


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


def might_be_command(body: str) -> bool:
    """A quick look, without parsing. It is true wherever `find_command` finds something."""
    text = _unified(body)
    return (
        "/simmer" in text.lower()
        and not body.startswith(MARKER_PREFIX)
        and _COMMAND.search(text) is not None
    )


def find_command(body: str) -> Addressed | None:
    """Quotes, code and HTML comments address nobody, and nor do Simmer's own comments."""
    if not might_be_command(body):
        return None
    lines = _unified(body).split("\n")
    blocks = read_blocks(lines, MAX_STEPS)
    at = _command_line(blocks, lines)
    if at is None:
        return None
    criteria, listed = _criteria(blocks, lines, at)
    after = lines[at + 1 : listed.start] + lines[listed.stop :] if listed else lines[at + 1 :]
    fences = (_fence(b, lines) for b in blocks if b.kind == "fence" and not b.containers)
    return Addressed(
        line=without_html_comments(_COMMAND.sub("", lines[at], count=1)),
        before="\n".join(lines[:at]),
        after="\n".join(after),
        criteria=criteria,
        fence=next(fences, None),
    )


def without_html_comments(text: str) -> str:
    return _HTML_COMMENT.sub("", text).strip()


def _unified(body: str) -> str:
    return with_lf(body.replace("\0", ""))


def _command_line(blocks: list[MarkdownBlock], lines: list[str]) -> int | None:
    for block in filter(_is_text, blocks):
        text = "\n".join(lines[block.start : block.end])
        if _COMMAND.search(text) and all(c.marker != ">" for c in block.containers):
            # Code and comments can span lines, so they are matched too, and passed over.
            for match in _CODE_COMMENT_OR_COMMAND.finditer(text):
                if match["command"]:
                    return block.start + text.count("\n", 0, match.start())
    return None


def _criteria(
    blocks: list[MarkdownBlock], lines: list[str], command_line: int
) -> tuple[list[dict[str, str]], range]:
    """The first list below the command, if every item reads `name: description`."""
    bullets = (c for block in blocks for c in block.containers if c.marker in "-+*")
    first = next((item for item in bullets if item.start > command_line), None)
    if first is None:
        return [], range(0)
    listed = [b for b in blocks if any(c.is_in_list_of(first) for c in b.containers)]
    criteria = []
    for block in filter(_is_text, listed):
        match = _CRITERION.fullmatch("\n".join(block.text))
        if not match or len(match[1].split()) > 5:
            return [], range(0)
        criteria.append({match[1]: " ".join(match[2].split())})
    end = next((n for n in range(listed[-1].end, len(lines)) if lines[n].strip()), len(lines))
    return criteria, range(first.start, end)


def _is_text(block: MarkdownBlock) -> bool:
    return block.kind in ("paragraph", "heading")


def _fence(block: MarkdownBlock, lines: list[str]) -> Fence:
    source = lines[block.start : block.end]
    text = "\n".join([*source[1:-1], ""] if block.is_closed else source[1:])
    if indent := len(source[0]) - len(source[0].lstrip(" ")):
        text = re.sub(rf"(?m)^ {{1,{indent}}}", "", text)
    return Fence(block.text[0], text, "\n".join(source))
