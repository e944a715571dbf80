"""Reads a config file, and says on which line it is wrong."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from bot import limits
from bot.config.layers import gated_profiles, options_for
from bot.config.schema import CaseSettings, Config, Gate, Lens, MetricSettings, Options, loosely
from bot.config.yaml_events import TooMuchYaml, bounded_events
from bot.errors import Refusal, did_you_mean

CONFIG_PATHS = (".github/simmer.yml", ".github/simmer.yaml")

Location = tuple[str | int, ...]
_BOUNDS = limits.CONFIG_DEPTH, limits.CONFIG_VALUES, 10 * limits.CONFIG_BYTES
_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_SECTIONS: dict[str, type[BaseModel]] = {
    "metric": MetricSettings,
    "panel": Lens,
    "case_settings": CaseSettings,
    "gate": Gate,
}
_UNIONS = ("until", "network", "output_contract", "env", "evaluator", "gate")
_USER_NAMED = (
    "criteria",
    "floors",
    "profiles",
    "background",
    "search_space",
    "env",
    "columns",
    "evaluator",
)


def config_among(paths: Iterable[str]) -> str | None:
    found = sorted(path for path in paths if path.lower() in CONFIG_PATHS)
    if len(found) > 1:
        raise Refusal(f"Both `{found[0]}` and `{found[1]}` exist. Keep one.")
    return found[0] if found else None


def parse_config(data: bytes, name: str) -> Config:
    if len(data) > limits.CONFIG_BYTES:
        raise Refusal(f"`{name}` is larger than the limit of {limits.CONFIG_BYTES:,} bytes.")
    document = _Document(name)
    try:
        config = Config.model_validate(document.read(data))
    except TooMuchYaml as error:
        raise Refusal(f"`{name}`, line {error.line}: {error}.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = _advice(b"".join(data.splitlines()[max(line - 2, 0) : line]))
        raise Refusal(f"`{name}`, line {line}: not valid YAML: {error.problem}.{hint}") from error
    except yaml.YAMLError as error:
        raise Refusal(f"`{name}` is not UTF-8 text. Save it as UTF-8.") from error
    except ValidationError as error:
        problems = [document.at(where, problem) for where, problem in _explain(error)]
        raise Refusal("\n".join(problems[:5])) from error
    for profile in (None, *config.profiles):
        try:
            options_for(config, profile)
        except Refusal as error:
            where = f", profile `{profile}`" if profile else ""
            raise Refusal(f"`{name}`{where}: {error}") from error
    gated = gated_profiles(config)
    needs = "`gate` needs a file in `cases`, and the `paths` that those cases are for."
    for profile, options in config.profiles.items():
        if options.gate and profile not in gated:
            raise Refusal(document.at(("profiles", profile, "gate"), needs))
    if config.gate and not gated:
        raise Refusal(document.at(("gate",), needs))
    return config


def _advice(line: bytes) -> str:
    if b"\t" in line:
        return " Indent with spaces, not tabs."
    if "\u00a0".encode() in line:
        return " The line holds a no-break space: type a plain one."
    return " Put a value in quotes if it holds `: ` or starts with a symbol such as `*`."


def parse_keys(values: Mapping[str, object]) -> Options:
    """Keys that were given in a command, not a file."""
    try:
        return Options.model_validate(values)
    except ValidationError as error:
        raise Refusal(" ".join(problem for _, problem in _explain(error))) from error


def _explain(error: ValidationError) -> Iterator[tuple[Location, str]]:
    """One sentence for each wrong key. A union's alternatives are joined into one."""
    reasons: dict[Location, list[str]] = {}
    for problem in error.errors():
        where = _without_tag(problem["loc"])
        if problem["type"] == "extra_forbidden":
            known = key_names(_section_at(where[:-1]))
            yield where, f"unknown key `{where[-1]}`.{did_you_mean(str(where[-1]), known)}"
            continue
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
        reasons.setdefault(where, []).append(reason.split(", unable to")[0])
    for where, alternatives in reasons.items():
        yield where, f"`{'.'.join(map(str, where))}`: {', or '.join(alternatives)}."


def _without_tag(where: Location) -> Location:
    """Between a union's key and its entry, pydantic names the alternative that it tried."""
    inner = _within_profile(where)
    if not inner or inner[0] not in _UNIONS:
        return where
    return (*where[: -len(inner)], inner[0], *inner[2:3])


def _within_profile(where: Location) -> Location:
    return where[2:] if len(where) > 1 and where[0] == "profiles" else where


def key_names(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _section_at(where: Location) -> type[BaseModel]:
    if not where:
        return Config
    inner = _within_profile(where)
    return _SECTIONS[str(inner[0])] if inner else Options


class _Document:
    """YAML as plain data, with each key's line.

    Scalars stay text for the schema to convert, so `no` can name a criterion and `true` a command.
    """

    def __init__(self, name: str) -> None:
        self._name = name
        self._lines: dict[Location, int] = {}

    def read(self, data: bytes) -> Mapping[str, Any]:
        for _ in bounded_events(data, yaml.SafeLoader, *_BOUNDS):
            pass
        root = yaml.compose(data, yaml.SafeLoader)
        if root is None or root.tag == _NULL:
            return {}
        if not isinstance(root, yaml.MappingNode):
            raise Refusal(f"`{self._name}` must be a mapping of keys, such as `iterations: 3`.")
        return self._mapping(root, ())

    def at(self, where: Location, problem: str) -> str:
        while where and where not in self._lines:
            where = where[:-1]
        return f"`{self._name}`, line {self._lines.get(where, 1)}: {problem}"

    def _value(self, node: yaml.Node, where: Location) -> Any:
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, where)
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*where, index)) for index, item in enumerate(node.value)]
        if node.tag == _NULL:
            return {} if where[:-1] == ("profiles",) else None
        return node.value

    def _mapping(self, node: yaml.MappingNode, where: Location) -> dict[str, Any]:
        inner = _within_profile(where)
        if inner == ("output_contract",):
            return self._typed(node, where)
        user_named = bool(inner) and inner[0] in _USER_NAMED
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            if key_node.tag == _MERGE:
                merged = self._merged(value_node, where)
                continue
            if not isinstance(key_node, yaml.ScalarNode):
                raise Refusal(self.at(where, "a key must be a plain name."))
            key = key_node.value if user_named else loosely(key_node.value)
            self._lines[(*where, key)] = key_node.start_mark.line + 1
            if key in own:
                raise Refusal(self.at((*where, key), f"`{key}` is given twice."))
            own[key] = self._value(value_node, (*where, key))
        # A key with nothing after it, as when its entries are commented out, counts as absent.
        return {k: v for k, v in (merged | own).items() if v is not None or user_named}

    def _merged(self, node: yaml.Node, where: Location) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for source in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(source, yaml.MappingNode):
                raise Refusal(self.at(where, "`<<` needs a mapping."))
            merged = self._mapping(source, where) | merged
        return merged

    def _typed(self, node: yaml.MappingNode, where: Location) -> dict[str, Any]:
        """A JSON Schema needs its numbers and booleans as YAML reads them."""
        try:
            return dict(json.loads(json.dumps(yaml.safe_load(yaml.serialize(node)))))
        except (TypeError, ValueError) as error:
            raise Refusal(self.at(where, f"holds a value that is not JSON: {error}.")) from error
