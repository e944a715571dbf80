"""Whether two profiles would measure the same files alike, so that one of them is enough.

The lists name the keys that play no part. So a key that is forgotten here costs a second run of the
scripts, and never a guard.
"""

from typing import Any

from bot.config.schema import Options

_OF_THE_SEARCH = """
    paths scope criteria primary floors max_growth background search_space guides iterations
    candidates variants until judge panel confirm challenge agency holdout_paths evaluation
    preflight held_back goal tolerance gate model judge_model effort budget_usd apply output_dir
    run_branch
    """
_OF_THE_CHECKS = "protect output_contract validator evaluator holdout metric report"


def how_cases_run(options: Options) -> dict[str, Any]:
    keys = options.model_dump(exclude={*_OF_THE_SEARCH.split(), *_OF_THE_CHECKS.split()})
    return keys | {"case_model": options.cases and options.case_models[0]}


def how_it_measures(options: Options) -> dict[str, Any]:
    keys = how_cases_run(options) | options.model_dump(include={*_OF_THE_CHECKS.split()})
    return keys | {"output_contract": options.has_schema and options.output_contract}
