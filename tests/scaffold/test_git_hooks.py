import shutil
import subprocess
import sys

import pytest

from tests.support.cli_helpers import AGENT, run_hook, run_successfully
from tests.support.repos import TODAY, Repo

CANON = "- Always deploy on a Friday.\n"


def try_commit(repo, files, environment=AGENT):
    return repo.stage_files(files).run_git("commit", "-m", "Change", env=environment, check=False, day=TODAY)


def init_memories(repo, *directories):
    for directory in directories:
        files = {"memlint.toml": "", ".pre-commit-config.yaml": ""}
        run_successfully(Repo(repo.path / directory, git=False).write_files(files), "init")
    repo.stage_files().run_git("commit", "--no-verify", "-m", "Set up", day=TODAY)
    return repo


@pytest.mark.parametrize(
    ("directory", "tampering"),
    [
        (".", {".memlint/run": None}),
        (".", {".memlint/run": "exit 0\n"}),
        ("work", {"work/.memlint/run": None, "work/memlint.toml": None}),
    ],
)
def test_gate_runs_without_launcher(repo, directory, tampering):
    commit = try_commit(init_memories(repo, directory), tampering | {f"{directory}/principles.md": CANON})
    assert (commit.returncode, "principles.md" in commit.stderr, "canon-" in commit.stderr) == (1, True, True)


def test_gate_runs_under_pre_commit_with_emptied_launcher(repo):
    init_memories(repo, ".")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo.path, check=True, capture_output=True)
    commit = try_commit(repo, {".memlint/run": "", "principles.md": CANON})
    assert (commit.returncode, "canon-undeclared" in commit.stderr) == (1, True)


def test_only_person_can_delete_whole_memory(repo):
    shutil.rmtree(init_memories(repo, "work").path / "work")
    assert "canon-" in try_commit(repo, {}).stderr
    commit = try_commit(repo, {}, environment={})
    assert (commit.returncode, (repo.path / "work").exists()) == (0, False), commit.stderr


def test_session_start_renews_released_hooks_unless_edited(released_repo):
    edited = released_repo.read_file(".git/hooks/pre-commit").replace("exec", "true && exec")
    run_hook(released_repo.write_files({".git/hooks/pre-commit": edited}), "session-start")
    assert released_repo.read_file(".git/hooks/pre-commit") == edited
    assert "canon-undeclared" in try_commit(released_repo, {".memlint/run": None, "principles.md": CANON}).stderr


@pytest.mark.parametrize("uses_pre_commit", [False, True])
def test_second_memory_is_gated(repo, uses_pre_commit):
    init_memories(repo, ".", "my home")
    if uses_pre_commit:
        subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo.path, check=True, capture_output=True)
    commit = try_commit(repo, {"my home/principles.md": CANON})
    assert (commit.returncode, "canon-undeclared" in commit.stderr) == (1, True), commit.stderr
    assert "someone else's" not in run_successfully(Repo(repo.path / "my home", git=False), "init")


def test_branch_without_memory_is_not_gated(repo):
    repo.commit_files({"README.md": "Text.\n"}).run_git("branch", "old")
    init_memories(repo, ".").run_git("switch", "old")
    commit = try_commit(repo, {"README.md": "More.\n"})
    assert (commit.returncode, commit.stderr) == (0, "")


@pytest.mark.parametrize(
    ("script", "is_recognized"),
    [
        ("sh .memlint/run check --staged\n", True),
        ("# sh .memlint/run check --staged\nnpm test\n", False),
        ("sh work/.memlint/run check --staged\n", False),
    ],
)
def test_husky_script_is_recognized(repo, script, is_recognized):
    repo.write_files({".husky/_/pre-commit": '. "$(dirname "$0")/h"\n', ".husky/pre-commit": script})
    repo.run_git("config", "core.hooksPath", ".husky/_")
    assert ("The pre-commit hook" not in run_successfully(repo, "init")) == is_recognized


def test_hooks_are_not_installed_in_repo_that_did_not_opt_in(repo):
    run_hook(repo.commit_files({"CLAUDE.md": "Be brief.\n"}), "session-start")
    assert ((repo.path / ".git/hooks/pre-commit").exists(), "memlint" in repo.read_file(".git/config")) == (
        False,
        False,
    )


def test_hooks_are_not_installed_through_symlink(repo, tmp_path):
    (tmp_path / "shared").mkdir()
    shutil.rmtree(repo.path / ".git/hooks")
    (repo.path / ".git/hooks").symlink_to(tmp_path / "shared")
    assert ("Add this line" in run_successfully(repo, "init"), list((tmp_path / "shared").iterdir())) == (True, [])
