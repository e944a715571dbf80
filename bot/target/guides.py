"""Finds the repository's style guides."""

import re
from collections.abc import Sequence

from bot.git.files import EntryType, Tree
from bot.target.patterns import compile_patterns
from bot.target.sections import is_prose

GUIDE_CHARACTERS = 24_000  # for all of them together
GUIDES = 5
USUAL_FOLDERS = ("", "doc/", "docs/", ".github/")

_USUAL_NAME = re.compile(
    f"(?:{'|'.join(map(re.escape, USUAL_FOLDERS))})"
    r"(?:(?:(?:code|coding|docs?|writing|editorial)[-_ ]?)?style(?:[-_ ]?guide)?"
    r"|writing(?:[-_ ]?guide(?:lines)?)?|voice[-_ ]and[-_ ]tone)(\.\w+)?",
    re.IGNORECASE,
)


def guide_paths(tree: Tree, options_guides: Sequence[str]) -> list[str]:
    """The files that the patterns match or, without patterns, those with a guide's usual name.

    Read them through a `View`, since a pattern may also match a file that is hidden.
    """
    if options_guides:
        named = filter(compile_patterns(options_guides).match_file, tree.kinds)
    else:  # the pattern first, which is quicker on many files
        named = filter(has_usual_name, filter(_USUAL_NAME.fullmatch, tree.kinds))
    found = (path for path in named if tree.kinds[path] is EntryType.FILE)
    return sorted(found, key=lambda path: (path.count("/"), path))[:GUIDES]


def has_usual_name(path: str) -> bool:
    name = _USUAL_NAME.fullmatch(path)
    return name is not None and (not name[1] or is_prose(path))
