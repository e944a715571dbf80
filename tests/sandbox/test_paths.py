from pathlib import Path

import pytest

from bot.concurrency import Halt
from bot.sandbox import paths
from bot.sandbox.confinement import Sandbox
from bot.settings import Settings


@pytest.mark.parametrize(
    ("name", "named", "is_passed"),
    [
        ("GOOGLE_APPLICATION_CREDENTIALS", "cloud/key", False),
        ("AWS_WEB_IDENTITY_TOKEN_FILE", "link", False),
        ("ANTHROPIC_CONFIG_DIR", "cloud", False),
        ("GOOGLE_APPLICATION_CREDENTIALS", "cloud/key", True),
    ],
)
def test_credentials_that_a_variable_names_are_hidden_unless_it_is_passed_on(
    tmp_path, name, named, is_passed
):
    (area := tmp_path / "area").mkdir()
    (system := tmp_path / "system").mkdir()
    (system / "cloud").mkdir()
    (system / "cloud/key").write_text("canary")
    (system / "link").symlink_to("cloud/key")
    (system / "plain").write_text("ordinary")
    settings = Settings(sandbox_read=(str(system),))
    sandbox = Sandbox(settings, {name: str(system / named)}, [name] if is_passed else [])

    script = f"cat {system}/plain {system}/cloud/key {system}/link"
    said = sandbox.run(script, area=area, cwd=area, env={}, network=False, timeout=30, halt=Halt())

    assert ("ordinary" in said.stdout, "canary" in said.stdout) == (True, is_passed)


def test_the_directory_that_holds_xcode_is_among_those_that_scripts_read():
    assert Path("/Applications") in paths.SYSTEM
