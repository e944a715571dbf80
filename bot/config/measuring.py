"""Which of the config's keys bear on what is measured.

The lists name those that do not. So a forgotten key costs a run of the scripts, and never a guard.
"""

from typing import Any

from bot.config.schema import Options

_OF_THE_SEARCH = {
    *("paths", "holdout_paths", "scope", "max_growth", "criteria", "primary", "floors", "until"),
    *("background", "search_space", "guides", "iterations", "candidates", "variants", "judge"),
    *("panel", "confirm", "challenge", "agency", "preflight", "model", "judge_model", "case_model"),
    *("effort", "budget_usd", "apply", "run_branch", "gate"),
}
_MAY_CHANGE_IN_A_RUN = {*_OF_THE_SEARCH, "protect", "timeout", "network", "env"}
_NO_GUARD = {*_OF_THE_SEARCH, "evaluation", "held_back", "goal", "tolerance", "output_dir"}
_OF_CHECKS = {"protect", "output_contract", "validator", "evaluator", "holdout", "metric", "report"}


def how_cases_run(options: Options) -> dict[str, Any]:
    keys = options.model_dump(exclude=_NO_GUARD | _OF_CHECKS)
    return keys | {"case_model": options.cases and options.case_models[0]}


def measures_otherwise(options: Options, own: Options) -> bool:
    """Whether a profile could find a fault that the run's `own` options cannot."""
    measures = options.has_checks or options.holdout or options.cases or options.has_schema
    return bool(measures) and _how_it_measures(options) != _how_it_measures(own)


def _how_it_measures(options: Options) -> dict[str, Any]:
    keys = how_cases_run(options) | options.model_dump(include=_OF_CHECKS)
    return keys | {"output_contract": options.has_schema and options.output_contract}


def changed_measure(now: Options, recorded: Options) -> str | None:
    """A key that has changed, so that what was measured before no longer compares."""
    if now.cases and now.case_models[0] != recorded.case_models[0]:
        return "case_model" if now.case_model or recorded.case_model else "model"
    fixed = (name for name in Options.model_fields if name not in _MAY_CHANGE_IN_A_RUN)
    changed = (name for name in fixed if getattr(now, name) != getattr(recorded, name))
    return next((Options.model_fields[name].alias or name for name in changed), None)
