"""What a GitHub Actions runner gives a step, and what it takes back."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from bot.errors import Refusal
from bot.github.payloads import WebhookEvent
from bot.pulls.command_result import CommandResult
from bot.pulls.request import Request, from_event, request_in


def read_request(environ: Mapping[str, str]) -> Request | None:
    """Without text if it asks for nothing: its job may still have displaced one that did."""
    name, path = environ.get("GITHUB_EVENT_NAME"), environ.get("GITHUB_EVENT_PATH")
    if not (name and path):
        raise Refusal("`simmer action` runs inside GitHub Actions. Here, try `simmer run`.")
    try:
        event = WebhookEvent.model_validate_json(Path(path).read_bytes())
    except (OSError, ValidationError) as error:
        raise Refusal(f"`GITHUB_EVENT_PATH` does not hold a `{name}` event: {error}") from error
    # A workflow that is run again keeps its id, and so resumes where it was.
    key = environ.get("GITHUB_RUN_ID", "")
    command = environ.get("SIMMER_COMMAND", "").strip()
    text = command if command.lower().startswith("/simmer") else f"/simmer {command}"
    if name == "workflow_dispatch":
        number = environ.get("SIMMER_PULL_REQUEST", "").strip().removeprefix("#")
        if not number.isdecimal():
            raise Refusal("On `workflow_dispatch`, the input `pull-request` must be a number.")
        return request_in(event, "dispatch", key, int(number), text)
    if event.pull_number is None:
        return None
    bystander = request_in(event, "label", key, event.pull_number)
    if name == "pull_request" and event.action != "closed" and event.pull_request and command:
        # From the event's own time, so that a stop given while the job started up counts.
        return replace(bystander, text=text, at=event.pull_request.updated_at or bystander.at)
    return from_event(name, event, key) or bystander


@contextmanager
def commands_suspended() -> Iterator[None]:
    """The runner obeys lines such as `::set-env` in a step's output, whoever wrote them."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"::{token}::", flush=True)


def report(outcome: CommandResult, summary: str, environ: Mapping[str, str]) -> None:
    """Every output is a word or a number of our own making."""
    run = outcome.run
    best = run.best if run and run.iterations else None
    judged = best.latest if best else None
    gated = outcome.gate.worst if outcome.gate else None
    before = gated.baseline_score if gated else None
    outputs = {
        "status": outcome.status,
        "verdict": run and run.verdict,
        "best": best and best.n,
        "composite": f"{judged.composite:.2f}" if judged and judged.scores else None,
        "score": gated and f"{gated.score:.4f}",
        "baseline-score": None if before is None else f"{before:.4f}",
        "branch": outcome.ref and outcome.ref.removeprefix("refs/heads/"),
        "cost": f"{outcome.cost_usd:.4f}",
    }
    lines = "".join(f"{name}={'' if value is None else value}\n" for name, value in outputs.items())
    for variable, text in (("GITHUB_OUTPUT", lines), ("GITHUB_STEP_SUMMARY", f"{summary}\n")):
        if path := environ.get(variable):
            with Path(path).open("a", encoding="utf-8") as file:
                file.write(text)
