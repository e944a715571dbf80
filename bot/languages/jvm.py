"""Java, Kotlin, Scala and Groovy."""

import re
from collections.abc import Iterator

from bot.languages.comments import lexed
from bot.languages.language import Language
from bot.languages.source_index import SourceIndex

_SUFFIXES = (".java", ".kt", ".scala", ".groovy")
_IMPORT = re.compile(r"^import +(?:static +)?([\w.]++)", re.MULTILINE)


def _imports(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    for suffix in _SUFFIXES:
        yield from index.inside(directory.replace("src/test/", "src/main/"), suffix)
        for name in _IMPORT.findall(text):
            yield from index.ending_in(name.replace(".", "/") + suffix)


JVM = Language(
    "Java",
    _SUFFIXES,
    tests="*Test.java",
    set_up="pom.xml build.gradle*",
    silencers=r"""
        @(?:file:)?Suppress\w*+(?:\([^)]*+\))? | @(?:Disabled\w*+|Ignore|nowarn)\b
        | \bNO(?:PMD|SONAR)\b | \bCHECKSTYLE:\ ?OFF
        """,
    essence=lexed("java", unless=r'\\u|\$\{|"{3}|\'{3}'),  # escaped line ends, and templates
    imports=_imports,
    homes={"JAVA_HOME": None},
)
