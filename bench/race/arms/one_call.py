"""What a person would try first: show a model the prompt and its failures, once."""

import json

from bench.race.arms import Winner
from bench.race.client import CaseRun, Client
from bench.race.tasks import Task
from bot.errors import SimmerError
from bot.evaluate.cases.grading import earns_by_fields, wanted

REQUEST = """\
{task} A reply is right if it equals the expected answer, apart from letter case and outer \
space.{shares}

{prompts}

It failed on {failed} of {total} cases:

{failures}

Answer with the whole improved prompt {places}."""


def improve(task: Task, client: Client, seed: int) -> Winner:
    tags = [name.removesuffix(".md") for name in task.files]
    failures = [run for run in client.run_cases(task.start, task.shown) if run.mark.score < 1]
    answer = client.ask_optimiser(
        REQUEST.format(
            task=f"Improve this application's system prompts. {task.background}"
            if task.background
            else "Improve this system prompt.",
            shares=" JSON earns its share of right fields." * any(map(earns_by_fields, task.shown)),
            prompts="\n\n".join(
                f"<{tag}>\n{prompt.strip()}\n</{tag}>"
                for tag, prompt in zip(tags, task.start, strict=True)
            ),
            failed=len(failures),
            total=len(task.shown),
            failures="\n".join(map(_as_line, failures)),
            places=", and the next ".join(f"between <{tag}> and </{tag}>" for tag in tags),
        )
    )
    if tags[1:] and not all(f"<{tag}>" in answer for tag in tags):
        raise SimmerError("The optimiser's answer does not hold both prompts. Try another seed.")
    return Winner(
        tuple(answer.split(f"<{tag}>", 1)[-1].rsplit(f"</{tag}>", 1)[0].strip() for tag in tags)
    )


def _as_line(run: CaseRun) -> str:
    *earlier, last = run.steps
    outputs = {f"step {n}": step.output for n, step in enumerate(earlier, 1)}
    line = {"input": run.case.input, **outputs, "reply": last.output, "expected": wanted(run.case)}
    return json.dumps(line, ensure_ascii=False)
