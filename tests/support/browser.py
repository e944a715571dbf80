"""Headless Chromium, driven over its debugging pipe. It can resolve nothing but loopback."""

import itertools
import json
import os
import subprocess

from tests.support.waiting import eventually

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, program, profile):
        # Chromium reads commands from descriptor 3, and answers on 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh"]
        command = [*shell, program, *FLAGS, f"--user-data-dir={profile}", "--remote-debugging-pipe"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._ids, self._session = itertools.count(1), {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()

    def visit(self, url):
        target = self._call("Target.createTarget", url=url)
        self._session = self._call("Target.attachToTarget", flatten=True, **target)

    def click(self, selector):
        element = f"document.querySelector({json.dumps(selector)})"
        eventually(lambda: self._evaluate(f"Boolean({element})"))
        self._evaluate(f"{element}.click()")

    def text_once_it_has(self, word):
        eventually(lambda: word in (self._evaluate("document.body?.innerText") or ""))
        return self._evaluate("document.body.innerText")

    def _evaluate(self, expression):
        return self._call("Runtime.evaluate", expression=expression).get("result", {}).get("value")

    def _call(self, method, **parameters):
        number = next(self._ids)
        message = {"id": number, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := json.loads(b"".join(iter(self._byte, b"\0")))).get("id") != number:
            pass
        return answer.get("result", {})

    def _byte(self):
        byte = self._process.stdout.read(1)
        assert byte, "the browser has gone"
        return byte
