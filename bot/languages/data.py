"""JSON, TOML and YAML."""

import json
import re
import tomllib

import yaml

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
    anchors: set[str | None] = set()
    depth = 0
    for event in yaml.parse(text, _YAML_LOADER):
        if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
            assert event.start_mark
            line = event.start_mark.line + 1
            raise ValueError(f"line {line}: the alias *{event.anchor} has no anchor")
        if isinstance(event, yaml.NodeEvent):
            anchors.add(event.anchor)
        elif isinstance(event, yaml.DocumentEndEvent):
            anchors.clear()
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST:
            raise ValueError("it is nested too deeply")


JSON = Language("JSON", inert=(".json", ".ipynb"), parse=_json)
TOML = Language("TOML", inert=(".toml",), parse=_toml)
YAML = Language("YAML", inert=(".yaml", ".yml"), set_up=".yamllint*", parse=_yaml)
