"""Each guard is tried against a canary that the test itself sets up."""

import os
import select
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from bot.concurrency import Halt
from bot.errors import Refusal
from bot.sandbox.confinement import Sandbox
from bot.service.database import open_database
from bot.service.inbox import Inbox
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


@pytest.mark.parametrize("options", ["", "?timeout=5"])
def test_every_file_of_a_database_outside_the_data_directory_is_hidden(run, tmp_path, options):
    (opt := tmp_path / "opt").mkdir()
    (opt / "tool").write_text("tool\n")
    url = f"sqlite:///{opt}/queue{options}"
    opened = open_database(Settings(database_url=url)), Inbox(Settings(database_url=url)).database

    finished = run(
        f"cat {' '.join(map(str, opt.iterdir()))}", sandbox_read=[str(opt)], database_url=url
    )

    assert (finished.stdout, finished.stderr.count("Permission denied")) == ("tool\n", 6)
    for database in opened:
        database.engine.dispose()


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("machine", ["namespaces", "no_namespaces"])
def test_the_machine_s_network_is_closed_unless_it_is_allowed(run, kind, machine, request):
    request.getfixturevalue(machine)
    with socket.socket(type=getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == "SOCK_STREAM":
            listener.listen()
        code = f"import socket as s; c = s.socket(type=s.{kind}); "
        code += f"c.connect({listener.getsockname()}); c.send(b'x')"
        command = f"{PYTHON} -c {shlex.quote(code)}"

        closed = run(command)
        assert ("PermissionError" in closed.stderr) == (machine == "no_namespaces")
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


def test_without_the_sandbox_s_package_only_sandboxed_scripts_are_refused():
    code = """if True:
        import sys
        sys.modules["nono_py"] = None
        import bot.cli, bot.terminal.run
        from bot.sandbox.confinement import Sandbox
        from bot.settings import Settings
        print(Sandbox(Settings(), {}, "warn", ()).warning)
        Sandbox(Settings(), {}, "on", ())"""

    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)

    assert "`nono-py`, is not installed" in done.stdout
    assert "Refusal" in done.stderr


LOCAL_SERVICES = f"""{PYTHON} -c '
import multiprocessing, os, socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname()).send(b"x")
multiprocessing.Lock()
leader, follower = os.openpty()
os.write(follower, b"y")
print(server.accept()[0].recv(1), os.read(leader, 1), socket.if_nameindex()[0][1])'"""


def test_a_script_has_its_own_loopback_shared_memory_and_terminals(run, namespaces):
    with tempfile.NamedTemporaryFile(dir="/dev/shm"):
        finished = run(f"{LOCAL_SERVICES}; ls -A /dev/shm /dev/pts")

    assert finished.output == "b'x' b'y' lo\n/dev/pts:\nptmx\n\n/dev/shm:"


def test_no_socket_of_a_family_that_leaves_the_namespace_can_be_made(run, namespaces):
    finished = run(f"{PYTHON} -c 'import socket; socket.socket(socket.AF_VSOCK)'")

    assert "Operation not permitted" in finished.stderr


def test_where_namespaces_are_refused_a_failure_says_what_to_allow(run, no_namespaces):
    assert "apparmor_restrict_unprivileged_userns=0" in run(LOCAL_SERVICES).hint
    assert run("echo Cannot read properties of null, reading port; false").hint
    assert run("echo 1 test failed on import; false").hint == ""


def test_a_failed_download_says_how_to_allow_the_network(run):
    download = "echo 'Could not resolve host: example.test'; false"

    assert "`network: setup`" in run(download).hint
    assert run(download, network=True).hint == ""


def test_an_install_outside_the_copy_is_pointed_to_a_virtualenv(run, tmp_path):
    (site := tmp_path / "site-packages").mkdir()

    assert "python3 -m venv" in run(f'{PYTHON} -c \'open("{site}/a.py", "w")\'').hint


def test_output_comes_without_escape_codes(run):
    coloured = r"\033[1;32m0.93\033[0m\033(B \033]8;;file://x\033\\link\033]8;;\007\033[2K"

    finished = run(f"printf '{coloured}' | tee log; cat log >&2")

    assert finished.stdout == finished.stderr == "0.93 link"
