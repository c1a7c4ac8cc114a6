"""`History` on real repositories."""

import os
import subprocess
import sys
from datetime import date

import pytest

from memlint.git.project_root import find_project_root
from memlint.workspace.workspace import Workspace
from tests.support.repos import TODAY

TEXT = "".join(f"Line {number} of the note.\n" for number in range(20))
EDITED_TEXT = f"{TEXT}One more line.\n"
OLD_PATH, NEW_PATH = "memory/old.md", "memory/new.md"


@pytest.fixture
def repo(repo):
    return repo.commit_files({OLD_PATH: TEXT, "CLAUDE.md": "Be brief.\n"}, day="2026-01-01")


def load_history(repo, overlays=None):
    workspace = Workspace(find_project_root(str(repo.path)), date.fromisoformat(TODAY))
    return workspace.get_snapshot(overlays).history


def list_changes(history, path):
    return [f"{change.status} {change.day}" for change in history.iter_file_changes(path)]


def test_changes_are_listed_newest_first_through_renames(repo):
    repo.commit_files({OLD_PATH: EDITED_TEXT}, day="2026-02-01")
    repo.commit_files({OLD_PATH: None, NEW_PATH: EDITED_TEXT}, day="2026-03-01")
    history = load_history(repo)
    assert list_changes(history, NEW_PATH) == ["R 2026-03-01", "M 2026-02-01", "A 2026-01-01"]
    assert history.get_last_edit_date(NEW_PATH) == date(2026, 2, 1)
    assert not history.is_incomplete


def test_uncommitted_edit_is_dated_today(repo):
    history = load_history(repo.write_files({OLD_PATH: EDITED_TEXT}))
    assert list_changes(history, OLD_PATH) == [f"M {TODAY}", "A 2026-01-01"]


def test_recreated_file_does_not_inherit_history(repo):
    repo.commit_files({OLD_PATH: None}, day="2026-02-01").write_files({OLD_PATH: "Unrelated.\n"})
    assert list_changes(load_history(repo), OLD_PATH) == []
    history = load_history(repo.commit_files(day="2026-03-01"))
    assert list_changes(history, OLD_PATH) == ["A 2026-03-01"]
    assert history.find_removal(OLD_PATH) is None


@pytest.mark.parametrize(("strategy", "expected"), [("ort", date(2026, 2, 1)), ("ours", date(2026, 1, 1))])
def test_branch_edit_counts_only_if_merge_keeps_it(repo, strategy, expected):
    repo.run_git("switch", "--create", "side")
    repo.commit_files({OLD_PATH: EDITED_TEXT}, day="2026-02-01").run_git("switch", "main")
    repo.run_git("merge", "--no-ff", "--no-edit", "--strategy", strategy, "side", day="2026-03-01")
    assert load_history(repo).get_last_edit_date(OLD_PATH) == expected


def test_merge_of_rename_and_edit_keeps_history(repo):
    repo.run_git("switch", "--create", "side")
    repo.commit_files({OLD_PATH: None, NEW_PATH: TEXT}, day="2026-02-01").run_git("switch", "main")
    repo.commit_files({OLD_PATH: EDITED_TEXT}, day="2026-02-02").run_git("merge", "--no-edit", "side", day="2026-03-01")
    assert list_changes(load_history(repo), NEW_PATH)[-1] == "A 2026-01-01"


def test_current_path_follows_rename_chain_until_deletion(repo):
    repo.commit_files({OLD_PATH: None, "memory/middle.md": TEXT}).commit_files(
        {"memory/middle.md": None, NEW_PATH: TEXT}
    )
    assert load_history(repo).find_current_path(OLD_PATH) == NEW_PATH
    history = load_history(repo.commit_files({NEW_PATH: None}))
    assert history.find_current_path(OLD_PATH) is None
    assert history.find_removal(NEW_PATH).status == "D"
    assert history.find_removed_paths("middle") == ["memory/middle.md"]


def test_overlay_that_restores_file_cancels_its_deletion(repo):
    repo.write_files({OLD_PATH: None})
    assert load_history(repo).find_removal(OLD_PATH).status == "D"
    history = load_history(repo, {OLD_PATH: TEXT})
    assert (history.find_removal(OLD_PATH), list_changes(history, OLD_PATH)) == (None, ["A 2026-01-01"])


def test_old_versions_and_added_file_count_are_read(repo):
    history = load_history(repo.commit_files({OLD_PATH: EDITED_TEXT}))
    edit, addition = history.iter_file_changes(OLD_PATH)
    assert history.read_versions([edit.blob, addition.blob]) == [EDITED_TEXT.encode(), TEXT.encode()]
    assert history.count_files_added_with(addition) == 2


def test_shallow_clone_is_incomplete_and_gives_no_false_date(repo, tmp_path):
    history = load_history(repo.commit_files({"CLAUDE.md": "Be kind.\n"}).create_clone(tmp_path / "clone", "--depth=1"))
    assert history.get_last_edit_date(OLD_PATH) is None
    assert history.is_incomplete


@pytest.mark.parametrize("is_staged", [False, True])
def test_uncommitted_deletion_is_found(repo, is_staged):
    assert load_history(repo).find_removal(OLD_PATH) is None
    (repo.path / OLD_PATH).unlink()
    if is_staged:
        repo.stage_files()
    removal = load_history(repo).find_removal(OLD_PATH)
    assert (removal.status, removal.commit) == ("D", "")


def test_first_check_in_a_process_of_its_own_scans_history_in_the_background(repo, tmp_path_factory):
    repo.commit_files({"CLAUDE.md": "Use `load_cart`.\n", "a.py": "def load_cart():\n    pass\n"}).commit_files(
        {"a.py": "\n"}
    )
    temporary_directory = tmp_path_factory.mktemp("temporary")
    environment = os.environ | {"TMPDIR": str(temporary_directory)}
    command = [sys.executable, "-m", "memlint", "check", "-C", repo.path]
    cold, warm = (subprocess.run(command, env=environment, capture_output=True, text=True) for _ in range(2))
    assert "load_cart is no longer in the code" in cold.stdout
    assert (cold.stdout, cold.stderr) == (warm.stdout, warm.stderr)
    assert not list(temporary_directory.iterdir())
