"""The config keys that a command may give."""

from collections.abc import Mapping

from bot.config.loader import parse_keys
from bot.config.schema import Options
from bot.errors import Refusal

# A command can set these config keys and no others: never a shell command or an endpoint.
OPTION_KEYS = (
    "iterations",
    "criteria",
    "primary",
    "judge",
    "scope",
    "candidates",
    "variants",
    "cases",
    "budget_usd",
    "apply",
)


def overrides_from(values: Mapping[str, object]) -> Options:
    if forbidden := values.keys() - set(OPTION_KEYS):
        raise Refusal(f"`{min(forbidden)}` can only be set in `.github/simmer.yml`.")
    return parse_keys(values)
