import pytest

from bot.git.directories import make_parents
from bot.git.local_tree import LocalTree
from bot.sandbox.working_copy import remove
from tests.support.project import Project


@pytest.fixture
def with_a_submodule(project):
    (project.root / "library").mkdir()
    library = Project(project.root / "library")
    library.write({"lib.h": "library"})
    library.git("-c", "user.name=A", "-c", "user.email=a@example.test", "commit", "-qm", "Begin")
    project.write({})
    return project


@pytest.mark.parametrize("path", ["library/lib.h", "link", "left-out"])
def test_the_fingerprint_follows_all_that_scripts_get(with_a_submodule, path):
    root = with_a_submodule.root
    (root / "link").symlink_to("one")
    before = LocalTree(root, []).fingerprint("left-out".__eq__)

    (root / path).unlink(missing_ok=True)
    (root / path).symlink_to("another")

    after = LocalTree(root, []).fingerprint("left-out".__eq__)
    assert (after == before) == (path == "left-out")


def test_a_checked_out_submodule_is_exported_without_its_history(with_a_submodule, tmp_path):
    (copy := tmp_path / "copy").mkdir()

    LocalTree(with_a_submodule.root, []).export(copy)

    assert [path.name for path in (copy / "library").iterdir()] == ["lib.h"]


def test_a_repository_with_no_commit_has_no_version(project):
    assert LocalTree(project.root, []).version_tag() is None


def test_1200_nested_directories_are_listed_and_exported(tmp_path):
    name = "d/" * 1200 + "file"
    make_parents(tmp_path / "loose" / name)
    (tmp_path / "loose" / name).write_text("deep")
    try:
        LocalTree(tmp_path / "loose", []).export(tmp_path / "copy")

        assert (tmp_path / "copy" / name).read_text() == "deep"
    finally:
        remove(tmp_path / "loose")
        remove(tmp_path / "copy")
