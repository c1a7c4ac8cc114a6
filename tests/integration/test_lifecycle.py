"""Sixty days in a repo made by init, with an agent at the keyboard and git's hooks at the gate."""

from datetime import date, timedelta

import pytest

from memlint.model.records import CAPTURE_TYPES
from tests.support.cli_helpers import AGENT, LOG, initialize_repo, list_items, run_hook, run_successfully
from tests.support.repos import TODAY

pytestmark = pytest.mark.usefixtures("memlint_on_path")

DAYS = [str(date.fromisoformat(TODAY) + timedelta(day_index)) for day_index in range(60)]
EVENTS = {
    1: ["loop", "open", "Pick a host", "--due", DAYS[10]],
    2: ["loop", "open", "Move to GraphQL"],
    3: ["loop", "open", "Try the trial plan", "--expires", DAYS[20]],
    4: ["loop", "open", "Give the talk", "--due", DAYS[8]],
    6: ["loop", "reject", "L2", "one client, no gain"],
    7: ["loop", "defer", "L4", "--due", DAYS[50]],
    15: ["loop", "resolve", "L1", "chose the small server"],
    21: ["loop", "expire", "L3"],
    45: ["loop", "resolve", "L4"],
}


def test_sixty_days_of_agent_commits_pass_the_gate(repo):
    def commit_as_agent(day, message="Remember the day"):
        return repo.stage_files().run_git("commit", "-m", message, day=day, env=AGENT | {"TEST_DAY": day}, check=False)

    initialize_repo(repo, "loop", "chart", more=["--journal-prompts"])
    assert commit_as_agent(TODAY).returncode == 0
    overdue_days = []
    for day_index, day in enumerate(DAYS):
        session = {"today": day, "session_id": day}
        session_context = run_hook(repo, "session-start", **session)
        assert len(session_context) < 10_000
        overdue_days += [day_index] * ("Pick a host — was due" in session_context)
        assert run_hook(repo, "prompt", prompt=f"Day {day_index}. Yes, promote that.", **session) is None
        for turn in range(3):
            text = f"Thought {day_index}.{turn}, due 2020-01-01: " + "and some more words " * 8
            run_successfully(repo, "capture", CAPTURE_TYPES[(day_index + turn) % 6], text, "-d", "career", today=day)
        run_successfully(repo, "log", "caffeine", "08:30 95mg coffee", today=day)
        if day_index in EVENTS:
            run_successfully(repo, *EVENTS[day_index], today=day)
        if day_index % 10 == 5:
            repo.write_files({"work.txt": day})
            assert "memlint card" in run_hook(repo, "stop", **session)["reason"]
            run_successfully(repo, "card", f"Work {day_index}", "--ruled-out", "Waiting: too slow", today=day)
        assert "decision" not in run_hook(repo, "stop", **session)
        message = "Remember the day"
        if day_index == 30:
            repo.write_files({"principles.md": repo.read_file("principles.md") + "\n- Decide by the deadline.\n"})
            assert "canon-unapproved" in commit_as_agent(day).stderr
            run_successfully(repo, "journal", "Agent", "Promote this: Decide by the deadline?", today=day)
            pointer = run_successfully(repo, "journal", "User", "Yes, promote it.", today=day).split()[1]
            message += f"\n\nCanon: principles.md\nApproved-by: {pointer}"
        if day_index % 7 == 3:
            run_successfully(repo, "check", "--fix", today=day)
        run_successfully(repo, "brief", today=day)
        assert len(repo.read_file("BRIEF.md")) <= 9000
        assert ("Work 5 " in repo.read_file("BRIEF.md")) == (5 <= day_index <= 35)
        result = commit_as_agent(day, message)
        assert result.returncode == 0, result.stderr
    assert overdue_days == [11, 12, 13, 14, 15]
    assert repo.read_file(LOG).count("Thought") == 180
    assert {item["id"]: item["state"] for item in list_items(repo, DAYS[-1])} == {
        "L1": "resolution",
        "L2": "rejection",
        "L3": "expiry",
        "L4": "resolution",
    }
    assert len(list(repo.path.glob("memory/cards/archive/*.md"))) == 3
    assert repo.get_findings(today=DAYS[-1]) == []
