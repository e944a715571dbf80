"""The copy of the repository that scripts run in, put back as `setup` left it for each candidate.

Every script runs at the same path, because virtualenvs and editable installs record where
they were made.
"""

import os
import shutil
import stat
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from bot.errors import SimmerError
from bot.git.directories import files_in, make_parents
from bot.markup import one_line

# A file's change time moves with every write, and no script can set it back.
_Stamp = tuple[int, int] | None  # None marks a directory


class LinkOnTheWay(SimmerError):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is a symbolic link on the way to `{name}`.")


class WorkingCopy:
    def __init__(self, directory: Path) -> None:
        self.area = directory.resolve() / "area"
        self.repository = self.area / "repo"
        self.home = self.area / "home"
        self.temporary = self.area / "tmp"
        self._pristine = self.area.with_name("pristine")
        self._aside = self.area.with_name("holdout")
        self._stamps: dict[str, _Stamp] = {}
        self._modes: dict[str, int] = {}

    def make_empty(self) -> None:
        for path in (self.area, self._pristine, self._aside):
            remove(path)  # what an earlier runner left here
        for path in (self.repository, self.home, self.temporary):
            path.mkdir(parents=True)

    def keep(self) -> None:
        """Make the present state the one that `restore` returns to."""
        self._stamps = dict(self._walk())
        duplicate(self.area, self._pristine)

    def restore(self) -> None:
        """Undo what changed, which is far quicker than copying an installed toolchain again."""
        intact = set()
        for name, stamp in self._walk():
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

    def destroy(self) -> None:
        """Leaves no trace of a script, not even in a directory's attributes. `restore` mends it."""
        remove(self.area)
        self.area.mkdir()

    def set_aside(self, selects: Callable[[str], bool]) -> None:
        """Move files out of every script's reach, until `put_back`."""
        for name in filter(selects, files_in(self.repository, skipping={".git"})):
            make_parents(self._aside / name)
            (self.repository / name).rename(self._aside / name)

    def put_back(self, selects: Callable[[str], bool] = bool) -> None:
        for name in filter(selects, files_in(self._aside)):
            shutil.copy2(self._aside / name, self._vacate(name), follow_symlinks=False)

    def take_out(self, names: Iterable[str]) -> None:
        """Remove files, but remember their modes for `write`."""
        for name in names:
            if (path := self.inside(name)).is_file() and not path.is_symlink():
                self._modes.setdefault(name, stat.S_IMODE(path.stat().st_mode))
            remove(path)

    def write(self, files: Mapping[str, str]) -> None:
        """Each file is made anew, so that `make` and its like find it newer than any build."""
        for name, text in files.items():
            path = self._vacate(name)
            path.write_bytes(text.encode())
            path.chmod(self._modes.get(name, 0o644))
            # Python trusts bytecode if its source has the same size and second of change.
            if not path.with_name("__pycache__").is_symlink():
                for compiled in path.parent.glob("__pycache__/*.pyc"):
                    remove(compiled)

    def inside(self, name: str) -> Path:
        path = self.repository / name
        if os.path.realpath(path.parent) != str(path.parent):
            raise LinkOnTheWay(name)
        return path

    def _vacate(self, name: str) -> Path:
        remove(path := self.inside(name))
        make_parents(path)
        return path

    def _walk(self) -> Iterator[tuple[str, _Stamp]]:
        """A directory that the caller removes on sight is not entered."""
        waiting = [""]
        while waiting:
            path = self.area / (directory := waiting.pop())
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
                    waiting.append(f"{name}/")


def duplicate(source: Path, destination: Path) -> None:
    _run("cp", "-pPR", source, destination)


def remove(path: Path) -> None:
    """Also removes what a script made read-only, or nested too deep for Python. Follows no link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    _run("sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', path.absolute())


def _run(*arguments: str | Path) -> None:
    done = subprocess.run(arguments, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise OSError(one_line(done.stderr[-400:]))


def _stamp(status: os.stat_result) -> _Stamp:
    return None if stat.S_ISDIR(status.st_mode) else (status.st_ino, status.st_ctime_ns)
