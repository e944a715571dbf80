"""Users' regular expressions, which must never hold the process."""

import re
from collections.abc import Iterator
from functools import lru_cache

import regex

from bot.errors import SimmerError

# Compiling has no time limit, and writes `x{n}` out n times.
MOST_PARTS = 50_000
# To `re`, the braces of `x{e}` are text. To `regex`, they ask for approximate matching.
_FUZZY = re.compile(r"\\.|\{(?=[\d<=+]*[deis][\d<=+,deis]*[:}])", re.DOTALL)
_ESCAPE_OR_SET = r"""\\. | \[\^?+\]?+
    (?: \\. | (?a:\[:\^?[\w &.-]*+(?:[:=][ ]*+[\w&./-][\w &./-]*+)?:\]) | [^\]] )*+ \]?"""
_REMARK = r"\(\?\#(?:\\.|[^)])*+\)?"
_PIECE = re.compile(
    rf"""(?sx) {_ESCAPE_OR_SET} | {_REMARK}
    | \(\? (?P<on>(?:[a-zL]|V0)*+) (?:-(?P<off>[a-z]++))? (?P<end>[:)]) | ."""
)
_LAYOUT = re.compile(r"(?:\s|#[^\n]*+)*+")
_TOKEN = re.compile(
    rf"""(?sx) {_ESCAPE_OR_SET}
    | (?P<refused> \(\?(?: [R\d&] | [+-]\d | P[>&] | [\w-]*?(?:x|V1) ) )
    | (?P<silent> {_REMARK} | \(\?[\w-]*+\) )
    | (?P<repeat> (?: [*+?] | \{{(?=[0-9,])(?P<least>[0-9]*+)(?:,[0-9]*+)?\}} ) [+?]? )
    | ."""
)


class PatternTooSlow(SimmerError):
    def __init__(self, pattern: str) -> None:
        super().__init__(
            f"The pattern `{pattern}` took too long to match. Start it with plain text or `^`, "
            "and do not repeat a group that itself repeats."
        )


def check_pattern(pattern: str) -> int:
    """Its number of groups. Raises a ValueError, whose message can follow the pattern's name."""
    return _compiled(pattern).groups


def matches(pattern: str, text: str, seconds: float) -> Iterator[regex.Match[str]]:
    """As a multiline `re.finditer`, while other threads run. The time is for all the matches."""
    try:
        yield from _compiled(pattern).finditer(text, concurrent=True, timeout=seconds)
    except TimeoutError:
        raise PatternTooSlow(pattern) from None


@lru_cache(maxsize=32)
def _compiled(pattern: str) -> regex.Pattern[str]:
    pattern = _FUZZY.sub(_as_text, _without_layout(pattern))
    _check_size(pattern)
    try:
        return regex.compile(pattern, regex.MULTILINE | regex.VERSION0, cache_pattern=False)
    except regex.error as error:
        raise ValueError(f"is not a regular expression: {error}") from error
    except RecursionError:
        raise ValueError("has groups that are nested too deeply") from None


def _without_layout(pattern: str) -> str:
    """Drops the flag `x`, with the spaces and remarks that it allows. They could hide a repeat."""
    kept, position = [], 0
    verbose = [False]  # for the whole, and for each open group
    while piece := _PIECE.match(pattern, position):
        text, position = piece[0], piece.end()
        if piece["end"]:
            on, off = piece["on"], piece["off"] or ""
            is_verbose = (verbose[-1] or "x" in on) and "x" not in off
            verbose[-1:] = [verbose[-1], is_verbose] if piece["end"] == ":" else [is_verbose]
            text = text.replace("x", "").replace(f"-{piece['end']}", piece["end"])
        elif text == "(":
            verbose.append(verbose[-1])
        elif text == ")" and len(verbose) > 1:
            verbose.pop()
        kept.append(text)
        if verbose[-1] and (layout := _LAYOUT.match(pattern, position)):
            position = layout.end()
    return "".join(kept)


def _check_size(pattern: str) -> None:
    outer: list[float] = []  # for each open group, the parts before it
    parts = last = 0.0  # so far, and in what a repeat would apply to
    for token in _TOKEN.finditer(pattern):
        if token["refused"]:  # matching a call can take a gigabyte in a second
            raise ValueError("cannot call a group, as `(?R)` and `(?1)` do, or use the flag `V1`")
        if token["repeat"]:
            # It is written out as often as it must match, and once more for the rest.
            added = last * float(token["least"] or token[0].startswith("+"))
            parts, last = parts + added, last + added
        elif token[0] == "(":
            outer.append(parts)
            parts, last = parts + 1, 0
        elif token[0] == ")" and outer:
            last = parts - outer.pop()
        elif not token["silent"]:
            last = 1 + len(token[0]) // 3  # a long set has many members
            parts += last
        if not parts <= MOST_PARTS:  # nor may it be undefined, as for a count of endless digits
            raise ValueError(
                f"is too large: with its repeats written out, it has over {MOST_PARTS:,} parts"
            )


def _as_text(found: re.Match[str]) -> str:
    return "\\{" if found[0] == "{" else found[0]
