"""Each guard is tried against a canary that the test itself sets up."""

import os
import select
import shlex
import socket
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from bot.concurrency import Halt
from bot.errors import Refusal
from bot.sandbox.confinement import Sandbox
from bot.settings import Settings

PYTHON = shlex.quote(str(Path(sys.executable).resolve()))


@pytest.fixture
def run(tmp_path):
    (area := tmp_path / "area").mkdir()

    def run(command, network=False, timeout=60, variables=(), **settings):
        environ = os.environ | {"CANARY": "canary-value"}
        sandbox = Sandbox(Settings(**settings), environ, "warn", variables)
        return sandbox.run(
            command, area=area, cwd=area, env={}, network=network, timeout=timeout, halt=Halt()
        )

    return run


def sleepers(seconds):
    everyone = psutil.process_iter(["cmdline"])
    return [process for process in everyone if process.info["cmdline"] == ["sleep", seconds]]


def test_a_command_works_in_its_own_directory(run):
    finished = run("echo hello > file && cat file && exit 3")

    assert (finished.status, finished.stdout) == (3, "hello\n")


def test_the_bot_s_variables_are_out_of_reach(run):
    with psutil.Popen(["sleep", "60"], env={"CANARY": "canary-value"}) as holder:
        command = f"env; cat /proc/{holder.pid}/environ"
        confined, free = run(command), run(command, sandbox="off")
        holder.kill()

    assert "canary-value" in free.output
    assert "canary-value" not in confined.output


def test_a_variable_that_is_passed_on_is_redacted_in_the_output(run):
    finished = run('test "$CANARY" = canary-value && echo "$CANARY"', variables=["CANARY"])

    assert finished.output == "[redacted]"


def test_a_sibling_directory_can_be_neither_read_nor_written(run, tmp_path):
    (sibling := tmp_path / "another-run").mkdir()
    (sibling / "file").write_text("canary")

    finished = run(f"cat {sibling}/file; ln -s {sibling} l; cat l/file; touch {sibling}/new")

    assert finished.stdout == ""
    assert finished.stderr.count("Permission denied") == 3
    assert [path.name for path in sibling.iterdir()] == ["file"]
    assert run(f"touch {sibling}/new", sandbox_write=[str(sibling)]).status == 0


def test_keys_and_the_database_are_hidden_even_inside_a_readable_directory(run, tmp_path):
    (opt := tmp_path / "opt/data").mkdir(parents=True)
    for name in ("key.pem", "data/simmer.sqlite", "tool"):
        (opt.parent / name).write_text(f"{name}\n")
    secrets = {"private_key_file": opt.parent / "key.pem", "data_dir": opt}

    finished = run(
        f"cd {opt.parent}; cat key.pem data/simmer.sqlite tool",
        sandbox_read=[str(opt.parent)],
        **secrets,
    )

    assert finished.stdout == "tool\n"


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_the_network_is_closed_unless_it_is_allowed(run, kind):
    with socket.socket(type=getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == "SOCK_STREAM":
            listener.listen()
        code = f"import socket as s; c = s.socket(type=s.{kind}); "
        code += f"c.connect({listener.getsockname()}); c.send(b'x')"
        command = f"{PYTHON} -c {shlex.quote(code)}"

        assert "PermissionError" in run(command).stderr
        assert select.select([listener], [], [], 0)[0] == []
        assert run(command, network=True).status == 0
        assert select.select([listener], [], [], 0)[0] == [listener]


def test_a_child_that_detaches_does_not_outlive_its_command(run):
    finished = run(
        "(setsid sh -c 'touch started; exec sleep 4321' &); until [ -e started ]; do :; done"
    )

    assert finished.status == 0
    assert sleepers("4321") == []


def test_a_command_that_hangs_is_killed_with_its_children(run):
    finished = run("sleep 4322 & sleep 4322", timeout=3)

    assert "over the limit of 3 seconds" in finished.output
    assert sleepers("4322") == []


def test_memory_and_output_are_limited(run):
    hog = f"{PYTHON} -c 'import time; held = b\"x\" * 200_000_000; time.sleep(50)'"

    assert "100 MB of memory" in run(hog, sandbox_memory_mb=100).output
    assert "bytes of output" in run("yes").output[-100:]


def test_a_docker_socket_within_reach_refuses_commands_unless_the_operator_accepts_it():
    with tempfile.TemporaryDirectory() as directory, socket.socket(socket.AF_UNIX) as own:
        own.bind(path := f"{directory}/docker.sock")
        environ = {"DOCKER_HOST": f"unix://{path}"}

        with pytest.raises(Refusal, match=path):
            Sandbox(Settings(), environ, "on", ())
        assert path in Sandbox(Settings(), environ, "warn", ()).warning
        assert "without a sandbox" in Sandbox(Settings(sandbox="off"), environ, "on", ()).warning


def test_a_machine_with_no_sandbox_refuses_commands(monkeypatch):
    monkeypatch.setattr("nono_py.is_supported", lambda: False)

    with pytest.raises(Refusal, match="this machine has no sandbox"):
        Sandbox(Settings(), {}, "on", ())
