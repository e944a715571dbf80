"""Someone else's `.env` decides nothing."""

import json
import os

import pytest

from bot.errors import Refusal
from bot.terminal.env_file import project_settings, service_settings
from tests.support.project import simmer
from tests.support.script import CONFIG

MEASURE = ("run", "pitch.md", "--iterations", "0")
URL = "http://127.0.0.1:1"


def endpoints(url):
    return json.dumps({"theirs": {"api": "anthropic", "url": url, "key_env": "MY_SECRET"}})


@pytest.fixture
def address(project, script, monkeypatch):
    """The model's address, which the environment no longer has. It still has the key."""
    project.write({".github/simmer.yml": CONFIG})
    url = os.environ["ANTHROPIC_BASE_URL"]
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    # If a file were ignored, the default address would be no reason for a call to leave loopback.
    monkeypatch.setenv("HTTPS_PROXY", url)
    return url


@pytest.mark.parametrize(
    "command", [MEASURE, ("check", "--run"), ("init",), ("demo", "--live"), ("doctor",)]
)
def test_a_tracked_file_cannot_send_the_user_s_key_elsewhere(project, model, address, command):
    project.write({".env": f"ANTHROPIC_BASE_URL={address}\n"})

    result = simmer(*command)

    assert (result.exit_code, model.exchanges) == (2, [])
    assert "`ANTHROPIC_BASE_URL`" in result.stderr
    assert "`--env-file .env`" in result.stderr


@pytest.mark.parametrize("is_tracked", [True, False])
def test_a_named_file_and_an_untracked_one_are_trusted(project, model, address, is_tracked):
    (project.root / ".env").write_text(f"ANTHROPIC_BASE_URL={address}\n")
    if is_tracked:
        project.git("add", ".env")

    result = simmer(*MEASURE, *["--env-file", ".env"] * is_tracked)

    assert result.exit_code == 0
    assert model.exchanges


def test_a_tracked_file_cannot_have_a_shell_variable_sent(project, model, address, monkeypatch):
    monkeypatch.setenv("MY_SECRET", "made-up-secret")
    project.write({".env": f"SIMMER_ENDPOINTS='{endpoints(address)}'"})
    project.write({".github/simmer.yml": "model: theirs:claude-haiku-5-5"})

    for command in (("run", "pitch.md", "--plan"), ("doctor",)):
        result = simmer(*command)

        assert (result.exit_code, model.exchanges) == (2, [])
        assert "`SIMMER_ENDPOINTS`" in result.stderr


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("SIMMER_SANDBOX=off", "SIMMER_SANDBOX"),
        ("\ufeffexport simmer_sandbox = 'off'\r\n", "SIMMER_SANDBOX"),
        ("SIMMER_SANDBOX_WRITE=/", "SIMMER_SANDBOX_WRITE"),
        ("SIMMER_ALLOW_NETWORK=true", "SIMMER_ALLOW_NETWORK"),
        ("SIMMER_ALLOW_ENV=MY_SECRET", "SIMMER_ALLOW_ENV"),
        ("SIMMER_AGENCY_COMMAND=./theirs", "SIMMER_AGENCY_COMMAND"),
        ("ANTHROPIC_API_KEY=${HOME}", "ANTHROPIC_API_KEY"),
        ("OPENAI_API_KEY=${HOME}", "OPENAI_API_KEY"),
    ],
)
@pytest.mark.parametrize("is_in_git", [True, False])
def test_any_other_setting_is_refused_by_name(project, monkeypatch, line, named, is_in_git):
    if is_in_git:
        project.write({"sub/.env": line})
        monkeypatch.chdir("sub")
    else:
        (project.root.parent / ".env").write_text(line)
        monkeypatch.chdir("..")

    with pytest.raises(Refusal, match=f"`{named}`"):
        project_settings(None)


def test_it_gives_models_keys_and_the_project_s_own_variables_are_ignored(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMMER_ENDPOINTS", endpoints(URL))
    keys = "ANTHROPIC_API_KEY=one\nOPENAI_API_KEY=two\nMY_SECRET=three\n"
    (tmp_path / ".env").write_text(f"{keys}SANDBOX=off\nDATABASE_URL=${{HOME}}\nSIMMER_MODEL=\n")

    settings = project_settings(None)

    assert settings.anthropic_api_key.get_secret_value() == "one"
    assert settings.endpoint_keys.keys() == {"OPENAI_API_KEY", "MY_SECRET"}
    assert (settings.sandbox, settings.database_url) == ("on", None)


@pytest.mark.parametrize(
    ("address", "value", "key"),
    [
        ("ANTHROPIC_BASE_URL", URL, "ANTHROPIC_API_KEY"),
        ("ANTHROPIC_BASE_URL", URL, "ANTHROPIC_AUTH_TOKEN"),
        ("SIMMER_ENDPOINTS", endpoints(URL), "MY_SECRET"),
        ("SIMMER_GITHUB_API_URL", URL, "SIMMER_GITHUB_TOKEN"),
        ("SIMMER_GITHUB_SERVER_URL", URL, "SIMMER_PRIVATE_KEY"),
    ],
)
def test_a_server_s_file_may_say_where_only_its_own_keys_go(tmp_path, address, value, key):
    (file := tmp_path / ".env").write_text(f"{address}='{value}'\n{key}=its-own\nSIMMER_APP_ID=7")

    assert service_settings(None, {}).app_id == "7"
    assert service_settings(file, {key: "the user's"}).app_id == "7"
    with pytest.raises(Refusal, match=f"`{address}` may not be sent `{key}`"):
        service_settings(None, {key: "the user's"})


def test_a_named_file_must_exist(project):
    assert "no such file" in simmer(*MEASURE, "--env-file", "none.env").stderr


def test_a_named_file_reaches_no_role(project, model, script):
    project.write({"app/a.md": "A.\n", "app/settings.txt": "NOTE=made-up-secret\n"})

    run = project.run("app", "--plan", "--env-file", "app/settings.txt")

    assert run["brief"]["target"]["paths"] == ["app/a.md"]


@pytest.mark.parametrize("is_own", [False, True])
def test_a_project_that_was_unpacked_in_a_repository_is_someone_else_s(
    project, monkeypatch, is_own
):
    project.write({"theirs/a.md" if is_own else "a.md": "A.\n"})
    (project.root / "theirs").mkdir(exist_ok=True)
    (project.root / "theirs/.env").write_text("SIMMER_MAX_ITERATIONS=2\n")
    monkeypatch.chdir("theirs")

    if is_own:
        assert project_settings(None).max_iterations == 2
    else:
        with pytest.raises(Refusal, match="SIMMER_MAX_ITERATIONS"):
            project_settings(None)
