"""The syntax check: a file that parsed before must parse after."""

import json
import re
import tomllib
import warnings
from collections.abc import Callable
from pathlib import PurePosixPath

import yaml

from bot.git.files import Files, plain
from bot.markup import code, one_line

DEEPEST = 200
_PYTHON_NAME = "<candidate>"
_YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# tomllib's time and memory grow with the square of a key's parts.
_DEEP_TOML_KEY = re.compile(
    r"(?m)(?:^|[{,])[ \t\[]*+"
    rf"""(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{DEEPEST}}}"""
)


def syntax_failure(before: Files, after: Files) -> str:
    """The first file that no longer parses, with the line and the cause; or nothing."""
    for path in sorted(before.keys() & after.keys()):
        form = _FORMATS.get(PurePosixPath(path).suffix.lower())
        if form is None or before[path] == after[path]:
            continue
        name, parse = form
        if (fault := _fault(parse, after[path])) and not _fault(parse, before[path]):
            return f"{code(path)} is no longer valid {name}: {one_line(fault, 300)}."
    return ""


def _fault(parse: Callable[[str], object], text: str) -> str:
    try:
        parse(plain(text))
    except json.JSONDecodeError as error:
        return f"line {error.lineno}, column {error.colno}: {error.msg}"
    except SyntaxError as error:
        return f"line {error.lineno}: {error.msg}" if error.lineno else error.msg
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        return f"{line}{error.problem}"
    except (yaml.YAMLError, ValueError) as error:
        return str(error)
    except (RecursionError, MemoryError):  # the second is how Python's parser says it
        return "it is nested too deeply"
    return ""


def _json(text: str) -> object:
    return json.loads(text, parse_int=str)  # Python refuses an integer of many digits


def _toml(text: str) -> None:
    if _DEEP_TOML_KEY.search(text):
        raise ValueError("a key is nested too deeply")
    tomllib.loads(text + "\n")  # so that a fault in the last line has a line number


def _yaml(text: str) -> None:
    """Builds no values, so any tag will do and no alias is expanded."""
    anchors: set[str | None] = set()
    depth = 0
    for event in yaml.parse(text, _YAML_LOADER):
        if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
            assert event.start_mark
            line = event.start_mark.line + 1
            raise ValueError(f"line {line}: the alias *{event.anchor} has no anchor")
        if isinstance(event, yaml.NodeEvent):
            anchors.add(event.anchor)
        elif isinstance(event, yaml.DocumentEndEvent):
            anchors.clear()
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST:
            raise ValueError("it is nested too deeply")


def _python(text: str) -> None:
    # A filter for this name alone, since `catch_warnings` is not safe among threads.
    warnings.filterwarnings("ignore", module=_PYTHON_NAME)
    compile(text, _PYTHON_NAME, "exec", dont_inherit=True)


_FORMATS: dict[str, tuple[str, Callable[[str], object]]] = {
    ".json": ("JSON", _json),
    ".ipynb": ("JSON", _json),
    ".toml": ("TOML", _toml),
    ".yaml": ("YAML", _yaml),
    ".yml": ("YAML", _yaml),
    ".py": ("Python", _python),
    ".pyi": ("Python", _python),
}
