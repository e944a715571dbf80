"""Lends scripts what the user has already installed. Nothing is ever written back."""

import os
import shlex
import shutil
from collections.abc import Collection, Iterable
from fnmatch import fnmatch
from pathlib import Path

from bot.git.directories import files_in, make_parents
from bot.git.local_tree import VIRTUALENVS
from bot.sandbox.toolchain_access import ACTIVATION_SCRIPTS, ToolchainAccess

PACKAGE_DIRECTORIES = ("node_modules", "vendor")
_CREDENTIAL_NAMES = (".git", ".env", ".npmrc", ".netrc", "auth.json")
# What installing a Python project leaves among its sources, and git ignores.
_BUILT_IN_PLACE = ("_version.py", "__version__.py", "version.py", "*.cpython-*.so", "*.abi3.so")
_ACTIVATE = """export VIRTUAL_ENV={}
export PATH="$VIRTUAL_ENV/bin:$PATH"
deactivate() {{ unset VIRTUAL_ENV; }}
"""
# Scripts lack the user's settings, and Maven would refuse what came from a mirror that those name.
_FROM_ANY_MIRROR = "-Daether.enhancedLocalRepository.trackingFilename=none"
_CARGO_DOWNLOADS = ("registry/cache", "registry/index", "git/db")


def virtualenvs_in(directories: Iterable[Path]) -> list[Path]:
    found = (directory / name for directory in directories for name in VIRTUALENVS)
    return list(dict.fromkeys(path for path in found if (path / "pyvenv.cfg").is_file()))


def lend_installed(checkout: Path, copy: Path, secrets: Collection[Path]) -> None:
    """Beside any of the repository's files, since a monorepo installs in each of its packages."""
    names = list(files_in(copy, skipping={".git"}))
    directories = {Path(), *(Path(name).parent for name in names)}
    with_python = {Path(name).parent for name in names if name.endswith(".py")}
    for directory in directories:
        source, destination = checkout / directory, copy / directory
        if source.resolve() != source or not source.is_dir():
            continue
        for name in {entry.name for entry in source.iterdir()}:
            here, there = source / name, destination / name
            if os.path.lexists(there) or here in secrets:
                continue
            if name in VIRTUALENVS and (here / "pyvenv.cfg").is_file():
                _link_virtualenv(here, there)
            elif here.is_symlink():
                continue
            elif name in PACKAGE_DIRECTORIES and here.is_dir():
                _copy_packages(here, checkout, copy, secrets)
            elif directory in with_python and here.is_file() and _is_any(name, _BUILT_IN_PLACE):
                shutil.copy2(here, there)


def lend_user_packages(access: ToolchainAccess, home: Path) -> None:
    """Through a `.pth` file, so that `pip install --user` in `setup` still has a place to write."""
    for site in access.user_sites:
        listing = home / site.relative_to(access.home) / "user.pth"
        make_parents(listing)
        listing.write_text(f"import site; site.addsitedir({str(site)!a})\n")


def lend_downloads(access: ToolchainAccess, home: Path) -> tuple[list[Path], dict[str, str]]:
    """Toolchains' caches, for scripts with no network: what to read, and the variables."""
    readable = []
    for name in _CARGO_DOWNLOADS:
        if (cache := access.cargo_home / name).is_dir():
            make_parents(link := home / ".cargo" / name)
            link.symlink_to(cache)
            readable.append(cache)
    variables = {}
    if access.go_modules.is_dir():
        readable.append(access.go_modules)
        variables["GOMODCACHE"] = str(access.go_modules)
    if access.maven_repository.is_dir():
        readable.append(access.maven_repository)
        variables["MAVEN_OPTS"] = f"-Dmaven.repo.local={access.maven_repository} {_FROM_ANY_MIRROR}"
    return readable, variables


def _link_virtualenv(virtualenv: Path, place: Path) -> None:
    """It can be gigabytes, and works from where it is. Only `activate` is written anew."""
    (place / "bin").mkdir(parents=True)
    for entry in (*virtualenv.iterdir(), *virtualenv.glob("bin/*")):
        if entry != virtualenv / "bin" and not fnmatch(entry.name, ACTIVATION_SCRIPTS):
            (place / entry.relative_to(virtualenv)).symlink_to(entry)
    (place / "bin/activate").write_text(_ACTIVATE.format(shlex.quote(str(place))))


def _copy_packages(directory: Path, checkout: Path, copy: Path, secrets: Collection[Path]) -> None:
    """A real copy: tools write caches there, and a workspace's links must lead to the candidate."""
    for name in files_in(directory, skipping=_CREDENTIAL_NAMES):
        source = directory / name
        if source in secrets or source.name.startswith(".env."):
            continue
        make_parents(destination := copy / source.relative_to(checkout))
        if source.is_symlink() and (target := source.readlink()).is_relative_to(checkout):
            destination.symlink_to(copy / target.relative_to(checkout))
        else:
            shutil.copy2(source, destination, follow_symlinks=False)


def _is_any(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)
