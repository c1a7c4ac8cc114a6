"""A capture leaves the brief that `memlint brief` would write, whatever changed since its inputs were cached."""

from unittest import mock

import pytest

from tests.support.cli_helpers import LOG, LOOPS, run_successfully

pytestmark = pytest.mark.usefixtures("memlint_on_path")

EDITS = {
    "registry": {LOOPS: "# Open loops\n\n## Open\n\n- [ ] L1 2027-01-02 Pick a host, due 2027-01-06\n"},
    "yearless deadline": {LOOPS: "# Open loops\n\n## Open\n\n- [ ] L1 2027-01-02 Pick a host, due Jan 6\n"},
    "note prose": {"memory/hosting.md": "# Hosting\n\nTwo servers.\n"},
    "note deadline added": {"memory/hosting.md": "# Hosting\n\nRenewal is due 2027-01-02.\n"},
    "note deadline removed": {"memory/tax.md": "# Tax\n\nFiled.\n"},
    "note unreadable": {"memory/hosting.md": b"\xff\xfe"},
    "note deleted": {"memory/tax.md": None},
    "new card": {"memory/cards/2027-01-04-plan.md": "# Plan\n"},
    "log": {LOG: "# Capture log\r\n\r\n- 2027-01-03 [shift] By hand.\r\n"},
    "log fence": {LOG: "# Capture log\n\n```\n"},
    "config": {"memlint.toml": '[budgets."BRIEF.md"]\nchars = 330\n'},
    "brief": {"BRIEF.md": "<!-- memlint: generated on 2026-01-01. -->\n"},
}


@pytest.fixture
def cached(initialized_repo):
    initialized_repo.commit_files(
        {"memory/hosting.md": "# Hosting\n\nOne server.\n", "memory/tax.md": "# Tax\n\nIt is due 2027-01-01.\n"}
    )
    run_successfully(initialized_repo, "capture", "bias", "First.")
    return initialized_repo


def assert_brief_is_current(repo, today="2027-01-04"):
    run_successfully(repo, "capture", "shift", "Second.", today=today)
    assert repo.read_file("BRIEF.md") == run_successfully(repo, "brief", "--print", today=today)


@pytest.mark.parametrize("name", EDITS)
def test_brief_follows_an_edit(cached, name):
    assert_brief_is_current(cached.write_files(EDITS[name]))
    assert_brief_is_current(cached.commit_files())


def test_brief_follows_the_day(cached):
    assert_brief_is_current(cached, "2027-01-20")


def test_hand_written_brief_is_left_alone(cached):
    run_successfully(cached.write_files({"BRIEF.md": "# Mine\n"}), "capture", "shift", "Second.")
    assert cached.read_file("BRIEF.md") == "# Mine\n"


def test_commit_and_code_edit_do_not_load_the_memory(cached):
    run_successfully(cached.write_files({"app.py": "x = 1\n"}), "capture", "shift", "Second.")
    cached.commit_files({"app.py": "x = 2\n"})
    with mock.patch("memlint.workspace.snapshot.Snapshot", side_effect=AssertionError):
        run_successfully(cached, "capture", "shift", "Third.")
    assert "Third." in cached.read_file("BRIEF.md")
    assert "brief-outdated BRIEF.md:1" not in cached.get_locations()
