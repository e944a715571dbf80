"""Rust, with cargo."""

import re
import tomllib
from collections.abc import Iterator

from bot.git.files import Tree
from bot.languages.comments import lexed
from bot.languages.language import Language, Toolchain, manifest
from bot.languages.source_index import SourceIndex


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


RUST = Language(
    "Rust",
    (".rs",),
    set_up="cargo.toml build.rs .cargo/",
    essence=lexed("rust"),  # doc comments count as code, since they hold tests and help texts
    imports=_imports,
    toolchain=_toolchain,
)
