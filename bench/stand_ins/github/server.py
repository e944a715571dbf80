"""The stand-in itself. Its API lies under /api/v3, as an Enterprise Server's does."""

import json
import re
import secrets
import threading
from pathlib import Path
from urllib.parse import parse_qs, urlencode

from bench.stand_ins.github import accounts
from bench.stand_ins.github.accounts import Accounts, Grant, timestamp, user_json
from bench.stand_ins.github.repository import Json, Pull, Repository
from bench.stand_ins.github.rest import Rejected, Routes, paged
from bench.stand_ins.github.store import Contents
from bench.stand_ins.github.webhooks import Webhooks
from bench.stand_ins.loopback import WatchedLoopback
from bot.demo.loopback import Answer, Call
from bot.github import manifest


class GitHub:
    def __init__(self, directory: Path) -> None:
        self.accounts = Accounts()
        self.webhooks = Webhooks()
        self.repositories: dict[str, Repository] = {}
        self.manifests: dict[str, Json] = {}  # by code
        self._directory = directory
        self.server = WatchedLoopback(self._respond)

    @property
    def urls(self) -> dict[str, str]:
        url = self.server.url
        return {"SIMMER_GITHUB_API_URL": f"{url}/api/v3", "SIMMER_GITHUB_SERVER_URL": url}

    @property
    def app_settings(self) -> dict[str, str]:
        return self.urls | {
            "SIMMER_APP_ID": str(accounts.APP_ID),
            "SIMMER_PRIVATE_KEY": self.accounts.pem,
            "SIMMER_WEBHOOK_SECRET": self.webhooks.secret,
        }

    def create_repository(self, files: Contents, owner: str = accounts.OWNER) -> Repository:
        name = f"{owner}/project-{len(self.repositories) + 1}"
        repository = Repository(name, self._directory, self.server.url, self.webhooks)
        repository.store.commit("refs/heads/main", None, files, "Begin")
        self.repositories[name] = repository
        return repository

    def _respond(self, call: Call) -> Answer:
        try:
            if match := re.fullmatch(r"/([^/]+/[^/]+)\.git(/.*)", call.path):
                repository = self._repository(call, match[1])
                if match[2] == "/git-receive-pack":
                    repository.note_push(self._grant(call).login, call.body)
                return repository.store.serve(call, match[2])
            if call.path.endswith("/settings/apps/new"):
                return self._register(call)
            if call.path == "/api/graphql":
                return Answer(200, {"data": self._graphql(call)})
            return self._rest(call, call.path.removeprefix("/api/v3"))
        except Rejected as rejection:
            return rejection.answer

    def _rest(self, call: Call, path: str) -> Answer:
        if match := re.fullmatch(r"/repos/([^/]+/[^/]+)(/.*)", path):
            repository = self._repository(call, match[1])
            return Routes(repository, self._grant(call).login, call).respond(match[2])
        if match := re.fullmatch(r"/app-manifests/(\w+)/conversions", path):
            if match[1] not in self.manifests:
                raise Rejected(404, "Not Found")
            keys = {"pem": self.accounts.pem, "webhook_secret": self.webhooks.secret}
            return Answer(201, self._app() | keys)
        if path.startswith("/app"):
            return self._as_the_app(call, path)
        login = self._grant(call).login
        if path == "/user" and login.endswith("[bot]"):
            raise Rejected(403, "Resource not accessible by integration")
        if match := re.fullmatch(r"/user(?:s/([^/]+))?", path):
            return Answer(200, user_json(match[1] or login))
        raise Rejected(404, "Not Found")

    def _as_the_app(self, call: Call, path: str) -> Answer:
        if not self.accounts.is_app(call.token):
            raise Rejected(401, "A JSON web token could not be decoded")
        if path == "/app":
            return Answer(200, self._app())
        if path == f"/app/installations/{accounts.INSTALLATION}/access_tokens":
            token = self.accounts.issue(accounts.APP_LOGIN, (call.json or {}).get("repository_ids"))
            expires = timestamp(self.accounts.grants[token].expires)
            return Answer(201, {"token": token, "expires_at": expires})
        if path == "/app/hook/deliveries":
            listed = [delivery.listed() for delivery in self.webhooks.deliveries[::-1]]
            return paged(call, listed, "cursor")
        for delivery in list(self.webhooks.deliveries):
            if path == f"/app/hook/deliveries/{delivery.id}/attempts":
                again = (delivery.event, delivery.payload, delivery.guid)
                threading.Thread(target=self.webhooks.deliver, args=again, daemon=True).start()
                return Answer(202, {})
        raise Rejected(404, "Not Found")

    def _app(self) -> Json:
        return {
            "id": accounts.APP_ID,
            "slug": accounts.APP_SLUG,
            "owner": user_json(accounts.OWNER),
            "html_url": f"{self.server.url}/apps/{accounts.APP_SLUG}",
            "permissions": self.accounts.permissions,
            "events": manifest.EVENTS,
            "installations_count": 1,
        }

    def _register(self, call: Call) -> Answer:
        code, given = secrets.token_hex(), json.loads(parse_qs(call.body.decode())["manifest"][0])
        self.manifests[code] = given
        back = f"{given['redirect_url']}?{urlencode({'code': code, 'state': call.query['state']})}"
        return Answer(302, headers={"Location": back})

    def _graphql(self, call: Call) -> Json:
        if "viewer" in call.json["query"]:
            return {"viewer": {"login": self._grant(call).login}}
        asked = call.json["variables"]
        pull = self._repository(call, f"{asked['owner']}/{asked['name']}").pulls[asked["number"]]
        if "lastEditedAt" in call.json["query"]:
            return {"repository": {"pullRequest": {"reviews": {"nodes": _reviews(pull)}}}}
        threads, start = _threads(pull), int(asked["after"] or 0)
        info = {"hasNextPage": len(threads) > start + 100, "endCursor": str(start + 100)}
        page = {"pageInfo": info, "nodes": threads[start : start + 100]}
        return {"repository": {"pullRequest": {"reviewThreads": page}}}

    def _grant(self, call: Call) -> Grant:
        grant = self.accounts.grant(call.token)
        if grant is None:
            raise Rejected(401, "Bad credentials")
        return grant

    def _repository(self, call: Call, name: str) -> Repository:
        scope, repository = self._grant(call).repositories, self.repositories.get(name)
        if repository is None or (scope is not None and repository.id not in scope):
            raise Rejected(404, "Not Found")
        return repository


def _reviews(pull: Pull) -> list[Json]:
    return [
        {
            "fullDatabaseId": str(review["id"]),
            "submittedAt": review["submitted_at"],
            "lastEditedAt": pull.reviews_edited_at.get(review["id"]),
        }
        for review in pull.reviews[-100:]
    ]


def _threads(pull: Pull) -> list[Json]:
    def said(root: Json) -> list[Json]:
        return [
            {
                "author": {"login": c["user"]["login"].removesuffix("[bot]")},
                "body": c["body"],
                "url": c["html_url"],
                "diff_hunk": root.get("diff_hunk", ""),
            }
            for c in pull.review_comments
            if root["id"] in (c["id"], c.get("in_reply_to_id"))
        ]

    return [
        {
            "isResolved": root.get("resolved", False),
            "path": root["path"],
            "line": root.get("line"),
            "start_line": root.get("start_line"),
            "side": root.get("side", "RIGHT"),
            "subject_type": root.get("subject_type", "line").upper(),
            "comments": {"nodes": said(root)},
        }
        for root in pull.review_comments
        if not root.get("in_reply_to_id")
    ]
