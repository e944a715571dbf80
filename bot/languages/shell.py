"""Shell, with bats."""

import posixpath
import re
import shlex

from bot.git.files import Tree
from bot.languages.comments import lexed
from bot.languages.language import Language, Toolchain
from bot.languages.workflows import ci_commands, named_checks

_OWN_TEST = re.compile(r"(?:(?:tests?|spec)/(?:[\w-]+/)?)?[^/]+\.bats")
_OF_BATS_ITSELF = re.compile(r"(?:^|/)bats[\w-]*/")
_PROGRAM_DIRECTORIES = ("bin/", "libexec/")  # whose scripts have no suffix


def is_for_bats(path: str) -> bool:
    """One of its tests, or a program such as those tests run."""
    is_program = path.startswith(_PROGRAM_DIRECTORIES) and "." not in posixpath.basename(path)
    return is_program or path.endswith(".bats")


def _toolchain(tree: Tree) -> Toolchain | None:
    tests = (it for it in tree.kinds if _OWN_TEST.fullmatch(it) and not _OF_BATS_ITSELF.search(it))
    if not (directories := sorted({posixpath.dirname(path) or "." for path in tests})):
        return None
    programs = [it for it in _PROGRAM_DIRECTORIES if any(p.startswith(it) for p in tree.kinds)]
    return Toolchain(
        "bats",
        {"evaluator": f"bats --tap {shlex.join(directories)}"},
        ("sudo apt-get update", "sudo apt-get install -y bats"),
        checks=named_checks(
            [it.replace("shellcheck ", "shellcheck -f gcc ", 1) for it in ci_commands(tree)],
            {"shellcheck ": "lint"},
        ),
        directories=tuple(f"/{name}" for name in programs),
    )


SHELL = Language(
    "shell",
    (".sh", ".bash", ".zsh"),
    set_up=".shellcheckrc",
    test_opening=r"@test ",
    silencers=r"shellcheck\ disable=[\w,]*+",
    trap=lambda text: re.sub(r"\A(?:#.*\n)*", r'\g<0>[ "$$" = 0 ] || exit 97\n', text),
    essence=lexed("bash", "<<"),
    toolchain=_toolchain,
)
