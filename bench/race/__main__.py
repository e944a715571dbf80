"""`make race`. The Makefile passes each of its variables as the flag of the same name."""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.race.apis import APIS, Model
from bench.race.arms import gepa_search, one_call, simmer_run
from bench.race.race import Arm, Race
from bench.race.store import Store
from bench.race.table import final_table, results_table
from bench.race.tasks import find_tasks
from bot.errors import Refusal, SimmerError

log = logging.getLogger("bench.race")
ARMS = ("one-call", "gepa", "simmer")
PROVIDERS = {
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
}


def main(arguments: Sequence[str], environ: Mapping[str, str]) -> None:
    flags = _parser().parse_args(arguments)
    chosen = [] if flags.arms == ["none"] else flags.arms
    if unknown := [name for name in chosen if name not in ARMS]:
        raise Refusal(f"There is no arm `{unknown[0]}`. Choose from {', '.join(ARMS)}, or none.")
    tasks, arms = find_tasks(flags.tasks, flags.only), _arms(flags)
    optimiser, tested = (_model(flags, prefix, environ) for prefix in ("optimiser", "case"))
    race = Race({"optimiser": optimiser, "tested": tested}, Store(flags.store))
    for task in tasks:
        for name in chosen:
            log.info("Running %s on %s, with max_tokens %d.", name, task.name, task.max_tokens)
            race.run(task, name, arms[name])
    stored = [
        (task, name, found) for task in tasks for name in ARMS if (found := race.result(task, name))
    ]
    print(results_table({(task.name, name): result for task, name, result in stored}), flush=True)
    print("\nGEPA chooses its winner on the held-back cases, so its figure there is flattering.")
    if flags.final == "1" and stored:
        log.info("Scoring the winners on test.csv.")
        scores = {
            (task.name, name): race.score_on_test(task, result.winner)
            for task, name, result in stored
        }
        print(f"\n{final_table(scores)}")


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="make race")
    add = parser.add_argument
    add("--tasks", type=Path, required=True, help="a folder with one folder for each task")
    add("--only", type=_names, default=[], help="the tasks to run; by default all")
    add("--arms", type=_names, default=ARMS, help="`none` only prints what is stored")
    add("--store", type=Path, default=Path(".simmer/race"))
    add("--final", choices=("0", "1"), help="1 scores the stored winners on test.csv")
    add("--gepa-runs", type=int, default=800, help="GEPA's budget of case runs")
    add("--iterations", type=int, help="Simmer's; by default as without a config")
    add("--case-context", type=int, default=200_000, help="in tokens; Simmer is told it")
    for prefix in ("optimiser", "case"):
        add(f"--{prefix}-model", required=True)
        add(f"--{prefix}-api", choices=APIS, default="anthropic")
        add(f"--{prefix}-url", help="by default the API's own provider")
        add(f"--{prefix}-key-env", help="the variable that holds the key")
    return parser


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _model(flags: Namespace, prefix: str, environ: Mapping[str, str]) -> Model:
    name, api, url, key_env = (
        getattr(flags, f"{prefix}_{part}") for part in ("model", "api", "url", "key_env")
    )
    if not url:  # a provider's key goes to another URL only if it is named
        url, usual_key_env = PROVIDERS[api]
        key_env = key_env or usual_key_env
    if key_env and not environ.get(key_env):
        raise Refusal(f"Set `{key_env}` to the key for `{name}`.")
    return Model(APIS[api], url.rstrip("/"), name, environ[key_env].strip() if key_env else "")


def _arms(flags: Namespace) -> dict[str, Arm]:
    return {
        "one-call": one_call.improve,
        "gepa": lambda task, client: gepa_search.improve(task, client, flags.gepa_runs),
        "simmer": lambda task, client: simmer_run.improve(
            task, client, flags.iterations, flags.case_context, flags.store / "simmer" / task.name
        ),
    }


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    log.setLevel(logging.INFO)
    try:
        main(sys.argv[1:], os.environ)
    except SimmerError as error:
        sys.exit(str(error))
