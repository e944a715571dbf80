"""The names under which Amazon Bedrock serves Claude."""

from bot.errors import Refusal
from bot.model.catalog import claude_version

# From Claude 4.7 on, an id ends in the model's plain name.
_OLDER_IDS = {
    "claude-haiku-4-5": "claude-haiku-4-5-20251001-v1:0",
    "claude-opus-4-5": "claude-opus-4-5-20251101-v1:0",
    "claude-opus-4-6": "claude-opus-4-6-v1",
    "claude-sonnet-4-6": "claude-sonnet-4-6",
}


def is_older(model: str) -> bool:
    """Whether it is a Claude from before 4.7."""
    version = claude_version(model)
    return version is not None and version < (4, 7)


def model_id(model: str) -> str:
    """Bedrock takes no bare name, so one goes to its global inference profile."""
    if not model.startswith("claude-"):
        return model
    if not is_older(model):
        return f"global.anthropic.{model}"
    for name, older_id in _OLDER_IDS.items():
        if model in (name, older_id, older_id.removesuffix("-v1:0")):
            return f"global.anthropic.{older_id}"
    raise Refusal(
        f"Bedrock's id for `{model}` is not known. Name the model by its inference profile, as "
        "in `global.anthropic.claude-haiku-4-5-20251001-v1:0`."
    )
