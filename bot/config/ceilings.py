"""What the operator allows, applied to what a repository asks for."""

from bot.config.schema import Options
from bot.errors import Refusal
from bot.settings import Settings

_CEILINGS = {
    "iterations": "max_iterations",
    "budget_usd": "max_budget_usd",
    "timeout": "max_timeout",
}


def within_ceilings(
    options: Options, overrides: Options, settings: Settings
) -> tuple[Options, list[str]]:
    """The options as they will run, and a notice for each one that was lowered.

    A command that asks for too much is refused, because its author is there to ask again.
    A config that does is lowered, so that it does not block everyone until it is changed.
    """
    notices = []
    for key, setting in _CEILINGS.items():
        asked, ceiling = getattr(options, key), getattr(settings, setting)
        if asked <= ceiling:
            continue
        limit = f"the operator's ceiling of {ceiling:g} (`SIMMER_{setting.upper()}`)"
        if key in overrides.model_fields_set:
            raise Refusal(f"`{key}={asked:g}` is above {limit}. Ask for {ceiling:g} or less.")
        if key in options.model_fields_set:
            notices.append(f"`{key}` was lowered from {asked:g} to {limit}.")
        options = options.overlaid(Options.model_validate({key: ceiling}))
    if settings.model and "model" not in options.model_fields_set:
        options = options.overlaid(Options(model=settings.model))
    if options.scripts:
        _check_consent(options, settings)
    return options, notices


def _check_consent(options: Options, settings: Settings) -> None:
    """One refusal lists all that is missing, so that it takes one attempt to put right."""
    wanted, flags, inputs, variables = [], [], [], []
    if options.network and not settings.allow_network:
        wanted.append("`network`")
        flags.append("--allow-network")
        inputs.append("`allow-network: true`")
        variables.append("`SIMMER_ALLOW_NETWORK=true`")
    if names := [name for name in options.passed_env if name not in settings.allow_env]:
        wanted += [f"the variable `{name}`" for name in names]
        flags += [f"--allow-env {name}" for name in names]
        allowed = ",".join(names)
        inputs.append(f"`allow-env: {allowed}`")
        variables.append(f"`SIMMER_ALLOW_ENV={allowed}`")
    if wanted:
        raise Refusal(
            f"The config asks for {' and '.join(wanted)}, which the operator has not allowed. "
            f"To allow that, use `simmer run {' '.join(flags)}` in a terminal, "
            f"{' and '.join(inputs)} in the Action, or {' and '.join(variables)} in the App."
        )


def check_cases_run_without_scripts(options: Options, why_none_runs: str) -> None:
    """Run or graded in another way, the cases would measure something else."""
    if options.application:
        raise Refusal(f"The cases run through `{options.application}`. {why_none_runs}")
    if options.score:
        raise Refusal(f"The cases are graded by the script `score`. {why_none_runs}")


def without_scripts(options: Options) -> Options:
    if not options.scripts:
        return options
    unset = Options(
        setup=None,
        validate=None,
        evaluator=None,
        holdout=None,
        score=None,
        program=None,
        function=None,
        metric=None,
        report=None,
        evaluation=None,
        until=None if options.until == "pass" else options.until,
        # A schema for what a script prints has nothing left to check.
        output_contract=options.output_contract if options.contract_is_prose else "",
    )
    return options.overlaid(unset)
