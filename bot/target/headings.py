"""The headings of each prose format, found in time that is in step with the text's size."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bot.markdown_blocks import read_blocks


@dataclass(frozen=True)
class Heading:
    line: int  # its first, counted from one
    level: int  # 1 is the highest
    title: str


Reader = Callable[[list[str]], Iterator[Heading]]

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1*+")
# Bullets, directives, fields, line blocks and doctests, which cannot be underlined into a title.
_RST_MARKUP = re.compile(r"(?:[-+*|]|\.\.|__|>>>|:[^:`]++:)(?: |$)")
_LATEX_LEVELS = ("part", "chapter", "section", "subsection", "subsubsection")


def _markdown(lines: list[str]) -> Iterator[Heading]:
    if lines[0].rstrip() == "---":  # front matter, whose end would read as an underline
        end = next((n for n in range(1, len(lines)) if lines[n].rstrip() == "---"), 0)
        if end and lines[1].strip():
            lines = [""] * (end + 1) + lines[end + 1 :]
    for block in read_blocks(lines):
        if block.kind == "heading" and not block.containers:
            yield Heading(block.start + 1, block.level, " ".join(block.text))


def _restructured_text(lines: list[str]) -> Iterator[Heading]:
    """Docutils takes seconds for 100 KB, so it only checks this reader, in the tests."""
    lines = [*(line.rstrip() for line in lines), "", ""]
    levels: dict[tuple[str, int], int] = {}  # a style's level is the order of its first use
    n, in_paragraph = 0, False
    while n < len(lines) - 2:
        if not in_paragraph and (height := _title_height(*lines[n : n + 3])):
            level = levels.setdefault((lines[n + height - 1][0], height), len(levels) + 1)
            yield Heading(n + 1, level, lines[n + height - 2].strip())
            n += height
        else:
            is_text = bool(lines[n][:1].strip())
            in_paragraph = is_text and (in_paragraph or not _RST_MARKUP.match(lines[n]))
            n += 1


def _title_height(first: str, second: str, third: str) -> int:
    """3 for a title with a line above and below, 2 with one below, and 0 for anything else."""

    def adorns(line: str, title: str) -> bool:
        return bool(title and _ADORNMENT.fullmatch(line)) and len(line) >= min(len(title), 4)

    if first == third and adorns(first, second) and not _ADORNMENT.fullmatch(second):
        return 3
    is_text = first[:1].strip() and not _RST_MARKUP.match(first)
    is_rule = len(first) >= 4 and _ADORNMENT.fullmatch(first)
    return 2 if is_text and not is_rule and adorns(second, first) else 0


def _by_line(
    heading: str, verbatim: str = "(?!)", level: Callable[[str], int] = len, end: str = r"\1"
) -> Reader:
    """For formats where `heading` matches a level's mark and a title, on one line.

    A line that matches `verbatim` opens a block without headings, which the template `end` closes.
    """
    is_heading, opens = re.compile(heading), re.compile(verbatim, re.IGNORECASE)

    def read(lines: list[str]) -> Iterator[Heading]:
        closing = None
        for number, line in enumerate(lines, 1):
            if closing:
                closing = None if line.strip().lower() == closing else closing
            elif opening := opens.match(line.rstrip()):
                closing = opening.expand(end).lower()
            elif found := is_heading.match(line):
                yield Heading(number, level(found[1]), found[2].rstrip("= \t"))

    return read


_asciidoc = _by_line(r"(={1,6}) ++(.+)", r"(```|(?:-{4,}|\.{4,}|/{4,}|\+{4,})$)")
_org = _by_line(r"(\*++) ++(.+)")
_latex = _by_line(
    rf"\s*+\\({'|'.join(_LATEX_LEVELS)})\*?(?:\[[^\]]*+\])?\{{((?:[^{{}}]|\{{[^{{}}]*+\}})*+)",
    r"\s*+\\begin\{(verbatim|lstlisting|minted|comment)\}(?!.*\\end)",
    level=lambda name: _LATEX_LEVELS.index(name) + 1,
    end=r"\\end{\1}",
)
_wiki = _by_line(r"(={1,6}+) *+(.+)", r"<(pre|syntaxhighlight|source)\b(?!.*</)", end=r"</\1>")

READERS: dict[str, Reader] = {
    **dict.fromkeys((".md", ".markdown", ".mdx", ".mdown", ".mdwn", ".mkd", ".mkdn"), _markdown),
    **dict.fromkeys((".qmd", ".rmd"), _markdown),
    **dict.fromkeys((".rst", ".rest"), _restructured_text),
    **dict.fromkeys((".adoc", ".asciidoc", ".asc"), _asciidoc),
    **dict.fromkeys((".tex", ".ltx"), _latex),
    **dict.fromkeys((".mediawiki", ".wiki", ".creole"), _wiki),
    **dict.fromkeys((".rdoc", ".typ"), _by_line(r"(={1,6}) ++(.+)", r"(```)(?!.*```)")),
    ".org": _org,
    ".pod": _by_line(r"=head([1-6]) ++(.+)", level=int),
    ".textile": _by_line(r"h([1-6])(?:\([^)]*+\))?\. ++(.+)", level=int),
}
