"""The cached log equals the log that git gives, and git diffs no commit twice."""

import shutil

import pytest

from memlint.git import log
from memlint.git.client import Git
from memlint.git.project_root import find_project_root


def read_all_changes(directory):
    git = find_project_root(str(directory)).git
    commit_log = log.CommitLog(git, git.repository.head, None)
    while commit_log.read_next_change():
        pass
    return commit_log.changes, commit_log.removed_paths


@pytest.mark.parametrize("subdirectory", ["", "memory"])
@pytest.mark.parametrize("command", [("merge", "--no-edit"), ("rebase",)])
def test_log_diffs_only_new_commits_after_merge_or_rebase(repo, monkeypatch, command, subdirectory):
    monkeypatch.setattr(log, "MIN_CACHE_WRITE_COUNT", 1)
    repo.commit_files({"memory/memlint.toml": "", "memory/a.md": "A.\n", "memory/b.md": "B.\n"}, day="2026-10-01")
    repo.run_git("checkout", "--quiet", "-b", "side")
    repo.run_git("mv", "memory/a.md", "memory/moved.md")
    repo.commit_files(day="2026-10-02").run_git("checkout", "--quiet", "-")
    repo.commit_files({"memory/b.md": "Edited.\n"}, day="2026-10-03")
    read_all_changes(repo.path / subdirectory)
    repo.run_git(*command, "side")
    diffed_commits, run_git = [], Git.run_command

    def record_diffed_commits(git, *arguments, **options):
        if arguments[0] == "log":
            diffed_commits.extend(options["stdin"].split())
        return run_git(git, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Git, "run_command", record_diffed_commits)
        patch.setattr(Git, "iter_fields", None)
        changes, removed_paths = read_all_changes(repo.path / subdirectory)
    assert len(diffed_commits) == 2
    assert [change.status for change in removed_paths.values()] == ["R"]
    shutil.rmtree(repo.path / ".git/memlint")
    assert (changes, removed_paths) == read_all_changes(repo.path / subdirectory)
