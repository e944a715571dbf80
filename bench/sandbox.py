"""What the sandbox adds to each script."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from bench.rig import Row
from bot.concurrency import Halt
from bot.sandbox.confinement import Sandbox
from bot.settings import Settings

REPEATS = 101


def script_start() -> Iterator[Row]:
    sandbox = Sandbox(Settings(), os.environ, ())
    own = sandbox.machine
    machines = {"The sandbox adds to a script": own}
    if own.isolation == "namespaces" and own.landlock_abi:
        machines["The same, as on Linux 5.13"] = replace(own, landlock_abi=1)
        machines["The same, without namespaces"] = replace(own, isolation="landlock")
    added: dict[str, list[float]] = {what: [] for what in machines}
    with TemporaryDirectory() as directory:
        area = Path(directory).resolve()

        def confined() -> None:
            done = sandbox.run(
                "true", area=area, cwd=area, env={}, network=False, timeout=60, halt=Halt()
            )
            assert done.status == 0, done.output

        # They take turns, so that a busy second of the machine falls on all of them.
        for _, what in product(range(REPEATS), machines):
            sandbox.machine = machines[what]
            bare = _milliseconds(lambda: subprocess.run(["sh", "-c", "true"], check=True))
            added[what].append(_milliseconds(confined) - bare)
    yield from (Row(what, median(times), 50, "ms") for what, times in added.items())


def _milliseconds(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return 1000 * (time.monotonic() - began)
