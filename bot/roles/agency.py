"""`agency: true`: lenses and craft advice from an Agency server, over MCP on stdio."""

import asyncio
import json
import os
import shlex
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from bot.config.schema import Lens
from bot.errors import SimmerError
from bot.markup import one_line, printable
from bot.run.state import Run

T = TypeVar("T")
CallTool = Callable[..., Awaitable[dict[str, Any]]]

TIMEOUT_SECONDS = 60
PROJECT = "simmer"
_SEATS = (
    "as the person who will have to use it",
    "as a specialist in its craft",
    "as a sceptic who looks for where it fails",
)


class AgencyFailed(SimmerError):
    """The run goes on with Simmer's own prompts."""


@dataclass(frozen=True)
class Agency:
    command: str | None
    environ: Mapping[str, str]

    def compose(self, run: Run, judges: int) -> Run:
        """The run with craft advice, and with so many lenses unless it has a panel."""
        about = f"{', '.join(run.brief.target.paths[:5])} for {', '.join(run.options.criteria)}"
        roles = {f"judge {n}": f"Evaluate {about}, {s}." for n, s in enumerate(_SEATS[:judges], 1)}
        roles["generator"] = f"Revise {about}, one focused change at a time."

        async def assign(call: CallTool) -> Run:
            await call("agency_status")
            tasks = [{"external_id": role, "description": text} for role, text in roles.items()]
            reply = await call("agency_assign", tasks=tasks, project_id=await _project(call))
            given = {role: reply["assignments"][role] for role in roles}
            prompts = {
                role: printable(reply["agents"][task["agent_hash"]]["rendered_prompt"])[:6000]
                for role, task in given.items()
            }
            craft = prompts.pop("generator")
            panel = tuple(Lens(name=role, lens=text) for role, text in prompts.items())
            ids = {role: str(task["agency_task_id"]) for role, task in given.items()}
            return replace(run, panel=run.panel or panel, craft=craft, agency_tasks=ids)

        return self._session(assign)

    def report(self, run: Run) -> None:
        judged = run.best.latest
        assert judged is not None

        async def submit(call: CallTool) -> None:
            for task in run.agency_tasks.values():
                grant = await call("agency_evaluator", agency_task_id=task)
                await call(
                    "agency_submit_evaluation",
                    agency_task_id=task,
                    callback_jwt=grant["callback_jwt"],
                    output=f"Best iteration: {run.best.n}. Verdict: {run.verdict}.",
                    score=round(judged.composite * 10),
                    task_completed=run.status == "done",
                    score_type="rubric",
                )

        self._session(submit)

    def _session(self, work: Callable[[CallTool], Awaitable[T]]) -> T:
        if not self.command:
            raise AgencyFailed("the operator has not set `SIMMER_AGENCY_COMMAND`")
        try:
            return asyncio.run(asyncio.wait_for(self._connect(self.command, work), TIMEOUT_SECONDS))
        except ImportError as error:
            raise AgencyFailed("the extra `simmer-bot[agency]` is not installed") from error
        except Exception as error:  # noqa: BLE001 - an optional adviser must not end a run
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            # Only our own wording is passed on: Agency's may hold a callback token.
            said = str(cause) if isinstance(cause, AgencyFailed) else type(cause).__name__
            raise AgencyFailed(one_line(said, 200)) from None

    async def _connect(self, command: str, work: Callable[[CallTool], Awaitable[T]]) -> T:
        from mcp import Client, StdioServerParameters
        from mcp.client.stdio import stdio_client

        program, *arguments = shlex.split(command)
        env = {name: value for name, value in self.environ.items() if name.startswith("AGENCY_")}
        server = StdioServerParameters(command=program, args=arguments, env=env)
        with Path(os.devnull).open("w") as unlogged:
            async with Client(stdio_client(server, errlog=unlogged)) as client:

                async def call(tool: str, **arguments: Any) -> dict[str, Any]:
                    result = await client.call_tool(tool, arguments)
                    text = "".join(part.text for part in result.content if part.type == "text")
                    # Agency reports its errors as ordinary results.
                    if result.is_error or json.loads(text).get("status") == "error":
                        raise AgencyFailed(f"`{tool}` answered with an error")
                    return dict(json.loads(text))

                return await work(call)


async def _project(call: CallTool) -> str:
    projects = (await call("agency_list_projects")).get("projects", [])
    project = next((p for p in projects if p.get("name") == PROJECT), None)
    project = project or await call("agency_create_project", name=PROJECT)
    return str(project.get("project_id") or project["id"])
