"""Which files the generator may not touch, and which no role may see."""

import posixpath
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import PurePosixPath

from bot.config.schema import Options, is_promptfoo_config
from bot.errors import Refusal
from bot.git.files import Tree
from bot.languages.catalog import is_code_that_runs, is_set_up, is_test
from bot.target.definition import Target
from bot.target.patterns import compile_patterns
from bot.target.promptfoo_files import PromptfooFiles, files_of
from bot.target.promptfoo_prompts import has_written_prompts
from bot.target.scripts import paths_named_by, scripts_of

EARLIER = "earlier"  # in `output_dir`, with a numbered directory for each of a terminal's past runs
_OF_AN_EARLIER_RUN = re.compile(rf"(^|/){EARLIER}/\d+$")
_RECORD = re.compile(
    r"trajectory\.md|run\.json|(changes|tests)\.patch|candidates\.json|candidate-\d+[a-z]\.patch|"
    r"drafted-cases\.yaml|spending\.log|result(\.[^/]*)?"
    r"|iteration-\d+-(candidate(\.[^/]*)?|evidence\.json|rivals\.json)"
)

_DATA = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".parquet")
_ALL_TESTS = ("test", "tests", "spec")

_EVALUATOR_STEMS = "eval evaluate evaluator score scorer grade grader validate benchmark"
_EVALUATORS = compile_patterns(f"{stem}.*" for stem in _EVALUATOR_STEMS.split())


def is_harness(path: str) -> bool:
    """Whether `path` decides, by its name, if an evaluator passes. Editing it proves no gain."""
    return is_test(path) or is_set_up(path) or _EVALUATORS.match_file(path.lower())


def exempt_tests(target: Target) -> tuple[str, ...]:
    """The test files that the user named or asked to change. Their tests may change or go."""
    named = (*target.named, *(path for path, access in target.opened.items() if access == "edit"))
    return tuple(path for path in target.paths if is_test(path) and _is_named(path, named))


def is_test_code(path: str) -> bool:
    """Tests, as against their data, and the files that a runner loads before all of them."""
    name = posixpath.basename(path).lower()
    is_loaded_first = name.startswith(("conftest.", "__init__.")) or is_set_up(path)
    return is_test(path) and is_code_that_runs(path) and not is_loaded_first


def is_record(path: str, output_dir: str) -> bool:
    directory, name = posixpath.split(path)
    homes = {directory or ".", _OF_AN_EARLIER_RUN.sub("", directory) or "."}
    return output_dir in homes and bool(_RECORD.fullmatch(name))


class Protection:
    def __init__(
        self, options: Options, named: Collection[str] = (), tree: Tree | None = None
    ) -> None:
        """Without the `tree`, it knows nothing of the files that a promptfoo config refers to."""
        self._options = options
        self._named = named
        self._tree = tree
        self._protect = compile_patterns(options.protect)
        self._holdout = compile_patterns(options.holdout_paths)
        checking = [*options.scripts]
        if options.application:
            checking.remove(options.application)
        # Only the config can say that a script is the thing to tune, and not what checks it.
        spelled_out = {pattern.lstrip("/") for pattern in options.paths}
        self._scripts = scripts_of(checking, options.workspace) - spelled_out
        self._only_holdout_uses = _only_the_holdout_uses(options, self._scripts, named)
        self.promptfoo = options.promptfoo if tree else None
        self._referred = PromptfooFiles()
        if tree and options.promptfoo:
            self._referred = files_of(tree, options.promptfoo)
        self._prompts = {*self._referred.prompts, *spelled_out, *named}
        # Another profile's promptfoo config is held out, and its tests may be in other files.
        self._their_tests: set[str] = set()
        if tree and options.holdout_paths:
            for config in filter(self._holdout.match_file, filter(is_promptfoo_config, tree.kinds)):
                with suppress(Refusal):  # one that cannot be read stops only the runs that use it
                    self._their_tests |= files_of(tree, config).tests

    def is_cases(self, path: str) -> bool:
        # On macOS, the config's spelling opens the file even where git's has other capitals.
        return path.casefold() == (self._options.cases_file or "").casefold()

    def is_holdout(self, path: str) -> bool:
        return self._holdout.match_file(path) or path in self._their_tests

    def hides(self, path: str) -> bool:
        is_held_out = self.is_holdout(path) or self._only_holdout_uses(path)
        is_held_out = is_held_out or path in self._referred.grading
        return is_held_out or self.is_cases(path) or is_record(path, self._options.output_dir)

    def reason(self, path: str, is_new: bool = False) -> str | None:
        """Why `path` may not change, worded to follow "it is"; or None."""
        if path.lower().startswith(".github/"):
            return "under `.github/`"
        if self.promptfoo and (why := self._reason_with_promptfoo(path)):
            return why
        if self.is_cases(path) and not self.promptfoo:
            return "the `cases` file"
        if self.hides(path) and path != self.promptfoo:
            is_ours = is_record(path, self._options.output_dir)
            return "one of Simmer's records" if is_ours else "held out"
        if self._protect.match_file(path):
            return "listed in `protect`"
        if path in self._scripts:
            return "run by one of the config's scripts, and not spelled out in `paths`"
        is_open = _is_named(path, self._named) or (is_new and is_test_code(path))
        if self._options.has_checks and is_harness(path) and not is_open:
            return "part of the tests or their set-up"
        return None

    def _reason_with_promptfoo(self, path: str) -> str | None:
        """Code is no prompt: it runs beside the tests."""
        if self._tree and path == self.promptfoo:
            text = self._tree.read([path])[path].decode(errors="replace")
            return None if has_written_prompts(text) else "a config with no prompt's text in it"
        if path in self._referred.grading:
            return "a part of promptfoo's tests"
        if is_code_that_runs(path):
            return "code, and with promptfoo only the prompts' words change"
        is_prompt = path in self._prompts
        return None if is_prompt else "not one of the config's prompts, nor spelled out in `paths`"


def _is_named(path: str, named: Collection[str]) -> bool:
    """Naming a test, or a directory of tests, makes it a target. Naming `src` does not."""
    directories = (str(parent) for parent in PurePosixPath(path).parents)
    return path in named or any(name in named and is_harness(f"{name}/") for name in directories)


def holdout_files(other: Options, own: Options) -> set[str]:
    """What only the holdout of another profile runs or names, unless this one needs it too."""
    named = paths_named_by([other.holdout], other.workspace) - {it.strip("/") for it in own.paths}
    hides = Protection(other).hides
    needed = paths_named_by(own.scripts, own.workspace)
    return {path for path in named - needed if hides(path) or hides(f"{path}/test_")}


def _only_the_holdout_uses(
    options: Options, scripts: set[str], named: Collection[str]
) -> Callable[[str], bool]:
    """What `holdout` runs, and the tests and data that it names, unless another script does."""
    shared = (options.setup, options.validator, *options.evaluators.values(), options.score)
    own_scripts = scripts - scripts_of(shared, options.workspace)
    spelled_out = {pattern.strip("/") for pattern in options.paths}
    mentioned = paths_named_by([options.holdout], options.workspace) - spelled_out - {*named}
    own = {path for path in mentioned if posixpath.basename(path) not in _ALL_TESTS}
    of_others = paths_named_by(shared, options.workspace)

    def uses(path: str) -> bool:
        if path in own_scripts or not own:
            return path in own_scripts
        places = {path, *map(str, PurePosixPath(path).parents)}
        is_own = bool(places & own) and not places & of_others
        return is_own and (is_test(path) or path.lower().endswith(_DATA))

    return uses
