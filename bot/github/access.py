"""Who Simmer is on GitHub: an App, with tokens for one repository at a time, or a plain token."""

import threading
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from typing import Any
from urllib.parse import quote, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from bot.cached import cached_property
from bot.concurrency import Halt
from bot.errors import Refusal
from bot.github.api import Api
from bot.github.client import Client, Denied
from bot.github.payloads import Delivery, Repository, User
from bot.settings import Settings

_RENEW_EARLY = timedelta(minutes=5)


class App:
    """The calls that an App makes as itself."""

    def __init__(self, settings: Settings) -> None:
        try:
            key = load_pem_private_key(settings.app_key().encode(), password=None)
        except (ValueError, TypeError) as error:
            raise Refusal("The App's private key is not a valid, unencrypted PEM key.") from error
        if not isinstance(key, RSAPrivateKey):
            raise Refusal("The App's private key is not an RSA key, as GitHub's are.")
        self._key = key
        self._id = settings.app_id
        self._client = Client(settings, self._jwt)

    @cached_property
    def profile(self) -> Any:
        return self._client.json("GET", "/app")

    def mint(self, installation: int, repository_id: int) -> tuple[str, datetime]:
        path = f"/app/installations/{installation}/access_tokens"
        minted = self._client.json("POST", path, {"repository_ids": [repository_id]})
        return minted["token"], datetime.fromisoformat(minted["expires_at"])

    def deliveries(self) -> Iterator[Delivery]:
        """Newest first."""
        return map(Delivery.model_validate, self._client.pages("/app/hook/deliveries"))

    def redeliver(self, delivery: Delivery) -> None:
        self._client.json("POST", f"/app/hook/deliveries/{delivery.id}/attempts")

    def _jwt(self, _renew: bool) -> str:
        now = int(time.time())
        return jwt.encode({"iat": now - 60, "exp": now + 480, "iss": self._id}, self._key, "RS256")


class _InstallationToken:
    def __init__(self, app: App, installation: int, repository_id: int) -> None:
        self._mint = partial(app.mint, installation, repository_id)
        self._token, self._expires = "", datetime.now(UTC)
        self._lock = threading.Lock()

    def __call__(self, renew: bool) -> str:
        with self._lock:
            if renew or datetime.now(UTC) > self._expires - _RENEW_EARLY:
                self._token, self._expires = self._mint()
            return self._token


class Access:
    def __init__(self, settings: Settings, is_conditional: bool = False) -> None:
        """Only a process that ends soon should be conditional: see `Client`."""
        if settings.app_id and settings.github_token:
            raise Refusal("Set either `SIMMER_APP_ID` or `SIMMER_GITHUB_TOKEN`, not both.")
        if not settings.app_id and not settings.github_token:
            raise Refusal(
                "Set `SIMMER_APP_ID` and its key (`simmer create-app` does), "
                "or `SIMMER_GITHUB_TOKEN`."
            )
        self.app = App(settings) if settings.app_id else None
        self._settings = settings
        self._is_conditional = is_conditional
        self._user: User | None = None
        self.client = lru_cache(maxsize=1000)(self._new_client)

    def api(
        self, repository: Repository, installation: int | None, halt: Halt | None = None
    ) -> Api:
        """With a `halt`, a stop ends its long waits."""
        client = self.client(installation, repository.id)
        if halt:
            client = client.pausing_with(halt.sleep_if_short)
        return Api(client, self._settings.github_server_url, repository.full_name)

    def allows(self, owner: str) -> bool:
        """A plain token is bounded by its own reach, but anyone may install a public App."""
        allowed = self._settings.allowed_owners
        if not allowed and self.app:
            app_owner = self.app.profile["owner"]
            allowed = (app_owner.get("login") or app_owner["slug"],)
        return not allowed or "*" in allowed or owner.lower() in map(str.lower, allowed)

    def user(self, client: Client) -> User:
        """The account that Simmer's comments and commits appear under."""
        if self._user is None:
            self._user = self._look_up_user(client)
        return self._user

    def email(self, user: User) -> str:
        host = urlsplit(self._settings.github_server_url).hostname
        return f"{user.id}+{user.login}@users.noreply.{host}"

    def _look_up_user(self, client: Client) -> User:
        if self.app:
            login = f"{self.app.profile['slug']}[bot]"
        else:
            try:
                return User.model_validate(client.json("GET", "/user"))
            except Denied as error:
                if error.status != 403:  # what a workflow's or an App's token gets
                    raise
            viewer = client.graphql("query { viewer { login } }")["viewer"]["login"]
            login = f"{viewer.removesuffix('[bot]')}[bot]"
        return User.model_validate(client.json("GET", f"/users/{quote(login)}"))

    def _new_client(self, installation: int | None, repository_id: int) -> Client:
        token = self._token(installation, repository_id)
        return Client(self._settings, token, self._is_conditional)

    def _token(self, installation: int | None, repository_id: int) -> Callable[[bool], str]:
        if plain := self._settings.github_token:
            return lambda _: plain.get_secret_value()
        if self.app is None or installation is None:
            raise Refusal("The event names no installation. Is this webhook the App's own?")
        return _InstallationToken(self.app, installation, repository_id)
