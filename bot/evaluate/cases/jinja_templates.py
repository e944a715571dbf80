"""Jinja templates, rendered in a process of their own, since a stranger may have written them."""

import json
import subprocess
import sys
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bot.evaluate.cases.case import BadCase
from bot.markup import one_line


class JinjaTemplates:
    """Safe to use from several threads. The process ends when this is dropped."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._sources = list(sources)
        self._lock = threading.Lock()
        self.names = self._start()

    def render(self, values: Mapping[str, Any]) -> list[str]:
        """`values` is by lower-case name."""
        given = {name: values[name.casefold()] for name in self.names if name.casefold() in values}
        with self._lock:
            if not self._end.alive:
                self._start()
            return self._ask(given)

    def _start(self) -> list[str]:
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("jinja_process.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for Simmer, which stops in good order
        )
        self._end = weakref.finalize(self, _end, self._process)
        return self._ask(self._sources)

    def _ask(self, question: object) -> list[str]:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(json.dumps(question).encode() + b"\n")
            self._process.stdin.flush()
            answer: list[str] | str = json.loads(self._process.stdout.readline())
        except (BrokenPipeError, json.JSONDecodeError):
            self._end()
            answer = "it takes too much time or memory"
        if isinstance(answer, str):
            raise BadCase(f"Jinja cannot render the prompt: {one_line(answer, 300).rstrip('.')}.")
        return answer


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()
