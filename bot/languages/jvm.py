"""Java, Kotlin, Scala and Groovy."""

import re
from collections.abc import Iterator

from bot.git.files import Tree
from bot.languages.comments import lexed
from bot.languages.language import Language, Toolchain
from bot.languages.source_index import SourceIndex

_SUFFIXES = (".java", ".kt", ".scala", ".groovy")
_IMPORT = re.compile(r"^import +(?:static +)?([\w.]++)", re.MULTILINE)


def _imports(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    for suffix in _SUFFIXES:
        yield from index.inside(directory.replace("src/test/", "src/main/"), suffix)
        for name in _IMPORT.findall(text):
            yield from index.ending_in(name.replace(".", "/") + suffix)


def _toolchain(tree: Tree) -> Toolchain | None:
    if not any("src/test/" in path for path in tree.kinds):
        return None
    if "pom.xml" in tree.kinds:
        scripts = {
            "evaluator": "mvn --batch-mode --offline --fail-at-end test",
            "report": "**/target/surefire-reports/*.xml",
        }
        # Only a run of the tests fetches all that they need.
        return Toolchain("maven", scripts, ("mvn --batch-mode --fail-never test",))
    if not any(re.fullmatch(r"(?:build|settings)\.gradle(?:\.kts)?", path) for path in tree.kinds):
        return None
    program = "sh gradlew" if "gradlew" in tree.kinds else "gradle"
    gradle = f'{program} --gradle-user-home "$HOME/.gradle" --no-daemon --no-build-cache --continue'
    scripts = {
        "setup": f"{gradle} test || true",
        "network": "setup",  # Gradle writes to its cache as it reads, so none can be lent
        "evaluator": f"{gradle} --offline test",
        "report": "**/build/test-results/**/*.xml",
    }
    return Toolchain("gradle", scripts)


JVM = Language(
    "Java",
    _SUFFIXES,
    tests="*Test.java",
    set_up="pom.xml build.gradle*",
    test_opening=r"(?:\w++ )??void ",
    silencers=r"""
        @(?:file:)?Suppress\w*+(?:\([^)]*+\))? | @(?:Disabled\w*+|Ignore|nowarn)\b
        | \bNO(?:PMD|SONAR)\b | \bCHECKSTYLE:\ ?OFF
        """,
    essence=lexed("java", unless=r'\\u|\$\{|"{3}|\'{3}'),  # escaped line ends, and templates
    imports=_imports,
    toolchain=_toolchain,
    start_faults={
        r"in offline mode and the artifact (\S+) has not been downloaded": (
            "Maven has not downloaded {}. Run `mvn test` once, or download it in `setup`."
        )
    },
    homes={"JAVA_HOME": None},
)
