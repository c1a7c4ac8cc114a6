"""Trees list the same files whichever git command they come from."""

import pytest

from memlint.git.project_root import find_project_root
from memlint.git.tree import read_index_tree, read_revision_tree, read_work_tree, start_staged_listing


def get_entries(tree):
    return tree.files, tree.symlinks, tree.submodules


@pytest.mark.parametrize("subdirectory", ["", "memory"])
def test_listings_agree_on_symlinks_submodules_and_unusual_names(repo, subdirectory):
    repo.write_files(
        {"memory/memlint.toml": "", "memory/a.md": "A.\n", "memory/tab\t é.md": "B.\n", "other.md": "C.\n"}
    )
    (repo.path / "memory/link.md").symlink_to("a.md")
    (repo.path / "memory/0-module").mkdir()
    repo.stage_files().run_git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},memory/0-module")
    repo.run_git("commit", "--quiet", "--message=Add files")
    root, git = find_project_root(str(repo.path / subdirectory))
    expected = get_entries(read_revision_tree(git, "HEAD"))
    assert [len(paths) for paths in expected] == [4 if subdirectory else 5, 1, 1]
    assert get_entries(read_index_tree(git)) == get_entries(read_work_tree(root, git)) == expected
    repo.run_git("rm", "--quiet", "--cached", "memory/link.md", "memory/0-module")
    repo.write_files(
        {"memory/a.md": "Edited.\n", "memory/new.md": "New.\n", "memory/planned.md": "", "other.md": "D.\n"}
    )
    repo.run_git("add", "memory/a.md", "memory/new.md", "other.md")
    repo.run_git("add", "--intent-to-add", "memory/planned.md")
    assert get_entries(start_staged_listing(git, "HEAD")()[0]) == expected
