"""The parts of a report. Their text is plain, with backticks for code, and may be anyone's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from bot.git.files import Files


@dataclass(frozen=True)
class Paragraph:
    text: str  # with none, the paragraph is left out
    tone: Literal["plain", "heading", "warning", "footer"] = "plain"
    label: str = ""


@dataclass(frozen=True)
class Item:
    text: str
    label: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)  # further lines, by their labels
    url: str = ""  # for the label


@dataclass(frozen=True)
class Listed:
    title: str
    items: Sequence[Item]  # with none, the list is left out
    note: str = ""  # goes on from the title
    is_folded: bool = False


@dataclass(frozen=True)
class Verbatim:
    text: str
    path: str = ".text"  # whose suffix gives the language


@dataclass(frozen=True)
class Difference:
    before: Files
    after: Files
    is_titled: bool = False


@dataclass(frozen=True)
class Fold:
    title: str
    blocks: Sequence["Block"]
    is_extra: bool = True  # a terminal leaves it out, and a comment does so first


@dataclass(frozen=True)
class Markdown:
    """Simmer's own, and safe already. Only a comment has it."""

    source: str


Block = Paragraph | Listed | Verbatim | Difference | Fold | Markdown
