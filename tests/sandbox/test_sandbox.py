"""Each guard is tried against a canary that the test itself sets up."""

import shlex
import socket
import sys
import tempfile

import psutil
import pytest

from bot.errors import Refusal
from bot.sandbox.confinement import Sandbox
from bot.sandbox.finished import NEEDS_A_LOOPBACK, NO_NAMESPACES
from bot.sandbox.machine import this_machine
from bot.sandbox.supervised import SUPERVISOR
from bot.service.database import open_database
from bot.service.inbox import Inbox
from bot.settings import Settings
from tests.sandbox.conftest import PYTHON, python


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

    assert (finished.stdout, len(finished.stderr.splitlines())) == ("tool\n", 6)
    for database in opened:
        database.engine.dispose()


def test_a_command_that_hangs_is_killed_with_its_children(run, either_machine):
    finished = run("sleep 4322 & sleep 4322", timeout=1)

    assert "over the limit of 1 seconds" in finished.output
    assert sleepers("4322") == []


def test_memory_and_output_are_limited(run, either_machine):
    hog = f"{PYTHON} -c 'import time; held = b\"x\" * 200_000_000; time.sleep(50)'"

    assert "100 MB of memory" in run(hog, sandbox_memory_mb=100).output
    flood = run("yes").output
    assert "bytes of output" in flood[-100:]
    assert len(flood) < 50_000


def test_the_memory_of_a_thread_s_grandchild_counts(run, either_machine):
    hog = f"{PYTHON} -c 'import time; held = bytes([1]) * 200_000_000; time.sleep(50)'; true"
    source = f"import os, threading; threading.Thread(target=os.system, args=[{hog!r}]).start()"

    finished = run(f"{PYTHON} -c {shlex.quote(source)}", sandbox_memory_mb=100)

    assert "100 MB of memory" in finished.output


def test_a_script_is_killed_before_the_disk_is_full(run, small_disk, tmp_path):
    small_disk(tmp_path / "area")

    assert run("head -c 15M /dev/zero > file; sleep 0.3").status == 0
    assert "free disk space" in run("head -c 19M /dev/zero > file; sleep 600").output


def test_namespaces_need_no_landlock(run, namespaces, tmp_path, monkeypatch):
    monkeypatch.setattr("bot.sandbox.supervisor.landlock.version", lambda: 0)
    monkeypatch.setattr("bot.sandbox.confinement.this_machine", this_machine.__wrapped__)
    (tmp_path / "beside").write_text("canary")

    assert run(f"echo ran; cat {tmp_path}/beside").stdout == "ran\n"


def test_a_machine_with_no_sandbox_refuses_scripts_unless_a_person_accepts_that(
    no_namespaces, monkeypatch
):
    monkeypatch.setattr("bot.sandbox.supervisor.landlock.version", lambda: 0)
    monkeypatch.setattr("bot.sandbox.confinement.this_machine", this_machine.__wrapped__)

    with pytest.raises(Refusal, match=r"Linux 5\.13 .* `SIMMER_SANDBOX=warn`"):
        Sandbox(Settings(), {}, ())
    assert "Linux 5.13" in Sandbox(Settings(sandbox="warn"), {}, ()).warning
    assert "without a sandbox" in Sandbox(Settings(sandbox="off"), {}, ()).warning


def test_without_nono_py_linux_confines_scripts_and_macos_refuses_them(run, tmp_path, monkeypatch):
    (tmp_path / "nono_py.py").write_text("raise ImportError('canary')")
    launch = [*SUPERVISOR[:5], str(tmp_path), *SUPERVISOR[5:]]
    monkeypatch.setattr("bot.sandbox.supervised.SUPERVISOR", launch)
    monkeypatch.setattr("bot.sandbox.machine.find_spec", lambda _: None)
    monkeypatch.setattr("bot.sandbox.confinement.this_machine", this_machine.__wrapped__)

    assert run(f"echo ran; cat {tmp_path}/nono_py.py").stdout == "ran\n"
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(Refusal, match="macOS needs `nono-py`"):
        run("true")


LOCAL_SERVICES = python("""
    import multiprocessing, os, socket
    server = socket.create_server(("127.0.0.1", 0))
    socket.create_connection(server.getsockname()).send(b"x")
    own = socket.create_server("own.sock", family=socket.AF_UNIX)
    socket.socket(socket.AF_UNIX).connect("own.sock")
    leader, follower = os.openpty()
    os.write(follower, b"y")
    with multiprocessing.Pool(1) as pool, multiprocessing.Manager() as manager:
        print(server.accept()[0].recv(1), os.read(leader, 1), manager.list(pool.map(abs, [-1])))
""")


def test_a_script_has_its_own_loopback_sockets_shared_memory_and_terminals(run, namespaces):
    with tempfile.NamedTemporaryFile(dir="/dev/shm"):
        finished = run(f"TMPDIR=/dev/shm {LOCAL_SERVICES}; ls -A /dev/shm /dev/pts")

    assert finished.output == "b'x' b'y' [1]\n/dev/pts:\nptmx\n\n/dev/shm:"


def test_a_script_s_root_holds_only_what_it_may_read(run, tmp_path, namespaces):
    (tmp_path / "beside").touch()

    listed = run(f"ls -A {tmp_path}; ls -d /run/lock /var/log /etc/shadow /proc/[0-9]*").stdout

    assert listed.split() == ["area", "/proc/1", "/proc/2"]


def test_a_socket_that_the_operator_names_can_be_reached(run, namespaces):
    with tempfile.TemporaryDirectory() as directory:
        path = f"{directory}/database.sock"
        connect = python(f"import socket; socket.socket(socket.AF_UNIX).connect('{path}')")
        with socket.create_server(path, family=socket.AF_UNIX):
            assert (run(connect).status, run(connect, sandbox_write=[path]).status) == (1, 0)


@pytest.mark.parametrize("machine", ["namespaces, Linux 5.13"], indirect=True)
def test_a_socket_is_covered_in_a_directory_that_cannot_be_overlaid(run, machine, small_disk):
    with tempfile.TemporaryDirectory() as directory:
        small_disk(tempfile.mkdtemp(dir=directory))
        path = f"{directory}/database.sock"
        connect = python(f"import socket; socket.socket(socket.AF_UNIX).connect('{path}')")
        with socket.create_server(path, family=socket.AF_UNIX):
            finished = run(f"stat -c %F {path}; {connect}", sandbox_read=[directory])

    assert (finished.status, finished.stdout) == (1, "character special file\n")


def test_no_socket_of_a_family_that_leaves_the_namespace_can_be_made(run, namespaces):
    finished = run(f"{PYTHON} -c 'import socket; socket.socket(socket.AF_VSOCK)'")

    assert "Operation not permitted" in finished.stderr


def test_where_namespaces_are_refused_a_failure_says_what_to_allow(run, no_namespaces):
    assert run(LOCAL_SERVICES).hint == NEEDS_A_LOOPBACK
    assert run(python("import multiprocessing; multiprocessing.Lock()")).hint == NO_NAMESPACES
    assert run("echo Cannot read properties of null, reading port; false").hint
    assert run("echo 1 test failed on import; false").hint == ""


def test_a_failed_download_says_how_to_allow_the_network(run):
    download = "echo 'Could not resolve host: example.test'; false"

    assert "`network: setup`" in run(download).hint
    assert run(download, network=True).hint == ""


def test_an_install_outside_the_copy_is_pointed_to_a_virtualenv(run, tmp_path, either_machine):
    (site := tmp_path / "site-packages").mkdir()

    assert (
        "python3 -m venv"
        in run(f'{PYTHON} -c \'open("{site}/a.py", "w")\'', sandbox_read=[str(site)]).hint
    )


def test_output_comes_without_escape_codes(run):
    coloured = r"\033[1;32m0.93\033[0m\033(B \033]8;;file://x\033\\link\033]8;;\007\033[2K"

    finished = run(f"printf '{coloured}' | tee log; cat log >&2")

    assert finished.stdout == finished.stderr == "0.93 link"
