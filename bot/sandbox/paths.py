"""What a sandboxed script can reach on this machine."""

import os
import stat
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path

from bot.secret_files import is_credential
from bot.settings import ENV_FILE, Settings

_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /opt /etc /sys/devices/system/cpu /nix/store
    /dev/random /dev/urandom /etc/resolv.conf
    /System /Library /Applications /private/var/select /private/var/db/xcode_select_link
""".split()  # noqa: SIM905
SYSTEM = tuple(map(Path, [*_SYSTEM, sys.base_prefix]))
# They may hold a mirror's password, and only a script with the network has a use for them.
INSTALLER_SETTINGS = tuple(map(Path, ["/etc/pip.conf", "/etc/xdg/pip", "/etc/uv", "/etc/npmrc"]))
_SYSTEM_SECRETS = """
    /etc/ssh /etc/ssl/private /etc/environment /etc/systemd /etc/default /etc/docker /etc/kubernetes
    /etc/postgresql /etc/mysql /etc/apt/auth.conf /etc/apt/auth.conf.d
""".split()  # noqa: SIM905
# Where other programs keep their settings among what scripts read, and how many levels down.
SETTINGS_DIRECTORIES = {"/etc": 4, "/usr/local/etc": 4, "/opt": 2, "/usr/src": 2}
_LINKS_IN_A_CHAIN = 40
_CREDENTIAL_VARIABLES = """
    ANTHROPIC_CONFIG_DIR ANTHROPIC_IDENTITY_TOKEN_FILE AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE
    AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE AZURE_CONFIG_DIR
    AZURE_CLIENT_CERTIFICATE_PATH AZURE_FEDERATED_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS
    CLOUDSDK_CONFIG CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE DOCKER_CONFIG GH_CONFIG_DIR KUBECONFIG
    NETRC PGPASSFILE PGSERVICEFILE PGSSLKEY
""".split()  # noqa: SIM905


def secret_paths(settings: Settings) -> list[Path]:
    paths = [ENV_FILE, settings.env_file, settings.data_dir, settings.private_key_file]
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    if url.startswith("sqlite"):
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


def private_system_files() -> Iterator[Path]:
    """Those that Simmer's user could read, as root can, but that are not meant for everyone."""
    yield from (path.resolve() for path in (*map(Path, _SYSTEM_SECRETS), *INSTALLER_SETTINGS))
    for directory, depth in SETTINGS_DIRECTORIES.items():
        yield from _private_files_in(Path(directory).resolve(), depth)


def readable(roots: Collection[Path], hidden: Collection[Path]) -> list[str]:
    """The roots and the links that lead to them, less every secret inside them."""
    roots = [root for root in roots if os.access(root, os.R_OK)]
    divided = {parent for secret in hidden for parent in secret.parents}
    found = {path for root in roots for path in _without(root.resolve(), hidden, divided)}
    outermost = (str(path) for path in found if found.isdisjoint(path.parents))
    return sorted({*outermost, *links_to(roots)})


def links_to(paths: Iterable[Path]) -> list[str]:
    """Every link that is followed on the way. A root of the script's own needs those too."""
    links: set[Path] = set()
    for path in paths:
        reached, ahead = Path("/"), list(path.absolute().parts)
        for _ in range(_LINKS_IN_A_CHAIN):
            while ahead and not os.path.islink(reached):  # noqa: PTH114
                reached = Path(os.path.normpath(reached / ahead.pop(0)))
            if not os.path.islink(reached):  # noqa: PTH114
                break
            links.add(reached)
            reached, ahead = reached.parent, [*reached.readlink().parts, *ahead]
    return sorted(map(str, links))


def _without(path: Path, hidden: Collection[Path], divided: Collection[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a directory that holds a secret is allowed entry by entry."""
    if path in hidden:
        return
    if path.is_symlink():
        yield path
    elif not os.access(path, os.R_OK):
        return
    elif path in divided and path.is_dir():
        for entry in path.iterdir():
            yield from _without(entry, hidden, divided)
    elif path.is_dir() or path.is_file() or path.is_char_device():
        yield path


def _private_files_in(directory: Path, depth: int) -> Iterator[Path]:
    if not (depth and os.access(directory, os.R_OK | os.X_OK) and directory.is_dir()):
        return
    for path in directory.iterdir():
        if not os.access(path, os.R_OK) or stat.S_ISLNK(mode := path.lstat().st_mode):
            continue
        # Certificates are named like keys, and a key is not readable by all.
        is_named_so = is_credential(path.name) and path.suffix not in (".pem", ".gpg")
        if not mode & stat.S_IROTH or is_named_so:
            yield path
        elif stat.S_ISDIR(mode):
            yield from _private_files_in(path, depth - 1)
