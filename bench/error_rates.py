"""The simulations. Nothing in them is timed, so they run side by side."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context

from bench import case_simulation, gate_simulation, score_simulation, simulation
from bench.rig import Row

CASE_RUNS = 400
SCORE_RUNS = 200

SIMULATIONS: dict[str, Callable[[], Iterable[Row]]] = {
    "cases": lambda: case_simulation.confirmation(CASE_RUNS),
    "scores": lambda: score_simulation.confirmation(SCORE_RUNS),
    "confirmation": simulation.confirmation_rates,
    "gate": lambda: gate_simulation.failures(CASE_RUNS),
}


def simulated(names: Iterable[str]) -> Iterator[Row]:
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        yield from chain.from_iterable(pool.map(_rows, names))


def _rows(name: str) -> list[Row]:
    return list(SIMULATIONS[name]())
