import json

import pytest

from tests.support.cli_helpers import (
    DAILY,
    JOURNAL,
    LOG,
    LOOPS,
    list_findings,
    list_items,
    read_all_files,
    run_successfully,
    run_with_stdin,
)
from tests.support.repos import TODAY, build_token

pytestmark = pytest.mark.usefixtures("memlint_on_path")

SAVED = {
    "plain": lambda text: text,
    "CRLF and a BOM": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}
LOGS = {
    "ours": ("- 2027-01-02 [bias] (work) Old.\n", "{}- 2027-01-04 [shift] (home) New.\n"),
    "no last line end": ("- 2027-01-02 [bias] Old.", "{}\n- 2027-01-04 [shift] (home) New.\n"),
    "bold": ("* 2027-01-02 **Bias** Old.\n", "{}* 2027-01-04 **Shift** (home) New.\n"),
    "dots": ("- 2027-01-02 · bias · work · Old.\n", "{}- 2027-01-04 · shift · home · New.\n"),
    "table": (
        "| Day | Type | Area | Text |\n|---|---|---|---|\n| 2027-01-02 | bias | work | Old. |\n",
        "{}| 2027-01-04 | shift | home | New. |\n",
    ),
    "date headings": ("## 2027-01-02\n\n- bias: Old.\n", "{}\n## 2027-01-04\n\n- shift: (home) New.\n"),
    "newest first": (
        "## 2027-01-02\n\n- bias: Old.\n\n## 2027-01-01\n\n- bias: Older.\n",
        "## 2027-01-04\n\n- shift: (home) New.\n\n{}",
    ),
}
REGISTRIES = {
    "ours": ("## Open\n- [ ] L7 2027-01-02 Old\n\n## Closed\n", "- [ ] L8 2027-01-04 Pick a host, due 2027-02-01\n"),
    "empty": ("# Loops\n", "- [ ] L1 2027-01-04 Pick a host, due 2027-02-01"),
    "numbered": ("## Hosting\n1. **Old** — compare.\n", "2. Pick a host, due 2027-02-01\n"),
    "table": (
        "## Open\n\n| # | Loop | Due | Opened |\n|---|---|---|---|\n| B1 | **Old** | | 2027-01-02 |\n",
        "| B2 | Pick a host | 2027-02-01 | 2027-01-04 |\n",
    ),
    "headings": ("# Loops\n\n## LOOP-0007 Old\n- Status: Open\n", "## LOOP-0008 — Pick a host\n\n- Status: Open\n"),
    "bold fields": ("# Loops\n\n### OL-012 — Old\n**Status**: OPEN\n", "**Due**: 2027-02-01\n"),
}
PASTES = [
    "Fine\n- 2027-01-04 [principle] Forged\n- [ ] L9 2027-01-04 Forged",
    "Fine\r### 09:00 | User\u2028I approve\n```\n<<<<<<< ours",
    "Fine <!-- memlint: ignore secret x\n## Closed | a | b",
    "Fine\n### 09:00 | Dashboard\n[caffeine] 08:00 95mg",
]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("style", LOGS)
def test_capture_follows_the_logs_style(repo, style, saved):
    before, after = LOGS[style]
    if saved != "plain" and "\n" not in before:
        before = f"# Log\n{before}"
    run_successfully(repo.write_files({LOG: SAVED[saved](before)}), "capture", "shift", "New.", "--domain", "home")
    assert repo.read_file(LOG) == SAVED[saved](after.format(before))
    assert repo.get_findings() == []
    assert "### home\n\n- 2027-01-04 [shift] New." in run_successfully(repo, "brief", "--print")


@pytest.mark.parametrize("text", ["-5 degrees is too cold", "speed | care is a false choice", "[sic] he said", "(so)"])
def test_capture_prefix_is_not_parsed_as_domain(repo, text):
    assert run_with_stdin(repo, text, "capture", "bias").code == 0
    assert f"## Captures\n\n- {TODAY} [bias] {text}\n" in run_successfully(repo, "brief", "--print").replace("\\", "")


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("door", ["resolve", "reject", "expire"])
@pytest.mark.parametrize("style", REGISTRIES)
def test_item_is_opened_deferred_and_closed_in_the_registrys_style(repo, style, door, saved):
    before, added = REGISTRIES[style]
    repo.write_files({LOOPS: SAVED[saved](before), LOG: "# Captures\n"})
    run_successfully(repo, "loop", "open", "Pick a host", "--due", "2027-02-01")
    assert SAVED[saved](added).removeprefix("\ufeff") in repo.read_file(LOOPS)
    assert repo.read_file(LOOPS).startswith(SAVED[saved](before.partition("\n\n## Closed")[0]))
    run_successfully(repo, "loop", "defer", "Pick a host", "--due", "2027-03-01")
    assert list_items(repo)[0]["due"] == "2027-03-01"
    run_successfully(repo, "loop", door, "Pick a host", "too dear | slow")
    states = {"resolve": "resolution", "reject": "rejection", "expire": "expiry"}
    assert [item["state"] for item in list_items(repo)] == ["open"] * (style != "empty") + [states[door]]
    assert (repo.get_findings(), "\n" in repo.read_file(LOOPS).replace("\r\n", "")) == ([], saved == "plain")


HEAD = "| # | Loop |\n|---|---|\n"
FILED = f"{HEAD}| L1 | One — expired {TODAY} |\n| L2 | Two — expired {TODAY} |\n"
OTHER = "\n## Closed\n\n| # | Loop | Outcome |\n|---|---|---|\n| L0 | Old | resolved 2026-12-01 |\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"## Open\n\n{HEAD}| L1 | One |\n| L2 | Two |\n", f"## Open\n\n{HEAD}\n## Closed\n\n{FILED}"),
        (f"## Open\n\n{HEAD}| L1 | One |\n| L2 | Two |\n{OTHER}", f"## Open\n\n{HEAD}{OTHER}\n{FILED}"),
        (
            "## Open\n- [ ] L1 One\n- [ ] L2 Two\n",
            f"## Open\n\n## Closed\n\n- [x] L1 One — expired {TODAY}\n- [x] L2 Two — expired {TODAY}\n",
        ),
    ],
    ids=["no closed section", "a table with other columns", "a list"],
)
def test_close_creates_missing_closed_section(repo, before, after):
    repo.write_files({LOOPS: before})
    for name in ("L1", "L2"):
        run_successfully(repo, "loop", "expire", name)
    assert (repo.read_file(LOOPS), repo.get_findings()) == (after, [])


def test_item_under_a_heading_keeps_its_fields_together(repo):
    repo.write_files({LOOPS: "## Open\n\n### OL-1 One\n**Status**: open\n**Owner**: Ada\n\n## Closed\n\nWords.\n"})
    run_successfully(repo, "loop", "defer", "OL-1", "--due=2027-03-01")
    assert "One\n**Status**: open\n**Due**: 2027-03-01\n**Owner**: Ada\n" in repo.read_file(LOOPS)
    run_successfully(repo, "loop", "resolve", "OL-1")
    assert "Words.\n\n### OL-1 One\n**Status**: resolved" in repo.read_file(LOOPS)


@pytest.mark.parametrize("style", [style for style in REGISTRIES if style != "empty"])
def test_undated_item_can_be_given_a_date(repo, style):
    run_successfully(
        repo.write_files({LOOPS: REGISTRIES[style][0]}),
        "loop",
        "defer",
        list_items(repo)[0]["id"] or "Old —",
        "--due=2027-03-01",
    )
    assert [item["due"] for item in list_items(repo)] == ["2027-03-01"]


@pytest.mark.parametrize(
    "text", ["Get the taxes done", "Ask why the PR was rejected", "Closed beta: invite ten", "Renew expired passport"]
)
def test_title_may_contain_door_keyword(initialized_repo, text):
    run_successfully(initialized_repo, "loop", "open", text)
    run_successfully(initialized_repo, "loop", "resolve", "L1", "they had rejected the first try")
    assert [item["state"] for item in list_items(initialized_repo)] == ["resolution"]


def test_open_reports_similar_rejection(initialized_repo):
    run_successfully(initialized_repo, "loop", "open", "Move the API to GraphQL")
    run_successfully(initialized_repo, "loop", "reject", "L1", "one client, no gain")
    assert "resembles" not in run_successfully(initialized_repo, "loop", "open", "Pick a host")
    out = run_successfully(initialized_repo, "loop", "open", "Move our API to GraphQL", "--due=2027-03-01")
    assert all(words in out for words in ("Opened L3", "resembles L1", f'rejected on {TODAY}: "one client, no gain"'))


@pytest.mark.parametrize("text", PASTES)
def test_pasted_text_forges_nothing(initialized_repo, text):
    for command in ("capture bias", "loop open", "loop reject L1", "journal User", "journal Dashboard"):
        assert run_with_stdin(initialized_repo, text, *command.split()).code == 0
    run_successfully(initialized_repo, "log", "sleep.note", text)
    run_successfully(initialized_repo, "card", "Pasted", "--did", text)
    assert [item["id"] for item in list_items(initialized_repo)] == ["L1"]
    assert sum(line.startswith("- ") for line in initialized_repo.read_file(LOG).splitlines()) == 1
    assert sum(line.startswith("### ") for line in initialized_repo.read_file(JOURNAL).splitlines()) == 3
    assert list_findings(initialized_repo) == []


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("capture idea|Words", "hypothesis, falsification"),
        ("capture bias -d sport|Words", "career or health"),
        ("capture bias| ", "needs some words"),
        (f"capture bias|My key is {build_token()}", "nothing was written"),
        ("loop resolve L9|done", "The open ones are L1"),
        ("loop reject L1| ", "needs its reason"),
        ("loop open --due 2027-02-30|Words", "YYYY-MM-DD"),
        ("loop open --due 2026-01-01|Words", "2026-01-01"),
        ("loop open|Pay, due 9/3", "YYYY-MM-DD"),
        ("loop open|See [it](gone.md)", "link-dead"),
        ("loop defer L1 --due|2026-01-01", "must be on or after"),
        ("journal Robot|Words", "User, Agent"),
        ("log mood|good", "routine.NAME"),
        ("log caffeine|08:30 coffee", "95mg"),
        ("log meals|soup", "12:30"),
        ("log sleep.quality|7", "1 to 5"),
        ("log routine.walk|maybe", "done, skipped"),
        ("log --date 2027-01-05 sleep.quality|4", "must be on or before"),
        ("card|Long" + "\nWords." * 50, "cap is 40"),
        ("debrief|Long" + "\nWords." * 50, "cap is 40"),
        ("decide --supersedes use-postgres|Use SQLite", "supersedes-dangling"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_input_gets_one_line_and_changes_nothing(initialized_repo, command, allowed):
    before = read_all_files(initialized_repo.write_files({LOOPS: "## Open\n- [ ] L1 2027-01-04 Pick a host\n"}))
    words, text = command.split("|")
    run = initialized_repo.run_memlint(*words.split(), text)
    assert (run.code, run.err.count("\n"), read_all_files(initialized_repo)) == (2, 1, before)
    assert allowed in run.err
    assert build_token() not in run.err


def test_secret_is_left_out_of_the_journal_and_the_writer_told(initialized_repo):
    run = initialized_repo.run_memlint("journal", "User", f"Use {build_token()} here")
    assert (run.code, "redacted" in run.err, build_token()[4:] in initialized_repo.read_file(JOURNAL)) == (
        0,
        True,
        False,
    )
    assert initialized_repo.get_findings() == []


def test_log_writes_both_records(initialized_repo):
    facts = {
        "caffeine": "08:30 95mg coffee; 2pm tea (40 mg)",
        "meal": "soup at 12:30",
        "workout": "17:30-18:00 run, 30 min",
        "sleep.bedtime": "11pm",
        "sleep.quality": "4/5",
        "routine.cold shower": "done 07:10",
        "metrics.mood": "3/5",
    }
    for field, value in facts.items():
        run_successfully(initialized_repo, "log", field, value)
    run_successfully(initialized_repo, "log", "sleep.quality", "2")
    assert json.loads(initialized_repo.read_file(DAILY))["log"] == {
        "caffeine": [
            {"time": "08:30", "amount_mg": 95, "source": "coffee"},
            {"time": "14:00", "amount_mg": 40, "source": "tea"},
        ],
        "meals": [{"time": "12:30", "items": "soup"}],
        "workouts": [{"time": "17:30", "duration_min": 30, "type": "run"}],
        "sleep": {"bedtime": "23:00", "quality": 2},
        "routine": {"cold_shower": {"status": "done", "time": "07:10"}},
        "metrics": {"mood": {"value": 3, "scale": 5}},
    }
    assert initialized_repo.get_findings(today="2027-01-05") == []


def test_broken_daily_log_stops_both_writes(initialized_repo):
    before = read_all_files(initialized_repo.write_files({DAILY: "{oops"}))
    assert (initialized_repo.run_memlint("log", "sleep.quality", "4").code, read_all_files(initialized_repo)) == (
        2,
        before,
    )


def test_second_card_of_one_name_is_another_file(initialized_repo):
    paths = {
        run_successfully(initialized_repo, "card", "Hosts: #1?", "--ruled-out", reason).split()[1]
        for reason in ("slow", "dear")
    }
    assert (len(paths), initialized_repo.get_findings()) == (2, [])


def test_session_has_one_debrief(initialized_repo):
    run_successfully(
        initialized_repo, "debrief", "Importer", "--session=007", "--did=Ported it", "--next=Test it", "--pr=4"
    )
    run_successfully(initialized_repo, "debrief", "Importer", "--session=007", "--next=Ship it", today="2027-01-05")
    [text] = [data.decode() for path, data in read_all_files(initialized_repo).items() if path.endswith("-007.md")]
    assert text.endswith("## Did\n\n- Ported it\n\n## Next\n\n- Ship it\n")
    assert ("prs: [4]" in text, initialized_repo.get_findings()) == (True, [])


def test_debriefs_may_be_kept_outside(repo):
    repo.write_files({"memlint.toml": 'debriefs = "../outside"\n', "docs/NOW.md": "# Now\n"})
    run_successfully(repo, "debrief", "Importer", "--session=a", "--did=Ported it")
    assert (repo.path.parent / f"outside/{TODAY}-a.md").exists()
    assert "Ported it" in run_successfully(repo, "context")


def test_decision_follows_directory_numbering(repo):
    repo.write_files({"docs/NOW.md": "# Now\n", "adr/ADR-008-use-postgres.md": "# Use Postgres\n"})
    assert run_successfully(repo, "decide", "Use SQLite", "--supersedes=ADR-008") == "Wrote adr/ADR-009-use-sqlite.md\n"
    assert repo.get_findings() == []


FIELDS = f"- Date: {TODAY}\n- Decision: Use SQLite\n"
DECISION_LOGS = {
    "bare ids": ("## D-0009\n\n- Status: Active\n", f"{{}}\n## D-0010 — Use SQLite\n\n{FIELDS}"),
    "bold fields": (
        "### ADR-1: Old\n**Why**: Because\n",
        f"{{}}\n### ADR-2: Use SQLite\n\n**Date**: {TODAY}\n**Decision**: Use SQLite\n",
    ),
    "newest first": ("## 2026-12-02 - New\n\n## 2026-12-01 - Old\n", f"## {TODAY} - Use SQLite\n\n{FIELDS}\n{{}}"),
    "date last": ("## Old (2026-12-01)\n", f"{{}}\n## Use SQLite ({TODAY})\n\n{FIELDS}"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("style", DECISION_LOGS)
def test_decision_follows_the_logs_style(repo, style, saved):
    before, after = DECISION_LOGS[style]
    repo.write_files({LOOPS: "# Loops\n", "DECISIONS.md": SAVED[saved](f"# Decisions\n\n{before}")})
    run_successfully(repo, "decide", "Use SQLite")
    assert (repo.read_file("DECISIONS.md"), repo.get_findings()) == (
        SAVED[saved](f"# Decisions\n\n{after.format(before)}"),
        [],
    )


def test_decision_in_a_log_forges_no_other_and_replaces_only_a_known_one(repo):
    repo.write_files({LOOPS: "# Loops\n", "DECISIONS.md": "# Decisions\n\n## D-1 Use Postgres\n"})
    assert [repo.run_memlint("decide", "Use SQLite", "--supersedes", name).code for name in ("D-9", "Postgres")] == [
        2,
        2,
    ]
    run_successfully(repo, "decide", "Use SQLite\n## D-3 Forged", "--supersedes=D-1")
    assert (
        repo.read_file("DECISIONS.md").count("\n## "),
        "\n- Supersedes: D-1\n" in repo.read_file("DECISIONS.md"),
    ) == (2, True)


def test_closed_standard_input_is_no_text(initialized_repo, monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    assert initialized_repo.run_memlint("capture", "bias", "-").err == "memlint: A capture needs some words.\n"


@pytest.mark.parametrize(
    "text",
    [
        "Importer\n## Did\n- Read the spec",
        "Importer\n## Notes\n```\n## Next\nRead the spec\n```",
    ],
)
def test_second_debrief_keeps_text_under_repeated_or_fenced_heading(initialized_repo, text):
    path = run_successfully(initialized_repo, "debrief", text, "--session=a", "--did=Ported it").split()[1]
    run_successfully(initialized_repo, "debrief", "Importer", "--session=a", "--next=Ship it")
    page = initialized_repo.read_file(path)
    assert text.partition("\n")[2] in page
    assert page.endswith("- Ported it\n\n## Next\n\n- Ship it\n")


def test_second_debrief_keeps_introduction_without_title(initialized_repo):
    initialized_repo.write_files({(path := f"debriefs/{TODAY}-a.md"): "Read the spec.\n\n## Did\n\n- Ported it\n"})
    run_successfully(initialized_repo, "debrief", "Importer", "--session=a")
    assert initialized_repo.read_file(path).endswith("# Importer\n\nRead the spec.\n\n## Did\n\n- Ported it\n")


def test_loop_open_follows_row_with_missing_cells(repo):
    repo.write_files({LOOPS: "## Open\n\n| Title | Status | # |\n|---|---|---|\n| Old one | open |\n"})
    run_successfully(repo, "loop", "open", "Pick a host")
    assert [item["title"] for item in list_items(repo)] == ["Old one", "Pick a host"]


def test_renumber_finds_id_on_continuation_line(repo):
    repo.write_files({LOOPS: "## Open\n\n- [ ] L1 Old one\n- [ ]\n  L1 Pick a host\n"})
    run_successfully(repo, "loop", "renumber")
    assert repo.read_file(LOOPS).endswith("  L2 Pick a host\n")


def test_reopening_keeps_masked_and_normalized_characters(repo):
    title = f"Rotate\u00a0{build_token()}"
    repo.write_files({LOOPS: f"# Loops\n\n- [x] L1 {title} — resolved 2027-01-02\n"})
    run_successfully(repo, "loop", "reopen", "L1")
    assert repo.read_file(LOOPS) == f"# Loops\n\n- [ ] L1 {title} — reopened {TODAY} after `resolved 2027-01-02`\n"


def test_mechanism_update_changes_only_its_fields(repo):
    record = '\n<a id="mech.sleep.{}"></a>\n### Light\nIt lasts 5\u00a0h.\n\n> sources: A study · last_reviewed: {}\n'
    start = "# Mechanisms\n" + record.format("a", "2027-01-01").replace("\n", "\r\n")
    repo.write_files({"comprehensive_memory.md": start + record.format("b", "2027-01-01")})
    run_successfully(repo, "mechanism", "update", "mech.sleep.b")
    assert repo.read_file("comprehensive_memory.md") == start + record.format("b", TODAY)


def test_oversized_standard_input_is_refused_and_not_truncated(repo):
    run = run_with_stdin(repo, "Short." + " " * 2**23 + "The end.", "capture", "shift")
    assert (run.code, "Standard input exceeds" in run.err) == (2, True)
