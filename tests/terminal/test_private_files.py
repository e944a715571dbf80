"""What reaches no role, script or record."""

import json

import pytest

from bot.git.local_tree import LocalTree
from tests.support.project import simmer
from tests.support.script import CONFIG

SECRET = "made-up-secret"
SECRETS = ("app/.env", "app/id_rsa", "app/credentials.json", "app/.aws/config")


def leave(root, names, text=SECRET):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def sent(model):
    return str([exchange.question.request for exchange in model.exchanges])


@pytest.mark.parametrize("target", ["app", "site"], ids=["a directory", "a profile"])
def test_untracked_secrets_are_left_out_and_the_result_says_so(project, script, model, target):
    config = f"{CONFIG}iterations: 1\nprofiles: {{site: {{workspace: app}}}}"
    project.write({"app/a.md": "A.\n", "app/tracked.pem": "B.\n", ".github/simmer.yml": config})
    leave(project.root, SECRETS)
    leave(project.root, ["app/new.md"], "Untracked, and no secret.\n")

    result = simmer("run", target)

    records = "".join(path.read_text() for path in (project.root / "docs/simmer").iterdir())
    assert SECRET not in sent(model) + records
    run = json.loads(project.read("docs/simmer/run.json"))
    assert run["brief"]["target"]["paths"] == ["app/a.md", "app/new.md", "app/tracked.pem"]
    assert all(f"`{name}`" in result.stdout for name in SECRETS)


def test_a_secret_that_is_named_is_used(project, script, model):
    project.write({".github/simmer.yml": f"{CONFIG}iterations: 0"})
    leave(project.root, ["app/.env.example"], "PORT=1\n")
    leave(project.root, ["app/id_rsa"])

    result = simmer("run", "app", "app/.env.example")

    assert ("PORT=1" in sent(model), SECRET in sent(model)) == (True, False)
    assert "`app/.env.example`" not in result.stdout


def test_scripts_get_untracked_files_but_no_secrets(project, script, model):
    evaluator = "evaluator: cat pitch.md plain.txt .env.local\npreflight: false\niterations: 0"
    project.write({".github/simmer.yml": CONFIG + evaluator})
    leave(project.root, [".env.local"])
    leave(project.root, ["plain.txt"], "plainly there")

    result = simmer("run", "pitch.md")

    assert ("plainly there" in sent(model), SECRET in sent(model)) == (True, False)
    assert "secrets: `.env.local`" in " ".join(result.stdout.split())


def test_packages_that_git_does_not_ignore_are_lent_whole(project, script, model):
    evaluator = "evaluator: cat node_modules/.bin/tool\npreflight: false\niterations: 0"
    project.write({".github/simmer.yml": CONFIG + evaluator})
    leave(project.root, ["node_modules/.bin/tool", "node_modules/a/index.js"], "plainly there")

    result = simmer("run", "pitch.md")

    assert "plainly there" in sent(model) and "secrets" not in result.stdout


def test_gitignore_holds_outside_git(project, script, tmp_path, monkeypatch):
    leave(
        loose := tmp_path / "loose", ["a.md", "notes.txt", "build/out.md", "sub/b.md", "sub/c.md"]
    )
    leave(loose, [".gitignore"], "*.txt\r\n/build/\r\n")
    leave(loose, ["sub/.gitignore"], "*.md\n!b.md\n")
    leave(loose, ["clone/d.md", "clone/e.log", "id_rsa"])
    leave(loose, ["clone/.gitignore"], "*.log\n")
    project.git("init", "--quiet", str(loose / "clone"))
    monkeypatch.chdir(loose)

    run = json.loads(simmer("run", ".", "--plan", "--json").stdout)

    paths = [path for path in run["brief"]["target"]["paths"] if ".gitignore" not in path]
    assert paths == ["a.md", "clone/d.md", "sub/b.md"]
    assert not (loose / ".git").exists()


def test_the_root_s_env_file_stays_private_in_a_subdirectory(project, script, model, monkeypatch):
    evaluator = f"evaluator: cat plain.txt .env {project.root}/.env\npreflight: false"
    project.write({".github/simmer.yml": CONFIG + evaluator, "docs/a.md": "A.\n"})
    leave(project.root, [".env"], f"TOKEN={SECRET}")
    leave(project.root, ["plain.txt"], "plainly there")
    monkeypatch.chdir("docs")

    simmer("run", "a.md", "--iterations", "0")

    assert ("plainly there" in sent(model), SECRET in sent(model)) == (True, False)


@pytest.mark.parametrize(
    ("text", "is_secret"),
    [
        (f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}", True),
        (f"SECRET_KEY = '{SECRET}'", True),
        (f"DB_PASSWORD={SECRET}\r\n", True),
        (f"production:\n  password: {SECRET}\n", True),
        (f"define('DB_PASSWORD', '{SECRET}');", True),
        (f"password = ask('{SECRET}')", False),
        (f"api_key = os.environ['KEY']  # {SECRET}", False),
        (f"The secret: {SECRET} is a word.", False),
    ],
)
def test_an_untracked_file_is_known_as_a_secret_by_its_text(project, text, is_secret):
    leave(project.root, ["app/local"], text)

    assert LocalTree(project.root, ["app"]).withheld("app") == ["app/local"] * is_secret


@pytest.mark.parametrize("is_ignored", [True, False])
def test_git_passes_over_the_records_of_a_file_that_it_passes_over(project, script, is_ignored):
    project.write({".gitignore": "private.md\n" * is_ignored, ".github/simmer.yml": CONFIG})
    leave(project.root, ["private.md"])

    simmer("run", "private.md", "--iterations", "1")
    project.git("add", "--all")

    assert SECRET in project.read("docs/simmer/result.md")
    added = LocalTree(project.root, ()).kinds
    assert any(SECRET in project.read(path) for path in added) != is_ignored
