import sys
from collections.abc import Callable, Iterable, Iterator

from bench import (
    calls,
    case_simulation,
    gate_simulation,
    gateway,
    load,
    mend,
    pages,
    sandbox,
    score_simulation,
    simulation,
    spending,
    waiting,
)
from bench.rig import Row, fresh_rig

CASE_RUNS = 400
SCORE_RUNS = 200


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


def _cases() -> Iterator[Row]:
    yield from case_simulation.scaling()
    yield from case_simulation.confirmation(CASE_RUNS)


PARTS: dict[str, Callable[[], Iterable[Row]]] = {
    "calls": _calls,
    "mend": _mend,
    "pages": _pages,
    "waiting": _waiting,
    "sandbox": sandbox.script_start,
    "webhooks": load.webhook_answers,
    "hostile": load.hostile_comments,
    "spending": spending.daily_limit,
    "runs": load.fifty_runs,
    "scaling": load.tenfold,
    "confirmation": simulation.confirmation_rates,
    "cases": _cases,
    "gateway": gateway.added_to_a_call,
    "function": gateway.through_a_function,
    "applications": gateway.tenfold,
    "scores": lambda: score_simulation.confirmation(SCORE_RUNS),
    "gate": lambda: gate_simulation.failures(CASE_RUNS),
}


def main(names: list[str]) -> int:
    if not set(names) <= PARTS.keys():
        sys.exit(f"usage: python -m bench [{' | '.join(PARTS)}]...")
    missed = 0
    for row in (row for name in names or PARTS for row in PARTS[name]()):
        target = "" if row.target is None else f"{'≥' if row.at_least else '≤'} {row.target:g}"
        verdict = "" if row.holds else "MISSED"
        print(f"{row.what:<56}{row.measured:>7.3g} {row.unit:<4}{target:<8}{verdict}", flush=True)
        missed += not row.holds
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
