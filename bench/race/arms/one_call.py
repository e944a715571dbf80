"""What a person would try first: show a model the prompt and its failures, once."""

import json

from bench.race.arms import Winner
from bench.race.client import Client
from bench.race.tasks import Task, is_right

REQUEST = """\
Improve this system prompt. A reply is right if it equals the expected answer, apart from letter \
case and outer space.

<prompt>
{seed}
</prompt>

It failed on {failed} of {total} cases:

{failures}

Answer with the whole improved prompt between <prompt> and </prompt>."""


def improve(task: Task, client: Client) -> Winner:
    failures = [
        json.dumps(
            {"input": case.input, "reply": reply, "expected": case.expected}, ensure_ascii=False
        )
        for case in task.shown
        if not is_right(reply := client.run_case(task.seed, case.input), case.expected)
    ]
    answer = client.ask_optimiser(
        REQUEST.format(
            seed=task.seed.strip(),
            failed=len(failures),
            total=len(task.shown),
            failures="\n".join(failures),
        )
    )
    return Winner(answer.split("<prompt>", 1)[-1].rsplit("</prompt>", 1)[0].strip())
