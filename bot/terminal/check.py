"""Finds and reads a config on this machine. `simmer check` says what it amounts to."""

import json
from itertools import starmap
from pathlib import Path

from bot import limits
from bot.config.layers import every_profile
from bot.config.loader import CONFIG_PATHS, config_among, parse_config
from bot.config.schema import Config, Options
from bot.errors import Refusal
from bot.git.local_tree import git_root
from bot.markup import counted, printable


def find_config(root: Path) -> Path | None:
    found = config_among(f".github/{path.name}" for path in (root / ".github").glob("*"))
    return root / found if found else None


def read_config(path: Path) -> Config:
    try:
        with path.open("rb") as file:
            return parse_config(file.read(limits.CONFIG_BYTES + 1), str(path))
    except OSError as error:
        raise Refusal(f"`{path}` cannot be read: {error.strerror}.") from error


def describe_config(path: Path | None, cwd: Path) -> str:
    path = path or find_config(git_root(cwd) or cwd)
    if path is None:
        return f"There is no {CONFIG_PATHS[0]}, so the defaults apply. `simmer init` writes one."
    lines = starmap(_summary, every_profile(read_config(path)).items())
    return printable("\n".join(["The config is valid.", *lines]))


def json_schema() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | Config.model_json_schema(), indent=2)


def profile_title(profile: str | None) -> str:
    return f"profile {profile}" if profile else "default"


def _summary(profile: str | None, options: Options) -> str:
    parts = (
        f"criteria: {', '.join(options.criteria) or 'proposed by the model'}",
        counted(options.iterations, "iteration"),
        f"judge: {options.judge}",
        f"budget: ${options.budget_usd:g}",
        *(f"runs `{script}`" for script in options.scripts),
    )
    return f"  {profile_title(profile)}: {'; '.join(parts)}"
