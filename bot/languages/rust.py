"""Rust, with cargo."""

import re
import tomllib
from collections.abc import Iterator
from itertools import pairwise

from bot.git.files import Tree
from bot.languages.advice import INSTALL, NO_MANIFEST
from bot.languages.comments import lexed
from bot.languages.language import Language, Toolchain, manifest
from bot.languages.source_index import SourceIndex
from bot.languages.tally import STATUSES, Tally, TestStatus, totals_in
from bot.languages.workflows import ci_commands, named_checks

_CARGO_BINARY = re.compile(r" ++(?:Running (unittests )?(\S++) \((.+)\)$|Doc-tests )")
_CARGO_START = re.compile(r"running \d+ tests?$")
_CARGO_TEST = re.compile(r"test (.+?) \.\.\. (ok|FAILED|ignored)\b|(\S++) --- (FAILED)$")
_CARGO_MODE = re.compile(r" - (?:should panic|compile fail|compile)$")
_DOC_LINE = re.compile(r" ?\(line (\d{1,9})\)$")
_TOKEN = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|[bc]?r(\#*+)".*?(?:"\1|\Z)|"(?:\\.|[^"\\])*+"?"""
    r"|'(?:\\.[^'\n]{0,9}|[^'\\])'|\w++|\S",
    re.DOTALL,
)
_FOR_TESTS = re.compile(r"\# \[ (?:(?:\w+ : : )?(?:rs)?test\b|cfg \( (?:all \( )?test\b)")
_OPENING = re.compile(r"(?:\# (?:! )?\[ [^\]]*+\] )*+(?:pub (?:\( \w+ \) )?)?(\w*)")
_DOC_COMMENT = re.compile(r"(?m)^[ \t]*+//[/!](.*)")
_FENCED = re.compile(r"(?ms)^ *+```([^\n]*+)\n(.*?)^ *+```")
_IS_RUN = re.compile(r"(?:rust|should_panic|no_run|compile_fail|edition\d+|E\d+|[, ])*+")


def _inner_tests(text: str) -> Iterator[str]:
    """Doc-tests, and all that is compiled only for tests, since a helper may hold the assertion."""
    for kind, body in _FENCED.findall("\n".join(_DOC_COMMENT.findall(text))):
        if _IS_RUN.fullmatch(kind):
            yield " ".join([*kind.split(), *body.split()])
    tokens = (it[0] for it in _TOKEN.finditer(text) if not it[0].startswith(("//", "/*")))
    item: list[str] = []
    depth, modules = 0, [False]  # whether each open module is for tests
    for token in tokens:
        item.append(token)
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        opens_a_module = depth == 1 and token == "{" and item[-3:-2] == ["mod"]
        if not (opens_a_module or (depth <= 0 and token in (";", "}"))):
            continue
        whole, opening = " ".join(item), _OPENING.match(" ".join(item))
        assert opening is not None
        is_test = modules[-1] or bool(_FOR_TESTS.search(opening[0]))
        if is_test and opening[1] not in ("use", "extern", ""):
            yield whole
        modules = [*modules, is_test] if opens_a_module else modules[: depth or None] or [False]
        item, depth = [], 0


def _imports(index: SourceIndex, directory: str, text: str) -> Iterator[str]:
    """The crate's modules that the file speaks of, and the crate's root."""
    crate = re.sub(r"(?:^|(?<=/))(?:src|tests|benches)(?:/.*)?$", "src", directory, count=1)
    yield from index.existing(crate, ["lib.rs", "main.rs"])
    for pair in dict.fromkeys(re.findall(r"(?:\bmod |::)(\w++)|\b(\w++)(?=::)", text)):
        module = "".join(pair)
        for file in (f"{module}.rs", f"{module}/mod.rs"):
            yield from index.ending_in(file, lambda p: p.startswith((crate, directory)))


def _toolchain(tree: Tree) -> Toolchain | None:
    if "Cargo.toml" not in tree.kinds:
        return None
    is_workspace = "workspace" in manifest(tree, "Cargo.toml", tomllib.loads)
    test = "cargo test --workspace" if is_workspace else "cargo test"
    scripts = {"setup": f"{test} --no-run || true", "evaluator": f"{test} --no-fail-fast"}
    is_pinned = {"rust-toolchain", "rust-toolchain.toml"} & tree.kinds.keys()
    install = ("rustup toolchain install", "cargo fetch") if is_pinned else ("cargo fetch",)
    checkers = {r"cargo clippy\b": "lint", r"cargo fmt\b.* --check": "format"}
    return Toolchain("rust", scripts, install, checks=named_checks(ci_commands(tree), checkers))


def _read_cargo(lines: list[str]) -> Iterator[Tally]:
    # The binaries are named on stderr and their tests on stdout, so only their order links them.
    prefixes = (_cargo_prefix(found) for line in lines if (found := _CARGO_BINARY.match(line)))
    starts = [number for number, line in enumerate(lines) if _CARGO_START.match(line)]
    for start, end in pairwise([*starts, len(lines)]):
        tally = _cargo_binary(lines[start:end], next(prefixes, ""))
        if tally.tests or tally.totals is not None:
            yield tally
    has_failed = any(line.startswith("error: test failed") for line in lines)
    if has_failed and not any(re.match(r"error: \d+ targets? failed", line) for line in lines):
        yield Tally(stopped=True)


def _cargo_prefix(found: re.Match[str]) -> str:
    is_unit, source, binary = found.groups()
    if not source:
        return "doc-test "
    return f"{binary.rpartition('/')[2].rpartition('-')[0] if is_unit else source}::"


def _cargo_binary(lines: list[str], prefix: str) -> Tally:
    tally = Tally()
    tests: list[tuple[str, int, TestStatus]] = []
    for line in lines:
        if line.startswith("test result: "):
            tally.totals = totals_in(line)
            break
        if found := _CARGO_TEST.match(line):
            name = _CARGO_MODE.sub("", found[1] or found[3])
            place = _DOC_LINE.search(name)
            status = STATUSES[(found[2] or found[4]).lower()]
            tests.append((_DOC_LINE.sub("", name), int(place[1]) if place else 0, status))
    # An edit moves a doc-test's line, and leaves its place among the item's other doc-tests.
    tally.tests = [(prefix + name, status) for name, _, status in sorted(tests)]
    if tally.totals is None:
        tally.add_error(f"{prefix}(crashed)")
        tally.stopped = True
    return tally


RUST = Language(
    "Rust",
    (".rs",),
    set_up="cargo.toml build.rs .cargo/",
    test_opening=r"(?:async )?fn ",
    inner_tests=_inner_tests,
    silencers=r"""
        \#!?\[\s*+(?:ignore|rustfmt::skip|coverage\(off|(?:allow|expect)\([^)]*+\))
        | \bcfg!?\(not\(test\) | \bcfg!\(test\) | \bcfg_attr\([^\]]*\b(?:ignore|allow)\b
        """,
    essence=lexed("rust"),  # doc comments count as code, since they hold tests and help texts
    imports=_imports,
    toolchain=_toolchain,
    runners={r"\nrunning \d": _read_cargo},
    start_faults={
        r"could not find `Cargo\.toml`": NO_MANIFEST,
        r"^error: no such command: `([^`\n]+)`": f"cargo has no subcommand {{}}. {INSTALL}",
        r"rustup could not choose a version|no default toolchain"
        r"|toolchain '\S+' is not installed": (
            "rustup has no toolchain to use. Run `rustup default stable` before Simmer starts."
        ),
    },
    homes={"RUSTUP_HOME": ".rustup"},
    choices=("RUSTUP_TOOLCHAIN",),
    offline={"CARGO_NET_OFFLINE": "true"},
)
