"""Turns an order, the config and the files on disk into a new run. Costs no model call."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from bot.config.layers import every_profile
from bot.config.schema import DRAFTED, Config, Options, find_name
from bot.errors import Refusal, did_you_mean
from bot.evaluate.detect_evaluator import needs_tests
from bot.git.local_tree import LocalTree, git_root
from bot.hosts.place import Place
from bot.hosts.starting import start, with_tests_asked_for
from bot.loop.wiring import Host
from bot.markup import first_few
from bot.model.providers import connect
from bot.model.transport import Transport
from bot.run.candidate import digest
from bot.run.permissions import WHERE_TESTS_GO, asks_to_add_tests
from bot.run.state import Run
from bot.sandbox.paths import secret_paths
from bot.secret_files import is_credential
from bot.settings import Settings
from bot.stored.format import parse_run
from bot.target.boundary import Boundary, open_boundary
from bot.target.guides import USUAL_FOLDERS, guide_paths, has_usual_name
from bot.target.protection import EARLIER, is_test_code
from bot.target.selection import Wanted, choose_profile, choose_target, matching
from bot.terminal.check import find_config, read_config
from bot.terminal.order import LocalOrder


@dataclass(frozen=True)
class Project:
    root: Path
    config: Config
    settings: Settings
    environ: Mapping[str, str]
    transport: Transport | None = None  # by default the settings give it

    def output_dirs(self) -> list[str]:
        """The top level's, and then each profile's."""
        return [options.output_dir for options in every_profile(self.config).values()]

    def private_paths(self) -> list[Path]:
        """Simmer's own secrets, and the records that tell of holdouts and held-back cases."""
        records = product({*self.output_dirs()}, (EARLIER, "run.json", "iteration-*.json"))
        found = (path for folder, pattern in records for path in (self.root / folder).glob(pattern))
        return [*secret_paths(self.settings), *found]

    def tree(self, named: Sequence[str]) -> LocalTree:
        return LocalTree(self.root, named, self.private_paths())

    def host(self, scratch: Path) -> Host:
        return Host(
            settings=self.settings,
            environ=self.environ,
            transport=lambda: self.transport or connect(self.settings, in_terminal=True),
            scratch=scratch,
            installed=self.root,
        )

    def place(self, selection: "Selection") -> Place:
        profile, keys = selection.profile, selection.keys
        return Place(config=self.config, settings=self.settings, profile=profile, keys=keys)


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What an order came to, in terms that hold in any directory of the project."""

    paths: tuple[str, ...]  # with none, the profile's
    profile: str | None
    keys: Mapping[str, object]


@dataclass(frozen=True)
class LocalRun:
    run: Run
    boundary: Boundary
    selection: Selection


def open_project(
    path: Path, config: Path | None, settings: Settings, environ: Mapping[str, str]
) -> Project:
    root = _root_of(path)
    file = config or find_config(root)
    return Project(root, read_config(file) if file else Config(), settings, environ)


def with_new_tests_as_words(order: LocalOrder, root: Path) -> LocalOrder:
    """Beside files that exist, the name of a test file that does not says where tests are to go."""
    full = {name: Path(name).resolve() for name in order.paths if not os.path.lexists(name)}
    inside = {name: it.relative_to(root) for name, it in full.items() if it.is_relative_to(root)}
    new = {name: str(path) for name, path in inside.items() if is_test_code(str(path))}
    others = [name for name in order.paths if name not in new]
    if not (new and others and asks_to_add_tests(order.guidance)):
        return order
    where = f"{WHERE_TESTS_GO} {first_few(list(new.values()), len(new))}."
    return replace(order, paths=others, guidance=f"{order.guidance.rstrip('. ')}. {where}")


def select(order: LocalOrder, project: Project) -> Selection:
    root, config, keys = project.root, project.config, located_keys(order, project.root)
    if name := len(order.paths) == 1 and find_name(order.paths[0], config.profiles):
        return Selection(paths=(), profile=name, keys=keys)
    paths = tuple(dict.fromkeys(_relative(Path(path), root) for path in order.paths))
    wanted = Wanted(paths, needs_evaluator=needs_tests(order.guidance))
    profile = choose_profile(config, wanted, LocalTree(root, paths))
    return Selection(paths=paths, profile=profile, keys=keys)


def located_keys(order: LocalOrder, root: Path) -> dict[str, object]:
    """A flag's path starts at the working directory, and a key's at the root."""
    keys = dict(order.keys)
    if cases := str(keys.get("cases", "")):
        is_drafted = cases.lower() == DRAFTED
        keys["cases"] = DRAFTED if is_drafted else _relative(Path(cases), root, "file")
    return keys


def named_files(root: Path, given: Sequence[str], options: Options) -> Sequence[str]:
    """These count even if git does not track them."""
    paths = given or matching(options, LocalTree(root, ["."]).kinds)
    return [*paths, *filter(None, [options.cases_file]), *_guides(root, options)]


def _guides(root: Path, options: Options) -> list[str]:
    """Only patterns call for a walk of the whole project. `.gitignore` holds either way."""
    if options.guides:
        return guide_paths(LocalTree(root, ["."]), options.guides)
    nearby = (folder + it.name for folder in USUAL_FOLDERS for it in (root / folder).glob("*"))
    usual = filter(has_usual_name, nearby)
    return [path for path in usual if path in LocalTree(root, ()).files_under(path)]


def new_run(project: Project, selection: Selection, words: str = "") -> LocalRun:
    place = project.place(selection)
    options, notices = place.options()
    tree = project.tree(named_files(project.root, selection.paths, options))
    wanted = Wanted(selection.paths, selection.profile, is_every_match=not selection.paths)
    target = with_tests_asked_for(choose_target(tree, options, wanted), tree, options, words)
    boundary = open_boundary(target, options, tree)
    names_files = selection.paths not in ((), (".",))
    run = start(place, options, target, boundary, words, names_files=names_files, trusted=tree)
    run = _after_earlier_misses(run, project.root / options.output_dir / "run.json")
    return LocalRun(run.noting(*notices, _withheld(tree, options, selection)), boundary, selection)


def _after_earlier_misses(run: Run, record: Path) -> Run:
    """Starting again from the same seed is one more try at the same held-back cases."""
    try:
        last = parse_run(record.read_bytes()).run if record.is_file() else run
    except Refusal as error:
        return run.noting(f"The last run's record could not be read. {error}")
    is_a_retry = digest(run.original) in {one.digest for one in last.candidates}
    return replace(run, held_back_misses=last.held_back_misses) if is_a_retry else run


def _withheld(tree: LocalTree, options: Options, selection: Selection) -> str | None:
    """Names the secrets that the target or the scripts' copy would otherwise have had."""
    if options.scripts:
        paths = tree.withheld(".")
    elif selection.paths:
        directories = (name for name in selection.paths if name not in tree.kinds)
        paths = [path for name in directories for path in tree.withheld(name)]
    else:
        paths = matching(options, tree.withheld("."))
    if not paths:
        return None
    paths.sort(key=lambda path: not is_credential(path))
    return (
        f"Left out, as untracked files that may hold secrets: {first_few(paths, 8)}. "
        "To let Simmer use one, name it or `git add` it."
    )


def _root_of(path: Path) -> Path:
    """The path's repository; or else this directory; or, for a path outside it, the path's own."""
    cwd = Path.cwd()
    if not path.exists():
        return git_root(cwd) or cwd
    directory = (path if path.is_dir() else path.parent).resolve()
    return git_root(directory) or (cwd if directory.is_relative_to(cwd) else directory)


def _relative(path: Path, root: Path, kinds: str = "file, directory or profile") -> str:
    if not os.path.lexists(path):
        hint = did_you_mean(str(path), map(str, path.parent.glob("*")))
        raise Refusal(f"There is no {kinds} `{path}`.{hint}")
    # The last part is not resolved, so that a symbolic link is refused as one.
    full = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
    if not full.is_relative_to(root):
        raise Refusal(f"`{path}` is outside `{root}`. Refine one project at a time.")
    return full.relative_to(root).as_posix()
