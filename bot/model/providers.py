"""Sends each request to the provider or the endpoint that its model's name points to."""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Protocol

from bot.errors import Refusal
from bot.model import bedrock
from bot.model.catalog import ModelSpec, describe
from bot.model.http import Failures
from bot.model.messages import Json, ModelRequest, Reply
from bot.model.progress import Progress
from bot.model.transport import LONGEST_WAIT_SECONDS, ModelRateLimited, RawRequest, Transport
from bot.settings import Endpoint, ModelApi, Settings

_DEFAULT_PROVIDER = ""  # in the place of an endpoint's name


class ModelClient(Protocol):
    @property
    def is_regional(self) -> bool:
        """Whether all of its calls go to one region, which costs more."""

    def send(self, request: ModelRequest, progress: Progress) -> Reply: ...

    def relay(self, request: RawRequest, progress: Progress) -> Iterator[Json]: ...


def connect(settings: Settings, in_terminal: bool = False) -> Transport:
    """Refuses if no model at all can be reached. In a terminal, `openai:` needs only its key."""
    endpoints, keys = dict(settings.endpoints), settings.endpoint_keys
    if in_terminal:
        usual = Endpoint(api="openai", url=settings.openai_base_url, key_env="OPENAI_API_KEY")
        endpoints.setdefault("openai", usual)
    router = _Router(settings, endpoints)
    if not settings.endpoints and not (in_terminal and "OPENAI_API_KEY" in keys):
        router.client(_DEFAULT_PROVIDER)
    return router


class _Router:
    def __init__(self, settings: Settings, endpoints: dict[str, Endpoint]) -> None:
        self._settings = settings
        self._endpoints = endpoints
        self._clients: dict[str, ModelClient] = {}
        self._limited_until: dict[str, float] = {}
        self._lock = threading.Lock()

    def describe(self, model: str) -> ModelSpec:
        endpoint = self._endpoints.get(self._split(model)[0])
        is_at_vertex = endpoint is None and self._settings.provider == "vertex"
        is_regional = is_at_vertex and self.client(_DEFAULT_PROVIDER).is_regional
        return describe(model, endpoint, self._settings.models.get(model), is_regional)

    def check(self, model: str) -> None:
        name, _ = self._split(model)
        if name == _DEFAULT_PROVIDER and self._settings.provider == "bedrock":
            bedrock.model_id(model)
        self.client(name)

    def send(self, request: ModelRequest, progress: Progress) -> Reply:
        name, bare_model = self._split(request.model)
        with self._within_rate_limit(request.model, progress):
            return self.client(name).send(replace(request, model=bare_model), progress)

    def relay(self, request: RawRequest, progress: Progress) -> Iterator[Json]:
        name, bare_model = self._split(request.model)
        with self._within_rate_limit(request.model, progress):
            yield from self.client(name).relay(replace(request, model=bare_model), progress)

    def model_for(self, api: ModelApi, name: str) -> str:
        if prefix := self._split(name)[0]:
            if self._endpoints[prefix].api != api:
                raise Refusal(f"The application speaks the `{api}` API, and `{prefix}` does not.")
            return name
        if api == "anthropic" and self._settings.has_default_provider:
            return name
        speaking = {key: it for key, it in self._endpoints.items() if it.api == api}
        keys = (None, *self._settings.endpoint_keys)
        usable = [key for key, it in speaking.items() if it.key_env in keys] or list(speaking)
        if api in usable or len(usable) == 1:
            return f"{api if api in usable else usable[0]}:{name}"
        raise Refusal(
            f"The application calls `{name}` through the `{api}` API. `SIMMER_ENDPOINTS` needs "
            f"one endpoint with that `api`, or one that is named `{api}`."
        )

    @contextmanager
    def _within_rate_limit(self, model: str, progress: Progress) -> Iterator[None]:
        limits = self._limited_until
        while (pause := limits.get(model, 0) - time.monotonic()) > 0:
            if pause > LONGEST_WAIT_SECONDS:
                raise ModelRateLimited("its rate limit has been reached", pause)
            progress.abandoned.sleep(pause * random.uniform(1, 1.25))  # not all at one moment
        try:
            yield
        except ModelRateLimited as error:
            until = time.monotonic() + (error.retry_after or self._settings.retry_seconds)
            limits[model] = max(until, limits.get(model, 0))
            raise

    def client(self, name: str) -> ModelClient:
        with self._lock:
            if name not in self._clients:
                self._clients[name] = self._to_endpoint(name) if name else self._to_provider()
            return self._clients[name]

    def _split(self, model: str) -> tuple[str, str]:
        name, _, rest = model.partition(":")
        return (name, rest) if rest and name in self._endpoints else (_DEFAULT_PROVIDER, model)

    def _to_provider(self) -> ModelClient:
        if not self._settings.has_default_provider:
            others = " or ".join(f"`{name}:MODEL`" for name in self._endpoints)
            raise Refusal(
                f"Set `ANTHROPIC_API_KEY`{others and f', or name every model as {others}'}. "
                "To try Simmer without a key, run `simmer demo`."
            )
        from bot.model import anthropic_client

        return anthropic_client.for_provider(self._settings)

    def _to_endpoint(self, name: str) -> ModelClient:
        endpoint, settings = self._endpoints[name], self._settings
        secret = settings.endpoint_keys.get(endpoint.key_env or "")
        if endpoint.key_env and not secret:
            raise Refusal(f"Set `{endpoint.key_env}`, the key for the endpoint `{name}`.")
        key, place = (
            secret.get_secret_value() if secret else None,
            f"`{name}` in `SIMMER_ENDPOINTS`",
        )
        key_setting = f"`{endpoint.key_env}`" if key else f"the `key_env` of {place}"
        failures = Failures(settings.redactor(), key_setting, f"the `url` of {place}")
        if endpoint.api == "anthropic":
            from bot.model import anthropic_client

            return anthropic_client.for_endpoint(endpoint.url, key, failures)
        if not find_spec("openai"):
            raise Refusal(
                f"The endpoint `{name}` needs the extra `simmer-bot[openai]`. Where Simmer is "
                "installed, run `pip install openai` or `pipx inject simmer-bot openai`."
            )
        from bot.model.openai_client import OpenAIClient

        return OpenAIClient(endpoint.url, key, failures)
