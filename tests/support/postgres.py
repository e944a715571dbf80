"""A private PostgreSQL server on loopback, with no Unix socket."""

import os
import shutil
import socket
import subprocess
from pathlib import Path
from tempfile import mkdtemp

from tests.support.tools import program
from tests.support.waiting import PATIENCE_SECONDS


class Postgres:
    def __init__(self):
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._directory = Path(mkdtemp(prefix="simmer-postgres-"))
        if self._user:
            shutil.chown(self._directory, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"postgresql://simmer@127.0.0.1:{self._port}/postgres"
        self._run("initdb", "--username=simmer", "--auth=trust", "--no-sync", "--encoding=UTF8")
        self.start()

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -c unix_socket_directories= -c fsync=off"
        self._run(
            "pg_ctl", "start", "--wait", f"--timeout={PATIENCE_SECONDS}", "--log=log", "-o", options
        )

    def stop(self):
        if (self._directory / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--mode=immediate")

    def remove(self):
        self.stop()
        shutil.rmtree(self._directory)

    def _run(self, name, *arguments):
        command = [program(name), "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self._directory, user=self._user, env={}, check=True)
