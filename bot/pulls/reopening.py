"""Picks a stored run up again: to resume it, to continue it, or to land from it."""

from dataclasses import dataclass, replace

from bot.config.layers import options_for
from bot.config.schema import Options
from bot.errors import Refusal
from bot.pulls.branch import Stored, read_candidates, read_run, run_refs
from bot.pulls.commands import Keys, More, Named, Refine, overrides_from
from bot.pulls.desk import Desk
from bot.pulls.landing import BranchState
from bot.pulls.trust import FORK_NOTICE, trusted_options, without_commands
from bot.run.artifact import Artifact
from bot.run.state import Run

EXTRA_ITERATIONS_FOR_A_BOARD = 2

# If one of these differs, what was measured before does not compare with what is measured now.
_MEASURING = (
    "setup",
    "validator",
    "evaluator",
    "holdout",
    "metric",
    "evaluation",
    "output_contract",
    "workspace",
    "output_dir",
)
# These belong to the command that gave them, and `more` does not inherit them.
_PER_COMMAND = ("iterations", "budget_usd")


@dataclass(frozen=True)
class Opened:
    run: Run
    artifact: Artifact
    stored: Stored | None = None


def find_run(desk: Desk, number: int | None) -> Stored:
    """The run of that number, or the latest."""
    refs = dict(run_refs(desk.clone, desk.pull.number))
    number = number or max(refs, default=0)
    if number not in refs:
        raise Refusal("There is no such run on this pull request. Start one with `/simmer`.")
    return read_run(desk, number, refs[number])


def for_landing(desk: Desk, stored: Stored) -> Opened:
    """Nothing is run, so only what may change is checked against the config."""
    origin = stored.run.origin
    assert origin is not None
    trusted = options_for(desk.config(origin.own_config), origin.profile)
    if desk.pull.is_fork and not stored.run.options.commands:
        trusted = without_commands(trusted)
    return _open(desk, stored, _with_recorded_criteria(trusted, stored.run))


def for_resuming(desk: Desk, stored: Stored, keys: Keys) -> Opened:
    origin = stored.run.origin
    assert origin is not None
    return _for_running(desk, stored, replace(keys, overrides=overrides_from(origin.overrides)))


def for_more(desk: Desk, stored: Stored, command: More) -> Opened | Refine:
    """The run, ready to go on; or, if the author changed its target, a command for a new one."""
    origin = stored.run.origin
    assert origin is not None
    inherited = {key: value for key, value in origin.overrides.items() if key not in _PER_COMMAND}
    overrides = inherited | command.keys.overrides.model_dump(mode="json", exclude_unset=True)
    keys = Keys(overrides_from(overrides), origin.own_config, command.keys.sha)
    brief = stored.run.brief
    guidance = "\n\n".join(filter(None, (brief.guidance, command.guidance)))

    baseline = 0
    if brief.target.kind != "pasted":
        landed = for_landing(desk, stored)
        here = BranchState(desk, landed.run, landed.artifact)
        if not here.matches(here.position):
            return _afresh(desk, stored.run, keys, guidance)
        baseline = here.position or 0

    opened = _for_running(desk, stored, keys)
    run = opened.run
    iterations = run.options.iterations
    if run.judging == "single" and run.options.judge == "board":
        iterations += EXTRA_ITERATIONS_FOR_A_BOARD
    run = run.but(
        status="running",
        verdict=None,
        confirmation=None,
        ending="",
        planned=len(run.iterations) - 1 + min(iterations, desk.host.settings.max_iterations),
        baseline=baseline,
        spent_before=run.usage.cost_usd,
        brief=run.brief.but(guidance=guidance),
        origin=origin.but(command=desk.request.key, head=desk.head.commit, overrides=overrides),
    )
    return replace(opened, run=run)


def _afresh(desk: Desk, run: Run, keys: Keys, guidance: str) -> Refine:
    assert run.origin is not None
    target = run.brief.target
    if run.brief.criteria_from == "inferred":  # so that the new run aims at the same thing
        given = keys.overrides.model_dump(mode="json", exclude_unset=True)
        keys = replace(keys, overrides=overrides_from(given | {"criteria": run.options.criteria}))
    # What is gone from the branch cannot be named; with nothing left, the changed files are taken.
    named = (p for p in target.named if p in desk.head.kinds or p in target.directories)
    return Refine(keys, "", guidance, names=Named(tuple(named), run.origin.profile, ""))


def _for_running(desk: Desk, stored: Stored, keys: Keys) -> Opened:
    run, origin = stored.run, stored.run.origin
    assert origin is not None
    config = desk.config(origin.own_config)
    trusted, notices = trusted_options(desk, config, origin.profile, keys, origin.base)
    if run.brief.target.kind == "pasted":
        trusted = without_commands(trusted)
    for name in _MEASURING:
        if getattr(trusted, name) != getattr(run.options, name):
            key = Options.model_fields[name].alias or name
            why = FORK_NOTICE if FORK_NOTICE in notices else "Start a new run with `/simmer`."
            raise Refusal(f"This run used another `{key}` than it would get now. {why}")
    opened = _open(desk, stored, _with_recorded_criteria(trusted, run))
    ceiling = len(run.iterations) - 1 + desk.host.settings.max_iterations
    checked = opened.run.but(
        planned=min(run.planned, ceiling),
        spent_before=min(run.spent_before, run.usage.cost_usd),
    )
    return replace(opened, run=checked.noting(*notices))


def _with_recorded_criteria(trusted: Options, run: Run) -> Options:
    recorded = run.options
    return trusted.but(criteria=recorded.criteria, primary=recorded.primary, floors=recorded.floors)


def _open(desk: Desk, stored: Stored, options: Options) -> Opened:
    # The candidates lie where the record says, but they are held to the trusted options.
    located = options.but(output_dir=stored.run.options.output_dir)
    stored = replace(stored, run=stored.run.but(brief=stored.run.brief.but(options=located)))
    return Opened(stored.run, read_candidates(desk, stored), stored)
