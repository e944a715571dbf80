"""The calls that Simmer makes on one repository."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar
from urllib.parse import quote

from bot.frozen import Frozen
from bot.github.client import Client, Denied
from bot.github.payloads import ChangedFile, Comment, Pull, Review, Thread

Item = TypeVar("Item", bound=Frozen)

_THREADS = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        isResolved path line start_line: startLine side: diffSide subject_type: subjectType
        comments(first: 20) { nodes {
          author { login } author_association: authorAssociation body url diff_hunk: diffHunk
        } }
      }
    }
  } }
}"""
_REVIEW_EDITS = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviews(last: 100) { nodes { fullDatabaseId submittedAt lastEditedAt } }
  } }
}"""


class Api:
    def __init__(self, client: Client, server_url: str, full_name: str) -> None:
        self.client = client
        self.web_url = f"{server_url}/{full_name}"
        self._full_name = full_name
        self._base = f"/repos/{full_name}"

    def can_write(self, login: str) -> bool:
        try:
            found = self._call("GET", f"/collaborators/{quote(login)}/permission")
        except Denied as error:
            if error.status != 404:
                raise
            return False
        return found["permission"] in ("admin", "write", "owner")

    def pull(self, number: int) -> Pull:
        return Pull.model_validate(self._call("GET", f"/pulls/{number}"))

    def changed_files(self, number: int) -> list[ChangedFile]:
        return self._list(ChangedFile, f"/pulls/{number}/files")

    def open_threads(self, number: int) -> Iterator[Thread]:
        page: dict[str, Any] = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            threads = self._query_pull(_THREADS, number, after=page["endCursor"])["reviewThreads"]
            page = threads["pageInfo"]
            for node in threads["nodes"]:
                if not node["isResolved"]:
                    yield Thread.model_validate(node | {"comments": node["comments"]["nodes"]})

    def comments(self, number: int, since: datetime | None, review: bool = False) -> list[Comment]:
        query = {}
        if since:  # GitHub counts in whole seconds, and our clock may differ from its own
            query["since"] = f"{since.astimezone(UTC) - timedelta(minutes=5):%Y-%m-%dT%H:%M:%SZ}"
        return self._list(Comment, f"/{'pulls' if review else 'issues'}/{number}/comments", **query)

    def reviews(self, number: int) -> list[Comment]:
        """The summaries of those that were submitted with one."""
        listed = self._list(Review, f"/pulls/{number}/reviews")
        return [review.summary for review in listed if review.summary]

    def unedited_reviews(self, number: int) -> set[int]:
        """The ids of the latest reviews that read as they were submitted. REST does not tell."""
        return {
            int(review["fullDatabaseId"])
            for review in self._query_pull(_REVIEW_EDITS, number)["reviews"]["nodes"]
            if (review["lastEditedAt"] or "") <= (review["submittedAt"] or "")
        }

    def post_review(
        self, number: int, commit: str, body: str, comments: Sequence[Mapping[str, object]]
    ) -> None:
        review = {"commit_id": commit, "event": "COMMENT", "body": body, "comments": comments}
        self._post_once(f"/pulls/{number}/reviews", review)

    def reply_to(self, number: int, first_comment_id: int, body: str) -> None:
        self._post_once(f"/pulls/{number}/comments/{first_comment_id}/replies", {"body": body})

    def post_comment(self, number: int, body: str) -> Comment:
        return Comment.model_validate(self._post_once(f"/issues/{number}/comments", {"body": body}))

    def edit_comment(self, comment_id: int, body: str) -> Comment:
        edited = self._call("PATCH", f"/issues/comments/{comment_id}", {"body": body})
        return Comment.model_validate(edited)

    def acknowledge(self, comment_id: int, review: bool) -> None:
        path = f"/{'pulls' if review else 'issues'}/comments/{comment_id}/reactions"
        self._call("POST", path, {"content": "eyes"})

    def check_runs(self, commit: str, name: str) -> dict[str, int]:
        """Their ids, by external id."""
        path = f"/commits/{commit}/check-runs?check_name={quote(name)}&filter=all&per_page=100"
        return {run["external_id"]: run["id"] for run in self._call("GET", path)["check_runs"]}

    def put_check_run(
        self, name: str, commit: str, external_id: str, fields: Mapping[str, object], known: int = 0
    ) -> int:
        """Updates the one with this external id, or else creates it. Gives the id, for `known`."""
        if known := known or self.check_runs(commit, name).get(external_id, 0):
            self.update_check_run(known, fields)
            return known
        body = {"name": name, "head_sha": commit, "external_id": external_id, **fields}
        return int(self._post_once("/check-runs", body)["id"])

    def update_check_run(self, check_run_id: int, fields: Mapping[str, object]) -> None:
        self._call("PATCH", f"/check-runs/{check_run_id}", fields)

    def may_require_signatures(self, branch: str) -> bool:
        """Only an administrator can read classic protection, so any of it counts as a maybe."""
        try:
            rules = self._call("GET", f"/rules/branches/{quote(branch)}?per_page=100")
            is_ruled = any(rule["type"] == "required_signatures" for rule in rules)
            return is_ruled or bool(self._call("GET", f"/branches/{quote(branch)}")["protected"])
        except Denied:  # a plan that has no rules, or a server that is not GitHub
            return False

    def create_blob(self, content: bytes) -> str:
        body = {"content": b64encode(content).decode(), "encoding": "base64"}
        return str(self._call("POST", "/git/blobs", body)["sha"])

    def create_tree(self, base: str, blobs: Mapping[str, tuple[str, str | None]]) -> str:
        """`blobs` gives each path's mode and blob. No blob deletes."""
        entries = [
            {"path": path, "mode": mode, "type": "blob", "sha": blob}
            for path, (mode, blob) in blobs.items()
        ]
        return str(self._call("POST", "/git/trees", {"base_tree": base, "tree": entries})["sha"])

    def create_commit(self, message: str, tree: str, parent: str) -> str:
        """GitHub signs a bot's commit only if it names no author and no committer."""
        body = {"message": message, "tree": tree, "parents": [parent]}
        return str(self._call("POST", "/git/commits", body)["sha"])

    def advance_branch(self, branch: str, commit: str) -> None:
        self._call("PATCH", f"/git/refs/heads/{quote(branch)}", {"sha": commit, "force": False})

    def _call(self, method: str, path: str, body: object = None) -> Any:
        return self.client.json(method, self._base + path, body)

    def _post_once(self, path: str, body: object) -> Any:
        return self.client.json("POST", self._base + path, body, repeatable=False)

    def _list(self, model: type[Item], path: str, **query: str) -> list[Item]:
        return list(map(model.model_validate, self.client.pages(self._base + path, **query)))

    def _query_pull(self, query: str, number: int, **variables: object) -> Any:
        owner, name = self._full_name.split("/")
        data = self.client.graphql(query, owner=owner, name=name, number=number, **variables)
        return data["repository"]["pullRequest"]
