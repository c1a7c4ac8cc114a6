"""Time comes from content and git, and moves only with --today."""

import os
import re

import pytest

ITEM = "- [ ] L7 2026-12-20 Pick a host, due ~01-15\n"
UNDATED = "- [ ] Pick a host, due ~01-15\n"


def get_messages(repo, today, rule="deadman-overdue"):
    return [findings["message"] for findings in repo.get_findings(today=today) if findings["rule"] == rule]


def get_due_dates(repo, today):
    return [re.search(r"\d{4}-\d\d-\d\d(?=, \d)", message)[0] for message in get_messages(repo, today)]


@pytest.mark.parametrize(
    ("today", "is_late"),
    [("2027-01-15", None), ("2027-01-16", "1 day"), ("2027-12-16", "335 days"), ("2029-01-15", "731 days")],
)
def test_item_is_overdue_from_the_next_day_and_stays_so(repo, today, is_late):
    repo.commit_files({"open-loops.md": ITEM}, day="2026-12-20")
    assert get_messages(repo, today) == ([f'L7 "Pick a host" was due on 2027-01-15, {is_late} ago.'] if is_late else [])


@pytest.mark.parametrize(
    ("written", "expected_date"),
    [("2026-12-20", "2027-01-15"), ("2027-04-15", "2027-01-15"), ("2027-04-16", "2028-01-15")],
)
def test_yearless_date_looks_back_90_days_from_when_it_was_written(repo, written, expected_date):
    assert get_due_dates(repo.commit_files({"open-loops.md": UNDATED}, day=written), "2029-06-01") == [expected_date]


def test_yearless_date_is_not_before_item_was_opened(repo):
    repo.commit_files({"open-loops.md": ITEM.replace("2026-12-20", "2027-02-01")}, day="2027-02-01")
    assert get_due_dates(repo, "2028-06-01") == ["2028-01-15"]


@pytest.mark.parametrize("edited", [UNDATED.replace("a host", "a cheap host"), "# Loops\n\n- [ ] Other\n" + UNDATED])
def test_editing_marker_line_keeps_its_year(repo, edited):
    repo.commit_files({"open-loops.md": UNDATED}, day="2026-12-20").write_files({"open-loops.md": edited})
    assert get_due_dates(repo, "2027-11-01") == ["2027-01-15"]
    assert get_due_dates(repo.commit_files(day="2027-11-01"), "2027-11-02") == ["2027-01-15"]


def test_renaming_file_keeps_marker_year(repo):
    repo.commit_files({"open-loops.md": UNDATED}, day="2026-12-20")
    repo.commit_files({"open-loops.md": None, "memory/open-loops.md": UNDATED}, day="2027-11-01")
    assert get_due_dates(repo, "2027-11-02") == ["2027-01-15"]


def test_new_marker_on_an_old_item_counts_from_its_own_commit(repo):
    repo.commit_files({"open-loops.md": ITEM}, day="2026-12-20")
    repo.commit_files({"open-loops.md": ITEM.replace("01-15", "02-01")}, day="2027-12-01")
    assert get_due_dates(repo, "2028-02-01") == []
    assert get_due_dates(repo, "2028-02-02") == ["2028-02-01"]


def test_new_item_does_not_inherit_the_year_of_a_like_marker(repo):
    repo.commit_files({"open-loops.md": UNDATED}, day="2026-12-20")
    repo.commit_files({"open-loops.md": UNDATED + "- [ ] File the tax return, due ~01-15\n"}, day="2027-12-01")
    assert get_due_dates(repo, "2028-02-01") == ["2027-01-15", "2028-01-15"]


def test_uncommitted_marker_was_written_today(repo):
    repo.commit_files({"open-loops.md": "# Loops\n"}, day="2026-01-01").write_files({"open-loops.md": UNDATED})
    assert get_due_dates(repo, "2027-02-01") == ["2027-01-15"]
    assert get_due_dates(repo, "2027-12-01") == []


def test_shallow_clone_uses_item_date(repo, tmp_path):
    repo.commit_files({"open-loops.md": ITEM}, day="2026-12-20").commit_files(
        {"CLAUDE.md": "Be brief.\n"}, day="2027-12-01"
    )
    assert get_due_dates(repo.create_clone(tmp_path / "clone", "--depth=1"), "2027-12-16") == ["2027-01-15"]


def test_shallow_clone_skips_history_findings_with_note(repo, tmp_path):
    repo.commit_files({"memory/a.md": "Last updated: 2026-10-01\n\nOld.\n"}, day="2026-10-01")
    repo.commit_files({"CLAUDE.md": "Be brief.\n"}, day="2026-12-01")
    result = repo.create_clone(tmp_path / "clone", "--depth=1").run_memlint("check", "--strict")
    assert result.code == 0
    assert "shallow" in result.out


def test_page_goes_stale_by_git_and_not_by_file_time(repo):
    repo.commit_files({"STATUS.md": "Old.\n"}, day="2026-11-01").commit_files({"STATUS.md": "New.\n"}, day="2026-12-01")
    os.utime(repo.path / "STATUS.md", (0, 0))
    assert get_messages(repo, "2026-12-22", "page-stale") == []
    assert get_messages(repo, "2026-12-23", "page-stale") == [
        "Agents read this page as current, but it last changed on 2026-12-01, 22 days ago."
    ]


@pytest.mark.parametrize(("day", "behind"), [("2026-11-08", False), ("2026-11-09", True)])
def test_declared_update_date_may_trail_edit_by_7_days(repo, day, behind):
    repo.commit_files({"CLAUDE.md": "Last updated: 2026-11-01\n\nOld.\n"}, day="2026-11-01")
    repo.commit_files({"CLAUDE.md": "Last updated: 2026-11-01\n\nNew.\n"}, day=day)
    expected = [f"The stamp says 2026-11-01, but the file changed on {day}."]
    assert get_messages(repo, "2027-01-04", "stamp-behind") == (expected if behind else [])


def test_adding_file_is_not_an_edit(repo):
    repo.commit_files({"CLAUDE.md": "Last updated: 2026-01-01\n\nOld.\n"}, day="2026-12-01")
    assert repo.get_locations() == []


def test_commits_day_is_taken_in_the_configured_zone(repo):
    repo.commit_files({"memlint.toml": 'timezone = "Pacific/Auckland"\n', "STATUS.md": "Old.\n"}, day="2026-11-01")
    repo.commit_files({"STATUS.md": "New.\n"}, day="2026-12-01")
    assert "last changed on 2026-12-02" in get_messages(repo, "2027-01-04", "page-stale")[0]


def test_card_expires_after_30_days(repo):
    repo.write_files({"memory/cards/2026-12-01-labels.md": "# Labels\n"})
    assert get_messages(repo, "2026-12-31", "card-expired") == []
    assert get_messages(repo, "2027-01-01", "card-expired") == ["This card expired on 2026-12-31."]


@pytest.mark.parametrize(
    "marker",
    [
        "Due Mar 9",
        "due ~Mon Mar 9",
        "due: 2026-03-09",
        "due:: 2026-03-09",
        "📅 2026-03-09",
        "Deadline Mo 2026-03-09",
        "Frist: 09.03.2026",
        "**Next Review:** 2026-03-09 (quarterly)",
        "expires 2026-03-09",
    ],
)
def test_deadline_spellings_are_recognized(repo, marker):
    repo.commit_files({"open-loops.md": f"- [ ] Pick a host, {marker}\n"}, day="2026-03-01")
    assert get_due_dates(repo, "2026-03-10") == ["2026-03-09"]


@pytest.mark.parametrize("text", ["due to 2026-03-09 storms", "due: —", "due YYYY-MM-DD", "`due 2026-03-09`"])
def test_other_dates_are_not_deadlines(repo, text):
    assert repo.write_files({"memory/a.md": f"Pick a host, {text}\n"}).get_locations() == []


def test_severity_goes_by_role_and_history_has_no_deadlines(repo):
    line = "- [ ] Pick a host, due 2026-12-15\n"
    repo.write_files(dict.fromkeys(["STATUS.md", "memory/a.md", "memory/2026-12-01.md", "memory/archive/b.md"], line))
    repo.write_files(
        {"state.json": {"system_mode": "STANDARD", "current_focus": {"title": "Go", "deadline": "2026-12-15"}}}
    )
    assert {findings["path"]: findings["severity"] for findings in repo.get_findings()} == {
        "STATUS.md": "error",
        "memory/a.md": "warning",
        "state.json": "error",
    }
