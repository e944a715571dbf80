"""JavaScript and TypeScript, with whatever `npm test` runs."""

import json
import re
from collections.abc import Iterator

from bot.git.files import Tree
from bot.languages.comments import lexed
from bot.languages.language import Language, Toolchain, manifest
from bot.languages.source_index import SourceIndex

_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_IMPORT = re.compile(r"""\b(?:from|import|require)[ (]{0,3}["']([^"'\n]{1,200})["']""")
_FLAGS = {
    "vitest": "--run --reporter=verbose",
    "jest": "--verbose",
    "mocha": "--reporter spec",
}
_INSTALLS = {
    "package-lock.json": "npm ci",
    "pnpm-lock.yaml": "npx --yes corepack pnpm install --frozen-lockfile",
    "yarn.lock": "npx --yes corepack yarn install",
}


def _imports(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    for name in dict.fromkeys(_IMPORT.findall(text)):
        stem = re.sub(r"\.[cm]?jsx?$", "", name)  # TypeScript imports `a.ts` as `a.js`
        files = [stem + middle + suffix for middle in ("", "/index") for suffix in ("", *_SUFFIXES)]
        if name.startswith("."):
            entries = (f"{stem}/{d}/index{suffix}" for d in ("src", "lib") for suffix in _SUFFIXES)
            yield from index.existing(directory, files) or index.existing(directory, entries)
        elif name.startswith(("@/", "~/", "src/")):
            yield from (path for f in files for path in index.ending_in(f.partition("/")[2]))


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
    return Toolchain("node", {"evaluator": evaluator}, (install,), versions)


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
    essence=lexed("typescript", unless=r"</|[\u2028\u2029]"),  # in markup, `//` is text
    imports=_imports,
    toolchain=_toolchain,
)
