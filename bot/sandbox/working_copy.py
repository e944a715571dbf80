"""The copy of the repository that commands run in, put back as `setup` left it for each one.

Every command runs at the same path, because virtualenvs and editable installs record where
they were made.
"""

import os
import shutil
import stat
import subprocess
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from bot.errors import SimmerError

# A file's change time moves with every write, and no command can set it back.
_Stamp = tuple[int, int] | None  # None marks a directory


class WorkingCopy:
    def __init__(self, directory: Path) -> None:
        self.area = directory.resolve() / "area"
        self.repository = self.area / "repo"
        self.home = self.area / "home"
        self.temporary = self.area / "tmp"
        self._pristine = self.area.with_name("pristine")
        self._stamps: dict[str, _Stamp] = {}
        for path in (self.repository, self.home, self.temporary):
            path.mkdir(parents=True)

    def keep(self) -> None:
        """Make the present state the one that `restore` returns to."""
        self._stamps = dict(self._walk(""))
        subprocess.run(["cp", "-pPR", self.area, self._pristine], check=True)

    def restore(self) -> None:
        """Undo what changed, which is far quicker than copying an installed toolchain again."""
        intact = set()
        for name, stamp in self._walk(""):
            if name in self._stamps and self._stamps[name] == stamp:
                intact.add(name)
            else:
                remove(self.area / name)
        for name, stamp in self._stamps.items():  # parents come before their children
            if name in intact:
                continue
            path = self.area / name
            if stamp is None:
                path.mkdir()
            else:
                shutil.copy2(self._pristine / name, path, follow_symlinks=False)
                self._stamps[name] = _stamp(path.lstat())

    def set_aside(self, selects: Callable[[str], bool], store: Path) -> None:
        """Move files out of every command's reach, until `put_back`."""
        for name in filter(selects, _files_in(self.repository)):
            (store / name).parent.mkdir(parents=True, exist_ok=True)
            (self.repository / name).rename(store / name)

    def put_back(self, store: Path) -> None:
        for name in _files_in(store):
            path = self._inside(name)
            remove(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(store / name, path, follow_symlinks=False)

    def write(self, files: Mapping[str, bytes | None]) -> None:
        for name, content in files.items():
            path = self._inside(name)
            mode = path.lstat().st_mode if path.is_file() and not path.is_symlink() else 0o644
            remove(path)
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                path.chmod(stat.S_IMODE(mode))
                # Python trusts bytecode if its source has the same size and second of change.
                if not path.with_name("__pycache__").is_symlink():
                    for compiled in path.parent.glob("__pycache__/*.pyc"):
                        remove(compiled)

    def _inside(self, name: str) -> Path:
        path = self.repository / name
        if path.parent.resolve() != path.parent:
            raise SimmerError(f"`setup` made a symbolic link on the way to `{name}`.")
        return path

    def _walk(self, directory: str) -> Iterator[tuple[str, _Stamp]]:
        path = self.area / directory
        path.chmod(stat.S_IMODE(path.stat().st_mode) | stat.S_IRWXU)
        with os.scandir(path) as listing:
            entries = list(listing)
        for entry in entries:
            name = f"{directory}{entry.name}"
            if not (entry.is_symlink() or entry.is_dir() or entry.is_file()):
                remove(self.area / name)  # a socket or a pipe, whose other end is dead by now
                continue
            stamp = _stamp(entry.stat(follow_symlinks=False))
            yield name, stamp
            if stamp is None and (self.area / name).exists():
                yield from self._walk(f"{name}/")


def remove(path: Path) -> None:
    """Also removes what a command made read-only. Follows no link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    subprocess.run(["chmod", "-R", "u+rwx", path], check=True)
    shutil.rmtree(path)


def _files_in(directory: Path) -> list[str]:
    paths = (path for path in directory.rglob("*") if path.is_symlink() or path.is_file())
    return [path.relative_to(directory).as_posix() for path in paths]


def _stamp(status: os.stat_result) -> _Stamp:
    return None if stat.S_ISDIR(status.st_mode) else (status.st_ino, status.st_ctime_ns)
