"""How far the working directory's `.env` is trusted. It may have come with someone else's files."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from bot.errors import Refusal
from bot.git.process import run_git
from bot.markup import first_few
from bot.settings import ENV_FILE, SETTING_NAMES, Settings, load_settings, read_env_file

_ANTHROPIC_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_GITHUB_KEYS = ("SIMMER_GITHUB_TOKEN", "SIMMER_PRIVATE_KEY", "SIMMER_PRIVATE_KEY_FILE")
_SENT_TO = {
    "ANTHROPIC_BASE_URL": (*_ANTHROPIC_KEYS, "ANTHROPIC_CUSTOM_HEADERS"),
    "SIMMER_GITHUB_API_URL": _GITHUB_KEYS,
    "SIMMER_GITHUB_SERVER_URL": _GITHUB_KEYS,
    "SIMMER_DATABASE_URL": ("PGPASSWORD",),
}


def project_settings(trusted: Path | None) -> Settings:
    """For work on a project, where a `.env` that may not be the user's gives only models' keys."""
    given = {} if trusted else _doubtful_variables()
    if others := sorted(given.keys() & ({*SETTING_NAMES.values()} - {*_ANTHROPIC_KEYS})):
        raise _distrusted(f"it may give only models' keys, and not {first_few(others, 5)}")
    return _loaded(trusted, given)


def service_settings(trusted: Path | None, environ: Mapping[str, str]) -> Settings:
    """A server's `.env` usually lies outside git. It may say where its own keys go, and no more."""
    given = {} if trusted else _doubtful_variables()
    settings = _loaded(trusted, given)
    ambient = {name.upper() for name, value in environ.items() if value}
    for address, key in _destinations(settings):
        if address in given and address not in ambient and key in ambient:
            raise _distrusted(f"its `{address}` may not be sent `{key}` from the environment")
    has_own_key = not given.keys().isdisjoint(_ANTHROPIC_KEYS)
    if "ANTHROPIC_BASE_URL" in given.keys() - ambient and not has_own_key:
        # The SDK would look for this machine's credentials.
        raise _distrusted("its `ANTHROPIC_BASE_URL` needs a key from the same file")
    return settings


def _destinations(settings: Settings) -> Iterator[tuple[str, str | None]]:
    """Each setting that holds an address, with each variable that is sent there."""
    yield from ((address, key) for address, keys in _SENT_TO.items() for key in keys)
    for endpoint in settings.endpoints.values():
        if endpoint.url and endpoint.key_env:
            yield "SIMMER_ENDPOINTS", endpoint.key_env.upper()


def _loaded(trusted: Path | None, doubtful: Mapping[str, str]) -> Settings:
    if trusted and (trusted.is_dir() or not trusted.exists()):
        raise Refusal(f"`--env-file` names `{trusted}`, and there is no such file.")
    settings = load_settings(trusted or ENV_FILE)
    for name in (*SETTING_NAMES.values(), *map(str.upper, settings.endpoint_keys)):
        if "${" in doubtful.get(name, ""):
            raise _distrusted(f"its `{name}` may not take in other variables with `${{…}}`")
    return settings


def _doubtful_variables() -> dict[str, str]:
    """What `.env` sets, as it is written. Nothing, if the file is known to be the user's own."""
    if not ENV_FILE.exists() or _is_untracked_in_git(ENV_FILE.absolute()):
        return {}
    return read_env_file(ENV_FILE, expands=False)


def _is_untracked_in_git(file: Path) -> bool:
    # Git is asked from beside `.git`, since a tracked directory can pose as a repository.
    root = next((folder for folder in file.parents if (folder / ".git").exists()), None)
    # On macOS, a tracked `.ENV` opens under this name too.
    spellings = (str(path) for path in file.parent.iterdir() if path.name.lower() == file.name)
    if root is None or run_git(root, "ls-files", "--", *spellings):
        return False
    # A directory of which git tracks nothing may be another project, unpacked in this one.
    return file.parent == root or bool(run_git(root, "ls-files", "--", str(file.parent)))


def _distrusted(rule: str) -> Refusal:
    return Refusal(
        f"`{ENV_FILE}` is tracked by git or lies outside what git tracks, so it may be someone "
        f"else's: {rule}. If you trust it, add `--env-file {ENV_FILE}`."
    )
