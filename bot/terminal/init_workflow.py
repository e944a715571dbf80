"""The workflow that `simmer init` writes, with the steps that install a project's dependencies."""

import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from textwrap import indent

from bot.languages.language import Toolchain

_PLACE_FOR_STEPS = "      # TOOLCHAINS\n"
_IF_NEEDED = "if: github.event.action != 'closed' && steps.gate.outputs.none != 'true'"
# Each with inputs that keep it from caching, and from changing the Python that installs Simmer.
_ACTIONS = {
    "python": (
        "actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0",
        "update-environment",
    ),
    "uv": ("astral-sh/setup-uv@08807647e7069bb48b6ef5acd8ec9567f424441b # v8.1.0", "enable-cache"),
    "node": (
        "actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0",
        "package-manager-cache",
    ),
    "go": ("actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0", "cache"),
}


def workflow_for(action: str, toolchains: Sequence[Toolchain] = ()) -> str:
    template = (files("bot.terminal") / "templates" / "workflow.yml").read_text("utf-8")
    steps = "".join(f"{line}\n" for toolchain in toolchains for line in _steps(toolchain))
    fitted = template.replace(_PLACE_FOR_STEPS, indent(steps, " " * 6))
    return fitted.replace("uses: ACTION", f"uses: {action}")


def _steps(toolchain: Toolchain) -> Iterator[str]:
    if toolchain.name in _ACTIONS:
        action, switched_off = _ACTIONS[toolchain.name]
        yield from (
            f"- uses: {action}",
            f"  id: {toolchain.name}",
            f"  {_IF_NEEDED}",
            "  with:",
        )
        yield from (f"    {key}: {json.dumps(value)}" for key, value in toolchain.versions.items())
        yield f"    {switched_off}: false"
    if not toolchain.install:
        return
    yield f"- name: Install the default branch's dependencies ({toolchain.name})"
    yield f"  {_IF_NEEDED}"
    yield "  continue-on-error: true # prose needs none, and Simmer says what the tests lack"
    lines = list(toolchain.install)
    if toolchain.name == "python":
        yield from ("  env:", "    PYTHON: ${{ steps.python.outputs.python-path }}")
        lines[0] = lines[0].replace("python3", '"$PYTHON"', 1)
    yield "  run: |"
    yield from (f"    {line}" for line in lines)
