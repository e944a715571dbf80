"""An `output_contract` that is a JSON Schema, and so is checked in code."""

import json
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bot.config.schema import Options
from bot.git.files import Files, is_json, plain
from bot.markup import one_line
from bot.sandbox.finished import Finished
from bot.sandbox.runner import SetupFailure

PROCESSOR_SECONDS = 10
_WALL_SECONDS = 120
_TOO_SLOW = (
    "Checking it against the schema took too long. Look in the schema for a pattern that repeats "
    "a group that itself repeats."
)


def contract_failure(
    options: Options, files: Files, validation: Finished | None, evaluation: Finished | None
) -> str:
    """Of what `validate` prints; else of a lone JSON file, the evaluator's output, or the files."""
    schema = options.output_contract
    if not isinstance(schema, dict) or (validation and validation.status):
        return ""
    is_lone_json = len(files) == 1 and is_json(*files)
    printer = validation or (None if is_lone_json else evaluation)
    if printer:
        return _first_failure([printer.stdout], schema, printer.redact)
    texts = [plain(text) for path, text in files.items() if is_json(path)]
    return _first_failure(texts or [""], schema, str)


def _first_failure(texts: list[str], schema: dict[str, Any], redact: Callable[[str], str]) -> str:
    try:
        check = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("schema_process.py")],
            input=pickle.dumps((schema, texts, PROCESSOR_SECONDS)),
            capture_output=True,
            timeout=_WALL_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return _TOO_SLOW
    if check.returncode in (-signal.SIGXCPU, -signal.SIGKILL):
        return _TOO_SLOW
    if check.returncode:
        cause = one_line(redact(check.stderr.decode(errors="replace").strip().split("\n")[-1]), 300)
        raise SetupFailure(f"`output_contract` cannot be checked: {cause}")
    return one_line(redact(json.loads(check.stdout)), 500)
