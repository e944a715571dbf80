"""Simmer as a user runs it: `simmer run` in a repository with the prompt and the cases."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from bench.race.arms import Winner
from bench.race.client import Client
from bench.race.proxy import Proxy
from bench.race.tasks import Task
from bot.errors import SimmerError

COMMAND = (sys.executable, "-m", "bot", "run", "prompt.md", "--json")
# No arm has a budget in dollars, so the prices are zero.
LIMITS = {"input_usd": 0, "output_usd": 0, "context_tokens": 200_000, "output_tokens": 16_000}


def improve(
    task: Task, client: Client, iterations: int | None, case_context: int, records: Path
) -> Winner:
    """The run's records are copied to `records`."""
    with TemporaryDirectory(prefix="simmer-race-") as name:
        repository, environment = Path(name).resolve(), _environment(client.proxy, case_context)
        _create(repository, task, _config(task, client.proxy, iterations))
        ended = subprocess.run(COMMAND, cwd=repository, env=environment, stdout=subprocess.PIPE)
        output = repository / "docs/simmer"
        if not (ended.stdout and output.exists()):
            raise SimmerError(f"Simmer exited with status {ended.returncode} and no result.")
        shutil.rmtree(records, ignore_errors=True)
        shutil.copytree(output, records)
    run = json.loads(ended.stdout)
    if run["status"] != "done":
        raise SimmerError(f"Simmer's run ended as `{run['status']}`. See `{records}`.")
    return Winner((records / "result.md").read_text("utf-8-sig"), run["verdict"])


def _config(task: Task, proxy: Proxy, iterations: int | None) -> dict[str, object]:
    profile = {
        "paths": ["prompt.md"],
        "cases": "cases.csv",
        "model": f"optimiser:{proxy.models['optimiser'].name}",
        "case_model": f"tested:{proxy.models['tested'].name}",
        "case_settings": {"max_tokens": task.max_tokens, "temperature": 0},
    }
    rounds = {} if iterations is None else {"iterations": iterations}
    return {"profiles": {"race": profile | rounds}}


def _create(repository: Path, task: Task, config: dict[str, object]) -> None:
    (repository / ".github").mkdir()
    (repository / ".github/simmer.yml").write_text(yaml.safe_dump(config))
    for name in ("prompt.md", "cases.csv"):
        shutil.copyfile(task.folder / name, repository / name)
    git = ["git", "-c", "user.name=Simmer", "-c", "user.email=race@example.invalid"]
    for step in ("init --quiet", "add --all", "commit --quiet --message Seed"):
        subprocess.run([*git, *step.split()], cwd=repository, env=_bare_environment(), check=True)


def _environment(proxy: Proxy, case_context: int) -> dict[str, str]:
    models = proxy.models.items()
    endpoints = {role: {"api": model.api.name, "url": proxy.url(role)} for role, model in models}
    small = {"context_tokens": case_context, "output_tokens": min(16_000, case_context // 2)}
    limits = {"optimiser": LIMITS, "tested": LIMITS | small}
    return _bare_environment() | {
        "PYTHONPATH": str(Path(__file__).parents[3]),
        "SIMMER_ENDPOINTS": json.dumps(endpoints),
        "SIMMER_MODELS": json.dumps({f"{role}:{m.name}": limits[role] for role, m in models}),
    }


def _bare_environment() -> dict[str, str]:
    """Without the user's keys and settings, no call can go around the proxy."""
    return {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "PYTHONUTF8": "1"}
