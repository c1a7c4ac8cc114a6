"""What the period produced: debriefs, sessions without one, pull requests and issues."""

import json

import pytest

from tests.support.charts import Chart
from tests.support.fake_remote import get_item_texts, get_report
from tests.support.repos import TODAY, build_token

pytestmark = pytest.mark.usefixtures("home_directory")

ORDERS = {"CLAUDE.md": "# Orders\n"}
OVERDUE = {"open-loops.md": "## Open\n\n- [ ] L1 2026-12-01 Pick a host, due 2026-12-20\n"}
FIRST_DEBRIEF = {"debriefs/2026-12-01-first.md": "# First\n\n## Decided\n\n- Use tabs.\n"}
DEBRIEF = """# Importer

## Did

- Ported it.

## Decided

- Keep one
  server. <!-- zebra -->
- None.

## Open questions

Who pays?
"""
ENTRIES = ['Decided: "Keep one server."', 'Open question: "Who pays?"']
REPORT = (f"gardener/{TODAY}", f"memory/reports/{TODAY}.md")


def commit_as_agent(repo, files, day, trailer="Made-by: agent"):
    repo.commit_files(files, day=day).run_git("commit", "--quiet", "--amend", "-m", f"Work\n\n{trailer}")


def build_issue(number, created_on, closed_on=None, **fields):
    times = {"created_at": created_on, "updated_at": closed_on or created_on, "closed_at": closed_on}
    issue = {"number": number, "title": f"Title {number}", "state": "closed" if closed_on else "open"}
    return issue | {key: day and f"{day}T09:00:00Z" for key, day in times.items()} | fields


def build_pull(number, state, day, branch="feature"):
    pull = {"number": number, "state": state, "title": f"Title {number}", "updated_at": f"{day}T09:00:00Z"}
    return pull | {"headRefName": branch, "isCrossRepository": False, "body": "", "url": ""}


@pytest.mark.parametrize("text", [DEBRIEF, "\ufeff" + DEBRIEF.replace("\n", "\r\n").rstrip()])
def test_decisions_and_questions_of_the_period(repo, text):
    repo.commit_files(ORDERS | FIRST_DEBRIEF | {"debriefs/2027-01-02-a.md": text})
    assert get_item_texts(get_report(repo)["debriefs"]) == ENTRIES


def test_private_and_external_debriefs_are_neither_committed_nor_charted(fake_remote, home_directory):
    repo = fake_remote.repo
    (home_directory / "debriefs").mkdir()
    (home_directory / "debriefs/2027-01-01-c.md").write_text("# C\n\n## Decided\n\n- Sell the okapi.\n")
    private_debrief = {"debriefs/2027-01-02-b.md": "---\nprivate: true\n---\n# B\n\n## Decided\n\n- Buy a zebra.\n"}
    config = {"memlint.toml": 'debriefs = "~/debriefs"\n', "debriefs/2027-01-02-a.md": DEBRIEF}
    commit_as_agent(repo, {"main.py": "a\n"}, "2027-01-01")
    fake_remote.push_files(ORDERS | OVERDUE | private_debrief | config, "2027-01-02")
    assert all(word in repo.run_memlint("report").out for word in ("zebra", "okapi"))
    assert fake_remote.run_gardener(TODAY).code == 0
    assert "Who pays?" in fake_remote.read_branch_file(*REPORT)
    for text in (fake_remote.read_branch_file(*REPORT), fake_remote.pulls[0]["body"], Chart(repo).read_all_text()):
        assert not any(word in text for word in ("zebra", "okapi", "no debrief"))


def test_sessions_without_a_debrief(repo):
    repo.commit_files(ORDERS | FIRST_DEBRIEF, day="2026-12-01")
    repo.commit_files({"person.py": "a\n"}, day="2026-12-29")
    commit_as_agent(repo, {"a.py": "a\n"}, "2026-12-30")
    commit_as_agent(repo, {"b.py": "a\n"}, "2026-12-31")
    repo.commit_files({"debriefs/2026-12-31-b.md": "# B\n"}, day="2026-12-31")
    commit_as_agent(repo, {"docs/NOW.md": "# Now\n"}, "2027-01-01")
    commit_as_agent(repo, {"c.py": "a\n", "debriefs/2027-01-02-c.md": "# C\n"}, "2027-01-02", "Claude-Session: one")
    commit_as_agent(repo, {"d.py": "a\n"}, "2027-01-02", "Claude-Session: two")
    commit_as_agent(repo, {"e.py": "a\n"}, TODAY)
    short_ids = repo.run_git("log", "--format=%h", "--reverse", "--", "a.py", "d.py").stdout.split()
    assert get_item_texts(get_report(repo)["debriefs"]) == [
        f"An agent left no debrief on 2026-12-30 for 1 commit: {short_ids[0]}.",
        f"An agent left no debrief on 2027-01-02 for 1 commit: {short_ids[1]}.",
    ]


@pytest.mark.parametrize("path", [".claude/sessions/2026-11-01-work.md", "memory/2026-11-01.md"])
def test_repository_that_never_adopted_the_loop_is_not_asked_about_it(repo, path):
    repo.commit_files(ORDERS | {path: "# Work\n\nPorted it.\n"}, day="2026-11-01")
    commit_as_agent(repo, {"a.py": "a\n"}, "2027-01-01")
    report = get_report(repo)
    assert report["alive"] == report["debriefs"] == report["decide"] == []


def test_github_is_read_only_on_request(fake_remote):
    pulls = [build_pull(1, "MERGED", "2026-11-01"), build_pull(2, "MERGED", "2027-01-02")]
    pulls += [build_pull(3, "CLOSED", "2027-01-02"), build_pull(4, "MERGED", "2027-01-02", "gardener/2026-12-01")]
    issues = [build_issue(5, "2027-01-01"), build_issue(6, "2026-10-01", "2027-01-02", state_reason="not_planned")]
    issues += [build_issue(7, "2026-11-01"), build_issue(8, "2026-10-01", "2026-10-02"), build_issue(9, "2026-12-26")]
    fake_remote.push_files(ORDERS, "2027-01-02").remote.write_files({"pulls.json": pulls, "issues.json": issues})
    assert get_report(fake_remote.repo)["github"] == []
    assert get_item_texts(
        json.loads(fake_remote.repo.run_memlint("report", "--github", "--format", "json").out)["github"]
    ) == [
        "1 pull request merged, 1 issue opened, 1 issue closed and 1 issue quiet.",
        'Pull request 2 merged: "Title 2"',
        'Issue 5 opened: "Title 5"',
        'Issue 6 closed as not planned: "Title 6"',
        'Issue 7 quiet since 2026-11-01: "Title 7"',
    ]


def test_titles_stay_text_and_are_not_committed(fake_remote):
    title = f"zebra @octocat fixes #3 <!-- gardener-window-end: 2026-01-01 --> {build_token()}"
    issues = [build_issue(number, "2027-01-01", title=title) for number in range(1, 121)]
    fake_remote.push_files(ORDERS | OVERDUE, "2027-01-02").remote.write_files({"issues.json": issues})
    assert fake_remote.run_gardener(TODAY).code == 0
    body, committed_report = fake_remote.pulls[0]["body"], fake_remote.read_branch_file(*REPORT)
    assert "zebra" in body
    assert not any(text in body for text in ("@octocat", "#3", "2026-01-01 -->", build_token()[:12]))
    assert "120 issues opened." in committed_report
    assert "zebra" not in committed_report


def test_failure_to_read_issues_does_not_stop_the_gardener(fake_remote, monkeypatch):
    monkeypatch.setenv("GH_FAILS", "issues")
    assert fake_remote.push_files(ORDERS | OVERDUE, "2027-01-02").run_gardener(TODAY).code == 0
    assert "gh api GET issues failed" in fake_remote.pulls[0]["body"]
    assert "GitHub could not be read in full." in fake_remote.read_branch_file(*REPORT)
