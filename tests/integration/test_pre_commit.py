"""Real commits through the real pre-commit, which installs memlint from a git URL."""

import fcntl
import os
import subprocess
import sys
from datetime import date

import pytest
import yaml

from tests.support.gate_fixtures import CLAIM, MEMORY, PROMOTED, build_mechanism, build_profile, build_protocol
from tests.support.repos import Repo, build_token, create_source_repo

CAPTURE = "- 2026-01-05 [question] Who checks the backups?\n"
REJECTION = "- [x] L9 2026-01-05 Move to GraphQL — rejected 2026-01-06\n"
NO_REASON = 'L9 "Move to GraphQL" is rejected with no reason, so the next session will try it again.'
# The hook runs on the real clock, so these dates are long past.
DEBT = {
    "memlint.toml": '[budgets."docs/NOW.md"]\nlines = 25\n',
    "docs/NOW.md": "# Now\n" + "- In flight.\n" * 24,
    "CLAUDE.md": "Read [hosting](memory/hosting.md) and [the lost steps](docs/release.md).\n",
    "memory/hosting.md": "One small server.\n",
    "memory/capture-log.md": "- 2025-01-02 [idea] Print labels.\n",
    "open-loops.md": "- [ ] L1 2025-01-02 Pick a host, due 2025-02-01\n- [x] L2 2025-01-02 Renew the domain\n",
}


class Hook:
    """One snapshot of the project and one hook environment, shared by all workers of a run."""

    def __init__(self, directory):
        self.source = directory / "source"
        self.env = {"PRE_COMMIT_HOME": str(directory / "cache"), "PRE_COMMIT_COLOR": "never"}

    def install_hook(self, repo, *options, ids=("memlint",), **env):
        config = f"repos:\n- repo: {self.source.as_uri()}\n  rev: v0\n  hooks:\n"
        config += "".join(f"  - id: {name}\n" for name in ids)
        repo.write_files({".pre-commit-config.yaml": config})
        command = [sys.executable, "-m", "pre_commit", "install", *options]
        result = subprocess.run(command, cwd=repo.path, env=os.environ | self.env | env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr

    def commit_files(self, repo, *arguments):
        """Return whether a commit was created, and the output of git."""
        before = repo.run_git("rev-parse", "HEAD", check=False).stdout
        result = repo.run_git("commit", "-m", "Try", *arguments, check=False, env=self.env)
        is_committed = repo.run_git("rev-parse", "HEAD", check=False).stdout != before
        assert is_committed == (result.returncode == 0)
        assert "- hook id: memlint" in result.stderr, result.stdout + result.stderr
        return is_committed, result.stdout + result.stderr


@pytest.fixture(scope="session")
def hook(tmp_path_factory, isolated_home):
    base = tmp_path_factory.getbasetemp()
    directory = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "hook"
    directory.mkdir(exist_ok=True)
    hook = Hook(directory)
    with open(directory / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not hook.source.exists():
            create_source_repo(hook.source)
        # pip finds its index and its cache under the real home.
        hook.install_hook(Repo(directory / "first"), "--install-hooks", HOME=os.environ["REAL_HOME"])
    return hook


@pytest.fixture
def repo_with_debt(repo, hook):
    hook.install_hook(repo)
    repo.stage_files(DEBT).run_git("commit", "--no-verify", "-m", "Old debt")
    return repo


def append_text(repo, name, text):
    return repo.write_files({name: repo.read_file(name) + text})


def test_good_capture_passes_among_old_debt(repo_with_debt, hook):
    debt = {finding["rule"] for finding in repo_with_debt.get_findings() if finding["severity"] == "error"}
    assert debt == {"link-dead", "capture-invalid", "deadman-overdue", "door-missing"}
    is_committed, output = hook.commit_files(
        append_text(repo_with_debt, "memory/capture-log.md", CAPTURE).stage_files()
    )
    assert is_committed, output
    assert "Pick a host" in output


def test_dangling_mechanism_ref_is_refused(repo_with_debt, hook):
    rule = {"topic": "sleep", "rule": "Get light.", "confidence": 0.4, "mechanism_ref": "mech.sleep.light"}
    profile = {"schema_version": "1.1", "user_id": "ada", "name": "Ada", "rules": [rule]}
    is_committed, output = hook.commit_files(repo_with_debt.stage_files({"user_profile.json": profile}))
    assert not is_committed
    assert "No mechanism has the id mech.sleep.light." in output


def test_rejection_with_no_reason_is_refused(repo_with_debt, hook):
    is_committed, output = hook.commit_files(append_text(repo_with_debt, "open-loops.md", REJECTION).stage_files())
    assert not is_committed
    assert NO_REASON in output


def test_line_over_budget_is_refused(repo_with_debt, hook):
    is_committed, output = hook.commit_files(append_text(repo_with_debt, "docs/NOW.md", "- One more.\n").stage_files())
    assert not is_committed
    assert "docs/NOW.md:26:1: error budget-exceeded: This file has 26 lines, and its cap is 25." in output


def test_commit_all_is_checked_by_what_it_commits(repo_with_debt, hook):
    is_committed, output = hook.commit_files(append_text(repo_with_debt, "open-loops.md", REJECTION), "-a")
    assert not is_committed
    assert NO_REASON in output


def test_commit_path_is_checked_by_that_path_alone(repo_with_debt, hook):
    append_text(repo_with_debt, "open-loops.md", REJECTION).stage_files()
    is_committed, output = hook.commit_files(
        append_text(repo_with_debt, "memory/capture-log.md", CAPTURE), "memory/capture-log.md"
    )
    assert is_committed, output
    repo_with_debt.run_git("restore", "--staged", "open-loops.md")
    is_committed, output = hook.commit_files(repo_with_debt, "open-loops.md")
    assert not is_committed
    assert NO_REASON in output


def test_commit_that_only_deletes_is_checked(repo_with_debt, hook):
    is_committed, output = hook.commit_files(repo_with_debt.stage_files({"memory/hosting.md": None}))
    assert not is_committed
    assert "error link-dead: memory/hosting.md was deleted." in output


def test_linked_work_tree_is_checked_by_its_own_index(repo_with_debt, hook, tmp_path):
    repo_with_debt.run_git("worktree", "add", "-b", "side", str(tmp_path / "side"))
    side = Repo(tmp_path / "side", git=False)
    append_text(repo_with_debt, "docs/NOW.md", "- One more.\n").stage_files()
    is_committed, output = hook.commit_files(append_text(side, "memory/capture-log.md", CAPTURE).stage_files())
    assert is_committed, output
    is_committed, output = hook.commit_files(append_text(side, "open-loops.md", REJECTION), "-a")
    assert not is_committed
    assert NO_REASON in output


def test_first_commit_passes_with_old_debt_and_next_commit_is_gated(repo, hook):
    hook.install_hook(repo)
    is_committed, output = hook.commit_files(repo.stage_files({"open-loops.md": REJECTION}))
    assert is_committed, output
    assert NO_REASON in output
    is_committed, output = hook.commit_files(
        append_text(repo, "open-loops.md", "- [x] L10 2026-01-05 Buy a van — rejected 2026-01-06\n"), "-a"
    )
    assert not is_committed
    assert 'L10 "Buy a van" is rejected with no reason' in output


def test_first_commit_refuses_secret(repo, hook):
    hook.install_hook(repo)
    is_committed, output = hook.commit_files(repo.stage_files({"CLAUDE.md": f"Use {build_token()}\n"}))
    assert not is_committed
    assert "error secret" in output
    assert build_token() not in output


@pytest.fixture
def repo_with_hooks(repo, hook):
    """A memory with both hooks, in an agent's shell."""
    hook.install_hook(repo, "-t", "pre-commit", "-t", "commit-msg", ids=("memlint", "memlint-commit-msg"))
    repo.stage_files(MEMORY | build_profile(build_protocol(last_reviewed="2026-01-01"))).run_git(
        "commit", "--no-verify", "-m", "Start", day="2026-01-01"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
        yield repo


def test_unapproved_promotion_is_refused(repo_with_hooks, hook):
    is_committed, output = hook.commit_files(
        repo_with_hooks.stage_files(PROMOTED), "-m", "The Friday rule is kept on hold."
    )
    assert not is_committed
    for expected_text in ('added "Never deploy on a Friday."', '"Canon: principles.md"', "never invent an approval"):
        assert expected_text in output
    repo_with_hooks.run_git("reset", "--hard")
    is_committed, output = hook.commit_files(
        append_text(repo_with_hooks, "memory/capture-log.md", CAPTURE), "-am", "It is kept on hold."
    )
    assert is_committed, output


def test_amend_is_checked_as_the_whole_commit(repo_with_hooks, hook):
    is_committed, output = hook.commit_files(
        append_text(repo_with_hooks.stage_files(PROMOTED), "memory/capture-log.md", CAPTURE),
        "-am",
        "Canon: principles.md\nApproved-by: Ada",
    )
    assert is_committed, output
    repo_with_hooks.stage_files(
        {"memory/capture-log.md": repo_with_hooks.read_file("memory/capture-log.md").replace("checks", "tests")}
    )
    is_committed, output = hook.commit_files(repo_with_hooks, "--amend")
    assert (is_committed, "canon-unapproved" in output, "history-rewritten" in output) == (False, True, False)
    is_committed, output = hook.commit_files(repo_with_hooks, "--amend", "-m", "Canon: principles.md\nApproved-by: Ada")
    assert is_committed, output


def test_only_configured_writer_may_edit_status_page(repo_with_hooks, hook):
    repo_with_hooks.run_git("switch", "--create", "claude/import")
    is_committed, output = hook.commit_files(repo_with_hooks.stage_files({"docs/NOW.md": "# Now\n\n- Done.\n"}))
    assert (is_committed, "Only gardener/* writes this file" in output) == (False, True)
    repo_with_hooks.run_git("switch", "--create", "gardener/week")
    is_committed, output = hook.commit_files(repo_with_hooks)
    assert is_committed, output


def test_changed_mechanism_requires_protocol_review(repo_with_hooks, hook):
    is_committed, output = hook.commit_files(
        repo_with_hooks.stage_files(build_mechanism(CLAIM.replace("eight", "five")))
    )
    assert not is_committed
    assert all(
        expected_text in output
        for expected_text in ("why-stale", "No caffeine after noon.", "eight hours", "five hours")
    )
    is_committed, output = hook.commit_files(
        repo_with_hooks.stage_files(build_profile(build_protocol(last_reviewed=str(date.today()))))
    )
    assert is_committed, output


def test_fix_hook_fixes_and_the_next_try_passes(repo, hook):
    hook.install_hook(repo, ids=("memlint-fix",))
    repo.stage_files({"memory/a.md": "---\ntitle: See issue #4 first\n---\nText.\n"})
    assert not hook.commit_files(repo)[0]
    assert yaml.safe_load(repo.read_file("memory/a.md").split("---")[1]) == {"title": "See issue #4 first"}
    assert repo.stage_files().run_git("commit", "-m", "Again", check=False, env=hook.env).returncode == 0
