"""What the App asks GitHub for."""

PERMISSIONS = {
    "metadata": "read",
    "contents": "write",
    "pull_requests": "write",
    "issues": "write",  # comments on a pull request's conversation are issue comments
    "checks": "write",
}
# `checks: write` brings `check_run` with it.
EVENTS = ("issue_comment", "pull_request_review_comment", "pull_request_review", "pull_request")


def manifest(name: str, public_url: str, redirect_url: str) -> dict[str, object]:
    return {
        "name": name,
        "url": public_url,
        "hook_attributes": {"url": f"{public_url}/webhook"},
        "redirect_url": redirect_url,
        "public": False,
        "default_permissions": PERMISSIONS,
        "default_events": EVENTS,
    }
