"""What linters, type checkers and compilers object to, by file and message and not by line."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from bot import limits
from bot.markup import first_few, one_line, with_lf

_LINE_CHARACTERS = 1_000
_SHOWN = 3

# Without a suffix, what follows has to tell it from a time or an address.
_BARE_PATH = (
    r"(?!\d[\w./-]{0,300}+(?<=\d))[\w./-]{1,300}+"
    r"(?=:\d++(?::\d++(?:: | - |$)|: (?:error|warning)\b|(?::\d++)? [A-Z]++\d))"
)
_PATH = rf"(?P<path>[^\s:(|][^:|]{{0,300}}?\.[A-Za-z]\w{{0,9}}+|{_BARE_PATH})"
_PLACE = r"(?::\d++(?::\d++)?(?::| -|(?= [A-Z]++\d))|\(\d++,\d++\):|:\[\d++,\d++\])"
_ON_ONE_LINE = re.compile(rf"(?!SKIPPED )(?:\[[A-Z]++\])? *+{_PATH}{_PLACE} ++(?P<message>\S.*)")
_UNDER_ITS_MESSAGE = re.compile(rf" *+--> {_PATH}:\d++:\d++$")  # Ruff and Rust
_UNDER_ITS_FILE = re.compile(r" ++\d++:\d++ ++(?P<message>(?:error|warning) .*)")  # ESLint
# Remarks on another diagnostic, the frames of a traceback, and Python's own warnings.
_NO_DIAGNOSTIC = re.compile(
    r"(?:note|help):(?!.*\[SC\d+\]$)|in \S++$|\w+(?:Error|Exception|Warning)\b"
)
_ABSOLUTE_PATH = re.compile(r"(?<![\w.])/(\S*+)")
# Where a message says where it is: another line, or a length.
_MOVES = re.compile(r"(?<=line )\d++|(?<=\w):\d++|(?<=\()\d++(?= >|/)")
_STOPPED = re.compile(
    r"errors prevented further checking|too many errors|compilation terminated|INTERNAL ERROR"
    r"|^Traceback \(most|^thread .* panicked|^error\[E\d+\]|^\S*make(?:\[\d+\])?: \*\*\* "
    r"|COMPILATION ERROR",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Diagnostics:
    counts: dict[str, int]  # by `path: message`
    incomplete: bool = False  # the tool stopped early, so there may be others

    @property
    def total(self) -> int:
        return sum(self.counts.values())


def read_diagnostics(output: str) -> Diagnostics | None:
    text = with_lf(output)
    found = _found(text)
    counts = Counter(
        _without_places(f"{path.removeprefix('./')}: {message}")
        for path, message in islice(found, limits.DIAGNOSTICS)
        if not _NO_DIAGNOSTIC.match(message)
    )
    return Diagnostics(dict(counts), bool(any(found) or _STOPPED.search(text))) if counts else None


def _without_places(diagnostic: str) -> str:
    def within_the_working_copy(path: re.Match[str]) -> str:
        _, directory, rest = path[1].rpartition("/repo/")
        return rest if directory else path[0]

    relative = _ABSOLUTE_PATH.sub(within_the_working_copy, diagnostic)
    return one_line(_MOVES.sub("", relative), _LINE_CHARACTERS)


def _found(text: str) -> Iterator[tuple[str, str]]:
    heading = ""
    for line in (line[:_LINE_CHARACTERS].rstrip() for line in text.split("\n")):
        if found := _UNDER_ITS_MESSAGE.match(line):
            yield found["path"], heading.replace(" [*]", "")
        elif found := _ON_ONE_LINE.match(line):
            yield found["path"], found["message"].replace(" [*]", "")
        elif found := _UNDER_ITS_FILE.match(line):
            yield heading, found["message"]
        elif line[:1].strip():
            heading = line


def new_diagnostics(new: Diagnostics, old: Diagnostics) -> str:
    """A clause that names those which only `new` has; or nothing."""
    added = list(Counter(new.counts) - Counter(old.counts))
    return f"it brings a new diagnostic: {first_few(added, _SHOWN)}" if added else ""
