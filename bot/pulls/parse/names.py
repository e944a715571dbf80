"""Tells the paths or the profile at the start of a command from the guidance after them."""

import posixpath
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from bot import limits
from bot.cached import cached_property
from bot.config.schema import find_name
from bot.errors import Refusal, did_you_mean
from bot.pulls.parse.keys import QUOTED, unquote

_LONGEST_BARE_PATH_WORDS = 8
_SUGGESTION_POOL = 3_000
_LONGEST_PATH = 1_000
_HAS_EXTENSION = re.compile(r"\w\w\.[A-Za-z]\w{0,9}$|/.*\.[A-Za-z]\w{0,9}$|^\w\.[A-Za-z]\w+$")


@dataclass(frozen=True)
class Named:
    paths: tuple[str, ...]
    profile: str | None
    guidance: str


def split_names(
    line: str, files: Collection[str], profiles: Collection[str], verbs: Collection[str]
) -> Named:
    first, rest = first_token(line)
    if profile := find_name(first, profiles):
        return Named((), profile, rest)
    index = _Index(files)
    paths: list[str] = []
    while line and (found := index.leading_path(line)):
        path, line = found
        paths.append(path)
        if len(paths) > limits.TARGET_FILES:
            raise Refusal(f"That is over {limits.TARGET_FILES} paths. Name their directory.")
        joined = line.removeprefix("and ")
        line = joined if joined != line and index.leading_path(joined) else line
    _refuse_near_miss(line, index, [] if paths else [*profiles, *verbs])
    return Named(tuple(dict.fromkeys(paths)), None, line)


def first_token(line: str) -> tuple[str, str]:
    match = re.match(rf"({QUOTED}|\S+?)[,:;]?(?:\s+|$)", line)
    return (unquote(match[1]), line[match.end() :]) if match else ("", line)


def _fold(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


class _Index:
    """The slower look-ups are built only when an exact name has not settled it."""

    def __init__(self, files: Collection[str]) -> None:
        self.files = files

    @cached_property
    def directories(self) -> set[str]:
        found = {"."}
        for path in {path.rpartition("/")[0] for path in self.files}:
            while path and path not in found:
                found.add(path)
                path = path.rpartition("/")[0]
        return found

    @cached_property
    def _folded(self) -> dict[str, list[str]]:
        folded: dict[str, list[str]] = {}
        for path in (*self.files, *self.directories):
            folded.setdefault(_fold(path), []).append(path)
        return folded

    def leading_path(self, line: str) -> tuple[str, str] | None:
        token, rest = first_token(line)
        readings = [(token, rest), (token.removesuffix("."), rest)]
        if not re.match(QUOTED, line):
            words = re.finditer(r"\S+", line[:_LONGEST_PATH])
            ends = [m.end() for m in islice(words, 1, _LONGEST_BARE_PATH_WORDS)]
            readings += [(line[:end].rstrip(",:;."), line[end:].lstrip()) for end in ends]
        for typed, after in readings:
            if (path := _tidy(typed)) in self.files:
                return path, after
        for typed, after in readings:
            # A bare word, as in "tests should be shorter", is a name only if it stands alone.
            if typed and (re.search(r"[./\\]", typed) or not after or re.match(QUOTED, line)):
                path = _tidy(typed)
                matches = [path] if path in self.directories else self._folded.get(_fold(path), [])
                if len(matches) == 1:
                    return matches[0], after
        return None

    def nearest(self, typed: str) -> str:
        directory, name = posixpath.split(_fold(typed))
        folded = {path: _fold(path) for path in (*self.files, *self.directories)}
        if same_name := [p for p, f in folded.items() if posixpath.basename(f) == name]:
            return f" Did you mean `{min(same_name, key=len)}`?"
        nearby = sorted(folded, key=lambda path: posixpath.dirname(folded[path]) != directory)
        return did_you_mean(typed, nearby[:_SUGGESTION_POOL], cutoff=0.75)


def _tidy(typed: str) -> str:
    return posixpath.normpath(typed.replace("\\", "/").lstrip("/")) if typed.strip("/") else ""


def _refuse_near_miss(line: str, index: _Index, words: Collection[str]) -> None:
    """A mistyped name must not become guidance for a run on other files."""
    token, rest = first_token(line)
    if len(token) > _LONGEST_PATH:
        return
    if token and not rest and token.lower() not in words:
        hint = did_you_mean(token, words, cutoff=0.75)
        if hint:
            raise Refusal(f"`{token}` is not a command, a profile or a file.{hint}")
    top = token.removeprefix("./").partition("/")[0]
    is_in_a_directory = "/" in token and (top in index.directories or token.endswith("/"))
    if "://" not in token and (_HAS_EXTENSION.search(token) or is_in_a_directory):
        raise Refusal(
            f"There is no `{token}` in this pull request's files.{index.nearest(_tidy(token))} "
            "If that word is guidance, put the guidance on the line below `/simmer`."
        )
