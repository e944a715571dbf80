"""The stand-in's one App, and the tokens that it honours."""

import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any
from zlib import crc32

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.github import manifest

APP_ID = 4242
APP_SLUG = "simmer"
APP_LOGIN = f"{APP_SLUG}[bot]"
INSTALLATION = 7
OWNER = "example"


def user_json(login: str) -> dict[str, Any]:
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"login": login, "id": crc32(login.encode()), "type": kind}


def timestamp(moment: datetime | None = None) -> str:
    return f"{moment or datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


@dataclass(frozen=True)
class Grant:
    login: str
    repositories: list[int] | None  # None is all of them
    expires: datetime


class Accounts:
    def __init__(self) -> None:
        self._key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        self.pem = self._key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        ).decode()
        self.permissions = dict(manifest.PERMISSIONS)
        self.grants: dict[str, Grant] = {}

    def issue(self, login: str, repositories: list[int] | None = None) -> str:
        prefix = f"ghs_{APP_ID}_ey.J" if login.endswith("[bot]") else "ghp_"
        token = prefix + secrets.token_hex(24)
        self.grants[token] = Grant(login, repositories, datetime.now(UTC) + timedelta(hours=1))
        return token

    def grant(self, token: str) -> Grant | None:
        grant = self.grants.get(token)
        return grant if grant and grant.expires > datetime.now(UTC) else None

    def is_app(self, token: str) -> bool:
        try:
            claims = jwt.decode(token, self._key.public_key(), ["RS256"], issuer=str(APP_ID))
        except jwt.InvalidTokenError:
            return False
        return bool(claims["exp"] <= datetime.now(UTC).timestamp() + 600)
