"""Plain calls to the two models, through the proxy."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import httpx

from bench.race.application import Json, Step, conversation, steps, text_of
from bench.race.proxy import Proxy, Role
from bench.race.tasks import Prompts, Task
from bot.errors import SimmerError, TransientError
from bot.evaluate.cases.case import Case, Mark
from bot.retry import Retry

OPTIMISER_MAX_TOKENS = 16_000
CASES_AT_ONCE = 40


@dataclass(frozen=True)
class CaseRun:
    case: Case
    steps: list[Step]
    mark: Mark


@dataclass(frozen=True)
class Client:
    proxy: Proxy
    http: httpx.Client
    task: Task

    @property
    def case_settings(self) -> Json:
        return self._settings("tested", self.task.max_tokens) | {"temperature": 0}

    def ask_optimiser(self, message: str) -> str:
        api = self.proxy.models["optimiser"].api.name
        request = self._settings("optimiser", OPTIMISER_MAX_TOKENS) | conversation(api, "", message)
        return text_of(api, self._post("optimiser", request))

    def run_cases(self, prompts: Prompts, cases: Sequence[Case]) -> list[CaseRun]:
        api, settings = self.proxy.models["tested"].api.name, self.case_settings

        def run(case: Case) -> CaseRun:
            taken = steps(prompts, case.input, api, settings, partial(self._post, "tested"))
            return CaseRun(case, taken, self.task.mark(case, taken[-1].output))

        with ThreadPoolExecutor(CASES_AT_ONCE) as pool:
            return list(pool.map(run, cases))

    def _settings(self, role: Role, max_tokens: int) -> Json:
        model = self.proxy.models[role]
        return {"model": model.name, model.api.length_field: max_tokens}

    def _post(self, role: Role, request: Json) -> Json:
        url = self.proxy.url(role) + self.proxy.models[role].api.path
        return Retry(first_pause=2)(lambda: self._attempt(url, request))

    def _attempt(self, url: str, request: Json) -> Json:
        response = self.http.post(url, json=request, timeout=None)
        if response.is_success and response.json().get("type") != "error":
            return dict(response.json())
        status, wait = response.status_code, response.headers.get("retry-after", "")
        problem = f"`{request['model']}` answered {status}: {response.text.strip()[:300]}"
        if status in (200, 408, 429) or status >= 500:
            raise TransientError(problem, float(wait) if wait.isdecimal() else 0)
        raise SimmerError(problem)
