"""Calls the user's function for one case after another.

It runs in the sandbox, on the project's own Python, so it imports nothing of Simmer's. Standard
input is a socket, which carries one JSON object to a line in each direction.
"""

from __future__ import annotations

import asyncio
import dataclasses
import enum
import functools
import importlib
import inspect
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any


def load(place: str) -> Any:
    """As the application's own start would import it, so that its imports work."""
    file, _, name = place.rpartition(":")
    path = Path(file).resolve()
    root = path.parent
    while (root / "__init__.py").exists():
        root = root.parent
    here = Path.cwd()
    is_importable = here in path.parents and all(
        part.isidentifier() for part in path.parent.relative_to(here).parts
    )
    sys.path[:0] = [str(root), str(here)]
    sys.path.append(str(path.parent))
    # A directory without `__init__.py` can be a package too.
    top = here if root == path.parent and is_importable else root
    parts = [part for part in path.relative_to(top).with_suffix("").parts if part != "__init__"]
    *owners, last = name.split(".")
    owner: Any = functools.reduce(getattr, owners, importlib.import_module(".".join(parts)))
    is_a_method = inspect.isclass(owner) and inspect.isfunction(inspect.getattr_static(owner, last))
    return getattr(owner() if is_a_method else owner, last)


def call(function: Callable[..., Any], inputs: dict[str, Any]) -> Any:
    """It gets the inputs that it takes. A lone input needs no matching name."""
    parameters = inspect.signature(function).parameters.values()
    if any(one.kind is one.VAR_KEYWORD for one in parameters):
        return function(**inputs)
    taken = {one.name: inputs[one.name] for one in parameters if one.name in inputs}
    if len(inputs) == 1 and not taken:
        return function(*inputs.values())
    return function(**taken)


async def awaited(result: Any) -> Any:
    result = await result if inspect.isawaitable(result) else result
    return iter([piece async for piece in result]) if inspect.isasyncgen(result) else result


def as_data(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, enum.Enum):
        return value.value
    raise TypeError(f"the function returned a {type(value).__name__}, which is not text or JSON")


def as_text(result: Any) -> str:
    if isinstance(result, Iterator):
        return "".join(result)
    result = result.value if isinstance(result, enum.Enum) else result
    if result is None or isinstance(result, str):
        return result or ""
    return json.dumps(result, ensure_ascii=False, default=as_data)


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(0), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    loop = asyncio.new_event_loop()  # one for all cases, since an async client keeps to its first
    asyncio.set_event_loop(loop)
    function = load(sys.argv.pop())
    print("{}", file=replies, flush=True)
    for line in requests:
        try:
            result = call(function, json.loads(line))
            if inspect.isawaitable(result) or inspect.isasyncgen(result):
                result = loop.run_until_complete(awaited(result))
            reply = {"text": as_text(result)}
        except Exception:  # noqa: BLE001 - it is this case's result
            reply = {"fault": traceback.format_exc()}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
