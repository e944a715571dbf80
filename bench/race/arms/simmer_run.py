"""Simmer as a user runs it: `simmer run` in a repository with the prompts and the cases."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from bench.race import application
from bench.race.arms import Winner
from bench.race.client import Client
from bench.race.proxy import Proxy
from bench.race.tasks import TWO_STEP, Task
from bot.errors import SimmerError
from bot.terminal.candidates_record import CANDIDATES, CANDIDATES_FORMAT

COMMAND = (sys.executable, "-m", "bot", "run", "--json")
PATIENCE_SECONDS = 24 * 3600  # for one case, which may queue behind those of other arms
# No arm has a budget in dollars, so the prices are zero.
LIMITS = {"input_usd": 0, "output_usd": 0, "context_tokens": 200_000, "output_tokens": 16_000}


def improve(task: Task, client: Client, seed: int, case_context: int, store: Path) -> Winner:
    """Simmer takes no seed, so only the optimiser's replies differ. The run's records are kept."""
    records = store / "simmer" / f"{task.folder.name}-{task.kind}-{seed}"
    with TemporaryDirectory(prefix="simmer-race-") as name:
        repository, environment = Path(name).resolve(), _environment(client.proxy, case_context)
        _create(repository, _files(task, client))
        command = (*COMMAND, *task.files)
        ended = subprocess.run(command, cwd=repository, env=environment, stdout=subprocess.PIPE)
        output = repository / "docs/simmer"
        if not (ended.stdout and output.exists()):
            raise SimmerError(f"Simmer exited with status {ended.returncode} and no result.")
        shutil.rmtree(records, ignore_errors=True)
        shutil.copytree(output, records)
    run = json.loads(ended.stdout)
    if run["status"] != "done":
        raise SimmerError(f"Simmer's run ended as `{run['status']}`. See `{records}`.")
    candidates = CANDIDATES_FORMAT.validate_json((records / CANDIDATES).read_bytes())
    best = candidates.original | candidates.changed.get(run["head"], {})
    return Winner(tuple(best[name] for name in task.files), run["verdict"])


def _files(task: Task, client: Client) -> dict[str, bytes]:
    optimiser, tested = (client.proxy.models[role] for role in ("optimiser", "tested"))
    texts = dict(zip(task.files, task.start, strict=True))
    profile: dict[str, object] = {
        "paths": list(task.files),
        "cases": "cases.csv",
        "model": f"optimiser:{optimiser.name}",
        "case_model": f"tested:{tested.name}",
    }
    if task.kind == TWO_STEP:
        setup = {"api": tested.api.name, "path": tested.api.path, "prompts": task.files}
        texts["application.json"] = json.dumps(setup | {"settings": client.case_settings})
        texts["application.py"] = Path(application.__file__).read_text("utf-8")
        profile["function"] = "application.py:answer"
        profile |= {"background": task.background, "timeout": PATIENCE_SECONDS}
    else:
        profile["case_settings"] = {"max_tokens": task.max_tokens, "temperature": 0}
    texts[".github/simmer.yml"] = yaml.safe_dump({"profiles": {"race": profile}})
    cases = {"cases.csv": (task.folder / "cases.csv").read_bytes()}
    return {name: text.encode() for name, text in texts.items()} | cases


def _create(repository: Path, files: dict[str, bytes]) -> None:
    (repository / ".github").mkdir()
    for name, content in files.items():
        (repository / name).write_bytes(content)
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
        "SIMMER_MAX_TIMEOUT": str(PATIENCE_SECONDS),
        "SIMMER_ENDPOINTS": json.dumps(endpoints),
        "SIMMER_MODELS": json.dumps({f"{role}:{m.name}": limits[role] for role, m in models}),
    }


def _bare_environment() -> dict[str, str]:
    """Without the user's keys and settings, no call can go around the proxy."""
    return {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "PYTHONUTF8": "1"}
