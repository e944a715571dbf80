"""The files that a promptfoo config refers to, by what they are for."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from bot import limits
from bot.config.yaml_events import TooMuchYaml, bounded_events
from bot.errors import Refusal
from bot.git.files import EntryType, Tree
from bot.markup import code, one_line
from bot.target.patterns import compile_patterns

_URL = re.compile(r"file://([^\s\"',]+)")
_BARE_PATH = re.compile(r"\S+\.[\w{},]+")
_PART_OF_A_FILE = re.compile(r"#.*|(?<=\w):[\w.]+$")  # a sheet, a pointer or a function
_REFERRING = (".yaml", ".yml", ".json", ".jsonl", ".csv")
_MOST_VALUES = 500_000


@dataclass(frozen=True)
class PromptfooFiles:
    prompts: frozenset[str] = frozenset()  # also what `defaultTest` gives to every prompt
    tests: frozenset[str] = frozenset()  # they list tests, or their results
    grading: frozenset[str] = frozenset()  # those, and all that tests and assertions load
    every: frozenset[str] = frozenset()


def files_of(tree: Tree, config: str) -> PromptfooFiles:
    if tree.kinds.get(config) is not EntryType.FILE:
        return PromptfooFiles()
    whole = _read_config(config, tree.read([config], limits.CASE_FILE_BYTES)[config])
    home = posixpath.dirname(config)
    default = whole.get("defaultTest")
    default = default if isinstance(default, dict) else {"assert": default}
    tests = [whole.get(key) for key in ("tests", "scenarios", "outputPath")]

    def reached(*values: Any) -> frozenset[str]:
        return _followed(tree, home, _named(tree, home, _texts(values))) - {config}

    grading = reached(*tests, default.get("assert"))
    return PromptfooFiles(
        prompts=reached(whole.get("prompts"), default.get("vars")) - grading,
        tests=frozenset(_named(tree, home, _lists_of_tests(tests))) - {config},
        grading=grading,
        every=reached(whole),
    )


def _read_config(path: str, data: bytes) -> dict[str, Any]:
    """Only far enough to find its files. Every value is a text."""
    try:
        for _ in bounded_events(data, yaml.CBaseLoader, 2 * limits.CONFIG_DEPTH, _MOST_VALUES):
            pass
        whole = yaml.load(data, yaml.CBaseLoader)
    except (yaml.YAMLError, TooMuchYaml) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}," if mark else ""
        why = one_line(getattr(error, "problem", None) or str(error), 200)
        raise Refusal(f"{code(path)}{place} cannot be read: {why}.") from error
    if not isinstance(whole, dict):
        raise Refusal(f"{code(path)} must be a whole config, with `prompts` and `providers`.")
    return whole


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif value:
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)


def _lists_of_tests(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _lists_of_tests([value.get(key) for key in ("tests", "path", "$ref")])
        yield from filter(lambda it: isinstance(it, str), [value.get("vars")])
    elif isinstance(value, list):
        for inner in value:
            yield from _lists_of_tests(inner)
    elif value:
        yield value


def _named(tree: Tree, home: str, texts: Iterable[str]) -> set[str]:
    names = set()
    for text in texts:
        names.update(_URL.findall(text))
        name = _PART_OF_A_FILE.sub("", text.removeprefix("file://")) if len(text) < 300 else ""
        if name and (text.startswith("file://") or _BARE_PATH.fullmatch(name)):
            names.add(name)
    paths = {posixpath.normpath(posixpath.join(home, _PART_OF_A_FILE.sub("", it))) for it in names}
    globs = sorted(f"/{it}" for it in paths if "*" in it and re.fullmatch(r"[^[\\]+", it))
    # `*.{yaml,yml}` is taken for `*.*`.
    patterns = compile_patterns(re.sub(r"\{.*?\}", "*", it) for it in globs)
    paths.update(filter(patterns.match_file, tree.kinds) if globs else ())
    return {path for path in paths if tree.kinds.get(path) is EntryType.FILE}


def _followed(tree: Tree, home: str, paths: set[str]) -> frozenset[str]:
    """With the files that these refer to in turn, from the config's directory or their own."""
    found: set[str] = set()
    while new := paths - found:
        found |= new
        referring = sorted(path for path in new if path.lower().endswith(_REFERRING))
        for path, data in tree.read(referring, limits.CASE_FILE_BYTES).items():
            urls = [it[0] for it in _URL.finditer(data.decode(errors="replace"))]
            paths |= _named(tree, home, urls) | _named(tree, posixpath.dirname(path), urls)
    return frozenset(found)
