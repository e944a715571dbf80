"""Users' regular expressions, which must never hold the process."""

import re
from collections.abc import Iterator

import regex

from bot.errors import SimmerError

SECONDS = 2.0
# To `re`, the braces of `x{e}` are text. To `regex`, they ask for approximate matching.
_FUZZY = re.compile(r"\\.|\{(?=[\d<=+]*[deis][\d<=+,deis]*[:}])", re.DOTALL)


class PatternTooSlow(SimmerError):
    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"The pattern `{pattern}` took too long to match. Start it with plain text or `^`, "
            "and do not repeat a group that itself repeats."
        )


def search(
    pattern: str, text: str, flags: int = 0, seconds: float = SECONDS
) -> regex.Match[str] | None:
    """As `re.search`, with `re`'s flags. Other threads run meanwhile."""
    try:
        return _compiled(pattern, flags).search(text, concurrent=True, timeout=seconds)
    except TimeoutError:
        raise PatternTooSlow(pattern) from None


def matches(
    pattern: str, text: str, flags: int = 0, seconds: float = SECONDS
) -> Iterator[regex.Match[str]]:
    """As `re.finditer`. The time limit is for all the matches together."""
    try:
        yield from _compiled(pattern, flags).finditer(text, concurrent=True, timeout=seconds)
    except TimeoutError:
        raise PatternTooSlow(pattern) from None


def _compiled(pattern: str, flags: int) -> regex.Pattern[str]:
    if flags & re.ASCII:  # the one flag that the two packages number differently
        flags = flags & ~int(re.ASCII) | regex.ASCII
    return regex.compile(_FUZZY.sub(_as_text, pattern), int(flags) | regex.VERSION0)


def _as_text(found: re.Match[str]) -> str:
    return "\\{" if found[0] == "{" else found[0]
