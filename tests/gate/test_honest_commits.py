"""Commits that do nothing wrong pass the gate."""

import pytest

from tests.support.gate_fixtures import (
    CLAIM,
    JOURNAL,
    MEMORY,
    PROMOTED,
    append_text,
    build_mechanism,
    check_change,
    check_since,
    get_new_findings,
    replace_text,
)
from tests.support.repos import build_token

NEW_BRANCH = "0" * 40
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
DEBT = {"CLAUDE.md": "Read [this](gone.md).\n"}
SETUP = {"memlint.toml": 'timezone = "UTC"\n'}


def configure_filter(repo, clean="gzip -n", smudge="gzip -d"):
    repo.run_git("config", "filter.crypt.clean", clean)
    repo.run_git("config", "filter.crypt.smudge", smudge)
    repo.write_files({".gitattributes": "*.md filter=crypt\n"}).run_git("add", "--renormalize", ".")
    return repo


@pytest.mark.parametrize("commands", [("gzip -n", "gzip -d"), ("base64", "base64 -d")], ids=["binary", "text"])
def test_filtered_files_are_checked_as_plain_text(gated_repo, commands):
    assert check_change(configure_filter(gated_repo, *commands), {}) == []
    assert check_change(gated_repo, append_text(JOURNAL, "\n### 10:00 | User\nThanks.\n")) == []
    assert check_change(gated_repo, replace_text(JOURNAL, "Yes,", "No,")) == ["error history-rewritten"]
    assert check_change(gated_repo, PROMOTED, "Add\n\nCanon: principles.md") == ["error canon-unapproved"]
    assert check_change(gated_repo, build_mechanism(CLAIM.replace("eight", "five"))) == ["error why-stale"]


@pytest.mark.parametrize("content", [b"\0GITCRYPT\0\xff\x01", LFS_POINTER], ids=["git_crypt", "lfs"])
def test_clone_without_filter_warns(gated_repo, content):
    assert check_change(gated_repo, {JOURNAL: content, "principles.md": content}) == ["warning unreadable"] * 2


@pytest.mark.parametrize("has_history", [False, True])
def test_setup_commit_passes_with_old_debt(repo, has_history):
    if has_history:
        repo.commit_files({"main.py": "print(1)\n"})
    assert get_new_findings(repo.stage_files(DEBT | SETUP), "--staged") == []
    assert check_since(repo.commit_files(), NEW_BRANCH) == []
    assert check_change(repo, {"CLAUDE.md": DEBT["CLAUDE.md"] + "Read [that](lost.md).\n"}) == ["error link-dead"]
    assert check_since(repo, NEW_BRANCH) == ["error link-dead"]


def test_setup_commit_refuses_secret(repo):
    assert get_new_findings(repo.stage_files(SETUP | {"CLAUDE.md": f"Use {build_token()}\n"}), "--staged") == [
        "error secret"
    ]


@pytest.mark.parametrize(("due_date", "severity"), [("2027-01-03", "warning"), ("2027-01-02", "error")])
def test_item_due_yesterday_is_accepted(gated_repo, due_date, severity):
    files = append_text("open-loops.md", f"- [ ] L3 {due_date} Pay the rent, due {due_date}\n")
    assert check_change(gated_repo, files) == [f"{severity} deadman-overdue"]


def test_range_checks_deadline_against_commit_date(gated_repo):
    gated_repo.commit_files(
        append_text("open-loops.md", "- [ ] L3 2026-12-20 Pay the rent, due 2026-12-20\n"), day="2026-12-20"
    )
    assert check_since(gated_repo) == ["warning deadman-overdue"]


@pytest.mark.parametrize(
    ("title", "severity"),
    [
        ("Review the noon rule: its mechanism now says five hours", "warning"),
        ("Look again at mech.nutrition.caffeine", "warning"),
        ("Review the backup rule", "error"),
    ],
)
def test_changed_mechanism_passes_with_open_review(gated_repo, title, severity):
    files = {"open-loops.md": f"{MEMORY['open-loops.md']}- [ ] L3 2027-01-04 {title}\n"}
    assert check_change(gated_repo, files | build_mechanism(CLAIM.replace("eight", "five"))) == [
        f"{severity} why-stale"
    ]
    assert [finding["severity"] for finding in gated_repo.get_findings("--rule", "why-stale")] == ["error"]
