"""Users' regular expressions, which must never hold the process."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import regex
from regex import _regex_core  # the package has no public parser

from bot.errors import SimmerError

SECONDS = 2.0
# Compiling has no time limit, and writes `x{n}` out n times.
MOST_PARTS = 50_000
# To `re`, the braces of `x{e}` are text. To `regex`, they ask for approximate matching.
_FUZZY = re.compile(r"\\.|\{(?=[\d<=+]*[deis][\d<=+,deis]*[:}])", re.DOTALL)


class PatternTooSlow(SimmerError):
    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"The pattern `{pattern}` took too long to match. Start it with plain text or `^`, "
            "and do not repeat a group that itself repeats."
        )


def check_pattern(pattern: str, flags: int = 0) -> int:
    """Its number of groups. Raises a ValueError, whose message can follow the pattern's name."""
    return _compiled(pattern, flags).groups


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


@lru_cache(maxsize=32)
def _compiled(pattern: str, flags: int) -> regex.Pattern[str]:
    if flags & re.ASCII:  # the one flag that the two packages number differently
        flags = flags & ~int(re.ASCII) | regex.ASCII
    pattern, flags = _FUZZY.sub(_as_text, pattern), int(flags) | regex.VERSION0
    try:
        if _parts(_parsed(pattern, flags)) > MOST_PARTS:
            raise ValueError(
                f"is too large: with its repeats written out, it has over {MOST_PARTS:,} parts"
            )
        return regex.compile(pattern, flags, cache_pattern=False)
    except regex.error as error:
        raise ValueError(f"is not a regular expression: {error}") from error
    except RecursionError:
        raise ValueError("has groups that are nested too deeply") from None


def _parsed(pattern: str, flags: int) -> object:
    core: Any = _regex_core
    if flags & regex.VERSION1:
        raise ValueError("cannot use the flag `V1`")
    source = core.Source(pattern)
    info = core.Info(flags, source.char_type, {})
    info.guess_encoding, source.ignore_space = regex.UNICODE, bool(flags & regex.VERBOSE)
    try:
        return core._parse_pattern(source, info)
    except core._UnscopedFlagSet:  # the pattern sets a flag for the whole of itself
        return _parsed(pattern, info.global_flags)


def _parts(node: object) -> int:
    core: Any = _regex_core
    if isinstance(node, list | tuple):
        return sum(map(_parts, node))
    if isinstance(node, core.CallGroup):  # matching one can take a gigabyte in a second
        raise ValueError("cannot call a group, as `(?R)` and `(?1)` do")
    if not isinstance(node, core.RegexBase):
        return 0
    inside = sum(_parts(value) for name, value in vars(node).items() if name != "_key")
    # A repeat is written out as often as it must match, and once more for the rest.
    count = getattr(node, "min_count", 0)
    return 1 + inside * (count + 1)


def _as_text(found: re.Match[str]) -> str:
    return "\\{" if found[0] == "{" else found[0]
