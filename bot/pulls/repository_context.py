"""What a new run's roles are given from the repository, beside the target."""

from collections.abc import Iterable
from dataclasses import replace

from bot.config.schema import Options
from bot.git.files import Files, Tree, as_text
from bot.github.payloads import ChangedFile
from bot.markup import head_and_tail
from bot.pulls.hidden_files import HiddenFiles
from bot.target.boundary import Boundary
from bot.target.generated import generated_among
from bot.target.guides import GUIDE_CHARACTERS, guide_paths
from bot.target.view import View

DIFF_CHARACTERS = 60_000
_LEAST_SHARE = 500  # characters, under which a part of a text is of no use


def pull_diffs(
    changed: Iterable[ChangedFile], boundary: Boundary, hidden: HiddenFiles
) -> dict[str, str]:
    """The target's first. A file that was added to it is its own diff, so a header is enough."""

    def is_repeat(file: ChangedFile) -> bool:
        return file.status == "added" and file.filename in boundary.paths

    patches = {
        file.filename: file.patch.partition("\n")[0] if is_repeat(file) else file.patch
        for file in sorted(changed, key=lambda file: file.filename not in boundary.paths)
        if file.patch and not hidden.include(file)
    }
    generated = generated_among(boundary.tree, list(patches)) - {*boundary.paths}
    return _within(DIFF_CHARACTERS, {p: text for p, text in patches.items() if p not in generated})


def style_guides(
    trusted: Tree, options: Options, boundary: Boundary, hidden: HiddenFiles
) -> dict[str, str]:
    found = guide_paths(trusted, options.guides)
    wanted = [path for path in found if path not in hidden and path not in boundary.paths]
    return _within(GUIDE_CHARACTERS, View(replace(boundary, tree=trusted), {}).texts(wanted))


def base_copies(base: Tree, paths: Iterable[str]) -> Files:
    return {path: as_text(path, data) for path, data in base.read(paths).items()}


def _within(room: int, texts: dict[str, str]) -> dict[str, str]:
    """As many as can have a useful share. Short ones stay whole, and long ones share the rest."""
    kept = dict(list(texts.items())[: room // _LEAST_SHARE])
    for done, path in enumerate(sorted(kept, key=lambda path: len(kept[path]))):
        kept[path] = head_and_tail(kept[path], room // (len(kept) - done))
        room -= len(kept[path])
    return kept
