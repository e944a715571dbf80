"""What the toolchains on this machine need in order to start: directories and variables."""

import os
from collections.abc import Mapping
from pathlib import Path

from bot.languages.catalog import CHOICES, HOMES

# Each names a directory that holds programs and no credentials.
_DIRECTORIES = (*HOMES, "ASDF_DATA_DIR", "DOTNET_ROOT", "DEVELOPER_DIR", "SDKROOT")
_CHOICES = (*CHOICES, "LD_LIBRARY_PATH")
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "opt", "pyvenv.cfg")
_WHOLE_PREFIX_IF = ("pkg/tool", "lib/modules", "conda-meta")  # Go, Java, a conda environment
_CREDENTIALS_AT_HOME = """
    .netrc .git-credentials .ssh .aws .docker .config .npmrc .yarnrc.yml .pypirc .pip .condarc
    .m2/settings.xml .gradle/gradle.properties .gem/credentials
""".split()  # noqa: SIM905
_CREDENTIALS_IN_A_PREFIX = ("etc/npmrc", "pip.conf", ".condarc", "conda-meta", "etc/conda")
# People export tokens in these, for the shell that enters a virtualenv.
ACTIVATION_SCRIPTS = "*[Aa]ctivate*"
_USER_SITES = (".local/lib/python*/site-packages", "Library/Python/*/lib/python/site-packages")
_SYSTEM_PROGRAMS = ("/usr/bin", "/usr/sbin", "/bin", "/sbin")


class ToolchainAccess:
    def __init__(self, environ: Mapping[str, str], checkout: Path | None = None) -> None:
        """`checkout` is the user's own copy of the repository, which is never a toolchain."""
        self._environ = environ
        self.home = Path(environ.get("HOME") or Path.home()).resolve()
        self._too_wide = {self.home, *self.home.parents}
        if checkout:
            self._too_wide |= {checkout, *checkout.parents}
        self.search_path = environ.get("PATH", os.defpath).split(os.pathsep)
        self.cargo_home = Path(environ.get("CARGO_HOME") or self.home / ".cargo")
        go_path = environ.get("GOPATH", "").partition(os.pathsep)[0] or self.home / "go"
        self.go_modules = Path(environ.get("GOMODCACHE") or Path(go_path, "pkg/mod"))
        self.maven_repository = self.home / ".m2/repository"
        self.user_sites = [site for pattern in _USER_SITES for site in self.home.glob(pattern)]
        self._programs, self.linked_programs = self._find_programs()
        # The root's `lib` is the system's, and a home's or a checkout's is not a toolchain's.
        self._prefixes = [
            directory.parent
            for directory in self._programs
            if directory.name == "bin" and directory.parent.resolve() not in self._too_wide
        ]

    @property
    def variables(self) -> dict[str, str]:
        """With another `HOME`, a version manager has to be told where it lives."""
        usual = {name: self.home / at for name, at in HOMES.items() if at}
        found = {name: str(path) for name, path in usual.items() if path.is_dir()}
        given = {name: self._environ.get(name, "") for name in (*_DIRECTORIES, *_CHOICES)}
        return found | {name: value for name, value in given.items() if value}

    @property
    def readable(self) -> list[Path]:
        roots = [Path(value) for name, value in self.variables.items() if name in _DIRECTORIES]
        roots += [*self._programs, *self.user_sites]
        # pyenv, rbenv and asdf keep the real programs beside their shims.
        roots += [directory.parent for directory in self._programs if directory.name == "shims"]
        for prefix in self._prefixes:
            is_whole = any(os.access(prefix / mark, os.F_OK) for mark in _WHOLE_PREFIX_IF)
            roots += [prefix] if is_whole else [prefix / name for name in _BESIDE_BIN]
        return [root for root in roots if root.resolve() not in self._too_wide]

    @property
    def credentials(self) -> list[Path]:
        paths = [self.home / name for name in _CREDENTIALS_AT_HOME]
        paths += [self.cargo_home / n for n in ("credentials", "credentials.toml", "config.toml")]
        paths += [prefix / name for prefix in self._prefixes for name in _CREDENTIALS_IN_A_PREFIX]
        for prefix in self._prefixes:
            if os.access(prefix / "pyvenv.cfg", os.F_OK):
                paths += prefix.glob(f"bin/{ACTIVATION_SCRIPTS}")
        paths.append(self.go_modules / "cache/vcs")  # clones, with the addresses they came from
        return [path.resolve() for path in paths if os.access(path, os.F_OK)]

    @property
    def site_packages(self) -> list[Path]:
        """Of every Python that a script may start."""
        prefixes = list(self._prefixes)
        if pyenv := self.variables.get("PYENV_ROOT"):
            prefixes += Path(pyenv).glob("versions/*")
        found = (site for prefix in prefixes for site in prefix.glob("lib/python*/*-packages"))
        return list(dict.fromkeys([*found, *self.user_sites]))

    def _find_programs(self) -> tuple[list[Path], list[Path]]:
        """Directories on `PATH` or behind a link there, as pipx's are; and those links."""
        found = [Path(entry) for entry in self.search_path if Path(entry).is_absolute()]
        found = [d for d in dict.fromkeys(found) if d.resolve() not in self._too_wide]
        links: list[Path] = []
        for directory in found:  # grows on the way
            own = [] if str(directory) in _SYSTEM_PROGRAMS else _links_in(directory)
            led_to = {Path(os.path.realpath(link)).parent for link in own}
            found += sorted(path for path in led_to - set(found) if path.name == "bin")
            links += own
        return found, links


def _links_in(directory: Path) -> list[Path]:
    is_listable = os.access(directory, os.R_OK | os.X_OK) and directory.is_dir()
    return list(filter(Path.is_symlink, directory.iterdir())) if is_listable else []
