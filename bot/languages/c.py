"""C, C++, Objective-C and CUDA."""

import posixpath
import re
from collections.abc import Iterator

from bot.languages.comments import lexed
from bot.languages.language import Language
from bot.languages.source_index import SourceIndex

_SUFFIXES = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".m", ".mm", ".cu")
_INCLUDE = re.compile(r'^[ \t]*+#[ \t]*+include[ \t]*+["<]([^">\n]++)', re.MULTILINE)


def _imports(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    for name in dict.fromkeys(_INCLUDE.findall(text)):
        for header in index.existing(directory, [name]) or index.ending_in(name):
            yield header
            stem = posixpath.splitext(posixpath.basename(header))[0]
            yield from (path for suffix in _SUFFIXES for path in index.ending_in(stem + suffix))


C = Language(
    "C",
    _SUFFIXES,
    set_up="cmakelists.txt",
    essence=lexed("cpp", unless=r"#\s*if\s+0"),  # which Pygments takes for a comment
    imports=_imports,
)
