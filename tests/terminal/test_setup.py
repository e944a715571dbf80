"""`check`, `doctor` and `create-app`."""

import os
import re
import stat
import subprocess
import sys

import httpx
import pytest

from bot.settings import load_settings
from tests.support.browser import Browser
from tests.support.project import simmer
from tests.support.tools import program


def test_check_names_the_line_and_exits_with_2(project):
    project.write({".github/Simmer.yaml": "\n\njudeg: board"})

    result = simmer("check")

    assert result.exit_code == 2
    assert "line 3: unknown key `judeg`. Did you mean `judge`?" in result.stderr


@pytest.fixture
def installation(github, model, monkeypatch):
    for name, value in (github.app_settings | model.settings | {"SIMMER_SANDBOX": "warn"}).items():
        monkeypatch.setenv(name, value)


def test_doctor_passes_a_sound_installation(installation):
    result = simmer("doctor")

    assert re.findall(r"(?m)^ok +(\w+)", result.stdout) == [
        *("git", "model", "github", "webhook", "database", "sandbox")
    ]
    assert result.exit_code == 0


def test_doctor_says_how_to_mend_each_fault(installation, github, monkeypatch, tmp_path):
    github.accounts.permissions["contents"] = "read"
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-wrong-key")
    monkeypatch.setenv("SIMMER_DATA_DIR", "a-file/data")
    monkeypatch.delenv("SIMMER_WEBHOOK_SECRET")

    result = simmer("doctor")

    faults = dict(re.findall(r"(?m)^FAIL (\w+) +(.*)", result.stdout))
    assert result.exit_code == 1
    assert "Check `ANTHROPIC_API_KEY`" in faults["model"]
    assert "lacks the permission `contents: write`" in faults["github"]
    assert "Set `SIMMER_WEBHOOK_SECRET`" in faults["webhook"]
    assert "`SIMMER_DATA_DIR` is writable" in faults["database"]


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
            assert process.wait(30) == 0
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
