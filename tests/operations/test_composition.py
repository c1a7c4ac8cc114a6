"""Plans on lazy snapshots, on overlays and at an explicit time."""

import json
from datetime import UTC, date, datetime

import pytest

from memlint.git.project_root import find_project_root
from memlint.model.enums import Door
from memlint.operations.capture import plan_capture
from memlint.operations.cards import plan_card
from memlint.operations.composition import plan_sequence
from memlint.operations.daily_log import plan_log
from memlint.operations.journal import plan_journal
from memlint.operations.loops import plan_loop_close, plan_loop_open
from memlint.storage.transaction import apply_changes
from memlint.workspace.lazy_snapshot import create_lazy_snapshot
from tests.support.cli_helpers import DAILY, LOG, list_items
from tests.support.repos import TODAY


@pytest.fixture
def project_root(initialized_repo):
    project_root = find_project_root(str(initialized_repo.path))
    yield project_root
    project_root.git.close()


def create_snapshot(project_root):
    return create_lazy_snapshot(project_root, date.fromisoformat(str(TODAY)))


def test_chained_plans_apply_as_one_change_set(initialized_repo, project_root):
    plans = [
        lambda snapshot: plan_capture(snapshot, "bias", "First capture"),
        lambda snapshot: plan_loop_open(snapshot, "Pick a host"),
        lambda snapshot: plan_log(snapshot, "meals", "08:00 oats"),
        lambda snapshot: plan_card(snapshot, "Compared hosts"),
        lambda snapshot: plan_card(snapshot, "Compared hosts"),
        lambda snapshot: plan_log(snapshot, "meals", "12:00 soup"),
        lambda snapshot: plan_loop_close(snapshot, "L1", Door.RESOLUTION),
        lambda snapshot: plan_capture(snapshot, "bias", "Second capture"),
    ]
    change_set = plan_sequence(create_snapshot(project_root), plans)
    assert initialized_repo.run_git("status", "--porcelain").stdout == ""
    apply_changes(project_root, change_set)
    assert initialized_repo.read_file(LOG).count(" capture\n") == 2
    assert len(json.loads(initialized_repo.read_file(DAILY))["log"]["meals"]) == 2
    assert sum("compared-hosts" in change.path for change in change_set.changes) == 2
    assert [item["state"] for item in list_items(initialized_repo)] == ["resolution"]
    assert initialized_repo.get_findings() == []


def test_created_at_dates_entry_in_configured_zone(initialized_repo, project_root):
    initialized_repo.write_files({"memlint.toml": 'timezone = "Asia/Tokyo"\n'})
    created_at = datetime(2027, 1, 1, 22, 30, tzinfo=UTC)
    change_set = plan_journal(create_snapshot(project_root), "User", "Hello", created_at=created_at)
    assert change_set.get_overlays() == {"journal/2027-01-02.md": b"# 2027-01-02\n\n### 07:30 | User\nHello\n"}


def test_journal_and_log_do_not_list_the_work_tree(initialized_repo, project_root):
    initialized_repo.write_files({"journal/2027-01-01.md": "# 2027-01-01\n"})
    snapshot = create_snapshot(project_root)
    assert plan_journal(snapshot, "User", "Hello").changes
    assert plan_log(snapshot, "meals", "08:00 oats").changes
    assert "files" not in vars(snapshot.tree)
