"""For `simmer doctor`: sends each model in use a small request of the kind that a run sends."""

from dataclasses import dataclass, replace
from pathlib import Path

from bot.concurrency import Halt
from bot.config.layers import every_profile
from bot.config.schema import Config, Options
from bot.errors import SimmerError
from bot.git.local_tree import git_root
from bot.model.caller import Caller
from bot.model.messages import Message, ModelRequest, Text, ToolDefinition
from bot.model.meter import Meter
from bot.model.tools import strict_object
from bot.model.transport import Transport
from bot.model.usage import Usage
from bot.settings import Settings
from bot.terminal.check import find_config, read_config

_BUDGET_USD = 1
_TEXT = {"type": "string"}
_ANSWERS = {
    "type": "array",
    "items": strict_object({"ready": {"type": "string", "enum": ["yes", "no"]}}),
}
_TRIAL = ModelRequest(
    system="This is a test of the connection. Answer by calling submit_readiness once.",
    messages=(Message("user", (Text("Are you ready? Give one answer.", cached=True),)),),
    lookups=(ToolDefinition("read_file", "Not needed here.", strict_object({"path": _TEXT})),),
    submit=ToolDefinition(
        "submit_readiness", "Submit the answer.", strict_object({"answers": _ANSWERS})
    ),
)


@dataclass(frozen=True)
class ModelUse:
    model: str
    effort: str | None = None
    needs_tools: bool = True


def models_in_use(settings: Settings, cwd: Path) -> list[ModelUse]:
    config = read_config(path) if (path := find_config(git_root(cwd) or cwd)) else Config()
    base = Options(model=settings.model) if settings.model else Options()
    uses = []
    for options in map(base.overlaid, every_profile(config).values()):
        models = (options.model, options.judge_model, *(lens.model for lens in options.panel))
        uses += [ModelUse(model, options.effort) for model in models if model]
        if options.case_model:
            uses += [ModelUse(model, needs_tools=False) for model in options.case_models]
    return list(dict.fromkeys(uses))


def try_model(transport: Transport, use: ModelUse) -> tuple[str, ...]:
    """What there is to know about a model that answers."""
    meter = Meter(Usage(), 0, _BUDGET_USD, None)
    caller = Caller(transport, meter, Halt(), use.model, use.effort, retry_seconds=0.01)
    try:
        if use.needs_tools:
            _try_tools(caller)
        else:
            caller.complete("", "Hi", max_tokens=16)
    except SimmerError as error:
        raise SimmerError(f"{use.model}: {error}") from error
    return meter.notices


def _try_tools(caller: Caller) -> None:
    if not caller.call(_TRIAL).calls:
        caller.meter.notify(f"`{caller.model}` called no tool, and a run needs it to.")
    if not caller.adjustments.applied_to(replace(_TRIAL, model=caller.model)).forces_schema:
        caller.meter.notify(
            f"`{caller.model}` cannot be held to a schema here, so more of its answers may have "
            "to be asked for again."
        )
