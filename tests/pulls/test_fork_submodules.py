"""A fork cannot have Simmer's token fetch a repository that the default branch does not name."""

from bench.stand_ins.github.store import Special
from tests.support.people import Page
from tests.support.project import leaders
from tests.support.script import CONFIG, SEED


def submodules(**commits):
    """Each is given as its repository and a ref there."""
    files = {".gitmodules": ""}
    for path, (repository, ref) in commits.items():
        url = f"../../{repository.full_name}.git"
        files[".gitmodules"] += f'[submodule "{path}"]\npath = {path}\nurl = {url}\n'
        files[path] = Special("160000", repository.store.resolve(f"refs/{ref}"))
    return files


def test_a_fork_gets_only_the_default_branch_s_submodules(github, start_service, script):
    start_service(app_id="", github_token=github.accounts.issue("robot"), allow_fork_commands=True)
    private = github.create_repository({"private.txt": "private"}), "heads/main"
    inner = github.create_repository({"inner.txt": "inner"}), "heads/main"
    library = github.create_repository({"lib.txt": "library", **submodules(inner=inner)})
    library.open_pull(submodules(inner=inner, nested=private), is_fork=True)
    on_main = submodules(lib=(library, "heads/main"))
    proposed = {"pitch.md": SEED, **submodules(lib=(library, "pull/1/head"), added=private)}
    config = f"{CONFIG}iterations: 0\nevaluator: find . -name '*.txt' -not -path './.git/*'"

    def fetched(is_fork):
        page = Page.open(github, proposed, config, on_main, is_fork=is_fork)
        page.ask(f"/simmer pitch.md sha={page.base}")
        return set(leaders(page.record())[0]["evidence"]["evaluator"]["output"].split())

    named = {"./lib/lib.txt", "./lib/inner/inner.txt"}
    assert fetched(is_fork=True) == named
    assert fetched(is_fork=False) == named | {"./added/private.txt", "./lib/nested/private.txt"}
