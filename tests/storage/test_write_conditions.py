"""Writers in work trees where git ignores, hides or has stashed their files, and at the size limits."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from memlint.git import pre_commit_stash
from tests.support.cli_helpers import JOURNAL, LOG, LOOPS, read_all_files, run_hook, run_successfully, run_with_stdin

pytestmark = pytest.mark.usefixtures("memlint_on_path")

SLOW_HOOK = """repos:
- repo: local
  hooks:
  - {id: slow, name: slow, language: system, always_run: true,
     entry: "sh -c 'touch ../started; until [ -e ../released ]; do sleep 0.05; done'"}
"""


def assert_refused(repo, reason, *arguments):
    expected_files = read_all_files(repo)
    run = repo.run_memlint(*arguments)
    assert (run.code, read_all_files(repo)) == (2, expected_files)
    assert reason in run.err


def test_ignored_registry_is_not_overwritten(repo):
    repo.commit_files({"CLAUDE.md": "Be brief.\n", ".gitignore": LOOPS}).write_files(
        {LOOPS: "- [ ] L1 Renew the passport\n"}
    )
    assert_refused(repo, "git ignores it", "loop", "open", "Pick a host")


def test_ignored_debrief_keeps_its_sections(initialized_repo):
    run_successfully(
        initialized_repo.write_files({".gitignore": "debriefs/\n"}),
        "debrief",
        "Importer",
        "--session=s1",
        "--did=Ported it",
    )
    run_successfully(initialized_repo, "debrief", "Importer", "--session=s1", "--next=Delete the old one")
    text = initialized_repo.read_file("debriefs/2027-01-04-s1.md")
    assert "Ported it" in text
    assert "Delete the old one" in text


@pytest.mark.parametrize("command", [("card",), ("capture", "bias")])
def test_brief_does_not_quote_an_ignored_file(initialized_repo, command):
    initialized_repo.run_git("rm", "--cached", LOG)
    run_successfully(initialized_repo.write_files({".gitignore": f"memory/cards/\n{LOG}\n"}), *command, "Salary talk")
    assert "Salary" not in initialized_repo.read_file("BRIEF.md")


@pytest.mark.parametrize(
    ("path", "command"),
    [
        (LOG, ("capture", "bias", "Words")),
        (LOOPS, ("loop", "open", "Words")),
        (JOURNAL, ("journal", "User", "Words")),
        ("daily/2027-01-04.json", ("log", "snacks", "16:00 a fig")),
        ("debriefs/2027-01-04-s1.md", ("debrief", "Words", "--session=s1")),
        ("BRIEF.md", ("brief",)),
    ],
)
def test_file_outside_a_sparse_checkout_is_not_taken_for_empty(initialized_repo, path, command):
    run_successfully(initialized_repo, *command)
    initialized_repo.commit_files().run_git("sparse-checkout", "set", "--no-cone", "/*", f"!/{path}")
    assert_refused(initialized_repo, "sparse checkout", *command)


def test_journal_stays_within_the_parser_limits(initialized_repo):
    prompt = "some words\n" * 90_000
    answers = [run_hook(initialized_repo, "prompt", prompt=prompt) for _ in range(6)]
    assert answers[0] is None
    [overflow_path] = re.findall(r"journal/\S+\.txt", answers[-1]["systemMessage"])
    assert prompt.strip() in initialized_repo.read_file(overflow_path)
    assert overflow_path in initialized_repo.read_file(overflow_path.partition(".")[0] + ".md")
    assert run_with_stdin(initialized_repo, "A short entry.", "journal", "User", "-").code == 0
    assert initialized_repo.stage_files().run_memlint("check", "--staged").code == 0


@contextmanager
def stash_with_pre_commit(repo):
    """Keep the unstaged changes stashed by a real pre-commit, until the file `released` exists beside `repo`."""
    process = subprocess.Popen([sys.executable, "-m", "pre_commit", "run"], cwd=repo.path, stdout=subprocess.DEVNULL)
    try:
        while not (repo.path.parent / "started").exists():
            assert process.poll() is None
            time.sleep(0.05)
        yield process
    finally:
        (repo.path.parent / "released").touch()
        process.wait()


@pytest.fixture
def unstaged_capture(initialized_repo, tmp_path, monkeypatch):
    monkeypatch.setitem(os.environ, "PRE_COMMIT_HOME", str(tmp_path / "cache"))
    run_successfully(initialized_repo.commit_files({".pre-commit-config.yaml": SLOW_HOOK}), "capture", "bias", "First.")
    return initialized_repo


def test_capture_waits_for_the_pre_commit_stash(unstaged_capture, monkeypatch, tmp_path):
    with stash_with_pre_commit(unstaged_capture) as process, monkeypatch.context() as patch:
        assert "First." not in unstaged_capture.read_file(LOG)
        patch.setattr(time, "sleep", lambda seconds: ((tmp_path / "released").touch(), process.wait()))
        run_successfully(unstaged_capture, "capture", "bias", "Second.")
    assert [line.split()[-1] for line in unstaged_capture.read_file(LOG).splitlines()[-2:]] == ["First.", "Second."]


def test_capture_is_refused_if_the_stash_outlasts_the_timeout(unstaged_capture, monkeypatch):
    monkeypatch.setattr(pre_commit_stash, "STASH_TIMEOUT_SECONDS", 0)
    with stash_with_pre_commit(unstaged_capture):
        assert_refused(unstaged_capture, "pre-commit has stashed", "capture", "bias", "Second.")
    run_successfully(unstaged_capture, "capture", "bias", "Third.")
    assert "First." in unstaged_capture.read_file(LOG)
