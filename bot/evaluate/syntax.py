"""The syntax check: a file that parsed before must parse after."""

import json
from collections.abc import Callable

import yaml

from bot.git.files import Files, plain
from bot.languages.catalog import language_of
from bot.markup import code, one_line


def syntax_failure(before: Files, after: Files) -> str:
    """The first file that no longer parses, with the line and the cause; or nothing."""
    for path in sorted(before.keys() & after.keys()):
        language = language_of(path)
        if not (language and language.parse) or before[path] == after[path]:
            continue
        name, parse = language.name, language.parse
        if (fault := _fault(parse, after[path])) and not _fault(parse, before[path]):
            return f"{code(path)} is no longer valid {name}: {one_line(fault, 300)}."
    return ""


def can_parse(path: str) -> bool:
    return bool((language := language_of(path)) and language.parse)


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
