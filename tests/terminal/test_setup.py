"""`check`, `doctor` and `create-app`."""

import os
import re
import stat
import subprocess
import sys

import httpx

from bot.settings import load_settings
from tests.support.browser import Browser
from tests.support.project import simmer
from tests.support.tools import program
from tests.support.waiting import PATIENCE_SECONDS


def test_check_names_the_line_and_exits_with_2(project):
    project.write({".github/Simmer.yaml": "\n\njudeg: board"})

    result = simmer("check")

    assert result.exit_code == 2
    assert "line 3: unknown key `judeg`. Did you mean `judge`?" in result.stderr


def test_create_app_in_a_real_browser(github, tmp_path):
    browser = program("chromium", "google-chrome")
    (tmp_path / ".env").write_text("SIMMER_MAX_ITERATIONS=7")
    command = [
        sys.executable,
        "-m",
        "bot",
        "create-app",
        "--url",
        "https://simmer.example/",
        "--org",
        "acme",
    ]
    env = os.environ | github.urls | {"BROWSER": "true"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http\S+", process.stdout.readline())[0]
            assert httpx.get(url.partition("?")[0] + "done?code=x&state=forged").status_code == 403
            with Browser(browser, tmp_path / "profile") as page:
                page.visit(url)
                page.click("button")
                assert "The App is created" in page.text_once_it_has("created")
            assert process.wait(PATIENCE_SECONDS) == 0
        finally:
            process.kill()

    (manifest,) = github.manifests.values()
    assert manifest["hook_attributes"] == {"url": "https://simmer.example/webhook"}
    assert "workflows" not in manifest["default_permissions"]
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    settings = load_settings()
    assert (settings.app_key(), settings.max_iterations) == (github.accounts.pem, 7)
    assert settings.webhook_secret.get_secret_value() == github.webhooks.secret
    assert "already set" in simmer("create-app", "--url", "https://simmer.example").stderr
