"""Starts `simmer` as a fork of a process that has already imported it and its libraries.

Importing them takes seconds, and the tests start the App or the Action about a hundred times. The
demo's tests start it from nothing. Here /proc shows the first process's arguments and environment.
"""

import gc
import multiprocessing
import os

from bot.demo.service import Service
from tests.support.waiting import eventually

_forks = multiprocessing.get_context("forkserver")
# A fork runs pytest's own script again, as far as its imports.
_forks.set_forkserver_preload(["anthropic", "bot.service.process", "bot.action.job", "pytest"])


class Forked:
    """As much of `subprocess.Popen` as the tests use. Both streams are added to `log`."""

    def __init__(self, arguments, cwd, env, log, prepare=None):
        process = _forks.Process(target=_main, args=(arguments, cwd, dict(env), log, prepare))
        process.start()
        self._process, self.pid = process, process.pid
        self.terminate, self.kill = process.terminate, process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self):
        eventually(lambda: self.poll() is not None, "the process to end")
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)


class ForkedService(Service):
    def __init__(self, *arguments, prepare=None):
        """`prepare` is a function that is called in the fork, before `simmer` starts."""
        self._prepare = prepare
        super().__init__(*arguments)

    def _start(self, arguments, env):
        return Forked(arguments, self.directory, env, self._log, self._prepare)


def _main(arguments, cwd, env, log, prepare):
    gc.freeze()  # or collections would copy the memory that the forks share
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)

    from bot.cli import app

    if prepare:
        prepare()
    app(arguments, prog_name="simmer")
