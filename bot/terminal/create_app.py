"""`simmer create-app`: GitHub's manifest flow, through a page on loopback."""

import json
import os
import secrets
import time
import webbrowser
from base64 import b64encode
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

from bot.concurrency import spawn
from bot.errors import Refusal, SimmerError
from bot.github.client import Client
from bot.github.manifest import PERMISSIONS, manifest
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
    with _Flow(public_url, org, settings, env_file) as flow:
        print(f"Open {flow.url} in a browser on this machine.", flush=True)
        spawn(lambda: webbrowser.open(flow.url))
        deadline = time.monotonic() + FLOW_SECONDS
        while not flow.install_url:
            if time.monotonic() > deadline:
                raise SimmerError("GitHub did not answer within the hour. Run the command again.")
            flow.handle_request()
    print(f"Wrote {env_file}. Install the App at {flow.install_url}")
    print(f"Then add ANTHROPIC_API_KEY to {env_file}, and run `simmer doctor` and `simmer serve`.")


class _Flow(ThreadingHTTPServer):
    timeout = 0.2

    def __init__(
        self, public_url: str, org: str | None, settings: Settings, env_file: Path
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Page)
        self.state = secrets.token_urlsafe()
        self.install_url = ""
        self._origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self._origin}/?state={self.state}"
        self._public_url = public_url
        self._owner = f"/organizations/{quote(org)}" if org else ""
        self._settings = settings
        self._env_file = env_file

    def form(self) -> str:
        server = self._settings.github_server_url
        name = f"Simmer {secrets.token_hex(2)}"  # an App's name is unique across GitHub
        return _FORM.format(
            hook=escape(f"{self._public_url}/webhook"),
            permissions=", ".join(f"{name} ({level})" for name, level in PERMISSIONS.items()),
            action=escape(f"{server}{self._owner}/settings/apps/new?state={self.state}"),
            manifest=escape(json.dumps(manifest(name, self._public_url, f"{self._origin}/done"))),
        )

    def convert(self, code: str) -> str:
        """Save the new App's keys, and return where to install it."""
        client = Client(self._settings.github_api_url, lambda _: "", self._settings.retry_seconds)
        app = client.json("POST", f"/app-manifests/{quote(code, safe='')}/conversions")
        _append(
            self._env_file,
            f"\nSIMMER_APP_ID={app['id']}\n"
            f"SIMMER_PRIVATE_KEY={b64encode(app['pem'].encode()).decode()}\n"
            f"SIMMER_WEBHOOK_SECRET={app['webhook_secret']}\n",
        )
        return f"{app['html_url']}/installations/new"


class _Page(BaseHTTPRequestHandler):
    server: _Flow

    def do_GET(self) -> None:
        query = {name: values[0] for name, values in parse_qs(urlsplit(self.path).query).items()}
        if not secrets.compare_digest(query.get("state", "").encode(), self.server.state.encode()):
            self._send(403, "<p>Open the address that <code>simmer create-app</code> printed.")
        elif "code" not in query:
            self._send(200, self.server.form())
        else:
            self._finish(query["code"])

    def _finish(self, code: str) -> None:
        try:
            install_url = self.server.convert(code)
        except SimmerError as error:
            self._send(502, f"<p>{escape(str(error))} Reload to try again.")
            return
        try:
            self._send(200, _DONE.format(install=escape(install_url)))
        finally:
            self.server.install_url = install_url

    def _send(self, status: int, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(_PAGE.format(body=body).encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Silent, because the address holds the code that yields the App's key."""


def _append(env_file: Path, text: str) -> None:
    try:
        with open(env_file, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            os.fchmod(file.fileno(), 0o600)
            file.write(text)
    except OSError as error:
        raise Refusal(f"`{env_file}` cannot be written: {error.strerror}.") from error
