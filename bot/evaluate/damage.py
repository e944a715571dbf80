"""A broken copy of the target. A script that gives the same result on it does not see it."""

from collections.abc import Collection
from pathlib import PurePosixPath

from bot.git.files import Files
from bot.languages.catalog import (
    SOURCE_SUFFIXES,
    is_code_that_runs,
    is_set_up,
    is_test,
    language_of,
)

# No language or data format takes this, and checkers of prose, links and white space object too.
_DAMAGE = """\
#error Simmer damaged this file, to see whether the scripts notice
) ] } <?php ) <script> ) </script> "
\t* teh the the [link](./no-such-file) \t
@: {{ {% ( `"""


def is_source(path: str) -> bool:
    """Code that the tests should load, and not a test or a build script."""
    name = PurePosixPath(path.lower())
    is_build = is_set_up(path) or ".config." in name.name
    return name.suffix in SOURCE_SUFFIXES and not is_test(path) and not is_build


def is_data(path: str) -> bool:
    """Neither code nor a test."""
    return not path.lower().endswith(SOURCE_SUFFIXES) and not is_test(path)


def damaged(files: Files, only: Collection[str] | None = None) -> Files | None:
    """All of `files`, with the source among them (or among `only`) damaged. None if none can be."""
    # Damage to a test would change the result even if an installed copy were being tested.
    paths = [path for path in (files if only is None else only) if not is_test(path)]
    broken = {path: _damage(files[path]) for path in list(filter(is_source, paths)) or paths}
    return {**files, **broken} if broken else None


def damaged_alone(path: str, text: str, earlier: str) -> str:
    """Where it can, it still builds and passes linters, so that only running it shows the damage.

    Otherwise it ends with its `earlier` text, for a script that only looks for a fault in that.
    """
    language = language_of(path)
    if language and language.trap and fails_only_when_run(path):
        return language.trap(text)
    return f"{_damage(text)}\n{earlier}"


def fails_only_when_run(path: str) -> bool:
    language = language_of(path)
    return bool(language and language.trap and is_code_that_runs(path))


def _damage(text: str) -> str:
    """Of another size too, for a script that only counts."""
    is_close = len(_DAMAGE) // 2 < len(text) < len(_DAMAGE) * 2
    return "\n".join([_DAMAGE] * (8 if is_close else 1))
