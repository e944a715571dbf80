"""Picks a stored run up again, and holds it to what the config allows today."""

from dataclasses import dataclass, replace
from functools import partial

from bot.config.layers import options_for
from bot.config.schema import Options
from bot.errors import Refusal
from bot.loop.wiring import Host
from bot.pulls.parse.keys import Keys
from bot.pulls.pull_clone import PullClone
from bot.pulls.store.run_reader import StoredRun, load_evidence, load_files
from bot.pulls.trust import FORK_NOTICE, trusted_guards, trusted_options, without_scripts
from bot.run.continuation import changed_measure
from bot.run.state import Run
from bot.target.boundary import Boundary
from bot.target.selection import other_profiles


@dataclass(frozen=True)
class OpenedRun:
    run: Run
    boundary: Boundary
    stored: StoredRun | None = None


def for_landing(clone: PullClone, stored: StoredRun) -> OpenedRun:
    """With today's options, which say what may change. No ceiling is applied to them yet."""
    origin = stored.run.origin
    assert origin is not None
    config = clone.config(origin.own_config)
    trusted = options_for(config, origin.profile)
    if clone.pull.is_fork and not stored.run.options.scripts:
        trusted = without_scripts(trusted)
    opened = _open(clone, stored, trusted)
    guards = other_profiles(
        config,
        trusted,
        () if clone.pull.is_fork else stored.run.brief.target.paths,  # a fork's never lands
        partial(options_for, config),
    )
    return replace(opened, run=opened.run.guarded_by(guards))


def for_running(clone: PullClone, host: Host, stored: StoredRun, keys: Keys) -> OpenedRun:
    run, origin = stored.run, stored.run.origin
    assert origin is not None
    config = clone.config(origin.own_config)
    trusted, notices = trusted_options(
        host, config, origin.profile, keys, origin.base, clone.pull.is_fork
    )
    if run.brief.target.kind == "pasted":
        trusted = without_scripts(trusted)
    if key := changed_measure(trusted, run.options):
        why = FORK_NOTICE if FORK_NOTICE in notices else "Start a new run with `/simmer`."
        raise Refusal(f"This run used another `{key}` than it would get now. {why}")
    opened = _open(clone, stored, trusted)
    checked = replace(
        load_evidence(clone.git, opened.run, stored.tip),
        planned=min(run.planned, len(run.iterations) - 1 + host.settings.max_iterations),
        spent_before=min(run.spent_before, run.usage.cost_usd),
    )
    guards = trusted_guards(host, config, checked, keys, clone.pull.is_fork)
    return replace(opened, run=checked.guarded_by(guards).noting(*notices))


def _open(clone: PullClone, stored: StoredRun, trusted: Options) -> OpenedRun:
    recorded = stored.run.options
    kept = Options(
        criteria=recorded.criteria,
        primary=recorded.primary,
        floors=recorded.floors,
        output_dir=recorded.output_dir,
        # The run may also hide a file that the pull request renamed.
        holdout_paths=tuple(dict.fromkeys((*trusted.holdout_paths, *recorded.holdout_paths))),
    )
    run, boundary = load_files(
        clone.git, stored.run.with_options(trusted.overlaid(kept)), stored.ref
    )
    return OpenedRun(run, boundary, stored)
