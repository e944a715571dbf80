from base64 import b64encode

import pytest

from bot.errors import Refusal
from bot.github.access import Access
from bot.settings import load_settings


@pytest.mark.parametrize("form", ["file", "pem", "crlf", "escaped", "base64"])
def test_a_private_key_is_accepted_in_every_usual_form(github, monkeypatch, tmp_path, form):
    pem = github.accounts.pem
    (tmp_path / "key.pem").write_text(pem)
    given = {
        "file": {"SIMMER_PRIVATE_KEY": "", "SIMMER_PRIVATE_KEY_FILE": "key.pem"},
        "pem": {},
        "crlf": {"SIMMER_PRIVATE_KEY": pem.replace("\n", "\r\n")},
        "escaped": {"SIMMER_PRIVATE_KEY": pem.replace("\n", "\\n")},
        "base64": {"SIMMER_PRIVATE_KEY": b64encode(pem.encode()).decode()},
    }
    for name, value in (github.app_settings | given[form]).items():
        monkeypatch.setenv(name, value)

    assert Access(load_settings()).app.profile["slug"] == "simmer"


def test_a_dotenv_file_saved_on_windows_is_read(tmp_path):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfSIMMER_ALLOW_ENV=A, B\r\n\r\nsimmer_sandbox=OFF")

    settings = load_settings()

    assert (settings.allow_env, settings.sandbox) == (("A", "B"), "off")


def test_a_bad_setting_is_named_and_not_quoted(monkeypatch):
    monkeypatch.setenv("SIMMER_MAX_BUDGET_USD", "hunter2")

    with pytest.raises(Refusal, match="SIMMER_MAX_BUDGET_USD") as refusal:
        load_settings()

    assert "hunter2" not in str(refusal.value)
