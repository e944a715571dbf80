"""`simmer doctor`: tries each part of an installation for real, and says how to mend it."""

import re
import shutil
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.concurrency import Halt
from bot.config.schema import DEFAULT_MODEL
from bot.errors import SimmerError
from bot.github import manifest
from bot.github.access import Access, App
from bot.github.client import Denied
from bot.markup import one_line
from bot.model.caller import Caller
from bot.model.meter import Meter
from bot.model.providers import connect
from bot.model.usage import Usage
from bot.sandbox.confinement import Sandbox, sandbox_gap
from bot.service.database import open_database
from bot.settings import Settings

OLDEST_GIT = (2, 31)  # for config in the environment, which keeps tokens off the disk


def examine(settings: Settings, environ: Mapping[str, str]) -> bool:
    checks: dict[str, Callable[[], str]] = {
        "git": _git,
        "model": lambda: _model(settings),
        "github": lambda: _github(settings),
        "webhook": lambda: _webhook(settings),
        "database": lambda: _database(settings),
        "sandbox": lambda: _sandbox(settings, environ),
    }
    redact, is_healthy = settings.redactor(), True
    for name, check in checks.items():
        try:
            mark, said = "ok", check()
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


def _model(settings: Settings) -> str:
    model = settings.model or DEFAULT_MODEL
    meter = Meter(Usage(), 0, 1, None)
    Caller(connect(settings), meter, Halt(), model, None, 0).complete("", "Hi", 16)
    return f"{model} answered a request of a few tokens."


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
    engine = open_database(settings).engine
    engine.dispose()
    return f"{engine.dialect.name} can be read and written."


def _sandbox(settings: Settings, environ: Mapping[str, str]) -> str:
    if settings.sandbox in (None, "on") and (gap := sandbox_gap(settings, environ)):
        raise SimmerError(
            f"Commands will be refused: {gap}. Use Linux 5.13 or later and a user without access "
            "to such sockets, or accept the risk with `SIMMER_SANDBOX=warn`."
        )
    sandbox = Sandbox(settings, environ, "on", ())
    if sandbox.warning:
        return sandbox.warning
    with TemporaryDirectory() as directory:
        area = Path(directory).resolve() / "area"
        area.mkdir()
        area.with_name("canary").write_text("outside")
        probe = "echo inside > file && cat file && ! cat ../canary"
        finished = sandbox.run(
            probe, area=area, cwd=area, env={}, network=False, timeout=30, halt=Halt()
        )
    if finished.status:
        raise SimmerError(f"A trial command was not confined as it should be: {finished.output}")
    return "A trial command ran, and could not read outside its directory."
