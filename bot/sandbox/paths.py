"""What a sandboxed script can reach on this machine."""

import os
import sys
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from bot.settings import ENV_FILE, Settings

WRITABLE_DEVICES = ("/dev/null", "/dev/zero", "/dev/full")
_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /opt /etc /proc /sys/devices/system/cpu /nix/store
    /dev/random /dev/urandom /etc/resolv.conf
    /System /Library /Applications /private/var/select /private/var/db/xcode_select_link
""".split()  # noqa: SIM905
SYSTEM = tuple(map(Path, [*_SYSTEM, sys.base_prefix]))
_SYSTEM_SECRETS = """
    /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/environment
    /etc/systemd /etc/default /etc/docker /etc/kubernetes /etc/postgresql /etc/mysql
""".split()  # noqa: SIM905
# Landlock does not stop a connection to a Unix socket, and each of these gives away the host.
_SOCKETS = """
    run/docker.sock var/run/docker.sock run/containerd/containerd.sock run/podman/podman.sock
    run/user/*/docker.sock run/user/*/podman/podman.sock
    run/postgresql/.s.PGSQL.* tmp/.s.PGSQL.* run/mysqld/*.sock tmp/mysql.sock run/redis/*.sock
""".split()  # noqa: SIM905


def secret_paths(settings: Settings) -> list[Path]:
    paths = [ENV_FILE, settings.data_dir, settings.private_key_file]
    if (url := _database_url(settings)).startswith("sqlite"):
        paths += [Path(url.partition(":///")[2] + suffix) for suffix in ("", "-wal", "-shm")]
    return [path.resolve() for path in paths if path]


def readable(roots: Collection[Path], hidden: Collection[Path]) -> list[str]:
    """The roots, less every secret inside them."""
    hidden = {*hidden, *map(Path, _SYSTEM_SECRETS)}
    found = {root.resolve() for root in roots if os.access(root, os.R_OK)}
    return sorted({str(path) for root in found for path in _without(root, hidden)})


def exposed_sockets(settings: Settings, environ: Mapping[str, str]) -> list[Path]:
    """Found by looking, never by connecting."""
    paths = [path for pattern in _SOCKETS for path in Path("/").glob(pattern)]
    if (docker := environ.get("DOCKER_HOST", "")).startswith("unix://"):
        paths.insert(0, Path(docker.removeprefix("unix://")))
    for host in parse_qs(urlsplit(_database_url(settings)).query).get("host", []):
        paths += Path(host).glob(".s.PGSQL.*")
    return [path for path in paths if os.access(path, os.W_OK) and path.is_socket()]


def _without(path: Path, hidden: Collection[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a directory that holds a secret is allowed entry by entry."""
    if path in hidden or path.is_symlink() or not os.access(path, os.R_OK):
        return
    if any(path in secret.parents for secret in hidden) and path.is_dir():
        for entry in path.iterdir():
            yield from _without(entry, hidden)
    elif path.is_dir() or path.is_file() or path.is_char_device():
        yield path


def _database_url(settings: Settings) -> str:
    return settings.database_url.get_secret_value() if settings.database_url else ""
