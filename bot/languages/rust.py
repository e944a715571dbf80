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
from bot.languages.tally import STATUSES, Status, Tally, totals_in

_CARGO_BINARY = re.compile(r" ++(?:Running (unittests )?(\S++) \((.+)\)$|Doc-tests )")
_CARGO_START = re.compile(r"running \d+ tests?$")
_CARGO_TEST = re.compile(r"test (.+?) \.\.\. (ok|FAILED|ignored)\b|(\S++) --- (FAILED)$")
_CARGO_MODE = re.compile(r" - (?:should panic|compile fail|compile)$")
_DOC_LINE = re.compile(r" ?\(line (\d{1,9})\)$")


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
    return Toolchain("rust", scripts, install)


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
        yield Tally(incomplete=True)


def _cargo_prefix(found: re.Match[str]) -> str:
    is_unit, source, binary = found.groups()
    if not source:
        return "doc-test "
    return f"{binary.rpartition('/')[2].rpartition('-')[0] if is_unit else source}::"


def _cargo_binary(lines: list[str], prefix: str) -> Tally:
    tally = Tally()
    tests: list[tuple[str, int, Status]] = []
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
    return tally


RUST = Language(
    "Rust",
    (".rs",),
    set_up="cargo.toml build.rs .cargo/",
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
