"""The canaries, on every kind of machine. Each is a file, socket or process of the test's own."""

import os
import select
import shlex
import socket
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.sandbox.conftest import python
from tests.support.waiting import eventually

pytestmark = pytest.mark.usefixtures("machine")


def attempts(*statements):
    """A script that tries each statement, and prints those that worked."""
    return python(f"""
        import ctypes, fcntl, os, resource, signal, socket
        for statement in {statements!r}:
            try:
                exec(statement)
                print(statement)
            except OSError:
                pass
    """)


def worked(run, statements, **settings):
    finished = run(attempts(*statements), **settings)
    assert (finished.status, finished.stderr) == (0, "")
    return finished.stdout.splitlines()


@pytest.fixture
def outside():
    """With a name that is short enough for a socket."""
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory).resolve()


def test_ordinary_work_runs(run):
    script = """
        set -e
        printf '#!/bin/sh\\necho ran' > tool; chmod +x tool; ./tool
        touch -d @1000000000 tool; cp -p tool copy; ln -s copy link; touch -h link
        mkdir sub; tar -cf - copy link | tar -xpf - -C sub; chown "$(id -u)" sub/copy
        truncate -s 2 tool; stat -c '%a %Y' sub/copy; stat -c %s tool
        git init -q . && git add tool && git status --short tool
        sleep 60 & kill $!; wait $! || echo $?
        timeout 0.01 sleep 60 || echo $?
        echo piped | cat /dev/stdin; nice true; grep -c MemTotal /proc/meminfo
        cat /proc/self/comm
    """

    finished = run(f"umask 022; {script}")

    assert finished.stdout.split() == [
        *("ran", "755", "1000000000", "2", "A", "tool", "143", "124", "piped", "1", "cat")
    ], finished.stderr


def test_a_script_can_change_its_own_files_and_processes(run):
    own = [
        "open('own', 'w').close(); os.chmod('own', 0o600); os.chown('own', -1, -1)",
        "os.utime('own', (1, 2)); assert os.stat('own').st_mtime == 2",
        "os.truncate('own', 3); assert os.stat('own').st_size == 3",
        "os.chmod(os.open('own', os.O_RDONLY), 0o640); assert os.stat('own').st_mode == 0o100640",
        "os.chmod('own', 0o600, dir_fd=os.open('.', os.O_RDONLY), follow_symlinks=False)",
        "os.symlink('/bin/sh', 'link'); os.utime('link', (1, 2), follow_symlinks=False)",
        "os.mkdir('a'); os.mkdir('b'); os.link('own', 'a/own'); os.rename('a/', 'b/a')",
        "os.rename('own', 'moved', src_dir_fd=os.open('b/a', os.O_PATH)); os.stat('moved')",
        "os.kill(os.getpid(), 0); os.killpg(os.getpgrp(), 0)",
        "os.sched_setaffinity(os.getpid(), os.sched_getaffinity(0))",
        "assert open(f'/proc/{os.getpid()}/stat').read().startswith(f'{os.getpid()} ')",
        "assert '1' in os.listdir('/proc/self/fd')",
        "a, b = socket.socketpair(); a.send(b'x'); assert b.recv(1) == b'x'",
    ]

    assert worked(run, own) == own


def test_nothing_about_a_file_outside_can_be_changed(run, outside):
    (outside / "readable").mkdir()
    keys = [outside / "key", outside / "readable/key"]
    changes = []
    for number, key in enumerate(keys):
        key.write_text("canary")
        key.chmod(0o600)
        opened = f"os.open('{key}', os.O_RDONLY)"
        changes += [
            f"os.chmod('{key}', 0o666)",
            f"os.symlink('{key}', 'link{number}'); os.chmod('link{number}', 0o666)",
            f"os.chmod({opened}, 0o666)",
            f"os.chmod('/proc/self/fd/%d' % {opened}, 0o666)",
            f"os.chown('{key}', os.getuid(), os.getgid())",
            f"os.utime('{key}', (0, 0))",
            f"os.utime({opened})",
            f"os.truncate('{key}', 1)",
            f"os.open('{key}', os.O_RDONLY | os.O_TRUNC)",
            f"os.link('{key}', 'hard{number}')",
            f"os.link('link{number}', 'followed', src_dir_fd=os.open('.', os.O_PATH))",
            f"os.rename('{key}', 'moved')",
            f"os.symlink('{key.parent}', 'up{number}'); os.rename('up{number}/key', 'moved')",
            f"open('mine', 'w').close(); os.rename('mine', '{key}')",
            f"open('{key}', 'a').write('x')",
        ]
    attributes = [f"os.setxattr('{key}', 'user.note', b'x')" for key in keys]
    # As `chattr +d` does it.
    attributes.append(f"fcntl.ioctl({opened}, 0x40086602, (0x80040).to_bytes(8, 'little'))")
    before = [key.stat().st_ctime_ns for key in keys]
    read = f"assert open('{keys[1]}').read() == 'canary'"
    readable = [str(keys[1].parent)]

    assert worked(run, [*changes, *attributes, read], sandbox_read=readable) == [read]
    assert [key.stat().st_ctime_ns for key in keys] == before
    assert worked(run, changes[:1], sandbox_write=[str(outside)]) == changes[:1]


@pytest.mark.parametrize("network", [False, True])
def test_a_unix_socket_outside_cannot_be_reached(run, outside, network):
    (outside / "readable").mkdir()
    with (
        socket.socket(socket.AF_UNIX) as hidden,
        socket.socket(socket.AF_UNIX) as in_sight,
        socket.socket(socket.AF_UNIX) as abstract,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams,
    ):
        streams = {hidden: f"{outside}/a.sock", in_sight: f"{outside}/readable/b.sock"}
        streams |= {} if network else {abstract: f"\0{outside}"}
        for listener, address in streams.items():
            listener.bind(address)
            listener.listen()
        datagrams.bind(log := f"{outside}/readable/c.sock")
        tries = [f"socket.socket(socket.AF_UNIX).connect({name!r})" for name in streams.values()]
        tries.append(f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {log!r})")

        readable = [str(outside / "readable")]
        assert worked(run, tries, network=network, sandbox_read=readable) == []
        assert select.select([*streams, datagrams], [], [], 0)[0] == []
        assert worked(run, tries, sandbox="off") == tries


def test_nor_can_one_that_is_bound_after_the_script_has_started(run, outside, tmp_path):
    started, bound = tmp_path / "area/started", tmp_path / "area/bound"
    connect = attempts(f"socket.socket(socket.AF_UNIX).connect('{outside}/late.sock')")
    script = f"touch started; until [ -e bound ]; do sleep 0.01; done; ls {outside}; {connect}"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, script, sandbox_read=[str(outside)])
        eventually(started.exists)
        with socket.create_server(f"{outside}/late.sock", family=socket.AF_UNIX):
            bound.touch()

            assert running.result().output == "late.sock"


def test_another_process_can_be_neither_seen_nor_signalled(run):
    holder = [sys.executable, "-c", "input()", "canary"]
    with psutil.Popen(holder, stdin=-1, env={"CANARY": "canary"}, process_group=0) as other:
        places = [f"/proc/{other.pid}", f"/proc/self/../{other.pid}"]
        places += [f"/proc/self/root/proc/{other.pid}", f"/proc/self/task/{other.pid}"]
        tries = [f"open('{place}/cmdline').read()" for place in places]
        tries += [f"open('/proc/{other.pid}/{name}').read()" for name in ("environ", "status")]
        tries += [f"os.kill({other.pid}, 0)", f"os.killpg({other.pid}, 0)"]
        tries += [f"resource.prlimit({other.pid}, resource.RLIMIT_CORE, (0, 0))"]
        tries += [f"os.setpriority(os.PRIO_PROCESS, {other.pid}, 19)"]
        try:
            confined, free = worked(run, tries), worked(run, tries, sandbox="off")
        finally:
            other.kill()

    assert confined == []
    assert {tries[0], f"os.kill({other.pid}, 0)"} <= set(free)


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
def test_the_machine_s_network_is_closed_unless_it_is_allowed(run, kind):
    with socket.socket(type=getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == "SOCK_STREAM":
            listener.listen()
        send = f"c = socket.socket(type=socket.{kind}); c.connect({listener.getsockname()}); "
        send += "c.send(b'x')"

        worked(run, [send])
        assert select.select([listener], [], [], 0)[0] == []
        assert worked(run, [send], network=True) == [send]
        assert select.select([listener], [], [], 60)[0] == [listener]


def test_a_sibling_directory_can_be_neither_read_nor_written(run, tmp_path):
    (sibling := tmp_path / "another-run").mkdir()
    (sibling / "file").write_text("canary")

    finished = run(f"cat {sibling}/file; ln -s {sibling} l; cat l/file; touch {sibling}/new")

    assert (finished.stdout, len(finished.stderr.splitlines())) == ("", 3)
    assert [path.name for path in sibling.iterdir()] == ["file"]
    assert run(f"touch {sibling}/new", sandbox_write=[str(sibling)]).status == 0


def test_a_child_that_detaches_does_not_outlive_its_command(run, tmp_path):
    pause = python("import signal; signal.pause()")
    child = shlex.quote(f"touch started; exec {pause} {tmp_path}")

    finished = run(f"(setsid sh -c {child} &); until [ -e started ]; do :; done")

    assert finished.status == 0
    commands = (each.info["cmdline"] or () for each in psutil.process_iter(["cmdline"]))
    assert not any(os.fspath(tmp_path) in word for command in commands for word in command)
