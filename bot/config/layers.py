"""Stacks the top level, a profile and a command's own keys into the options of one run."""

import re
from collections.abc import Mapping
from typing import Any

from bot.config.schema import Config, Options, find_name
from bot.errors import Refusal, did_you_mean

_NOT_WITH_PROMPTFOO = ("program", "function", "score", "columns", "case_model", "case_settings")
# Cases tell a poor draft quickly, so many drafts on few cases each find more than the reverse.
_FOR_A_RACE = Options(iterations=4, candidates=3)


def options_for(config: Config, profile: str | None, overrides: Options | None = None) -> Options:
    values = config.given
    if profile is not None:
        if profile not in config.profiles:
            raise Refusal(f"The config has no profile `{profile}`.")
        values = _stack(values, config.profiles[profile].given)
    if overrides is not None:
        values = _stack(values, overrides.given)
    values["holdout_paths"] = _held_out(values, config)
    options = Options.model_validate(values, by_name=True)
    return _coherent(_FOR_A_RACE.overlaid(options) if options.races_drafts else options)


def every_profile(config: Config) -> dict[str | None, Options]:
    """The top level's options, under None, and then each profile's."""
    return {name: options_for(config, name) for name in (None, *config.profiles)}


def gated_profiles(config: Config) -> list[str | None]:
    """A `gate` at the top level is for whichever have cases, and say what those are for."""
    return [
        name
        for name, it in every_profile(config).items()
        if it.gate and it.cases_file and (it.paths or it.workspace or it.application)
    ]


def pattern_for(path: str) -> str:
    """The gitignore pattern that matches this path and no other."""
    return "/" + re.sub(r"[*?[\\]", r"\\\g<0>", path)


def _stack(lower: Mapping[str, Any], upper: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(lower)
    if upper.keys() & {"paths", "workspace"}:
        values |= {"paths": (), "workspace": None}
    if upper.keys() & {"program", "function"}:
        values |= {"program": None, "function": None}
    if "criteria" in upper:
        # What was said about the criteria below holds only for those that are still there.
        known, kept = lower.get("criteria", {}), upper["criteria"]
        described = {
            name: text or known.get(find_name(name, known), "") for name, text in kept.items()
        }
        upper = {**upper, "criteria": described}
        values["primary"] = find_name(lower.get("primary") or "", kept)
        floors = lower.get("floors", {})
        values["floors"] = {name: floors[name] for name in floors if find_name(name, kept)}
    return values | dict(upper)


def _held_out(values: Mapping[str, Any], config: Config) -> tuple[str, ...]:
    """A run on one profile must not show its roles what another holds out or holds back."""
    profiles = (config, *config.profiles.values())
    lists = [values.get("holdout_paths", ()), *(options.holdout_paths for options in profiles)]
    # A `!pattern` undoes whatever stands before it, so only the leading list keeps its exceptions.
    leading = next((one for one in lists if any(map(_is_exception, one))), ())
    rest = (p for one in lists if one != leading for p in one if not _is_exception(p))
    cases = {options.cases_file for options in profiles} - {values.get("cases")}
    return (*leading, *dict.fromkeys(rest), *map(pattern_for, sorted(filter(None, cases))))


def _is_exception(pattern: str) -> bool:
    return pattern.startswith("!")


def _check_application(options: Options) -> None:
    key = options.application_name
    for name in _NOT_WITH_PROMPTFOO if options.promptfoo else ():
        if getattr(options, name):
            raise Refusal(f"promptfoo's config says how its tests are run. Remove `{name}`.")
    if options.program and options.function:
        raise Refusal("`program` and `function` each start the application. Give only one.")
    if not options.cases_file:
        raise Refusal(f"{key} is run on cases, so it needs a file of them in `cases`.")
    if options.case_settings:
        raise Refusal(f"With {key}, the application has its own settings. Remove `case_settings`.")


def _coherent(options: Options) -> Options:
    if options.application:
        _check_application(options)
    if options.cases and options.metric:
        raise Refusal("The pass rate on `cases` ranks in the place of `metric`. Give only one.")
    if options.score and not options.cases:
        raise Refusal("`score` grades the replies to cases, so it needs `cases`.")
    if options.goal != "quality" and not options.cases:
        raise Refusal(f"`goal: {options.goal}` is measured on cases, so it needs `cases`.")
    if options.report and not options.evaluator:
        raise Refusal("`report` is written by the evaluator, so it needs `evaluator`.")
    if not options.evaluator:
        if options.metric:
            raise Refusal("`metric` is read from the evaluator's output, so it needs `evaluator`.")
        if options.mode != "judge":
            raise Refusal(f"`evaluation: {options.mode}` needs `evaluator`.")
    if options.until == "pass" and not options.has_checks:
        raise Refusal("`until: pass` needs `evaluator` or `validate`.")
    if options.output_dir.lower().split("/")[0] == ".github":
        raise Refusal("`output_dir` cannot be under `.github/`, where records could be workflows.")
    if len(options.panel) == 1:
        raise Refusal("`panel` needs two to five judges.")
    primary = options.primary and _criterion("primary", options.primary, options)
    floors = {_criterion("floors", name, options): low for name, low in options.floors.items()}
    return options.overlaid(Options(primary=primary, floors=floors))


def _criterion(key: str, name: str, options: Options) -> str:
    if found := find_name(name, options.criteria):
        return found
    if not options.criteria:
        raise Refusal(f"`{key}` names `{name}`, but no `criteria` are given. Name them too.")
    known = ", ".join(f"`{criterion}`" for criterion in options.criteria)
    raise Refusal(
        f"`{key}` names `{name}`, which is not one of the criteria ({known})."
        + did_you_mean(name, options.criteria)
    )
