"""A stand-in for GitHub, as far as one command on one pull request needs it."""

import hmac
import json
import re
import secrets
from datetime import UTC, datetime
from itertools import starmap
from pathlib import Path
from typing import Any

import httpx

from bot.demo.bare_repository import BareRepository, inline_file
from bot.demo.loopback import Answer, Call, Loopback
from bot.demo.scenario import Scenario

MAIN, TOPIC = "refs/heads/main", "refs/heads/topic-1"

_REPOSITORY = {"id": 1, "full_name": "example/project", "default_branch": "main"}
_SIMMER = {"login": "simmer[bot]", "type": "Bot"}
_MAINTAINER = {"login": "maintainer"}
_NO_THREADS = {"reviewThreads": {"pageInfo": {"hasNextPage": False}, "nodes": []}}
# By the end of the path. Nobody has reviewed the pull request, and no rule protects a branch.
_UNCHANGING: dict[str, Any] = {
    "/user": _SIMMER,
    "/permission": {"permission": "write"},
    "/reactions": {},
    "/reviews": [],
    "/graphql": {"data": {"repository": {"pullRequest": _NO_THREADS}}},
    "/rules/branches/main": [],
    "/branches/main": {"protected": False},
}


class GitHub:
    def __init__(self, directory: Path, scenario: Scenario) -> None:
        self.git = BareRepository(directory)
        for ref, parent, files, message in (
            (MAIN, None, scenario.main, "Begin"),
            (TOPIC, MAIN, scenario.proposed, "Propose a change"),
        ):
            self.git.import_commit(ref, parent, starmap(inline_file, files.items()), message)
        self.comments: list[dict[str, Any]] = []
        self._token, self._secret = secrets.token_hex(), secrets.token_hex()
        self.server = Loopback(self._respond)
        self.settings = {
            "SIMMER_GITHUB_API_URL": f"{self.server.url}/api/v3",
            "SIMMER_GITHUB_SERVER_URL": self.server.url,
            "SIMMER_GITHUB_TOKEN": self._token,
            "SIMMER_WEBHOOK_SECRET": self._secret,
        }

    def comment(self, text: str, webhook_url: str) -> None:
        """A maintainer's."""
        event = {
            "action": "created",
            "repository": _REPOSITORY,
            "sender": _MAINTAINER,
            "issue": {"number": 1, "pull_request": {"url": self.server.url}},
            "comment": self._stored(text, _MAINTAINER),
        }
        body = json.dumps(event).encode()
        signature = hmac.new(self._secret.encode(), body, "sha256").hexdigest()
        headers = {"X-GitHub-Event": "issue_comment", "X-Hub-Signature-256": f"sha256={signature}"}
        response = httpx.post(
            webhook_url, content=body, headers=headers, trust_env=False, timeout=60
        )
        response.raise_for_status()

    def _respond(self, call: Call) -> Answer:
        if call.token != self._token:
            return Answer(401, {"message": "Bad credentials"})
        if in_git := call.path.partition(".git")[2]:
            return self.git.serve(call, in_git)
        found = self._rest(call)
        return Answer(404, {"message": "Not Found"}) if found is None else Answer(200, found)

    def _rest(self, call: Call) -> Any:
        if call.path.endswith("/pulls/1"):
            head, base = (self._branch(ref) for ref in (TOPIC, MAIN))
            return {"number": 1, "state": "open", "title": "A change", "head": head, "base": base}
        if call.path.endswith("/pulls/1/files"):
            return self.git.changed_files(MAIN, TOPIC)
        if call.path.endswith("/issues/1/comments"):
            return self._stored(call.json["body"], _SIMMER) if call.body else self.comments
        if edited := re.search(r"/issues/comments/(\d+)$", call.path):
            comment = self.comments[int(edited[1]) - 1]
            comment["body"] = call.json["body"]
            return comment
        return next((it for end, it in _UNCHANGING.items() if call.path.endswith(end)), None)

    def _branch(self, ref: str) -> dict[str, Any]:
        name = ref.removeprefix("refs/heads/")
        return {"ref": name, "sha": self.git.resolve(ref), "repo": _REPOSITORY}

    def _stored(self, body: str, user: dict[str, str]) -> dict[str, Any]:
        number, now = len(self.comments) + 1, datetime.now(UTC).isoformat()
        self.comments.append({"id": number, "body": body, "user": user, "created_at": now})
        return self.comments[-1]
