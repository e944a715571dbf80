"""The operator's settings. Read once at start-up and passed down."""

import binascii
from base64 import b64decode
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.errors import Refusal
from bot.redaction import Redactor

ENV_FILE = Path(".env")


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Words = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
Provider = Literal["anthropic", "bedrock", "vertex", "foundry"]
SandboxMode = Literal["on", "warn", "off"]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SIMMER_",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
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
    provider: Annotated[Provider, BeforeValidator(_lower)] = "anthropic"
    model: str | None = None
    agency_command: str | None = None

    data_dir: Path = Path(".simmer")
    database_url: SecretStr | None = None
    concurrency: int = Field(50, ge=1)
    repository_concurrency: int = Field(10, ge=1)
    takeover_seconds: float = Field(30, gt=0)
    drain_seconds: float = Field(90, ge=0)
    retry_seconds: float = Field(1, gt=0)

    allowed_owners: Words = ()
    max_budget_usd: float = Field(20, gt=0)
    max_iterations: int = Field(20, ge=1)
    max_runs_per_hour: int = Field(60, ge=1)
    max_daily_usd: float = Field(200, gt=0)
    max_timeout: float = Field(3600, gt=0)

    sandbox: Annotated[SandboxMode | None, BeforeValidator(_lower)] = None
    sandbox_memory_mb: int = Field(4096, ge=16)
    sandbox_read: Words = ()
    sandbox_write: Words = ()
    allow_network: bool = False
    allow_env: Words = ()
    allow_fork_commands: bool = False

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
        except (binascii.Error, ValueError) as error:
            raise Refusal("`SIMMER_PRIVATE_KEY` is neither PEM nor PEM in base64.") from error

    def redactor(self, *also: str) -> Redactor:
        values = [value for _, value in self if isinstance(value, SecretStr)]
        # A placeholder such as "x" for a local model's key would blot out ordinary words.
        secrets = [text for value in values if len(text := value.get_secret_value()) >= 8]
        return Redactor([*secrets, *also])


def load_settings(env_file: Path | None = ENV_FILE) -> Settings:
    try:
        return Settings(_env_file=env_file)
    except UnicodeDecodeError as error:
        raise Refusal(f"`{env_file}` is not UTF-8 text. Save it as UTF-8.") from error
    except ValidationError as error:
        problems = (f"`SIMMER_{str(e['loc'][0]).upper()}`: {e['msg']}." for e in error.errors())
        raise Refusal(" ".join(problems)) from None  # the original error quotes the values
