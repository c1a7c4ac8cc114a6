"""Mistyped input, and files with unresolved merge conflicts."""

import json

import pytest

from tests.support.gate_fixtures import build_mechanism
from tests.support.repos import TODAY, run_memlint

pytestmark = pytest.mark.usefixtures("memlint_on_path")

LOOPS, LOG = "open-loops.md", "memory/capture-log.md"
PASSPORT = "L1 2027-01-01 Renew passport"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("caffeine", f"09:00 {amount} tea") for amount in ("62,5mg", "1,200mg", "2x95mg", "80-100mg", "95mg x2")),
        ("caffeine", "09:00 95mg coffee and 40mg tea"),
        ("workouts", "17:30 run, 1h 30 min"),
        ("workouts", "17:30 plank 1.5 min"),
        ("routine.walk", "done 20-30 min"),
        *(("metrics.steps", amount) for amount in ("10k", "1 200", "7h 30m")),
    ],
)
def test_log_rejects_partially_parsed_amount(repo, field, value):
    assert repo.run_memlint("log", field, value).code == 2
    assert not (repo.path / "daily").exists()


def test_log_accepts_other_numbers_beside_amount(repo):
    for fact in (
        ("caffeine", "9:00 V60 62.5mg"),
        ("workouts", "17:30 5km, 30 min"),
        ("routine.walk", "done 7:30 20 min"),
    ):
        assert repo.run_memlint("log", *fact).code == 0
    log = json.loads(repo.read_file(f"daily/{TODAY}.json"))["log"]
    assert log["caffeine"][0]["amount_mg"] == 62.5
    assert (log["workouts"][0]["duration_min"], log["routine"]["walk"]["duration_min"]) == (30, 20)


@pytest.mark.parametrize("line", ["renumber", "open Another", "resolve L1", "defer L1 --due 2027-05-01"])
def test_registry_with_merge_conflict_is_not_written(repo, line):
    text = f"<<<<<<< ours\n- [ ] {PASSPORT}, due 2027-03-01\n=======\n- [x] {PASSPORT} — resolved\n>>>>>>> theirs\n"
    run = repo.write_files({LOOPS: text}).run_memlint("loop", *line.split())
    assert (run.code, "open-loops.md:1 has a merge conflict" in run.err, repo.read_file(LOOPS)) == (2, True, text)


def test_renumber_rejects_duplicated_item(repo):
    run = repo.write_files({LOOPS: f"- [ ] {PASSPORT}, due 2027-03-01\n- [x] {PASSPORT} — resolved\n"}).run_memlint(
        "loop", "renumber"
    )
    assert (run.code, "is one item" in run.err) == (2, True)


def test_date_in_item_title_is_not_its_deadline(repo):
    assert (
        repo.run_memlint("loop", "open", "Ask why the bill due 2026-12-01 is unpaid", "--due", "2027-02-01").code == 0
    )
    assert repo.run_memlint("loop", "defer", "bill", "--due", "2027-04-01").code == 0
    assert "Ask why the bill `due 2026-12-01` is unpaid, due 2027-04-01\n" in repo.read_file(LOOPS)
    assert repo.get_findings(today="2027-03-01") == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({LOOPS: "- [ ] L1 Pay, due 207-01-02\n"}, [f"date-unclear {LOOPS}:1"]),
        ({LOOPS: "- [ ] L1 Pay, due tomorrow\n"}, [f"date-unclear {LOOPS}:1"]),
        ({"CLAUDE.md": "List what is due today.\n"}, []),
        ({LOG: "- 2072-01-05 [question] When?\n- 2027-1-3 [question] Why?\n"}, [f"date-unclear {LOG}:1"]),
        ({"memory/a.md": "---\nwhy_brief: So.\nmechanism-ref: mech.a.b\n---\n"}, ["mechanism-dangling memory/a.md:3"]),
    ],
)
def test_typo_is_reported(repo, files, expected):
    assert repo.write_files(files).get_locations() == expected


def test_checkbox_without_leading_space_is_an_item(repo):
    repo.write_files({LOOPS: "- [ ] L4 Pay\n-[ ] L5 Email Bob, due 2027-01-02\n"})
    assert [finding["message"][:2] for finding in repo.get_findings()] == ["L5"]
    assert repo.run_memlint("loop", "resolve", "L5").code == 0
    assert f"-[x] L5 Email Bob, due 2027-01-02 — resolved {TODAY}" in repo.read_file(LOOPS)


def test_decision_is_not_superseded_twice(repo):
    assert (
        repo.run_memlint("decide", "Use SQLite").code
        == repo.run_memlint("decide", "Use B", "--supersedes", "Use SQLite").code
        == 0
    )
    assert 'replaced by "Use B" already' in repo.run_memlint("decide", "Use C", "--supersedes", "Use SQLite").err
    assert repo.run_memlint("decide", "Use C", "--supersedes", "Use B").code == 0


def test_source_selects_user_entry_among_entries_of_same_minute(repo):
    journal = "### 09:12 | Agent\nNoted.\n\n### 09:12 | User\nLate coffee kept me up.\n"
    [(path, text)] = build_mechanism("Caffeine lasts.").items()
    repo.write_files(
        {"journal/2027-01-03.md": journal, path: text.replace("sources: ", "sources: journal:2027-01-03#09:12; ")}
    )
    assert "Late coffee kept me up." in repo.run_memlint("why", "mech.nutrition.caffeine").out


def test_dead_link_suggests_note_with_date_prefix(repo):
    [finding] = repo.write_files({"CLAUDE.md": "[[tea]]\n", "memory/inbox/2026-07-25-tea.md": ""}).get_findings()
    assert "Did you mean memory/inbox/2026-07-25-tea.md?" in finding["help"]


@pytest.mark.parametrize(
    ("line", "expected_text"),
    [
        ("chek", "Did you mean check?"),
        ("loop opn", "Did you mean open?"),
        ("loop open x --deu", "memlint loop open --help"),
    ],
)
def test_mistyped_command_gets_suggestion(line, expected_text):
    assert expected_text in run_memlint(*line.split()).err


def test_init_reports_unchanged_time_zone(repo):
    assert "timezone stays" not in repo.run_memlint("init").out
    assert "timezone stays" in repo.run_memlint("init", "--timezone", "Asia/Seoul").out
