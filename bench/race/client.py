"""Plain calls to the two models, through the proxy."""

from dataclasses import dataclass

import httpx

from bench.race.apis import Json
from bench.race.proxy import Proxy, Role
from bench.race.tasks import Case, is_right
from bot.errors import SimmerError, TransientError
from bot.retry import Retry

OPTIMISER_MAX_TOKENS = 16_000


@dataclass(frozen=True)
class Client:
    proxy: Proxy
    http: httpx.Client
    max_tokens: int

    def ask_optimiser(self, message: str) -> str:
        return self._ask("optimiser", "", message, OPTIMISER_MAX_TOKENS)

    def run_case(self, prompt: str, text: str) -> str:
        return self._ask("tested", prompt, text, self.max_tokens, temperature=0)

    def passes(self, prompt: str, cases: tuple[Case, ...]) -> tuple[bool, ...]:
        return tuple(is_right(self.run_case(prompt, case.input), case.expected) for case in cases)

    def _ask(self, role: Role, system: str, user: str, max_tokens: int, **settings: float) -> str:
        model = self.proxy.models[role]
        request = {
            "model": model.name,
            model.api.length_field: max_tokens,
            **model.api.conversation(system, user),
            **settings,
        }
        url = self.proxy.url(role) + model.api.path
        return model.api.text(Retry(first_pause=2)(lambda: self._post(url, request)))

    def _post(self, url: str, request: Json) -> Json:
        response = self.http.post(url, json=request, timeout=None)
        if response.is_success:
            return dict(response.json())
        status, wait = response.status_code, response.headers.get("retry-after", "")
        problem = f"`{request['model']}` answered {status}: {response.text[:300]}"
        if status in (408, 429) or status >= 500:
            raise TransientError(problem, float(wait) if wait.isdecimal() else 0)
        raise SimmerError(problem)
