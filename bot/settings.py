"""The operator's settings. Read once at start-up and passed down."""

import json
import os
from base64 import b64decode
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from dotenv import dotenv_values
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.errors import Refusal
from bot.frozen import Section, Word
from bot.redaction import Redactor

ENV_FILE = Path(".env")
_SHORTEST_KEY = 8  # a shorter one is a placeholder, such as "ollama", and may be an ordinary word


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _from_json(value: Any) -> Any:
    try:
        return json.loads(value or "{}") if isinstance(value, str) else value
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON ({error})") from None


def _web_address(url: str) -> str:
    if not url.strip().startswith(("http://", "https://")):
        raise ValueError("it must start with `http://` or `https://`")
    return url.strip().rstrip("/")


WordList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
Provider = Literal["anthropic", "bedrock", "vertex", "foundry"]
SandboxMode = Literal["on", "warn", "off"]
ModelApi = Literal["anthropic", "openai"]
WebAddress = Annotated[str, AfterValidator(_web_address)]
EndpointName = Annotated[str, Field(pattern=r"^[\w.-]+$")]


class Endpoint(Section):
    """A server of models. Without a `url`, it is the one that the API's maker runs."""

    api: Annotated[ModelApi, Word]
    url: WebAddress | None = None
    key_env: str | None = Field(None, pattern=r"^[A-Za-z_]\w*$")


class ModelSettings(Section):
    """Prices are for a million tokens."""

    input_usd: float | None = Field(None, ge=0)
    output_usd: float | None = Field(None, ge=0)
    context_tokens: int | None = Field(None, ge=256)
    output_tokens: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _has_both_prices(self) -> Self:
        if (self.input_usd is None) != (self.output_usd is None):
            raise ValueError("give both `input_usd` and `output_usd`")
        return self


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SIMMER_", env_ignore_empty=True, extra="ignore", frozen=True
    )

    app_id: str | None = None
    private_key: SecretStr | None = None
    private_key_file: Path | None = None
    webhook_secret: SecretStr | None = None
    github_token: SecretStr | None = None
    github_api_url: str = "https://api.github.com"
    github_server_url: str = "https://github.com"

    anthropic_api_key: SecretStr | None = Field(None, validation_alias="ANTHROPIC_API_KEY")
    anthropic_base_url: str | None = Field(None, validation_alias="ANTHROPIC_BASE_URL")
    anthropic_auth_token: SecretStr | None = Field(None, validation_alias="ANTHROPIC_AUTH_TOKEN")
    anthropic_federation_rule_id: str | None = Field(
        None, validation_alias="ANTHROPIC_FEDERATION_RULE_ID"
    )
    openai_base_url: WebAddress | None = Field(None, validation_alias="OPENAI_BASE_URL")
    provider: Annotated[Provider, Word] = "anthropic"
    model: str | None = None
    endpoints: Annotated[dict[EndpointName, Endpoint], NoDecode, BeforeValidator(_from_json)] = {}
    models: Annotated[dict[str, ModelSettings], NoDecode, BeforeValidator(_from_json)] = {}
    agency_command: str | None = None

    data_dir: Path = Path(".simmer")
    database_url: SecretStr | None = None
    concurrency: int = Field(50, ge=1)
    repository_concurrency: int = Field(10, ge=1)
    takeover_seconds: float = Field(30, gt=0)
    drain_seconds: float = Field(90, ge=0)
    retry_seconds: float = Field(1, gt=0)

    allowed_owners: WordList = ()
    max_budget_usd: float = Field(20, gt=0)
    max_iterations: int = Field(20, ge=1)
    max_runs_per_hour: int = Field(60, ge=1)
    max_daily_usd: float = Field(200, gt=0)
    max_timeout: float = Field(3600, gt=0)

    sandbox: Annotated[SandboxMode, Word] = "on"
    sandbox_memory_mb: int = Field(4096, ge=16)
    sandbox_read: WordList = ()
    sandbox_write: WordList = ()
    allow_network: bool = False
    allow_env: WordList = ()
    allow_fork_commands: bool = False

    _endpoint_keys: dict[str, SecretStr] = PrivateAttr(default_factory=dict)
    _source: Path | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _trim(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Pasted keys often end in a newline, and pasted URLs in a slash."""
        return {
            name: value.strip().rstrip("/" if name.lower().endswith("_url") else "")
            if isinstance(value, str)
            else value
            for name, value in values.items()
        }

    @property
    def has_default_provider(self) -> bool:
        keys = self.anthropic_api_key, self.anthropic_auth_token, self.anthropic_federation_rule_id
        return self.provider != "anthropic" or any(keys)

    @property
    def endpoint_keys(self) -> dict[str, SecretStr]:
        """By the name of their variable. Those that are not set are left out."""
        return self._endpoint_keys

    @property
    def env_file(self) -> Path | None:
        return self._source

    def allowing(self, network: bool, variables: Iterable[str]) -> Self:
        """A copy that also lets scripts have these."""
        names = (*self.allow_env, *variables)
        return self.model_copy(
            update={"allow_network": self.allow_network or network, "allow_env": names}
        )

    def app_key(self) -> str:
        """The App's private key as PEM, from a file, PEM, PEM with `\\n` escapes, or base64."""
        if self.private_key_file:
            try:
                return self.private_key_file.read_text("utf-8-sig")
            except (OSError, UnicodeDecodeError) as error:
                raise Refusal(f"`SIMMER_PRIVATE_KEY_FILE` cannot be read: {error}") from error
        if not self.private_key:
            raise Refusal("Set `SIMMER_PRIVATE_KEY` or `SIMMER_PRIVATE_KEY_FILE` for the App.")
        key = self.private_key.get_secret_value()
        if "-----BEGIN" in key:
            return key.replace("\\n", "\n")
        try:
            return b64decode(key).decode()
        except ValueError as error:
            raise Refusal("`SIMMER_PRIVATE_KEY` is neither PEM nor PEM in base64.") from error

    def redactor(self, *also: str) -> Redactor:
        values = [value for _, value in self if isinstance(value, SecretStr)]
        values += self.endpoint_keys.values()
        keys = [text for value in values if len(text := value.get_secret_value()) >= _SHORTEST_KEY]
        return Redactor([*keys, *also])


# By the name under which `Settings` takes each.
SETTING_NAMES = {
    str(field.validation_alias or name): str(field.validation_alias or f"SIMMER_{name.upper()}")
    for name, field in Settings.model_fields.items()
}


def read_env_file(file: Path, expands: bool = True) -> dict[str, str]:
    """What it sets, by names in capitals. `expands` puts other variables in place of `${NAME}`."""
    try:
        values = dotenv_values(file, interpolate=expands, encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(f"`{file}` is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise Refusal(f"`{file}` cannot be read: {error.strerror}.") from error
    return {name.upper(): value for name, value in values.items() if value}


def load_settings(env_file: Path | None = ENV_FILE) -> Settings:
    """The environment outranks the file."""
    variables = read_env_file(env_file) if env_file else {}
    variables |= {name.upper(): value for name, value in os.environ.items() if value}
    given: dict[str, Any] = {
        key: variables[name] for key, name in SETTING_NAMES.items() if name in variables
    }
    try:
        settings = Settings(**given)
    except ValidationError as error:
        problems = (
            f"{_place(e['loc'])}: {e['msg'].removeprefix('Value error, ')}." for e in error.errors()
        )
        raise Refusal(" ".join(problems)) from None  # the original error quotes the values
    for name in {"OPENAI_API_KEY", *(endpoint.key_env for endpoint in settings.endpoints.values())}:
        if name and (key := variables.get(name.upper(), "").strip()):
            settings.endpoint_keys[name] = SecretStr(key)
    settings._source = env_file
    return settings


def _place(location: tuple[int | str, ...]) -> str:
    name, *path = map(str, location)
    return f"`{SETTING_NAMES[name]}`" + (f", at `{'.'.join(path)}`" if path else "")
