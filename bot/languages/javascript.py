"""JavaScript and TypeScript, with whatever `npm test` runs."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from bot.git.files import Tree
from bot.languages.advice import NO_MANIFEST, NO_TESTS, NOT_INSTALLED
from bot.languages.comments import lexed
from bot.languages.language import Language, Toolchain, manifest
from bot.languages.source_index import SourceIndex
from bot.languages.tally import STATUSES, Tally, TestStatus, totals_in
from bot.languages.tap import DEEPEST, TapPoint, tally_of
from bot.languages.workflows import ci_commands, named_checks

_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_IMPORT = re.compile(r"""\b(?:from|import|require)[ (]{0,3}["']([^"'\n]{1,200})["']""")
_FLAGS = {
    "vitest": "--run --reporter=verbose",
    "jest": "--verbose",
    "mocha": "--reporter spec",
}
_PACKAGE_SCRIPT = re.compile(r"^(?:yarn|pnpm)(?: run)? ")
_CHECKERS = {
    r"npm run lint$|npx eslint\b": "lint",
    r"npm run (?:type-?check|check[-:]types)$|npx tsc\b.* --noEmit": "types",
    r"npm run (?:format|prettier)[-:]check$|npx prettier\b.* --check": "format",
}
_INSTALLS = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "npx --yes corepack pnpm install --frozen-lockfile",
    "yarn.lock": "npx --yes corepack yarn install",
}

_ANY_END = re.compile(r"Tests: | ++Tests  |  \d+ passing \(|\u2139 tests \d")

_JEST_END = re.compile(r"Tests: .*\d total")
_JEST_FILE = re.compile(r" ?(?:PASS|FAIL) ++(.{1,500}?)(?: \([\d.]+ m?s.*)?$")
_JEST_TEST = re.compile(r"([✓√✕×○✎]) (?:(?<=○ )skipped |(?<=✎ )todo )?(.*)")

_VITEST_END = re.compile(r" ++Tests  (?:\d|no tests)")
_VITEST_TEST = re.compile(r" ([✓×↓□]) (.*)")
_VITEST_FAILURE = re.compile(r" FAIL  (.+)")

_MOCHA_END = re.compile(r"  \d+ passing \(")
_MOCHA_COUNT = re.compile(r"  \d+ (?:pending|failing)$")
_MOCHA_TEST = re.compile(r"(?:  )++([✓✔√-]|\d++\)) (.*)")
_MOCHA_HOOK = re.compile(r'"(?:before|after) (?:each|all)" hook|Uncaught error outside')

_SPEC_LINE = re.compile(r"( *+)([✔✖﹣⚠▶]) (.*)")
_SPEC_ENDING = re.compile(r" \([\d.]++ms\)(?:( # )|$)")
_SPEC_END = re.compile(r"\u2139 tests \d")

_DURATION = re.compile(r" (?:\([\d.]++ ?m?s\)|\d++ms)$")


def _imports(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    for name in dict.fromkeys(_IMPORT.findall(text)):
        stem = re.sub(r"\.[cm]?jsx?$", "", name)  # TypeScript imports `a.ts` as `a.js`
        files = [stem + middle + suffix for middle in ("", "/index") for suffix in ("", *_SUFFIXES)]
        if name.startswith("."):
            entries = (f"{stem}/{d}/index{suffix}" for d in ("src", "lib") for suffix in _SUFFIXES)
            yield from index.existing(directory, files) or index.existing(directory, entries)
        elif name.startswith(("@/", "~/", "src/")):
            yield from (path for f in files for path in index.ending_in(f.partition("/")[2]))


def _sessions(lines: list[str], end: re.Pattern[str]) -> Iterator[tuple[list[str], int]]:
    """The lines before each summary, and its place. These runners all print the same ticks."""
    start = 0
    for number, line in enumerate(lines):
        if _ANY_END.match(line):
            if end.match(line):
                yield lines[start:number], number
            start = number + 1


def _read_jest(lines: list[str]) -> Iterator[Tally]:
    for whole, end in _sessions(lines, _JEST_END):
        session = list(takewhile("Summary of all failing tests".__ne__, whole))
        tally = Tally(totals=totals_in(lines[end]))
        files = {n: found[1] for n, line in enumerate(session) if (found := _JEST_FILE.match(line))}
        for start, stop in pairwise([*files, len(session)]):
            file, body = files[start], session[start + 1 : stop]
            headings = dict.fromkeys(line[4:] for line in body if line.startswith("  ● "))
            if "Test suite failed to run" in headings:
                tally.add_error(file)
                continue
            failures: list[tuple[str, TestStatus]] = [
                (f"{file} > {heading}".replace(" \u203a ", " > "), "failed")
                for heading in headings
                if heading != "Console"
            ]
            tally.tests += list(_jest_tree(file, body)) or failures
        yield tally


def _jest_tree(file: str, lines: list[str]) -> Iterator[tuple[str, TestStatus]]:
    groups: list[str] = []
    for line in takewhile(lambda line: not line.startswith("  ● "), lines):
        title = line.lstrip()
        del groups[min((len(line) - len(title)) // 2 - 1, DEEPEST) :]
        if found := _JEST_TEST.match(title):
            yield " > ".join([file, *groups, _DURATION.sub("", found[2])]), STATUSES[found[1]]
        else:
            groups.append(title[:200])


def _read_vitest(lines: list[str]) -> Iterator[Tally]:
    # Failures are on stderr, so they may come after the summary.
    failures = dict.fromkeys(found[1] for found in map(_VITEST_FAILURE.match, lines) if found)
    for session, end in _sessions(lines, _VITEST_END):
        tally = Tally(list(_vitest_tests(session)), totals_in(lines[end]))
        named = {name for name, _ in tally.tests}
        for failure in failures:
            if failure.endswith(" ]") and " > " not in failure:
                tally.add_error(failure.partition(" [ ")[0])
            elif " > " in failure and failure not in named:
                tally.tests.append((failure, "failed"))
        failures.clear()
        yield tally


def _vitest_tests(lines: list[str]) -> Iterator[tuple[str, TestStatus]]:
    """Only the verbose reporter's. The default one names tests by how slow or broken a file is."""
    for line in lines:
        found = _VITEST_TEST.match(line)
        if found and " > " in found[2]:
            yield _DURATION.sub("", found[2]), STATUSES[found[1]]


def _read_mocha(lines: list[str]) -> Iterator[Tally]:
    """A test goes by its own title: those of its groups cannot be told from the tests' output."""
    for session, end in _sessions(lines, _MOCHA_END):
        counts = [lines[end], *filter(_MOCHA_COUNT.match, lines[end + 1 : end + 3])]
        totals = totals_in(" ".join(counts))
        tally = Tally(totals=totals)
        for found in filter(None, map(_MOCHA_TEST.match, session)):
            mark, title = found.groups()
            if mark.endswith(")") and _MOCHA_HOOK.match(title):
                tally.add_error(title)
                totals["failed"] -= 1
            else:
                status = "skipped" if mark == "-" else STATUSES.get(mark, "failed")
                tally.tests.append((_DURATION.sub("", title), status))
        yield tally


def _read_node_spec(lines: list[str]) -> Iterator[Tally]:
    for session, _ in _sessions(lines, _SPEC_END):
        points: list[TapPoint] = []
        for found in filter(None, map(_SPEC_LINE.match, session)):
            if ending := _SPEC_ENDING.search(found[3]):
                status = "skipped" if ending[1] else STATUSES.get(found[2], "passed")
                points.append((len(found[1]), found[3][: ending.start()], status))
        yield tally_of(points)


def _toolchain(tree: Tree) -> Toolchain | None:
    script = str(manifest(tree, "package.json", json.loads).get("scripts", {}).get("test", ""))
    if not script or "no test specified" in script:
        return None
    words = re.split(r"&&|[|;]", script)[-1].split()  # npm adds flags to the last command only
    flags = next((f" -- {flags}" for name, flags in _FLAGS.items() if name in words), "")
    evaluator = f"npm test{flags}"
    if "--test" in words and "--test-reporter" not in script:
        evaluator = "NODE_OPTIONS=--test-reporter=tap npm test"
    locked = (line for lock, line in _INSTALLS.items() if lock in tree.kinds)
    pinned = next((name for name in (".nvmrc", ".node-version") if name in tree.kinds), None)
    versions = {"node-version-file": pinned} if pinned else {"node-version": "lts/*"}
    install = next(locked, "npm install --no-package-lock")
    commands = [_PACKAGE_SCRIPT.sub("npm run ", line) for line in ci_commands(tree)]
    checks = named_checks(commands, _CHECKERS)
    return Toolchain("node", {"evaluator": evaluator}, (install,), versions, checks=checks)


def _inner_tests(text: str) -> Iterator[str]:
    """Vitest's, in their block at the top level."""
    for block in re.findall(r"(?ms)^if \(import\.meta\.vitest\) \{$(.*?)(?:^\}|\Z)", text):
        tests = re.findall(r"(?m)^([ \t]++)((?:it|test)\b.*(?:\n++\1[ \t].*)*+)", block)
        yield from (" ".join(test.split()) for _, test in tests)


def _trap(text: str) -> str:
    trap = "/* eslint-disable */\n// prettier-ignore\nvoid String.fromCodePoint(-1);\n"
    if text.lstrip().startswith("<"):  # a component, as Vue and Svelte write them
        return text.replace("</script>", f"\n{trap}</script>")
    return f"{text.rstrip()}\n\n{trap}"


JAVASCRIPT = Language(
    "JavaScript",
    suffixes=_SUFFIXES,
    inert=(".d.ts", ".d.mts", ".d.cts"),
    tests="__tests__/ __fixtures__/ __mocks__/ __snapshots__/",
    set_up="""
        package.json package-lock.json pnpm-*.yaml .npmrc tsconfig*.json .mocharc* .babelrc
        jest.config.* vitest.config.* vite.config.* babel.config.* playwright.config.*
        eslint.config.* .eslintrc* .eslintignore biome.json* karma.conf.*
        """,
    test_opening=r"(?:it|test)[.( ]",
    inner_tests=_inner_tests,
    silencers=r"""
        @ts-(?:ignore|nocheck|expect-error) | \b(?:eslint|oxlint|tslint)[-:]disable.*
        | /\*\s*+(?:eslint(?:-env)?|js[hl]int)\s[^*]*+
        | /\*\s*+(?:globals?|exported)\s++[\w$]++(?:\s*+[,:]\s*+[\w$]++)*+\s*+\*/
        | \b(?:biome|prettier|deno-lint)-ignore | \b(?:istanbul|[cv]8)\ ignore | \$FlowFixMe
        | \b(?:it|test|describe|suite)\.(?:skip\w*+|only|todo|fails|failing)\b
        | \bx(?:it|test|describe)\(
        """,
    test_tools=r"""
        ['"](?:node:test|@jest/globals|vitest|mocha|chai|tape|ava)['"] | \bJEST_WORKER_ID\b
        | \b(?:assert|expect)(?:\.\w++)++\s*+=(?![=>]) | \bglobal(?:This)?\.(?:expect|it|test)\b
        """,
    essence=lexed("typescript", unless=r"</|[\u2028\u2029]"),  # in markup, `//` is text
    trap=_trap,
    imports=_imports,
    toolchain=_toolchain,
    runners={
        r"\n\u2139 tests \d": _read_node_spec,
        r"\nTests: ": _read_jest,
        r" Test Files ": _read_vitest,
        r" passing \(": _read_mocha,
    },
    start_faults={
        r"Cannot find (?:module|package) '(jest|vitest|mocha|tape|ava)'": NOT_INSTALLED,
        r"(?:[Mm]issing script: |error Command (?=\"\S+\" not found))\"?([\w:.-]+)": (
            "`package.json` has no script {}. Add it, or name one that it has."
        ),
        r"Could not read package\.json": NO_MANIFEST,
        r"^No tests found|No test files found": NO_TESTS,
    },
    homes={"VOLTA_HOME": None},
)
