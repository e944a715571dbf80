"""The gate: measures each gated profile that a change touches, its base against its head."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from bot.config.command_keys import overrides_from
from bot.config.layers import gated_profiles, options_for
from bot.config.schema import Config, Gate, Options
from bot.errors import Refusal, SimmerError
from bot.git.files import EntryType, Tree, as_text
from bot.hosts.place import Place
from bot.loop.wiring import Host, Parts, RunControl
from bot.markup import code
from bot.measures.case_pair import Version, paired
from bot.measures.gate import Gated, GateResult, measured
from bot.target.promptfoo_files import PromptfooFiles, files_of
from bot.target.scripts import paths_named_by
from bot.target.selection import fit_files, matching

# Each side's own config says what is run, and the head's says how both are graded. All else,
# such as the gate itself, the budget and the network, is for the place's config to say.
_WHAT_RUNS = ("model", "case_model", "case_settings", "program", "function", "setup", "workspace")
_HOW_GRADED = ("cases", "columns", "score")
_EACH_SIDES_OWN = (*_WHAT_RUNS, "paths", *_HOW_GRADED)


@dataclass(frozen=True)
class Side:
    tree: Tree
    config: Config | None  # its own, if it has one that may be used


@dataclass(frozen=True, kw_only=True)
class GatedChange:
    base: Side | None  # None where there is no history
    head: Side
    paths: Collection[str]  # in which they differ
    trusted: Tree  # has the cases


@dataclass(frozen=True)
class _Comparison:
    name: str
    old: Version
    new: Version
    why_alone: str


def only_measures(keys: Mapping[str, object]) -> bool:
    """On the config's own cases."""
    return overrides_from(keys).iterations == 0 and "cases" not in keys


def is_for_the_gate(place: Place, is_named: bool) -> bool:
    """Of a command that `only_measures`. `is_named` if it chose the place's profile."""
    gated = gated_profiles(place.config)
    return place.profile in gated if is_named else bool(gated)


def run_gate(
    place: Place,
    change: GatedChange,
    is_named: bool,
    host: Host,
    control: RunControl,
    directory: Path,
) -> GateResult:
    """A profile that was named is measured even if it is untouched."""
    comparisons = [
        one
        for profile in gated_profiles(place.config)
        for one in _comparisons(place, profile, change, is_named and profile == place.profile)
    ]
    budget = max((one.new.options.budget_usd for one in comparisons), default=0)
    parts = Parts.within(budget, replace(host, transport=cache(host.transport)), control)
    opener = partial(replace(parts, trusted=change.trusted).cases_apart, directory)
    gated: list[Gated] = []
    failure = None
    try:
        for one in comparisons:
            gate = one.new.options.gate
            at_least = gate.at_least if isinstance(gate, Gate) else 0
            with paired(one.old, one.new, opener) as pair:
                gated.append(measured(one.name, pair, at_least, one.why_alone))
    except SimmerError as error:
        failure = error
    cost, notices = parts.meter.usage.cost_usd, parts.meter.notices
    return GateResult(gated=tuple(gated), error=failure, cost_usd=cost, notices=notices)


def _comparisons(
    place: Place, profile: str | None, change: GatedChange, is_named: bool
) -> Iterator[_Comparison]:
    base, head, ruling = change.base, change.head, options_for(place.config, profile)
    after, before = _as_on(head, profile, ruling), _as_on(base or head, profile, ruling)
    runs_otherwise = _differ(before, after, (*_WHAT_RUNS, "env"))
    is_whole = is_named or base is None or runs_otherwise or _differ(before, after, _EACH_SIDES_OWN)
    referred = files_of(head.tree, after.promptfoo) if after.promptfoo else PromptfooFiles()
    is_whole = is_whole or not {*_files_named_in(after), *referred.every}.isdisjoint(change.paths)
    touched = {path for it in (before, after) for path in matching(it, change.paths)}
    if not (is_whole or touched):
        return

    def allowed(options: Options) -> Options:
        config = Config.model_validate(options.given, by_name=True)
        return replace(place, config=config, profile=None).options()[0]

    name = f"profile {code(profile)}" if profile else "the top level"
    after = allowed(after)
    before = allowed(_with(before, after, _HOW_GRADED))
    if after.application:
        new = Version(after, head.tree, {})
        old = None
        if base and before.application and bool(before.promptfoo) == bool(after.promptfoo):
            # Both are graded by the newer one's files.
            changed = head.tree.read(
                sorted(referred.grading.intersection(change.paths) - referred.tests)
            )
            old = Version(before, base.tree, {p: as_text(p, data) for p, data in changed.items()})
        yield _comparison(name, old, new, is_same=not (change.paths or runs_otherwise))
        return
    prompts = _prompts(after, head.tree)
    if not prompts:
        raise Refusal(f"The gate of {name} has no prompt to measure: no file matches its `paths`.")
    earlier = _prompts(before, base.tree) if base and not before.application else {}
    for path in (path for path in prompts if is_whole or path in touched):
        was_at = next(iter(earlier)) if len(earlier) == len(prompts) == 1 else path
        new, old = Version(after, head.tree, {path: prompts[path]}), None
        if base and was_at in earlier:
            old = Version(before, base.tree, {was_at: earlier[was_at]})
        is_same = earlier.get(was_at) == prompts[path] and not runs_otherwise
        yield _comparison(
            f"{code(path)} in {name}" if len(prompts) > 1 else name, old, new, is_same
        )


def _comparison(name: str, old: Version | None, new: Version, is_same: bool) -> _Comparison:
    if old is None:
        return _Comparison(name, new, new, "There is no earlier version to set beside it.")
    return _Comparison(name, old, new, "It is the same as the base's." if is_same else "")


def _as_on(side: Side, profile: str | None, ruling: Options) -> Options:
    if side.config is None or profile not in (None, *side.config.profiles):
        return ruling
    own = options_for(side.config, profile)
    if not own.cases_file:
        return ruling
    names_variables = own.passed_env or ruling.passed_env  # as opposed to giving their values
    return _with(ruling, own, _EACH_SIDES_OWN if names_variables else (*_EACH_SIDES_OWN, "env"))


def _with(options: Options, other: Options, keys: Collection[str]) -> Options:
    """With these keys as `other` has them, also where it leaves them to their defaults."""
    kept = {key: value for key, value in options.given.items() if key not in keys}
    taken = {key: value for key, value in other.given.items() if key in keys}
    return Options.model_validate(kept | taken, by_name=True)


def _differ(one: Options, other: Options, keys: Collection[str]) -> bool:
    return any(getattr(one, key) != getattr(other, key) for key in keys)


def _files_named_in(options: Options) -> set[str | None]:
    module = options.function and options.function.rpartition(":")[0]
    lines = (module, options.program, options.setup, options.score)
    return {options.cases_file, *paths_named_by(lines, options.workspace)}


def _prompts(options: Options, tree: Tree) -> dict[str, str]:
    files = [path for path in matching(options, tree.kinds) if tree.kinds[path] is EntryType.FILE]
    fit, _ = fit_files(tree, options, files)
    return {path: as_text(path, data) for path, data in tree.read(fit).items()}
