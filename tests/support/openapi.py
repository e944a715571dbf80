"""Checks requests against GitHub's own description of its API, which `make test` fetches."""

import json
import re
from functools import cache

from openapi_schema_validator import OAS30Validator

from tests.support.tools import ROOT

DESCRIPTION = ROOT / ".venv/github-openapi.json"


@cache
def _description():
    return json.loads(DESCRIPTION.read_bytes())


@cache
def _operations():
    def pattern(template):
        multi_segment = re.sub(r"\{(ref|branch)\}$", ".+", template)
        return re.compile(re.sub(r"\{[^}]+\}", "[^/]+", multi_segment))

    paths = _description()["paths"]
    most_literal_first = sorted(paths, key=lambda path: -len(re.sub(r"\{[^}]+\}", "", path)))
    return [(pattern(template), paths[template]) for template in most_literal_first]


def _resolved(node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return _description()["components"][section][name]


def _errors(schema, value):
    validator = OAS30Validator({"allOf": [schema], "components": _description()["components"]})
    return [error.message for error in validator.iter_errors(value)]


def problems(call):
    path, method = call.path.removeprefix("/api/v3"), call.method.lower()
    matching = (i[method] for p, i in _operations() if method in i and p.fullmatch(path))
    operation = next(matching, None)
    if operation is None:
        return [f"{call.method} {path} does not exist"]
    parameters = {p["name"]: p["schema"] for p in map(_resolved, operation.get("parameters", []))}
    found = [f"unknown parameter {name}" for name in call.query.keys() - parameters.keys()]
    for name in call.query.keys() & parameters.keys():
        value = call.query[name]
        is_number = value.isdecimal() and _resolved(parameters[name]).get("type") != "string"
        found += _errors(parameters[name], int(value) if is_number else value)
    if body := operation.get("requestBody"):
        schema = _resolved(body["content"]["application/json"]["schema"])
        found += _errors(schema, call.json)
        found += [
            f"unknown field {name}" for name in call.json.keys() - schema["properties"].keys()
        ]
    elif call.body:
        found.append("takes no body")
    return [f"{call.method} {path}: {problem}" for problem in found]
