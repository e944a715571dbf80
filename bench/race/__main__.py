"""`make race`. The Makefile passes each of its variables as the flag of the same name."""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from bench.race.apis import APIS, Model
from bench.race.arms import gepa_search, one_call, simmer_run
from bench.race.race import Arm, Entry, Race
from bench.race.store import Store
from bench.race.table import LANDS, START, Place, costs_table, scores_table
from bench.race.tasks import GOOD_SEED, WEAK, Prompts, Task, find_tasks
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
    is_final = flags.final == "1"
    tasks = [_with_its_start(task, race, may_call=bool(chosen) and not is_final) for task in tasks]
    entries = [Entry(*parts) for parts in product(tasks, flags.seeds, ARMS)]
    for entry in entries:
        if entry.arm in chosen and not is_final:
            log.info("Running %s on %s, with seed %d.", entry.arm, entry.task.name, entry.seed)
            race.run(entry, arms[entry.arm])
    found = {(it.task.name, it.seed, it.arm): race.result(it) for it in entries}
    print(costs_table({place: it for place, it in found.items() if it}), flush=True)
    if is_final:
        print(f"\n{_final(race, entries, chosen)}")


def _with_its_start(task: Task, race: Race, may_call: bool) -> Task:
    """A good seed is the one call's prompt for the weak task, with seed 0."""
    if task.kind != GOOD_SEED:
        return task
    entry = Entry(replace(task, kind=WEAK), 0, "one-call")
    if not (result := race.result(entry)):
        if not may_call:
            raise Refusal(f"There is no good seed yet. Run `one-call` on `{entry.task.name}`.")
        log.info("Making the good seed for %s.", entry.task.name)
        result = race.run(entry, one_call.improve)
    return replace(task, start=result.winner.prompts)


def _final(race: Race, entries: Sequence[Entry], chosen: Sequence[str]) -> str:
    """Scores the start and the chosen arms' winners, and shows all that has been scored."""
    contenders: dict[Place, tuple[Task, Prompts]] = {}
    for entry in entries:
        task, seed, arm = entry
        contenders[task.name, seed, START] = task, task.start
        if result := race.result(entry):
            contenders[task.name, seed, arm] = task, result.winner.prompts
            if arm == "simmer":
                lands = (
                    result.winner.prompts if result.winner.verdict == "confirmed" else task.start
                )
                contenders[task.name, seed, LANDS] = task, lands
    for (name, seed, column), contender in contenders.items():
        if column in (START, *chosen) and not race.scores(*contender):
            log.info("Scoring %s on the test cases of %s, with seed %d.", column, name, seed)
            race.score_on_test(*contender)
    scores = {place: race.scores(*contender) for place, contender in contenders.items()}
    return scores_table({place: it for place, it in scores.items() if it})


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="make race")
    add = parser.add_argument
    add("--tasks", type=Path, required=True, help="a folder with one folder for each task")
    add("--only", type=_names, default=[], help="each NAME, NAME:good-seed or NAME:two-step")
    add("--arms", type=_names, default=ARMS, help="`none` only prints what is stored")
    add("--seeds", type=_numbers, default=[0], help="each arm runs once for each")
    add("--store", type=Path, default=Path(".simmer/race"))
    add("--final", choices=("0", "1"), help="1 runs no arm, and scores them on test.csv")
    add("--gepa-runs", type=int, default=800, help="GEPA's budget of case runs")
    add("--case-context", type=int, default=200_000, help="in tokens; Simmer is told it")
    for prefix in ("optimiser", "case"):
        add(f"--{prefix}-model", required=True)
        add(f"--{prefix}-api", choices=APIS, default="anthropic")
        add(f"--{prefix}-url", help="by default the API's own provider")
        add(f"--{prefix}-key-env", help="the variable that holds the key")
    return parser


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _numbers(text: str) -> list[int]:
    return list(map(int, _names(text)))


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
        "gepa": partial(gepa_search.improve, case_runs=flags.gepa_runs),
        "simmer": partial(simmer_run.improve, case_context=flags.case_context, store=flags.store),
    }


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    log.setLevel(logging.INFO)
    try:
        main(sys.argv[1:], os.environ)
    except SimmerError as error:
        sys.exit(str(error))
