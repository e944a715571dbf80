"""A broken copy of the target. A script that gives the same result on it does not see it."""

from collections.abc import Collection
from pathlib import PurePosixPath

from pathspec import GitIgnoreSpec

from bot.git.files import Files

_SOURCE = frozenset(
    """
    .py .pyx .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .rs .go .c .h .cc .cpp .cxx .hh .hpp
    .m .mm .java .kt .scala .groovy .cs .fs .swift .rb .php .pl .pm .lua .r .jl .sh .bash .zig .dart
    .ex .exs .erl .hs .ml .clj .nim .f90 .cu
    """.split()  # noqa: SIM905
)
# Damage to these would change the result even if an installed copy were being tested.
_TESTS = GitIgnoreSpec.from_lines(
    """
    test/ tests/ __tests__/ spec/ testdata/ test_*.* *_test.* *_tests.* *.test.* *.spec.* *_spec.*
    test.* tests.* conftest.py
    """.split()  # noqa: SIM905
)
_BUILD = GitIgnoreSpec.from_lines(["setup.py", "noxfile.py", "build.rs", "*.config.*"])

# No language or data format takes this, and checkers of prose, links and white space object too.
_DAMAGE = """\
#error Simmer damaged this file, to see whether the scripts notice
) ] } <?php ) <script> ) </script> "
\t* teh the the [link](./no-such-file) \t
@: {{ {% ( `"""


def is_source(path: str) -> bool:
    """Code that the tests should load, and not a test or a build script."""
    name = path.lower()
    is_code = PurePosixPath(name).suffix in _SOURCE
    return is_code and not _TESTS.match_file(name) and not _BUILD.match_file(name)


def is_data(path: str) -> bool:
    """Neither code nor a test."""
    name = path.lower()
    return PurePosixPath(name).suffix not in _SOURCE and not _TESTS.match_file(name)


def damaged(
    files: Files, only: Collection[str] | None = None, endings: Files | None = None
) -> Files | None:
    """All of `files`, with the source among them (or among `only`) damaged. None if none can be.

    A damaged file ends with its text in `endings`.
    """
    paths = [path for path in files if only is None or path in only]
    others = [path for path in paths if not _TESTS.match_file(path.lower())]
    sources = list(filter(is_source, others))
    chosen = sources or others or ([] if only is None else paths)
    broken = {path: _damage(files[path], (endings or {}).get(path, "")) for path in chosen}
    return {**files, **broken} if broken else None


def _damage(text: str, ending: str) -> str:
    """Of another size too, for a script that only counts."""
    is_close = len(_DAMAGE) // 2 < len(text) < len(_DAMAGE) * 2
    return "\n".join(filter(None, [*[_DAMAGE] * (8 if is_close else 1), ending]))
