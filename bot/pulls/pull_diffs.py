"""The pull request's change, as far as a run's roles are shown it."""

from collections.abc import Iterable

from bot.github.payloads import ChangedFile
from bot.markup import sharing
from bot.pulls.hidden_files import HiddenFiles
from bot.target.boundary import Boundary
from bot.target.generated import generated_among

DIFF_CHARACTERS = 60_000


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
    return sharing(DIFF_CHARACTERS, {p: text for p, text in patches.items() if p not in generated})
