"""Files that a request reaches without naming them: a file's tests, and what reviewers spoke of."""

from collections.abc import Iterable
from dataclasses import replace

from bot.config.schema import Options
from bot.git.files import Tree
from bot.languages.catalog import is_test
from bot.target.definition import EditRight, Target
from bot.target.from_failures import subject_of
from bot.target.protection import is_test_code
from bot.target.selection import fit_files

MOST_TEST_FILES = 5


def with_its_tests(target: Target, tree: Tree, options: Options, access: EditRight) -> Target:
    """For a request to add tests. Those that are named after one of its files are opened."""
    subjects = {subject_of(path) for path in target.paths if not is_test(path)}
    tests = [path for path in tree.kinds if subject_of(path) in subjects and is_test_code(path)]
    target = replace(target, wants_tests=True)
    return opening(target, tree, options, sorted(tests)[:MOST_TEST_FILES], access)


def opening(
    target: Target, tree: Tree, options: Options, paths: Iterable[str], access: EditRight
) -> Target:
    """Of what is protected, only tests are opened, and never those that `protect` lists."""
    wanted = [p for p in dict.fromkeys(paths) if p in tree.kinds and p not in target.paths]
    fitting, _ = fit_files(tree, options, wanted, tuple(filter(is_test, wanted)))
    return _with(target, dict.fromkeys(fitting, access), target.wants_tests)


def reopened(target: Target, earlier: Target) -> Target:
    """`target` takes the place of `earlier`, for the same request."""
    return _with(target, earlier.opened, earlier.wants_tests)


def _with(target: Target, opened: dict[str, EditRight], wants_tests: bool) -> Target:
    paths = tuple(dict.fromkeys((*target.paths, *opened)))
    return replace(
        target,
        kind="workspace" if wants_tests or len(paths) > 1 else target.kind,
        paths=paths,
        opened=target.opened | opened,
        wants_tests=wants_tests,
        left_out={path: why for path, why in target.left_out.items() if path not in opened},
    )
