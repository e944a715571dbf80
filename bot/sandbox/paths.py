"""What a sandboxed script can reach on this machine."""

import os
import sys
from collections.abc import Collection, Iterator, Mapping
from itertools import product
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
_CREDENTIAL_VARIABLES = """
    ANTHROPIC_CONFIG_DIR ANTHROPIC_IDENTITY_TOKEN_FILE AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE
    AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE AZURE_CONFIG_DIR
    AZURE_CLIENT_CERTIFICATE_PATH AZURE_FEDERATED_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS
    CLOUDSDK_CONFIG CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE DOCKER_CONFIG GH_CONFIG_DIR KUBECONFIG
    NETRC PGPASSFILE PGSERVICEFILE PGSSLKEY
""".split()  # noqa: SIM905
# Landlock does not stop a connection to a Unix socket, and each of these gives away the host.
_SOCKETS = """
    run/docker.sock var/run/docker.sock run/containerd/containerd.sock run/podman/podman.sock
    run/user/*/docker.sock run/user/*/podman/podman.sock
    run/postgresql/.s.PGSQL.* tmp/.s.PGSQL.* run/mysqld/*.sock tmp/mysql.sock run/redis/*.sock
""".split()  # noqa: SIM905


def secret_paths(settings: Settings) -> list[Path]:
    paths = [ENV_FILE, settings.env_file, settings.data_dir, settings.private_key_file]
    if (url := _database_url(settings)).startswith("sqlite"):
        file = url.partition(":///")[2].partition("?")[0]
        files = product((file, f"{file}.inbox"), ("", "-wal", "-shm"))
        paths += [Path(name + suffix) for name, suffix in files]
    return [path.resolve() for path in paths if path]


def named_credentials(environ: Mapping[str, str], passed: Collection[str]) -> list[Path]:
    """A variable that is `passed` to scripts names what they are meant to read."""
    values = (environ.get(name, "") for name in _CREDENTIAL_VARIABLES if name not in passed)
    named = (path for value in values for path in value.split(os.pathsep) if path)
    # Unlike pathlib, these do not raise on an unknown user or a loop of links.
    return [Path(os.path.realpath(os.path.expanduser(path))) for path in named]  # noqa: PTH111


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
