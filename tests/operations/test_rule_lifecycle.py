import json

import pytest

from tests.support.charts import Chart
from tests.support.cli_helpers import list_items, read_all_files, run_successfully
from tests.support.repos import TODAY

RULE, MECHANISM = "No coffee after two.", "mech.nutrition.caffeine"
PROFILE = {"schema_version": "1.1", "user_id": "owner", "name": "Ada", "rules": []}


@pytest.fixture
def chart(repo, monkeypatch):
    repo.write_files({"user_profile.json": PROFILE, "memory/capture-log.md": "# Capture log\n"})
    run_successfully(repo, "mechanism", "add", MECHANISM, "Caffeine lasts five hours.", "--source", "Example 2019")
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    run_successfully(repo, "protocol", "add", RULE, "--why", "Caffeine lingers.", "--mechanism", MECHANISM)
    return repo.commit_files()


def list_proposals(repo):
    return [
        entry["text"] for entry in json.loads(repo.run_memlint("proposal", "list", "--format=json").out)["proposals"]
    ]


def assert_gate_accepts(repo, output, today=TODAY):
    message_path = repo.path.parent / "message"
    message_path.write_text(f"Change a rule\n\n{output}")
    repo.stage_files()
    run_successfully(repo, "check", "--staged", today=today)
    run_successfully(repo, "check", "--commit-msg", message_path, today=today)
    repo.commit_files(day=today)


def test_agent_approves_by_citing_the_journal(chart):
    run_successfully(chart, "journal", "User", "Yes, add the coffee rule.", "--time", "09:30")
    assert list_proposals(chart) == [RULE]
    output = run_successfully(chart, "proposal", "approve", "no coffee", "--approved-by", f"journal:{TODAY}#09:30")
    assert list_proposals(chart) == []
    assert_gate_accepts(chart, output)


@pytest.mark.parametrize(
    "citation",
    [
        [],
        ["--approved-by", "Ada"],
        ["--approved-by", "Claude", "--quote", "yes"],
        ["--approved-by", "Ada", "--quote", "No, hold off."],
        ["--approved-by", f"journal:{TODAY}#09:30"],
    ],
)
def test_agent_cannot_approve_without_agreeing_words(chart, citation):
    before = read_all_files(chart)
    assert chart.run_memlint("proposal", "approve", "no coffee", *citation).code == 2
    assert read_all_files(chart) == before


def test_approved_principle_enters_canon(chart):
    run_successfully(chart, "capture", "principle", "Write the test first.")
    output = run_successfully(chart, "proposal", "approve", "test first", "--approved-by", "Ada", "--quote", "Yes")
    assert chart.read_file("principles.md") == "# Principles\n\n- Write the test first.\n"
    assert list_proposals(chart) == [RULE]
    assert_gate_accepts(chart, output)


def test_rejection_is_kept_recalled_and_not_asked_again(chart):
    assert "memlint proposal approve R" in chart.run_memlint("nudge").out
    assert_gate_accepts(chart, run_successfully(chart, "proposal", "reject", "no coffee", "I sleep fine"))
    assert "I sleep fine" in chart.run_memlint("why", "no coffee").out
    assert "I sleep fine" in chart.run_memlint("search", "coffee").out
    assert "I sleep fine" in chart.run_memlint("protocol", "add", RULE, "--why", "It lingers.").err
    assert "I sleep fine" in chart.run_memlint("capture", "principle", "No coffee after two").out
    assert "coffee" not in chart.run_memlint("nudge").out
    assert (
        "I sleep fine"
        in chart.run_memlint("protocol", "add", "No coffee after two o'clock.", "--why", "It lingers.").out
    )


def test_private_source_gets_private_archive(chart):
    chart.write_files({"memory/capture-log.md": f"---\nprivate: true\n---\n- {TODAY} [principle] Hide the key.\n"})
    run_successfully(chart, "proposal", "reject", "hide the key", "obvious")
    assert chart.read_file("memory/archive/private-retired-rules.md").startswith("---\nprivate: true\n")


def test_private_text_is_not_published_by_a_decision(chart):
    log = f"---\nprivate: true\n---\n- {TODAY} [principle] Hide the key.\n"
    rule = {"topic": "system", "rule": "Rest.", "confidence": 0.3, "why_brief": "Health <!-- hypertension -->"}
    chart.write_files({"memory/capture-log.md": log, "principles.md": "# Principles\n"})
    chart.write_files({"user_profile.json": PROFILE | {"rules": [rule]}})
    assert (
        "is private" in chart.run_memlint("proposal", "approve", "hide the key", "--approved-by=Ada", "--quote=Yes").err
    )
    run_successfully(chart, "proposal", "reject", "rest", "vague")
    assert "hypertension" in chart.read_file("archive/private-retired-rules.md")
    assert "hypertension" not in Chart(chart.commit_files()).read_all_text()


def test_review_settles_mechanism_update_and_retirement_needs_approval(chart):
    approval, later = ("--approved-by", "Ada", "--quote", "Yes"), "2027-01-06"
    assert_gate_accepts(chart, run_successfully(chart, "proposal", "approve", "no coffee", *approval))
    output = run_successfully(chart, "mechanism", "update", MECHANISM, "It lasts six hours.", "--source=B", today=later)
    assert [finding["rule"] for finding in chart.get_findings(today=later)] == ["why-stale"]
    assert "Caffeine lasts five hours." in chart.read_file("archive/retired-rules.md")
    command = output.split("\n")[2].partition("#")[0].split()[1:]
    assert_gate_accepts(chart, run_successfully(chart, *command, today=later), later)
    assert chart.run_memlint("protocol", "retire", "no coffee", "gave it up", today=later).code == 2
    output = run_successfully(chart, "protocol", "retire", "no coffee", "gave it up", *approval, today=later)
    assert_gate_accepts(chart, output, later)
    assert json.loads(chart.read_file("user_profile.json")) == PROFILE


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "registry",
    [
        "# Loops\n\n## Open\n\n- [ ] L1 Pick a host\n\n## Closed\n",
        "# Loops\n\n| # | Loop | Status |\n|---|---|---|\n| L1 | Pick a host | open |\n",
        "# Loops\n\n## Open\n\n| # | Loop |\n|---|---|\n| L1 | Pick a host |\n",
        "# Loops\n\n## Open\n\n### L1 — Pick a host\n\n- Status: Open\n\n## Closed\n",
    ],
)
def test_reopened_loop_keeps_its_id_and_reason(repo, registry, newline):
    repo.write_files({"open-loops.md": registry.replace("\n", newline)})
    for _ in range(2):
        run_successfully(repo, "loop", "reject", "L1", "too costly")
        run_successfully(repo, "loop", "reopen", "L1")
        assert [(item["id"], item["state"]) for item in list_items(repo)] == [("L1", "open")]
    assert repo.read_file("open-loops.md").count("too costly") == 2
    assert repo.get_locations() == []


def test_reopening_past_its_date_requires_a_new_one(repo):
    repo.write_files({"open-loops.md": "# Loops\n\n- [x] L1 Pick a host, due 2026-12-01 — expired 2026-12-02\n"})
    assert "--due" in repo.run_memlint("loop", "reopen", "L1").err
    run_successfully(repo, "loop", "reopen", "L1", "--due", "2027-02-01")
    assert [(item["state"], item["due"]) for item in list_items(repo)] == [("open", "2027-02-01")]


def test_focus_settles_an_overdue_focus(repo):
    focus = {"title": "Thesis", "deadline": "2027-01-01"}
    state = {"system_mode": "STANDARD", "active_constraints": [], "current_focus": focus, "last_updated": TODAY}
    repo.write_files({"state.json": state})
    assert "memlint focus" in repo.run_memlint("nudge").out
    run_successfully(repo, "focus", "Job search")
    assert repo.get_locations() == []
    assert "Thesis" in repo.read_file(f"journal/{TODAY}.md")
