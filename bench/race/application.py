"""One call to a model for each prompt, in a row. Each call gets only what the last one said.

Every arm runs `steps`. Simmer's does so through `answer`, from a copy of this file in its sandbox,
so only the standard library is imported.
"""

import json
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import Request, urlopen
from uuid import uuid4

Json = dict[str, Any]
Post = Callable[[Json], Json]


class Step(NamedTuple):
    input: str
    output: str


def steps(prompts: Sequence[str], text: str, api: str, settings: Json, post: Post) -> list[Step]:
    # The calls of one case run share a new name, by which runs are counted whatever is cached.
    settings = settings | {"metadata": {"user_id": uuid4().hex}}
    taken = []
    for prompt in prompts:
        given = text.strip() or "(nothing)"  # an API may refuse an empty message
        text = text_of(api, post(settings | conversation(api, prompt, given)))
        taken.append(Step(given, text))
    return taken


def conversation(api: str, system: str, user: str) -> Json:
    turns = [{"role": "user", "content": user}]
    if system and api == "anthropic":
        return {"system": system, "messages": turns}
    return {"messages": [{"role": "system", "content": system}, *turns] if system else turns}


def text_of(api: str, reply: Json) -> str:
    if api == "anthropic":
        return "".join(block.get("text", "") for block in reply["content"])
    return reply["choices"][0]["message"].get("content") or ""


def answer(text: str) -> str:
    setup = json.loads(Path("application.json").read_bytes())
    prompts = [Path(name).read_text("utf-8") for name in setup["prompts"]]
    url = os.environ[f"{setup['api'].upper()}_BASE_URL"] + setup["path"]
    return steps(prompts, text, setup["api"], setup["settings"], partial(_post, url))[-1].output


def _post(url: str, body: Json) -> Json:
    request = Request(url, json.dumps(body).encode(), {"content-type": "application/json"})
    with urlopen(request) as response:
        return dict(json.load(response))
