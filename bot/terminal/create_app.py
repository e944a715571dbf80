"""`simmer create-app`: GitHub's manifest flow, through a page on loopback."""

import json
import os
import secrets
import webbrowser
from base64 import b64encode
from concurrent.futures import Future
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from urllib.parse import quote, urlsplit

from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from bot.concurrency import spawn
from bot.errors import Refusal, SimmerError
from bot.github.client import Client
from bot.github.manifest import PERMISSIONS, manifest
from bot.service.http_server import HttpServer, listen, url_of
from bot.settings import Settings

FLOW_SECONDS = 3600  # GitHub's own limit

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Simmer</title>
<body style="font: 18px/1.5 system-ui; max-width: 34em; margin: 4em auto">{body}</html>"""
_FORM = """<h1>Create Simmer's GitHub App</h1>
<p>It will send its events to <code>{hook}</code>, and ask for: {permissions}.
GitHub lets you choose its name next.
<form method="post" action="{action}"><input type="hidden" name="manifest" value="{manifest}">
<button style="font: inherit" autofocus>Continue to GitHub</button></form>"""
_DONE = """<h1>The App is created</h1><p>Its keys are in <code>.env</code>.
Now <a href="{install}">install it on your repositories</a>."""


def register(public_url: str, org: str | None, settings: Settings, env_file: Path) -> None:
    public_url = public_url.strip().rstrip("/").removesuffix("/webhook")
    parts = urlsplit(public_url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise Refusal("`--url` must be a whole URL, such as `https://simmer.example.com`.")
    if settings.app_id or settings.github_token:
        raise Refusal(
            "`SIMMER_APP_ID` or `SIMMER_GITHUB_TOKEN` is already set. "
            f"Remove it from `{env_file}` or the environment to create a new App."
        )
    _append(env_file, "")  # GitHub shows the key only once, so fail now if it cannot be saved
    with listen("127.0.0.1", 0) as listener:
        flow = _Flow(url_of(listener), public_url, org, settings, env_file)
        app = FastAPI(openapi_url=None)
        for path in ("/", "/done"):
            app.get(path)(flow.page)
        server = HttpServer(app, listener)
        print(f"Open {flow.url} in a browser on this machine.", flush=True)
        spawn(lambda: webbrowser.open(flow.url))
        try:
            install_url = flow.install_url.result(FLOW_SECONDS)
        except TimeoutError:
            late = "GitHub did not answer within the hour. Run the command again."
            raise SimmerError(late) from None
        finally:
            server.stop()
            server.serving.result()
    print(f"Wrote {env_file}. Install the App at {install_url}")
    print(f"Then add ANTHROPIC_API_KEY to {env_file}, and run `simmer doctor` and `simmer serve`.")


@dataclass(frozen=True)
class _Flow:
    origin: str
    public_url: str
    org: str | None
    settings: Settings
    env_file: Path
    state: str = field(default_factory=secrets.token_urlsafe)
    install_url: Future[str] = field(default_factory=Future)

    @property
    def url(self) -> str:
        return f"{self.origin}/?state={self.state}"

    def page(self, state: str = "", code: str = "") -> HTMLResponse:
        if not secrets.compare_digest(state.encode(), self.state.encode()):
            return _page("<p>Open the address that <code>simmer create-app</code> printed.", 403)
        if not code:
            return _page(self._form())
        try:
            self.install_url.set_result(self._convert(code))
        except SimmerError as error:
            return _page(f"<p>{escape(str(error))} Reload to try again.", 502)
        return _page(_DONE.format(install=escape(self.install_url.result())))

    def _form(self) -> str:
        server = self.settings.github_server_url
        owner = f"/organizations/{quote(self.org)}" if self.org else ""
        name = f"Simmer {secrets.token_hex(2)}"  # an App's name is unique across GitHub
        return _FORM.format(
            hook=escape(f"{self.public_url}/webhook"),
            permissions=", ".join(f"{name} ({level})" for name, level in PERMISSIONS.items()),
            action=escape(f"{server}{owner}/settings/apps/new?state={self.state}"),
            manifest=escape(json.dumps(manifest(name, self.public_url, f"{self.origin}/done"))),
        )

    def _convert(self, code: str) -> str:
        """Save the new App's keys, and return where to install it."""
        client = Client(self.settings, lambda _: "")
        app = client.json("POST", f"/app-manifests/{quote(code, safe='')}/conversions")
        _append(
            self.env_file,
            f"\nSIMMER_APP_ID={app['id']}\n"
            f"SIMMER_PRIVATE_KEY={b64encode(app['pem'].encode()).decode()}\n"
            f"SIMMER_WEBHOOK_SECRET={app['webhook_secret']}\n",
        )
        return f"{app['html_url']}/installations/new"


def _page(body: str, status: int = 200) -> HTMLResponse:
    return HTMLResponse(_PAGE.format(body=body), status)


def _append(env_file: Path, text: str) -> None:
    try:
        with open(env_file, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            os.fchmod(file.fileno(), 0o600)
            file.write(text)
    except OSError as error:
        raise Refusal(f"`{env_file}` cannot be written: {error.strerror}.") from error
