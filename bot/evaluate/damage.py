"""A broken copy of the target. A script that gives the same result on it does not see it."""

from collections.abc import Collection
from pathlib import PurePosixPath

from bot.git.files import Files
from bot.languages.catalog import SOURCE_SUFFIXES, is_set_up, is_test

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


def damaged(
    files: Files, only: Collection[str] | None = None, endings: Files | None = None
) -> Files | None:
    """All of `files`, with the source among them (or among `only`) damaged. None if none can be.

    A damaged file ends with its text in `endings`.
    """
    paths = [path for path in files if only is None or path in only]
    # Damage to a test would change the result even if an installed copy were being tested.
    others = [path for path in paths if not is_test(path)]
    sources = list(filter(is_source, others))
    chosen = sources or others or ([] if only is None else paths)
    broken = {path: _damage(files[path], (endings or {}).get(path, "")) for path in chosen}
    return {**files, **broken} if broken else None


def _damage(text: str, ending: str) -> str:
    """Of another size too, for a script that only counts."""
    is_close = len(_DAMAGE) // 2 < len(text) < len(_DAMAGE) * 2
    return "\n".join(filter(None, [*[_DAMAGE] * (8 if is_close else 1), ending]))
