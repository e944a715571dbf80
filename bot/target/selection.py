"""Chooses the files to refine, and the profile that applies to them."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bot import limits
from bot.config.layers import options_for
from bot.config.measuring import measures_otherwise
from bot.config.schema import Config, Options
from bot.errors import Refusal
from bot.git.files import EntryType, NotText, Tree, as_text, plain
from bot.target.boundary import OutOfBounds, check_vacant, is_under, normalise
from bot.target.definition import Target
from bot.target.generated import generated_among, has_banner
from bot.target.patterns import compile_patterns
from bot.target.promptfoo_files import files_of
from bot.target.protection import Protection

# Known without reading them. They do not count towards the limit on files.
_BINARY = re.compile(
    r"\.(png|jpe?g|gif|webp|avif|heic|ico|bmp|tiff?|psd|pdf|mp[34]|mov|webm|wav|ogg|woff2?|[ot]tf"
    r"|eot|zip|gz|xz|jar|wasm|docx|xlsx|pptx|parquet)$",
    re.IGNORECASE,
)
_GENERATED = "a lock file or generated"


@dataclass(frozen=True)
class Wanted:
    """What was asked for. With no paths and no profile, it is the changed files."""

    paths: tuple[str, ...] = ()
    profile: str | None = None
    changed: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()  # those of `changed` that were renamed and nothing more
    is_every_match: bool = False  # of the options' patterns, where nothing counts as changed
    needs_evaluator: bool = False  # as "make the tests pass" does

    @property
    def edited(self) -> list[str]:
        moved = set(self.moved)
        return [path for path in self.changed if path not in moved]


def choose_profile(config: Config, wanted: Wanted, tree: Tree) -> str | None:
    if wanted.profile is not None:
        return wanted.profile
    paths = [*wanted.paths, *_named_files(tree, wanted.paths)] or wanted.edited
    matches = (name for name, it in _with_own_files(config).items() if matching(it, paths))
    if not wanted.needs_evaluator:
        return next(matches, None)
    matched = list(matches)
    able = [name for name in config.profiles if options_for(config, name).evaluator]
    choices = [name for name in matched if name in able]
    # Failing that, the top level's evaluator; then a profile in whose workspace something changed.
    if not config.evaluator:
        near = [name for name in able if _holds_any(config.profiles[name].workspace, paths)]
        choices += [*near, *able, *matched]
    return next(iter(choices), None)


def other_profiles(
    config: Config, own: Options, paths: Sequence[str], allowed: Callable[[str | None], Options]
) -> dict[str, Options]:
    """Those that cover one of `paths`, and measure otherwise. `allowed` gives one's options."""
    chosen = (matching(options, paths) for options in _with_own_files(config).values())
    rest = {*paths}.difference(*chosen)
    found = {name: allowed(name) for name, it in _with_files(config).items() if matching(it, paths)}
    if matching(options_for(config, None), rest):
        found["(top level)"] = allowed(None)
    return {name: options for name, options in found.items() if measures_otherwise(options, own)}


def guarded_places(config: Config, own: str | None) -> dict[str, Options]:
    """The `paths` and `workspace` of every profile that measures otherwise than this one."""
    return {
        name: Options(paths=options.paths, workspace=options.workspace)
        for name, options in _with_files(config).items()
        if measures_otherwise(options, options_for(config, own))
    }


def _with_files(config: Config) -> dict[str, Options]:
    """The profiles with `paths` or a `workspace`, also where those are the top level's."""
    profiles = ((name, options_for(config, name)) for name in config.profiles)
    return {name: options for name, options in profiles if options.workspace or options.paths}


def _with_own_files(config: Config) -> dict[str, Options]:
    profiles = config.profiles.items()
    return {name: options_for(config, name) for name, it in profiles if it.workspace or it.paths}


def choose_target(tree: Tree, options: Options, wanted: Wanted) -> Target:
    candidates, directories = _candidates(tree, options, wanted)
    literal = (pattern.strip("/") for pattern in options.paths if "*" not in pattern)
    named = wanted.paths or tuple(path for path in literal if path in tree.kinds)
    sizes, left_out = fit_files(tree, options, candidates, named, insist=wanted.paths)
    _check_limit(sum(sizes.values()), limits.TARGET_BYTES, "bytes")
    left_out |= dict.fromkeys(sorted({*wanted.moved} - {*candidates}), "only moved")
    paths = tuple(path for path in candidates if path not in left_out)
    if not paths:
        reasons = "".join(f" `{path}` is {why}." for path, why in list(left_out.items())[:5])
        raise Refusal(
            f"There is no text file here to refine.{reasons} Name one. "
            "A directory gives no file that git ignores, and no untracked dotfile or key."
        )
    for path in {*wanted.changed} - {*paths, *left_out}:
        left_out[path] = "outside the target" if path in tree.kinds else "deleted"
    return target_of(paths, left_out, named, directories)


def target_of(
    paths: tuple[str, ...],
    left_out: Mapping[str, str],
    named: tuple[str, ...] = (),
    directories: tuple[str, ...] = (),
) -> Target:
    may_nest = bool(directories)  # several loose files get siblings, not whole directories
    if len(paths) > 1 and not directories:
        directories = tuple(sorted({posixpath.dirname(path) or "." for path in paths}))
    return Target(
        kind="workspace" if directories else "file",
        paths=paths,
        named=named,
        directories=directories,
        may_nest=may_nest,
        left_out=dict(sorted(left_out.items())),
    )


def seedless_target(tree: Tree, options: Options, path: str) -> Target:
    try:
        path = normalise(path)
        check_vacant(tree, path)
    except OutOfBounds as error:
        raise Refusal(f"{error}. `new` needs a path that is free.") from error
    if reason := Protection(options, (path,)).reason(path):
        raise Refusal(f"`{path}` cannot be written: it is {reason}.")
    return Target(kind="seedless", paths=(path,), named=(path,))


def _candidates(tree: Tree, options: Options, wanted: Wanted) -> tuple[list[str], tuple[str, ...]]:
    """The paths to consider, and the directories that were asked for as a whole."""
    if wanted.paths:
        directories = tuple(path for path in wanted.paths if path not in tree.kinds)
        return _named_files(tree, wanted.paths), directories
    if options.promptfoo and not (options.paths or options.workspace):
        prompts = {options.promptfoo, *files_of(tree, options.promptfoo).prompts}
        return sorted(prompts & tree.kinds.keys()), ()
    changed = matching(options, (path for path in wanted.edited if path in tree.kinds))
    is_whole = wanted.is_every_match or wanted.profile
    if options.workspace and (changed or is_whole):
        return matching(options, tree.kinds), (options.workspace,)
    if is_whole and options.paths and not changed:
        return matching(options, tree.kinds), ()
    has_patterns = options.paths or options.workspace
    if not changed and has_patterns and not matching(options, wanted.moved):
        raise Refusal(
            "No changed file matches the config's `paths` or `workspace`. "
            "Name a file, as in `/simmer README.md`."
        )
    return changed, ()


def _named_files(tree: Tree, named: Sequence[str]) -> list[str]:
    files = {path for path in named if path in tree.kinds}
    return sorted(files | {p for name in {*named} - files for p in tree.kinds if is_under(p, name)})


def _holds_any(workspace: str | None, paths: Iterable[str]) -> bool:
    return any(is_under(path, workspace or ".") for path in paths)


def matching(options: Options, paths: Iterable[str]) -> list[str]:
    workspace = options.workspace or "."
    inside = [path for path in paths if path == workspace or is_under(path, workspace)]
    spec = compile_patterns(options.paths)
    return sorted(path for path in inside if not options.paths or spec.match_file(path))


def fit_files(
    tree: Tree,
    options: Options,
    paths: Sequence[str],
    named: tuple[str, ...] = (),
    insist: Sequence[str] = (),
) -> tuple[dict[str, int], dict[str, str]]:
    """The size of each file that can be refined, and why each other one cannot.

    For a file in `insist`, which the user named, that is an error.
    """
    protection = Protection(options, named, tree)
    generated = generated_among(tree, paths) - {*named}
    unfit: dict[str, str] = {}
    for path in paths:
        if (kind := tree.kinds[path]) is not EntryType.FILE:
            unfit[path] = f"a {kind.value}"
        elif reason := protection.reason(path) or _odd_name(path):
            unfit[path] = reason
        elif path in generated:
            unfit[path] = _GENERATED
        elif _BINARY.search(path) and path not in named:
            unfit[path] = "not UTF-8 text"
        if path in unfit and path in insist:
            raise Refusal(f"`{path}` cannot be refined: it is {unfit[path]}.")
    readable = [path for path in paths if path not in unfit]
    _check_limit(len(readable), limits.TARGET_FILES, "files")
    sizes = {}
    for path, data in tree.read(readable).items():
        try:
            _check_content(path, data, is_named=path in named, is_alone=len(readable) == 1)
            sizes[path] = len(data)
        except NotText as error:
            if path in insist:
                raise
            unfit[path] = error.reason
    return sizes, unfit


def _odd_name(path: str) -> str | None:
    try:
        normalise(path)
    except OutOfBounds:
        return "named with characters that are not portable"
    return None


def _check_content(path: str, data: bytes, is_named: bool, is_alone: bool) -> None:
    text = plain(as_text(path, data))
    if is_alone and not text.strip():
        raise NotText(path, "empty", "Write a first line in it.")
    if not is_named and has_banner(path, text):
        raise NotText(path, _GENERATED)


def _check_limit(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise Refusal(
            f"The target has {amount:,} {unit}, over the limit of {limit:,}. "
            "Name fewer files or a smaller directory."
        )
