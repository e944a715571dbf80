"""`simmer doctor`: tries each part of an installation for real, and says how to mend it."""

import re
import shutil
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.concurrency import Halt
from bot.errors import SimmerError
from bot.github import manifest
from bot.github.access import Access, App
from bot.github.client import Denied
from bot.markup import one_line
from bot.model.providers import connect
from bot.sandbox.confinement import Sandbox
from bot.sandbox.finished import NO_NAMESPACES
from bot.service.database import open_database
from bot.settings import Settings
from bot.terminal.model_trial import models_in_use, try_model

OLDEST_GIT = (2, 31)  # for config in the environment, which keeps tokens off the disk


class Notice(Exception):
    """It works, and there is something to know."""


def examine(settings: Settings, environ: Mapping[str, str]) -> bool:
    credentials = settings.app_id, settings.private_key, settings.private_key_file
    is_service = any((*credentials, settings.github_token, settings.webhook_secret))
    checks: dict[str, Callable[[], str]] = {
        "git": _git,
        "model": lambda: _models(settings, in_terminal=not is_service),
        "github": lambda: _github(settings) if is_service else _terminal_only(),
    }
    if is_service:
        checks["webhook"] = lambda: _webhook(settings)
        checks["database"] = lambda: _database(settings)
    checks["sandbox"] = lambda: _sandbox(settings, environ)
    redact, is_healthy = settings.redactor(), True
    for name, check in checks.items():
        try:
            mark, said = "ok", check()
        except Notice as notice:
            mark, said = "note", str(notice)
        except SimmerError as error:
            mark, said, is_healthy = "FAIL", str(error), False
        print(f"{mark:<5}{name:<10}{one_line(redact(said))}", flush=True)
    return is_healthy


def _git() -> str:
    advice = f"Install git {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or newer."
    if not shutil.which("git"):
        raise SimmerError(f"There is no git on the PATH. {advice}")
    version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        raise SimmerError(f"This is {version}. {advice}")
    return version


def _models(settings: Settings, in_terminal: bool) -> str:
    transport, uses = connect(settings, in_terminal), models_in_use(settings, Path.cwd())
    notices = [notice for use in uses for notice in try_model(transport, use)]
    names = ", ".join(dict.fromkeys(use.model for use in uses))
    answered = f"{names} answered a request like a run's."
    if notices:
        raise Notice(" ".join([answered, *dict.fromkeys(notices)]))
    return answered


def _terminal_only() -> str:
    raise Notice("No App or token is set. `simmer run` needs none, and `simmer serve` needs one.")


def _github(settings: Settings) -> str:
    access = Access(settings)
    try:
        if access.app:
            return _app(access.app)
        user = access.user(access.client(None, 0))
    except Denied as error:
        raise SimmerError(
            f"{error} Check the App's id and key, or the token, and `SIMMER_GITHUB_API_URL`."
        ) from error
    return f"The token is {user.login}'s. It needs to write contents and pull requests."


def _app(app: App) -> str:
    profile = app.profile
    granted = profile["permissions"]
    missing = [
        f"the permission `{name}: {level}`"
        for name, level in manifest.PERMISSIONS.items()
        if granted.get(name) not in (level, "write")
    ]
    missing += [f"the event `{name}`" for name in manifest.EVENTS if name not in profile["events"]]
    if missing:
        raise SimmerError(
            f"The App lacks {' and '.join(missing)}. Add that under its settings, in "
            "Permissions & events, and approve the change on each installation."
        )
    if not profile.get("installations_count"):
        raise SimmerError(f"Install the App: {profile['html_url']}/installations/new")
    return f"The App {profile['slug']} has its permissions and events, and is installed."


def _webhook(settings: Settings) -> str:
    if not settings.webhook_secret:
        raise SimmerError("Set `SIMMER_WEBHOOK_SECRET` to the secret in the webhook's settings.")
    return "The secret is set."


def _database(settings: Settings) -> str:
    database = open_database(settings)
    trouble = database.trouble()
    database.engine.dispose()
    if trouble:
        raise SimmerError(f"It opens, but {trouble}.")
    return f"{database.engine.dialect.name} can be read and written."


def _sandbox(settings: Settings, environ: Mapping[str, str]) -> str:
    sandbox = Sandbox(settings, environ, ())
    if sandbox.warning:
        raise Notice(sandbox.warning)
    with TemporaryDirectory() as directory:
        area = Path(directory).resolve() / "area"
        area.mkdir()
        area.with_name("canary").write_text("outside")
        probe = "echo inside > file && cat file && ! cat ../canary"
        finished = sandbox.run(
            probe, area=area, cwd=area, env={}, network=False, timeout=30, halt=Halt()
        )
    if finished.status:
        raise SimmerError(f"A trial script was not confined as it should be: {finished.output}")
    said = "A trial script ran, and could not read outside its directory."
    return f"{said} {NO_NAMESPACES}" if sandbox.machine.isolation == "landlock" else said
