"""Reads the whole number that a metric's pattern points at, with its unit."""

import math
import re
from collections import deque
from dataclasses import dataclass, field, replace
from decimal import Decimal
from zlib import crc32

from bot import patterns
from bot.config.schema import MetricSettings
from bot.markup import with_lf

PATTERN_SECONDS = 10
_CONTEXT = 100  # characters on each side of a match in which the rest of its number may be
_TABLE = 100_000  # characters above it in which its heading may be

_TIME = {
    "ps": "1e-12",
    "ns nsec nanosecond": "1e-9",
    "us µs μs usec microsecond": "1e-6",
    "ms msec millisecond": "1e-3",
    "s sec second": "1",
    "min minute": "60",
    "h hr hour": "3600",
}
_SIZE = {"b byte": "1"} | {
    name: str(base**power)
    for power, letter in enumerate("kmgt", 1)
    for name, base in ((f"{letter}b", 1000), (f"{letter}ib", 1024))
}
_UNITS = {
    name: (kind, Decimal(size))
    for kind, table in (("time", _TIME), ("size", _SIZE))
    for names, size in table.items()
    for name in names.split()
}
_MULTIPLES = {"": 1, "k": 10**3, "K": 10**3, "M": 10**6, "G": 10**9}

# The group, where it is made of digits and their punctuation.
_GROUP = re.compile(
    r"(?<!\\)\((?:\?P<\w+>)?((?:\\[d.]|\[[-+\\d0-9.,eE_]++\]|[-+*?]|\{[\d,]++\}|\(\?:[^()]*+\))++)\)"
)
_LEADING_ANYTHING = re.compile(r"^(\(\?[a-z]+\))?\.\*\??(?![+{])")
_NUMBER = r"(?:(?<![\w.\-])[-+\u2212])?(?:\d+|(?<![\w.])\.\d+)(?:[{}]\d+)*(?:\.?[eE][-+]?\d+)?"
_WELL_FORMED = re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d*)(?:\.\d*)?(?:[eE][-+]?\d{1,4})?")
_PUNCTUATION = str.maketrans("\u2212_'\u202f", "-,,,")
_UNIT = re.compile(r"([ \t\xa0]*)([^\W\d_]++)(?![\w=:-])")
# A table may give its unit once, and scale it to fit: `Name (time in us)`, `OPS (Kops/s)`.
_HEADINGS = {
    "min": re.compile(r" [(\[](?:\w++ in )?([^\W\d_]++)[)\]]"),
    "max": re.compile(r"\bOPS\b(?: \(([KM])ops/s\))?"),
}
_DURATION = re.compile(r"(\d+(?:\.\d+)?) ?([^\W\d_]+),? ?(?:and )?")  # one part of `1 min 30 s`


@dataclass(frozen=True)
class PrintedNumber:
    value: float | None
    unit: str = ""
    problem: str = ""  # a sentence, if there is no value; it quotes the output, so redact it
    is_absent: bool = False  # nothing matched, as against a match that is unclear
    # Where the pattern matches more than once: a digest of the words before the last match.
    place: str = field(default="", compare=False)


def read_metric(
    stdout: str, stderr: str, metric: MetricSettings, unit: str | None = None
) -> PrintedNumber:
    """The last match on stdout, or else on stderr, in the seed's `unit`: None for the seed."""
    assert metric.pattern is not None
    pattern, separators = _widened(metric.pattern)
    texts = with_lf(stdout), with_lf(stderr)
    try:
        # Both are searched, so that a match on stdout cannot displace one on stderr unnoticed.
        found = [
            deque(patterns.matches(pattern, text, PATTERN_SECONDS), maxlen=2) for text in texts
        ]
    except patterns.PatternTooSlow:
        return PrintedNumber(None, problem=str(patterns.PatternTooSlow(metric.pattern)))
    for text, last in zip(texts, found, strict=True):
        if last and last[-1][1]:
            start, end = last[-1].span(1)
            above = _HEADINGS[metric.goal].findall(text, max(start - _TABLE, 0), start)
            heading = next(filter(_scale, reversed(above)), "")
            number = _whole_number(text, start, end, separators, heading, unit)
            words = "".join(filter(str.isalpha, text[:start].rpartition("\n")[2]))
            place = f"{crc32(words.encode()):x}" if sum(map(len, found)) > 1 else ""
            return replace(number, place=place)
    problem = f"The output has no number that matches `{metric.pattern}`."
    return PrintedNumber(None, problem=problem, is_absent=True)


def _widened(pattern: str) -> tuple[str, str]:
    """A pattern that does not pass over `-1`, `1e-5` or `nan`, and what may be between digits."""
    # The last match is the same without a leading `.*`, which costs the square of a line's length.
    pattern = _LEADING_ANYTHING.sub(r"\1", pattern)
    group = _GROUP.search(pattern)
    has_columns = bool(re.search(r",\(|\),|\[\^,", pattern))
    separators = "._'\u202f" + ("" if has_columns else ",")
    if not group:
        return pattern, separators
    before, after = pattern[: group.start(1)], pattern[group.end(1) :]
    thousands = "" if has_columns else r"(?:\d{1,3},){0,6}"
    words = "nan|inf|infinity" + ("" if group[0] == pattern else "|none|null|n/a|undefined")
    number = rf"[-+\u2212]?(?:{thousands}(?:{group[1]})(?:[eE][-+]?\d+)?|\b(?i:{words})\b)"
    return before + number + after, separators


def _whole_number(
    text: str, start: int, end: int, separators: str, heading: str, unit: str | None
) -> PrintedNumber:
    if end - start > _CONTEXT:
        return PrintedNumber(None, problem="The metric's pattern takes in more than a number.")
    offset = max(start - _CONTEXT, 0)
    around = text[offset : end + _CONTEXT]
    numbers = [
        found
        for found in re.finditer(_NUMBER.format(separators), around)
        if found.start() < end - offset and found.end() > start - offset
    ]
    if not numbers:
        return PrintedNumber(
            None, problem=f"The metric is `{text[start:end]}`, which is not a number."
        )
    number = numbers[0]
    if (seconds := _duration_at(around, number.start())) is not None:
        return _converted(seconds, "s", unit)
    digits, rest = number[0].translate(_PUNCTUATION), around[number.end() :]
    clock = re.match(r"(?::\d+)*", rest)
    whole = around[number.start() : numbers[-1].end()] + (clock[0] if clock else "")
    if whole != number[0] or not _WELL_FORMED.fullmatch(digits):
        return PrintedNumber(None, problem=f"It is unclear which number `{whole}` means.")
    return _converted(Decimal(digits.replace(",", "")), _unit_at(rest) or heading, unit)


def _duration_at(text: str, position: int) -> Decimal | None:
    """In seconds, if it has several parts, each in a smaller unit than the one before."""
    parts: list[tuple[Decimal, Decimal]] = []
    while part := _DURATION.match(text, position):
        kind, size = _scale("min" if part[2] == "m" else part[2]) or ("", Decimal())
        if kind != "time" or not (size < parts[-1][1] if parts else size >= 60):
            break
        parts.append((Decimal(part[1]), size))
        position = part.end()
    return sum((count * size for count, size in parts), Decimal()) if len(parts) > 1 else None


def _unit_at(text: str) -> str:
    found = _UNIT.match(text)
    if not found or (found[1] and found[2] in _MULTIPLES):
        return ""
    return found[2] if _scale(found[2]) else ""


def _scale(unit: str) -> tuple[str, Decimal] | None:
    if unit in _MULTIPLES:
        return "count", Decimal(_MULTIPLES[unit])
    name = unit.lower()
    return _UNITS.get(name) or (_UNITS.get(name.removesuffix("s")) if len(name) > 2 else None)


def _converted(number: Decimal, printed: str, unit: str | None) -> PrintedNumber:
    unit = printed if unit is None else unit
    source, target = _scale(printed), _scale(unit)
    if not (source and target and source[0] == target[0]):
        now, before = (f"the unit `{it}`" if it else "no unit" for it in (printed, unit))
        return PrintedNumber(None, problem=f"The metric has {now}, and the seed's has {before}.")
    value = float(number * source[1] / target[1])
    if not math.isfinite(value):
        return PrintedNumber(None, problem="The metric is too large a number.")
    return PrintedNumber(value, unit)
