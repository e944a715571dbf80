import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from bench import calls, case_simulation, gateway, load, mend, pages, sandbox, spending, waiting
from bench.error_rates import SIMULATIONS, simulated
from bench.rig import Row, fresh_rig


def _calls() -> Iterator[Row]:
    with fresh_rig(1) as rig:
        yield from calls.calls(rig)


def _mend() -> Iterator[Row]:
    with fresh_rig(0) as rig:
        yield from mend.mends(rig)


def _waiting() -> Iterator[Row]:
    yield from waiting.start_up()
    with fresh_rig(0) as rig:
        yield from waiting.whole_run(rig)
        yield from waiting.reaction(rig)
        yield from waiting.large_repository(rig)


def _pages() -> Iterator[Row]:
    with fresh_rig(0) as rig:
        yield from pages.changed_pages(rig)


# These run one at a time, before the simulations, and need an idle machine.
TIMED: dict[str, Callable[[], Iterable[Row]]] = {
    "sandbox": sandbox.script_start,
    "waiting": _waiting,
    "calls": _calls,
    "mend": _mend,
    "pages": _pages,
    "webhooks": load.webhook_answers,
    "hostile": load.hostile_comments,
    "spending": spending.daily_limit,
    "runs": load.fifty_runs,
    "scaling": load.tenfold,
    "many-cases": case_simulation.scaling,
    "gateway": gateway.added_to_a_call,
    "function": gateway.through_a_function,
    "applications": gateway.tenfold,
}


def main(names: list[str]) -> int:
    known = [*TIMED, *SIMULATIONS]
    if not set(names) <= set(known):
        sys.exit(f"usage: python -m bench [{' | '.join(known)}]...")
    names, missed = names or known, 0
    timed = (row for name in names if name in TIMED for row in TIMED[name]())
    for row in chain(timed, simulated(name for name in names if name in SIMULATIONS)):
        target = "" if row.target is None else f"{'≥' if row.at_least else '≤'} {row.target:g}"
        verdict = "" if row.holds else "MISSED"
        print(f"{row.what:<56}{row.measured:>7.3g} {row.unit:<4}{target:<8}{verdict}", flush=True)
        missed += not row.holds
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
