"""Reads from a shell command which files it runs or names, but not what those go on to run."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

_INTERPRETER = re.compile(r"(ba|z|da)?sh|python[\d.]*|node|deno|bun|tsx|ruby|perl|php|source|\.")
_WRAPPER = re.compile(r"env|exec|time|timeout|uv|poetry|npx|run|\d+[smh]?|\w+=.*")
_RUNS_NO_FILE = {"-c", "-n", "--check"}  # inline code, or a check of the syntax only
_LONGEST_PATH = 1024  # or a long chain of `cd` would take quadratic time


def scripts_of(commands: Iterable[str | None], workspace: str | None) -> set[str]:
    return {path for line in commands if line for path in scripts_run_by(line, workspace or ".")}


def scripts_run_by(command: str, directory: str) -> Iterator[str]:
    for place, words in _simple_commands(command, directory):
        yield from (_path(place, script) for script in _program(words))


def paths_named_by(commands: Iterable[str | None], workspace: str | None) -> set[str]:
    """Every word, as if it were a path. `--data=a.csv` and `test_a.py::test` name their files."""
    return {
        _path(place, word.partition("::")[0].rpartition("=")[2].lstrip("<"))
        for line in filter(None, commands)
        for place, words in _simple_commands(line, workspace or ".")
        for word in words
    } - {".", workspace or "."}


def _simple_commands(command: str, directory: str) -> Iterator[tuple[str, list[str]]]:
    """The directory and the words of each."""
    for simple in re.split(r"&&|[|;\n()]", command):
        words = ["".join(w) for w in re.findall(r"""'([^']*)'|"([^"]*)"|(\S+)""", simple)]
        if words[:1] == ["cd"] and len(words) == 2:
            directory = posixpath.join(directory, words[1])[:_LONGEST_PATH]
        else:
            yield directory, words


def _path(directory: str, word: str) -> str:
    word = re.sub(r"^\$\{?(SIMMER_CANDIDATE|PWD)\}?/", "", word)
    return posixpath.normpath(posixpath.join(directory, word))


def _program(words: Sequence[str]) -> list[str]:
    """The first word that is not a wrapper, an interpreter, a flag or a flag's value."""
    for previous, word in zip(["", *words], words, strict=False):
        if previous in _RUNS_NO_FILE:
            break
        if previous == "-m":
            module = word.replace(".", "/")
            return [f"{module}.py", f"{module}/__main__.py"]
        is_flag = word.startswith("-") or (previous.startswith("-") and word.isalpha())
        if not (
            is_flag or _WRAPPER.fullmatch(word) or _INTERPRETER.fullmatch(posixpath.basename(word))
        ):
            return [word]
    return []
