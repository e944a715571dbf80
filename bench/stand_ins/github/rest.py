"""The REST routes on one repository, with GitHub's limits."""

import re
import subprocess
import threading
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from bench.stand_ins.github.accounts import timestamp, user_json
from bench.stand_ins.github.repository import Json, Pull, Repository, ids
from bot.demo.loopback import Answer, Call

COMMENT_CHARACTERS = 65_536
SUMMARY_BYTES = 65_535
LISTED_FILES = 3_000
_BUTTON_LIMITS = {"label": 20, "description": 40, "identifier": 20}


class Rejected(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.answer = Answer(status, {"message": message})


def paged(call: Call, items: Sequence[Json], key: str = "page") -> Answer:
    size, page = min(int(call.query.get("per_page", 30)), 100), int(call.query.get(key, 1))
    following = f"http://{call.headers['host']}{call.path}?"
    following += urlencode({**call.query, key: page + 1})
    links = {"Link": f'<{following}>; rel="next"'} if len(items) > page * size else {}
    return Answer(200, list(items[(page - 1) * size : page * size]), links)


@dataclass(frozen=True)
class Routes:
    repository: Repository
    login: str
    call: Call

    def respond(self, path: str) -> Answer:
        for pattern, route in _ROUTES.items():
            if match := re.fullmatch(pattern, f"{self.call.method} {path}"):
                return getattr(self, route)(*match.groups())  # type: ignore[no-any-return]
        raise Rejected(404, "Not Found")

    def permission(self, login: str) -> Answer:
        return Answer(200, {"permission": self.repository.permissions.get(login, "read")})

    def collaborators(self) -> Answer:
        """Those who may push, which is all that Simmer asks for."""
        rights = self.repository.permissions.items()
        return paged(
            self.call, [user_json(who) for who, may in rights if may in ("write", "admin")]
        )

    def pull(self, number: str) -> Answer:
        return Answer(200, self._pull(number).json())

    def files(self, number: str) -> Answer:
        files = self.repository.store.changed_files("refs/heads/main", self._pull(number).head)
        return paged(self.call, files[:LISTED_FILES])

    def comments(self, kind: str, number: str) -> Answer:
        pull, since = self._pull(number), self.call.query.get("since", "")
        comments = pull.comments if kind == "issues" else pull.review_comments
        return paged(self.call, [comment for comment in comments if comment["updated_at"] >= since])

    def post_comment(self, number: str) -> Answer:
        pull = self._pull(number)
        comment = pull.store_comment(_body(self.call.json), self.login)
        threading.Thread(target=pull.announce_comment, args=(comment,), daemon=True).start()
        return Answer(201, comment)

    def edit_comment(self, number: str) -> Answer:
        comment = self._comment("issues", number)
        comment |= {"body": _body(self.call.json), "updated_at": timestamp()}
        return Answer(200, comment)

    def reviews(self, number: str) -> Answer:
        return paged(self.call, self._pull(number).reviews)

    def post_review(self, number: str) -> Answer:
        pull, given = self._pull(number), self.call.json
        commit = given.get("commit_id", pull.head)
        for comment in given.get("comments", []):  # one that is wrong fails them all
            _check_review_comment(pull, comment, commit)
        review = pull.store_review(_body(given), self.login)
        for comment in given.get("comments", []):
            pull.store_comment(login=self.login, commit_id=commit, **comment)
        threading.Thread(target=pull.announce_review, args=(review,), daemon=True).start()
        return Answer(200, review)

    def reply(self, number: str, comment_id: str) -> Answer:
        first = self._comment("pulls", comment_id)
        if first.get("in_reply_to_id"):
            raise Rejected(422, "Replies to replies are not supported")
        place = {"path": first["path"], "in_reply_to_id": first["id"]}
        return Answer(
            201, self._pull(number).store_comment(_body(self.call.json), self.login, **place)
        )

    def react(self, kind: str, number: str) -> Answer:
        reacted, content = self._comment(kind, number)["reacted"], self.call.json["content"]
        if content in reacted:
            return Answer(200, {"content": content})
        reacted.append(content)
        return Answer(201, {"content": content})

    def check_runs(self, commit: str) -> Answer:
        runs = [
            run
            for run in list(self.repository.check_runs.values())
            if run["head_sha"] == commit
            and self.call.query.get("check_name") in (None, run["name"])
        ]
        return Answer(200, {"total_count": len(runs), "check_runs": runs})

    def create_check_run(self) -> Answer:
        run = {"id": next(ids), **self._check_run_fields()}
        self.repository.check_runs[run["id"]] = run
        return Answer(201, run)

    def update_check_run(self, number: str) -> Answer:
        self.repository.check_runs[int(number)] |= self._check_run_fields()
        return Answer(200, self.repository.check_runs[int(number)])

    def rules(self, branch: str) -> Answer:
        return paged(self.call, self.repository.rules.get(branch, []))

    def branch(self, name: str) -> Answer:
        return Answer(200, {"name": name, "protected": name in self.repository.rules})

    def create_blob(self) -> Answer:
        content = b64decode(self.call.json["content"])
        sha = self.repository.store.text("hash-object", "-w", "--stdin", stdin=content)
        return Answer(201, {"sha": sha})

    def create_tree(self) -> Answer:
        given = self.call.json
        return Answer(
            201, {"sha": self.repository.store.make_tree(given["base_tree"], given["tree"])}
        )

    def create_commit(self) -> Answer:
        given = self.call.json
        arguments = (given["tree"], "-p", given["parents"][0])
        sha = self.repository.store.text("commit-tree", *arguments, stdin=given["message"].encode())
        if self.login.endswith("[bot]") and not given.keys() & {"author", "committer", "signature"}:
            self.repository.signed.add(sha)
        return Answer(201, {"sha": sha})

    def update_ref(self, name: str) -> Answer:
        store, ref, new = self.repository.store, f"refs/{name}", self.call.json["sha"]
        old = store.resolve(ref)
        try:
            if not self.call.json.get("force"):
                store.git("merge-base", "--is-ancestor", old, new)
            store.git("update-ref", ref, new, old)
        except subprocess.CalledProcessError as error:
            raise Rejected(422, "Update is not a fast forward") from error
        return Answer(200, {"ref": ref})

    def _pull(self, number: str) -> Pull:
        if int(number) not in self.repository.pulls:
            raise Rejected(404, "Not Found")
        return self.repository.pulls[int(number)]

    def _comment(self, kind: str, number: str) -> Json:
        for pull in list(self.repository.pulls.values()):
            for comment in pull.comments if kind == "issues" else pull.review_comments:
                if comment["id"] == int(number):
                    return comment
        raise Rejected(404, "Not Found")

    def _check_run_fields(self) -> Json:
        fields: Json = self.call.json
        if not self.login.endswith("[bot]"):
            raise Rejected(403, "You must authenticate via a GitHub App.")
        buttons = fields.get("actions", [])
        too_long = (len(b[key]) > most for b in buttons for key, most in _BUTTON_LIMITS.items())
        summary = fields.get("output", {}).get("summary", "")
        if len(buttons) > 3 or any(too_long) or len(summary.encode()) > SUMMARY_BYTES:
            raise Rejected(422, "Validation Failed")
        return fields


def _body(given: Json) -> str:
    body: str = given["body"]
    if len(body) > COMMENT_CHARACTERS:
        raise Rejected(422, f"Body is too long (maximum is {COMMENT_CHARACTERS} characters)")
    return body


def _check_review_comment(pull: Pull, comment: Json, commit: str) -> None:
    _body(comment)
    path, line, side = comment["path"], comment["line"], comment.get("side", "RIGHT")
    last = pull.place(path, side, line, commit)
    if last is None:
        raise Rejected(422, "Pull request review thread line must be part of the diff")
    if "start_line" in comment:
        first = pull.place(path, comment["start_side"], comment["start_line"], commit)
        if first is None or first.hunk != last.hunk or comment["start_line"] >= line:
            raise Rejected(422, "The start line must precede the line, in the same hunk")


_ROUTES = {
    r"GET /collaborators": "collaborators",
    r"GET /collaborators/([^/]+)/permission": "permission",
    r"GET /pulls/(\d+)": "pull",
    r"GET /pulls/(\d+)/files": "files",
    r"GET /(issues|pulls)/(\d+)/comments": "comments",
    r"POST /issues/(\d+)/comments": "post_comment",
    r"GET /pulls/(\d+)/reviews": "reviews",
    r"POST /pulls/(\d+)/reviews": "post_review",
    r"POST /pulls/(\d+)/comments/(\d+)/replies": "reply",
    r"PATCH /issues/comments/(\d+)": "edit_comment",
    r"POST /(issues|pulls)/comments/(\d+)/reactions": "react",
    r"GET /commits/(\w+)/check-runs": "check_runs",
    r"POST /check-runs": "create_check_run",
    r"PATCH /check-runs/(\d+)": "update_check_run",
    r"GET /rules/branches/(.+)": "rules",
    r"GET /branches/(.+)": "branch",
    r"POST /git/blobs": "create_blob",
    r"POST /git/trees": "create_tree",
    r"POST /git/commits": "create_commit",
    r"PATCH /git/refs/(.+)": "update_ref",
}
