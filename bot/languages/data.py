"""JSON, TOML and YAML."""

import json
import re
import tomllib

import yaml

from bot.config.yaml_events import bounded_events
from bot.languages.language import Language

DEEPEST = 200
_YAML_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# tomllib's time and memory grow with the square of a key's parts.
_DEEP_TOML_KEY = re.compile(
    r"(?m)(?:^|[{,])[ \t\[]*+"
    rf"""(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{DEEPEST}}}"""
)


def _json(text: str) -> object:
    return json.loads(text, parse_int=str)  # Python refuses an integer of many digits


def _toml(text: str) -> None:
    if _DEEP_TOML_KEY.search(text):
        raise ValueError("a key is nested too deeply")
    tomllib.loads(text + "\n")  # so that a fault in the last line has a line number


def _yaml(text: str) -> None:
    """Builds no values, so any tag will do and no alias is expanded."""
    for _ in bounded_events(text, _YAML_LOADER, DEEPEST):
        pass


JSON = Language("JSON", inert=(".json", ".ipynb"), parse=_json)
TOML = Language("TOML", inert=(".toml",), parse=_toml)
YAML = Language(
    "YAML",
    inert=(".yaml", ".yml"),
    set_up=".yamllint*",
    silencers=r"yamllint\ disable",
    parse=_yaml,
)
