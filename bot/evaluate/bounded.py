"""A process for work that a stranger's input can make endless, and that nothing can interrupt.

The kernel ends it in time. Each line in and out is JSON: a call, and then its answer.
"""

import json
import resource
import signal
import subprocess
import sys
import threading
import weakref
from importlib import import_module
from typing import Any

_MEMORY_BYTES = 500_000_000


class CallFailed(Exception):
    """The function raised, and this has its message."""


class OverTheLimit(CallFailed):
    """The kernel ended the process."""


class BoundedProcess:
    """Calls one module's functions, from any thread. The process ends when this is dropped."""

    def __init__(self, module: str, processor_seconds: float) -> None:
        self._command = [sys.executable, "-P", "-m", __name__, module, str(processor_seconds)]
        self._lock = threading.Lock()
        self._start()

    def call(self, function: str, *arguments: object) -> Any:
        with self._lock:
            if not self._end.alive:
                self._start()
            assert self._process.stdin and self._process.stdout
            try:
                self._process.stdin.write(json.dumps([function, arguments]).encode() + b"\n")
                self._process.stdin.flush()
                result, failure = json.loads(self._process.stdout.readline())
            except (BrokenPipeError, json.JSONDecodeError) as error:
                self._end()
                raise OverTheLimit("it takes too much time or memory") from error
        if failure:
            raise CallFailed(failure)
        return result

    def _start(self) -> None:
        self._process = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for Simmer, which stops in good order
        )
        self._end = weakref.finalize(self, _end, self._process)


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()


def _serve(module: object, seconds: float) -> None:
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    for line in sys.stdin:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            function, arguments = json.loads(line)
            answer = getattr(module, function)(*arguments), ""
        except Exception as error:  # noqa: BLE001 - the parent raises it
            answer = None, str(error) or type(error).__name__
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve(import_module(sys.argv[1]), float(sys.argv[2]))
