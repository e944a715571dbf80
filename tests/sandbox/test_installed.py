"""Toolchains and dependencies that the user already has, and the secrets that lie beside them."""

import json
import os
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from bot.config.ceilings import within_ceilings
from bot.config.schema import Options
from bot.errors import Refusal
from bot.settings import Settings
from tests.support.tools import program

PACKAGE = {"src/shop/__init__.py": "from ._version import *\nprint('seed')\n"}
IGNORED = ".venv/\nnode_modules/\nvendor/\nprivate/\n_version.py\n.env\n"
CANDIDATE = "from ._version import *\nprint('candidate')\n"


def put(directory, files):
    for name, text in files.items():
        (path := directory / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755)


def on_path(*directories):
    return {"PATH": os.pathsep.join([*map(str, directories), os.environ["PATH"]])}


def as_installed(how, source):
    """The files that each kind of install leaves in site-packages."""
    return {
        "a path file": {"_shop.pth": f"{source}/src\n"},
        "a finder": {
            "__editable___shop_finder.py": f"MAPPING = {{'shop': '{source}/src/shop'}}\n",
        },
        "a copy": {
            "shop/__init__.py": "print('installed')",
            "shop-1.dist-info/RECORD": "shop/__init__.py,,\nshop-1.dist-info/RECORD,,\n",
            "shop-1.dist-info/direct_url.json": json.dumps({"url": f"file://{source}"}),
        },
    }[how]


@pytest.mark.parametrize("how", ["a path file", "a finder", "a copy"])
@pytest.mark.parametrize("place", ["checkout/.venv", "activated"])
def test_an_install_of_the_checkout_resolves_to_the_candidate(repository, tmp_path, how, place):
    repository.commit({".gitignore": IGNORED, **PACKAGE})
    put(repository.root, {"src/shop/_version.py": ""})
    venv.create(tmp_path / place, symlinks=True)
    (site,) = (tmp_path / place).glob("lib/*/site-packages")
    put(site, {"dependency.py": "", **as_installed(how, repository.root)})
    environ = on_path(tmp_path / "activated/bin")
    repository.open("src/shop/__init__.py", environ)

    assert repository.output("python3 -c 'import dependency, shop'", CANDIDATE) == "candidate"
    assert "cannot touch" in repository.output(f"touch {site}/new")
    assert repository.output("git status --short") == ""


def test_what_setup_installed_with_pip_gives_way_to_the_candidate(repository):
    backend = """if True:
        import zipfile
        def build_wheel(directory, *_):
            with zipfile.ZipFile(f"{directory}/shop-1-py3-none-any.whl", "w") as wheel:
                wheel.write("src/shop.py", "shop.py")
                about = "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\nWheel-Version: 1.0\\n"
                for name in ("METADATA", "WHEEL", "RECORD"):
                    wheel.writestr(f"shop-1.dist-info/{name}", "" if name == "RECORD" else about)
            return "shop-1-py3-none-any.whl"
    """
    system = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']"
    repository.commit({"src/shop.py": "print(1)", "backend.py": backend, "pyproject.toml": system})
    pip = next(entry for entry in map(Path, sys.path) if (entry / "pip").is_dir())
    install = f"PYTHONPATH={pip} env/bin/python -m pip install --no-index --no-build-isolation ."
    repository.open(
        "src/shop.py",
        settings=Settings(sandbox_read=[str(pip)]),
        setup=f"{Path(sys.executable).resolve()} -m venv --without-pip env && {install}",
    )

    assert repository.output("env/bin/python -m shop", "print('candidate')") == "candidate"


def test_node_modules_are_lent_and_their_links_lead_to_the_candidate(repository):
    program("node")
    repository.commit({".gitignore": IGNORED, "lib/index.js": "module.exports = 'seed'"})
    modules = repository.root / "node_modules"
    put(modules, {"dependency/index.js": "", ".bin/tool": "#!/bin/sh\necho tool"})
    (modules / "relative").symlink_to("../lib")
    (modules / "absolute").symlink_to(repository.root / "lib")
    repository.open("lib/index.js", on_path(modules / ".bin"))
    script = "node -p 'require(`dependency`), require(`relative`) + require(`absolute`)'"

    output = repository.output(f"{script}; tool; touch node_modules/new", "module.exports = 'c'")

    assert output == "cc\ntool"
    assert not (modules / "new").exists()


@pytest.mark.parametrize("how", [{"setup": "true"}, {"installed": False}], ids=["setup", "App"])
def test_nothing_is_lent_with_a_setup_or_in_the_app(repository, how):
    repository.commit({".gitignore": IGNORED, "a.txt": "seed"})
    put(repository.root, {"vendor/package": ""})
    repository.open("a.txt", **how)

    assert repository.output("ls") == "a.txt"


def test_a_secret_in_an_ignored_directory_stays_out_of_reach(repository, tmp_path):
    repository.commit({".gitignore": IGNORED, "a.txt": "seed", "app/b.txt": ""})
    names = ["private/key", ".env", ".venv/.env", "vendor/a/.git/config", "vendor/a/.env.local"]
    names += ["vendor/auth.json", "vendor/key.pem", "vendor/hidden/answers", ".git/token"]
    put(repository.root, dict.fromkeys(names, "canary") | {"vendor/a/code": "code"})
    put(repository.root, {".venv/pyvenv.cfg": ""})
    (repository.root / "app/node_modules").symlink_to("../private")
    (repository.root / "vendor/link").symlink_to(repository.root / "private")
    key = repository.root / "vendor/key.pem"
    settings = Settings(sandbox_read=[str(tmp_path)], private_key_file=key)
    repository.open("a.txt", on_path(repository.root), settings=settings, holdout_paths="hidden/")
    both = " ".join(f"{name} {repository.root / name}" for name in names)

    assert repository.output(f"(grep -Rh canary .; cat {both} vendor/a/code) 2>&-") == "code"


@pytest.mark.parametrize("place", ["checkout/.venv", "activated"])
def test_a_token_in_a_virtualenv_s_activate_is_hidden(repository, tmp_path, either_machine, place):
    repository.commit({".gitignore": IGNORED, "a.txt": "seed"})
    venv.create(tmp_path / place, symlinks=True)
    scripts = [tmp_path / place / "bin" / name for name in ("activate", "activate.fish")]
    for script in scripts:
        script.write_text(f"{script.read_text()}\nexport TOKEN=canary\n")
    repository.open("a.txt", on_path(tmp_path / "activated/bin"))
    read = f"cat .venv/bin/* {' '.join(map(str, scripts))} 2>&- | grep -a TOKEN=canary"
    prefix = "python -c 'import os, sys; print(os.path.basename(sys.prefix))'"

    assert repository.output(f"{read}; {prefix}") == Path(place).name


def test_a_script_can_still_activate_the_checkout_s_virtualenv(repository, either_machine):
    repository.commit({".gitignore": IGNORED, "a.txt": "seed"})
    venv.create(repository.root / ".venv", symlinks=True)
    put(next(repository.root.glob(".venv/lib/*/site-packages")), {"lent.py": "print('lent')"})
    repository.open("a.txt")

    assert repository.output("PATH=/usr/bin; . .venv/bin/activate && python -m lent") == "lent"


def test_a_toolchain_starts_and_its_credential_files_stay_out_of_reach(repository, tmp_path):
    home = tmp_path / "home"
    user_site = Path(sysconfig.get_path("purelib", "posix_user", {"userbase": ".local"}))
    secrets = [".cargo/credentials.toml", ".npmrc", "go/pkg/mod/cache/vcs/config", ".ssh/id"]
    secrets += [".nvm/v1/etc/npmrc", ".nvm/v1/conda-meta/state", ".local/share/keyring"]
    needed = {
        ".cargo/bin/cargo": '#!/bin/sh\ncat "$RUSTUP_HOME/rustc" ~/.cargo/registry/cache/crate',
        ".rustup/rustc": "rustc ",
        ".cargo/registry/cache/crate": "crate ",
        ".nvm/v1/bin/node": "#!/bin/sh\ncat $(dirname $0)/../lib/node_modules/npm/cli",
        ".nvm/v1/lib/node_modules/npm/cli": "npm ",
        "go/pkg/mod/module": "module ",
        ".local/pipx/tool/bin/tool": "#!/bin/sh\ncat $(dirname $(realpath $0))/../lib/code",
        ".local/pipx/tool/lib/code": "tool ",
        f"{user_site}/mine.py": "print('mine')",
    }
    put(home, dict.fromkeys(secrets, "canary") | needed)
    (home / ".local/bin").mkdir()
    (home / ".local/bin/tool").symlink_to(home / ".local/pipx/tool/bin/tool")
    environ = on_path(*(home / name / "bin" for name in (".cargo", ".nvm/v1", ".local")))
    environ |= dict.fromkeys(["CARGO_HOME", "GOPATH", "GOMODCACHE"], "")
    environ |= {"HOME": str(home), "RUSTUP_HOME": "", "NPM_TOKEN": "canary"}
    repository.commit({"a.txt": "seed"})
    repository.open("a.txt", environ)
    python = Path(sys.executable).resolve()

    started = repository.output(f"cargo; node; cat $GOMODCACHE/module; tool; {python} -m mine")
    assert started == "rustc crate npm module tool mine"
    assert "canary" not in repository.output(f"env; cd {home}; cat {' '.join(secrets)}")


def test_cargo_tests_the_candidate_and_not_what_setup_built(repository):
    program("cargo")
    source = "#[test] fn adds() {{ assert_eq!(1 + 1, {}); }}"
    manifest = '[package]\nname = "a"\nversion = "0.1.0"'
    repository.commit({"Cargo.toml": manifest, "src/lib.rs": source.format(2)})
    repository.open("src/lib.rs", setup="cargo test --lib --no-run")

    assert "test adds ... FAILED" in repository.output("cargo test --lib", source.format(3))


def test_one_refusal_lists_every_missing_consent():
    options = Options(setup="true", network="setup", env=("A", "B", "C"))

    with pytest.raises(Refusal) as refusal:
        within_ceilings(options, Options(), Settings(allow_env=("B",)))

    assert "`simmer run --allow-network --allow-env A --allow-env C`" in str(refusal.value)
    assert "`allow-network: true` and `allow-env: A,C`" in str(refusal.value)
