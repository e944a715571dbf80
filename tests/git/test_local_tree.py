from bot.git.directories import make_parents
from bot.git.local_tree import LocalTree
from bot.sandbox.working_copy import remove
from tests.support.project import Project


def test_a_checked_out_submodule_is_exported_without_its_history(project, tmp_path):
    (project.root / "library").mkdir()
    library = Project(project.root / "library")
    library.write({"lib.h": "library"})
    library.git("-c", "user.name=A", "-c", "user.email=a@example.test", "commit", "-qm", "Begin")
    project.write({})
    (copy := tmp_path / "copy").mkdir()

    LocalTree(project.root, []).export(copy)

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
