"""A stand-in for `agency mcp`. It logs each evaluation, and fails the tool it is told to."""

import json
import os
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("agency stand-in")
unused_tokens = set()


def answer(tool, **fields):
    if os.environ.get("AGENCY_BROKEN") == tool:
        return json.dumps({"status": "error", "message": "secret-jwt was rejected"})
    return json.dumps({"status": "ok", **fields})


@server.tool()
def agency_status() -> str:
    return answer("agency_status")


@server.tool()
def agency_list_projects() -> str:
    return answer("agency_list_projects", projects=[])


@server.tool()
def agency_create_project(name: str) -> str:
    return answer("agency_create_project", project_id=f"{name}-id")


@server.tool()
def agency_assign(tasks: list[dict], project_id: str) -> str:
    assert project_id == "simmer-id"
    assert "ANTHROPIC_API_KEY" not in os.environ
    roles = [task["external_id"] for task in tasks]
    return answer(
        "agency_assign",
        assignments={r: {"agent_hash": f"hash {r}", "agency_task_id": f"task {r}"} for r in roles},
        agents={f"hash {r}": {"rendered_prompt": f"Composed for {r}."} for r in roles},
    )


@server.tool()
def agency_evaluator(agency_task_id: str) -> str:
    unused_tokens.add(token := f"secret-jwt {agency_task_id}")
    return answer("agency_evaluator", callback_jwt=token, evaluator_prompt=f"Use {token}.")


@server.tool()
def agency_submit_evaluation(
    agency_task_id: str,
    callback_jwt: str,
    output: str,
    score: int,
    task_completed: bool,
    score_type: str,
) -> str:
    unused_tokens.remove(callback_jwt)
    with Path(os.environ["AGENCY_STATE_DIR"], "scores").open("a") as log:
        print(agency_task_id, score, score_type, file=log)
    return answer("agency_submit_evaluation")


server.run()
