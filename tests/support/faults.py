"""Ways to fail or hold up a stand-in's answers, and to have a signal arrive badly."""

import re
import signal
import threading

from bot.demo.loopback import Answer
from tests.support.waiting import PATIENCE_SECONDS


def fail(server, pattern, status=500, times=1, stored=False, message="Server Error", headers=None):
    """With `stored`, the call takes effect before it fails. Returns the calls that failed."""
    failed = []

    def intercept(call, proceed):
        if len(failed) >= times or not re.search(pattern, f"{call.method} {call.path}"):
            return proceed()
        failed.append(call)
        if stored:
            proceed()
        return Answer(status, {"message": message}, headers or {})

    server.interceptors.append(intercept)
    return failed


class Gate:
    """Holds whoever reaches it until it is opened."""

    def __init__(self):
        self.reached, self._opened = threading.Event(), threading.Event()

    def hold(self):
        self.reached.set()
        self._opened.wait(2 * PATIENCE_SECONDS)

    def wait(self):
        assert self.reached.wait(PATIENCE_SECONDS), "nothing reached the gate"

    def open(self):
        self._opened.set()


def keep_signals_from_the_main_thread():
    """The kernel may give a signal to any thread. In a process that calls this, it must."""
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM])
