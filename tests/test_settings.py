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


def test_an_endpoint_s_key_may_be_in_the_dotenv_file_and_is_redacted(tmp_path):
    endpoints = '{"local": {"api": "OpenAI", "url": "http://127.0.0.1/v1/", "key_env": "ITS_KEY"}}'
    (tmp_path / ".env").write_text(f"SIMMER_ENDPOINTS='{endpoints}'\nITS_KEY=a-made-up-key\n")

    settings = load_settings()

    assert settings.endpoints["local"].url == "http://127.0.0.1/v1"
    assert settings.redactor()("it is a-made-up-key") == "it is [redacted]"


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("ENDPOINTS", "{local: hunter2}", "it is not JSON"),
        ("ENDPOINTS", '["hunter2"]', "dictionary"),
        ("ENDPOINTS", '{"a": {"api": "openai", "key": "hunter2"}}', "at `a.key`"),
        ("ENDPOINTS", '{"a": {"api": "openai", "key_env": "sk-hunter2"}}', "at `a.key_env`"),
        ("ENDPOINTS", '{"a": {"api": "openai", "url": "hunter2:80"}}', "start with `http://`"),
        ("ENDPOINTS", '{"a": {"api": "hunter2"}}', "'anthropic' or 'openai'"),
        ("ENDPOINTS", '{"a:b": {"api": "openai"}}', "at `a:b"),
        ("MODELS", '{"m": {"input_usd": 1}}', "give both"),
        ("MODELS", '{"m": {"input_usd": -1, "output_usd": NaN}}', "at `m.output_usd`"),
    ],
)
def test_a_bad_endpoint_or_price_is_named_and_not_quoted(monkeypatch, name, value, said):
    monkeypatch.setenv(f"SIMMER_{name}", value)

    with pytest.raises(Refusal, match=f"`SIMMER_{name}`.*{said}") as refusal:
        load_settings()

    assert "hunter2" not in str(refusal.value)
