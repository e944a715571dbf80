"""How long people wait for Simmer itself."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bench.calls import longest_chain
from bench.rig import Rig, Row, results, wait_until
from bench.stand_ins.github.repository import Pull

SECONDS_PER_CALL = 5
REPEATS = 15


def whole_run(rig: Rig) -> Iterator[Row]:
    rig.model.seconds_per_call = SECONDS_PER_CALL
    began = rig.run(rig.open())
    elapsed = time.monotonic() - began
    own_time = SECONDS_PER_CALL * longest_chain(rig.model.exchanges)
    rig.model.seconds_per_call = 0
    yield Row("Whole run over the model's own time", elapsed / own_time, 1.08, "x")


def reaction(rig: Rig) -> Iterator[Row]:
    def seconds(pull: Pull) -> float:
        began = time.monotonic()
        pull.comment("/simmer")
        wait_until(lambda: pull.comments[0]["reacted"])
        elapsed = time.monotonic() - began
        wait_until(lambda: results(pull))
        return elapsed

    yield Row(
        "Comment to reaction, slowest", max(seconds(rig.open()) for _ in range(REPEATS)), 1, "s"
    )


def large_repository(rig: Rig) -> Iterator[Row]:
    def first_call(files: int) -> float:
        main = {f"src/{n // 1000}/{n // 50}/module_{n}.py": f"value = {n}\n" for n in range(files)}
        template = rig.open(main=main)
        text = {"text.md": template.repository.store.read(template.ref, "text.md")}
        pulls = [template.repository.open_pull(text) for _ in range(REPEATS)]
        os.sync()  # writing out the repository is no part of the wait
        return median(-rig.run(pull) + rig.model.exchanges[0].began for pull in pulls)

    small, large = first_call(50), first_call(50_000)
    yield Row("First model call, 50 files", small, None, "s")
    yield Row("First model call, 50,000 files over 50", large / small, 2, "x")


def start_up() -> Iterator[Row]:
    def seconds() -> float:
        began = time.monotonic()
        command = [str(Path(sys.executable).with_name("simmer")), "--help"]
        subprocess.run(command, check=True, capture_output=True)
        return time.monotonic() - began

    yield Row("simmer --help", median(seconds() for _ in range(REPEATS)), 0.4, "s")
