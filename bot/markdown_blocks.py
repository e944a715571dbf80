"""CommonMark's block structure, read in one pass.

The libraries take quadratic time on some shapes of text, and anyone can write a comment. Tests
hold this reader to markdown-it's results.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

MAX_DEPTH = 20  # markers below this depth are read as text

_TAGS = (
    "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details|"
    "dialog|dir|div|dl|dt|fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|header|"
    "hr|html|iframe|legend|li|link|main|menu|menuitem|nav|noframes|ol|optgroup|option|p|param|"
    "search|section|summary|table|tbody|td|tfoot|th|thead|title|tr|track|ul"
)
_VERBATIM_TAGS = "script|pre|style|textarea"
_ATTRIBUTE = r""" ++[a-z_:][\w:.-]*+(?: *+= *+(?:[^"'=<>` ]++|'[^']*+'|"[^"]*+"))?+"""
_BLANK = re.compile(r"\A *+\Z")
_HTML = [  # how a block starts, and what ends it
    (re.compile(start, re.IGNORECASE), re.compile(end, re.IGNORECASE))
    for start, end in (
        (rf"<(?:{_VERBATIM_TAGS})(?=[ >]|$)", rf"</(?:{_VERBATIM_TAGS})>"),
        ("<!--", "-->"),
        (r"<\?", r"\?>"),
        ("<![a-z]", ">"),
        (r"<!\[CDATA\[", r"\]\]>"),
        (rf"</?(?:{_TAGS})(?= |/?>|$)", _BLANK.pattern),
    )
]
_LONE_TAG = re.compile(rf"(?i)(?:<[a-z][a-z\d-]*+(?:{_ATTRIBUTE})*+ *+/?|</[a-z][a-z\d-]*+ *+)> *$")
_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r" {0,3}(?:[-+*]|([0-9]{1,9})[.)])(?= |$)")
_RULE = re.compile(r" {0,3}(?:(?:\* *+){3,}+|(?:- *+){3,}+|(?:_ *+){3,}+)$")
_HEADING = re.compile(r"#{1,6}(?= |$)")
_UNDERLINE = re.compile(r" {0,3}(?:=++|-++) *+$")
_FENCE = re.compile(r"`{3,}+(?=[^`]*+$)|~{3,}+")
_DEFINITION = re.compile(r"""\[[^\[\]]++\]: *+[^ ]++(?: ++(?:"[^"]*+"|'[^']*+'))? *+$""")


class Container(NamedTuple):
    """A block quote or a list item."""

    marker: str  # `>`, a bullet, or the `.` or `)` after a number
    start: int  # the first line of the quote, or of the item's whole list
    width: int = 0  # how far an item's content is indented

    def is_in_list_of(self, item: "Container") -> bool:
        return self.start == item.start and self.marker == item.marker


@dataclass
class MarkdownBlock:
    kind: Literal["paragraph", "heading", "fence", "html", "other"]
    start: int  # half-open, counted from zero
    end: int
    containers: tuple[Container, ...]
    text: list[str] = field(default_factory=list)  # a paragraph's or heading's, or a fence's info
    level: int = 0  # of a heading
    is_closed: bool = False  # a fence or HTML, by its own last line


def read_blocks(lines: Sequence[str], max_steps: int | None = None) -> list[MarkdownBlock]:
    """The blocks that hold no others. `lines` have no line ends.

    Reading stops after `max_steps`: a step is a line, or a quote or list item that it is in. The
    inside of a fence that is in neither costs nothing.
    """
    reader = _Reader()
    steps = 0
    for number, line in _unfenced(lines, reader):
        reader.read(number, line.expandtabs(4))
        steps += 1 + len(reader.containers)
        if max_steps is not None and steps > max_steps:
            break
    return reader.blocks


def _unfenced(lines: Sequence[str], reader: "_Reader") -> Iterator[tuple[int, str]]:
    """Passes quickly over lines that cannot end the open fence, such as a pasted log."""
    for number, line in enumerate(lines):
        if reader.fence and reader.fence not in line and not reader.containers:
            reader.blocks[-1].end = number + 1
        else:
            yield number, line


class _Reader:
    def __init__(self) -> None:
        self.blocks: list[MarkdownBlock] = []
        self.containers: tuple[Container, ...] = ()
        self.fence = ""  # the marks that opened the last block, while it is open
        self._html_end: re.Pattern[str] | None = None
        self._in_paragraph = False
        self._item_is_empty = False

    def read(self, number: int, line: str) -> None:
        depth, rest = self._continued(line)
        is_inside = depth == len(self.containers)
        if is_inside and self._extends_verbatim(number, rest):
            return
        self.fence, self._html_end = "", None
        if is_inside and self._in_paragraph and _UNDERLINE.match(rest):
            heading, self._in_paragraph = self.blocks[-1], False
            heading.kind, heading.level, heading.end = "heading", 1 + ("-" in rest), number + 1
            return
        containers, rest = self._opened(number, depth, rest)
        has_opened = len(containers) > depth
        self._in_paragraph &= not has_opened
        self._item_is_empty = False
        if not rest.strip(" "):
            self._in_paragraph = False
            self._item_is_empty = has_opened and containers[-1].marker != ">"
            if self._item_is_empty:
                self.blocks.append(MarkdownBlock("other", number, number + 1, containers))
        elif block := self._started(number, rest, containers):
            self.blocks.append(block)
            self._in_paragraph = block.kind == "paragraph"
        else:
            self.blocks[-1].text.append(rest.strip(" "))
            self.blocks[-1].end = number + 1
            return  # a paragraph goes on even without its containers' markers
        self.containers = containers

    def _continued(self, line: str) -> tuple[int, str]:
        """How many of the open containers the line stays in, and what follows their markers."""
        for depth, container in enumerate(self.containers):
            if container.marker == ">":
                if not (quote := _QUOTE.match(line)):
                    return depth, line
                line = line[quote.end() :]
            elif line[: container.width].strip(" ") or (
                self._item_is_empty and depth == len(self.containers) - 1 and not line.strip(" ")
            ):
                return depth, line
            else:
                line = line[container.width :]
        return len(self.containers), line

    def _extends_verbatim(self, number: int, rest: str) -> bool:
        if self.fence:
            marks = rest.strip(" ")
            is_last = marks.startswith(self.fence) and not marks.strip(self.fence[0])
            is_last &= not rest.startswith("    ")
        elif self._html_end:
            is_last = bool(self._html_end.search(rest))
        else:
            return False
        self.blocks[-1].end, self.blocks[-1].is_closed = number + 1, is_last
        if is_last:
            self.fence, self._html_end = "", None
        return True

    def _opened(self, number: int, depth: int, rest: str) -> tuple[tuple[Container, ...], str]:
        containers = self.containers[:depth]
        interrupts = self._in_paragraph and depth == len(self.containers)
        while len(containers) < MAX_DEPTH:
            if quote := _QUOTE.match(rest):
                containers, rest = (*containers, Container(">", number)), rest[quote.end() :]
            elif (item := _ITEM.match(rest)) and not _RULE.match(rest):
                content = rest[item.end() :].lstrip(" ")
                if interrupts and (not content or int(item[1] or 1) != 1):
                    break
                gap = len(rest) - item.end() - len(content)
                width, marker = item.end() + (gap if content and gap <= 4 else 1), item[0][-1]
                sibling = self.containers[depth:][:1] if len(containers) == depth else ()
                start = sibling[0].start if sibling and sibling[0].marker == marker else number
                containers, rest = (*containers, Container(marker, start, width)), rest[width:]
            else:
                break
            interrupts = False
        return containers, rest

    def _started(
        self, number: int, rest: str, containers: tuple[Container, ...]
    ) -> MarkdownBlock | None:
        """The block that starts here, or None if the open paragraph goes on."""
        text = rest.strip(" ")
        block = MarkdownBlock("other", number, number + 1, containers)
        if rest.startswith("    "):
            return None if self._in_paragraph else block
        if heading := _HEADING.match(text):
            title = text[heading.end() :]
            title = title.rstrip("#") if title.rstrip("#").endswith(" ") else title
            block.kind, block.level, block.text = "heading", heading.end(), [title.strip(" ")]
        elif fence := _FENCE.match(text):
            block.kind, block.text, self.fence = "fence", [text[fence.end() :].strip()], fence[0]
        elif text.startswith("<") and (end := self._end_of_html(text)):
            block.kind, self._html_end = "html", None if end.search(text) else end
        elif _RULE.match(text):
            return block
        elif self._in_paragraph:
            return None
        elif not _DEFINITION.match(text):
            block.kind, block.text = "paragraph", [text]
        return block

    def _end_of_html(self, text: str) -> re.Pattern[str] | None:
        lone = _BLANK if not self._in_paragraph and _LONE_TAG.match(text) else None
        return next((end for start, end in _HTML if start.match(text)), lone)
