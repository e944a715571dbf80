"""The edge of a target: what a candidate may change, add and delete."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot import limits
from bot.config.schema import Options
from bot.errors import Refusal, SimmerError
from bot.git.files import Files, Tree, as_text, changed_paths, is_json, lines_of, plain
from bot.markup import first_few, printable
from bot.target import promptfoo_prompts
from bot.target.definition import Target
from bot.target.patterns import compile_patterns
from bot.target.protection import Protection, is_test_code
from bot.target.sections import Sections, open_parts, open_ranges
from bot.target.weakening import interrupted_test, lost_line

# Also the spellings that Windows and macOS take for `.git`.
_GIT_DIRECTORY = re.compile(r"(\.git|git~1)[. ]*(:.*)?", re.IGNORECASE)
_IGNORED_BY_HFS = re.compile("[\u200c-\u200f\u206a-\u206f\ufeff]")


class OutOfBounds(SimmerError):
    """A path or a change that is not the target's."""


def normalise(path: str) -> str:
    pure = PurePosixPath(path)
    if (
        pure.is_absolute()
        or not pure.parts
        or printable(path) != path
        or re.search(r"[\n\\]", path)
        or any(part == ".." or len(part.encode()) > 255 for part in pure.parts)
        or any(_GIT_DIRECTORY.fullmatch(_IGNORED_BY_HFS.sub("", part)) for part in pure.parts)
    ):
        raise OutOfBounds(f"`{path}` is not a relative path inside the repository")
    return str(pure)


def is_under(path: str, directory: str) -> bool:
    return directory == "." or path.startswith(f"{directory}/")


@dataclass(frozen=True)
class Boundary:
    tree: Tree
    protection: Protection
    original: Files
    paths: Sequence[str]
    directories: Sequence[str]  # where files may be added; none for a single file
    patterns: Sequence[str]  # if there are any, an added file must match one
    sections: Mapping[str, Sections]
    may_nest: bool = True
    may_add_tests: bool = False  # as new files, wherever tests are
    growing: Collection[str] = ()  # test files that may only be added to

    @property
    def only_path(self) -> str | None:
        """The file that every edit is to, if there is no other and none may be added."""
        is_alone = len(self.paths) == 1 and not (self.directories or self.may_add_tests)
        return self.paths[0] if is_alone else None

    def shown(self, files: Files) -> Files:
        """As a role may see them."""
        return promptfoo_prompts.shown(files, self.protection.promptfoo)

    def check_write(self, path: str) -> None:
        if reason := self.protection.reason(path, self._is_a_new_test(path)):
            raise OutOfBounds(f"`{path}` may not change: it is {reason}")
        if self._is_a_new_test(path):
            check_vacant(self.tree, path)
        elif path not in self.paths:
            self._check_addition(path)

    def check_delete(self, path: str) -> None:
        self.check_write(path)
        if not self.directories or path in self.sections:
            raise OutOfBounds(f"`{path}` may be edited but not deleted")

    def check_whole(self, candidate: Files) -> None:
        """Also the check on a candidate that is read back from a run branch."""
        for path in changed_paths(self.original, candidate):
            (self.check_write if path in candidate else self.check_delete)(normalise(path))
            if any(str(parent) in candidate for parent in PurePosixPath(path).parents):
                raise OutOfBounds(f"`{path}` would lie inside a file")
        for path in self.growing:
            if line := lost_line(self.original[path], candidate.get(path, "")):
                raise OutOfBounds(f"tests may only be added to `{path}`, so keep {line[:80]!r}")
            if line := interrupted_test(self.original[path], candidate.get(path, "")):
                raise OutOfBounds(f"add a test of its own to `{path}`, not lines to {line[:80]!r}")
        config = self.protection.promptfoo
        if config and (why := promptfoo_prompts.edit_failure(self.original, candidate, config)):
            raise OutOfBounds(why)
        for path in self.sections:
            if self.in_scope(path, candidate[path]) is None:
                raise OutOfBounds(f"only the open sections of `{path}` may change")
        if not any(plain(text).strip() for text in candidate.values()):
            raise OutOfBounds("nothing would be left of the artifact")
        size = sum(len(text.encode()) for text in candidate.values())
        if len(candidate) > limits.TARGET_FILES or size > limits.TARGET_BYTES:
            raise OutOfBounds("the workspace would be over its size limit")

    def in_scope(self, path: str, text: str) -> list[str] | None:
        if path not in self.sections:
            return [plain(text)]
        return open_parts(self.original[path], self.sections[path], text)

    def open_ranges(self, path: str, text: str) -> list[tuple[int, int]]:
        """The lines of a candidate's `text` that may change: half-open, counted from zero."""
        if path not in self.sections:
            return [(0, len(lines_of(plain(text))))]
        return open_ranges(self.original[path], self.sections[path], text)

    def size(self, candidate: Files) -> int:
        """In characters, of the part that may change. Added tests are no growth."""
        candidate = self.shown(candidate)
        paths = (p for p in candidate if p not in self.growing and not self._is_a_new_test(p))
        parts = (self.in_scope(path, candidate[path]) or [] for path in paths)
        return sum(len(part) for of_file in parts for part in of_file)

    def _is_a_new_test(self, path: str) -> bool:
        return self.may_add_tests and path not in self.tree.kinds and is_test_code(path)

    def _check_addition(self, path: str) -> None:
        parents = list(map(str, PurePosixPath(path).parents))
        inside = any(
            parent in self.directories for parent in parents[: None if self.may_nest else 1]
        )
        matches = not self.patterns or compile_patterns(self.patterns).match_file(path)
        if not (inside and matches) or PurePosixPath(path).name.lower().startswith(".git"):
            raise OutOfBounds(f"`{path}` is outside the target{self._hint()}")
        check_vacant(self.tree, path)

    def _hint(self) -> str:
        """A small model may give the tag around a file as its path."""
        return f"; `path` can be {first_few(self.paths, 5)}" if self.paths else ""


def open_boundary(target: Target, options: Options, tree: Tree, pasted: str = "") -> Boundary:
    has_json = options.has_checks or any(map(is_json, target.paths))
    if isinstance(options.output_contract, dict) and not has_json:
        raise Refusal(
            "`output_contract` is a JSON Schema, but the target has no `.json` file and no script "
            "prints JSON. Add `validate` or `evaluator`, or describe the contract in words."
        )
    if target.kind == "pasted":
        original = {target.paths[0]: pasted}
    else:
        original = {path: as_text(path, data) for path, data in tree.read(target.paths).items()}
    return Boundary(
        tree=tree,
        protection=Protection(options, target.unprotected, tree),
        original=original,
        paths=target.paths,
        directories=() if options.promptfoo else target.directories,
        patterns=() if target.named else options.paths,
        sections=target.sections,
        may_nest=target.may_nest,
        may_add_tests=target.wants_tests or (target.kind == "workspace" and options.has_checks),
        growing=[path for path, access in target.opened.items() if access == "add"],
    )


def check_vacant(tree: Tree, path: str) -> None:
    """A new file can be made at `path` without replacing anything or following a link."""
    if tree.exists(path) or any(is_under(other, path) for other in tree.kinds):
        raise OutOfBounds(f"`{path}` already exists")
    for parent in map(str, PurePosixPath(path).parents):
        if kind := tree.kinds.get(parent):
            raise OutOfBounds(f"`{path}` would lie inside `{parent}`, which is a {kind.value}")
