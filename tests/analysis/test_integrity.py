"""The dual write, and the parsers of facts and commit trailers."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memlint.parsing.facts import iter_log_facts, parse_line_facts
from memlint.parsing.trailers import names_path, read_trailers
from tests.support.gate_fixtures import get_new_findings
from tests.support.repos import TODAY

DAY = "2027-01-03"
MEAL = {"meals": [{"time": "12:00", "items": "soup"}]}
SLEPT = {"sleep": {"quality": 3}}
ERROR = ["error"]
WORD = st.text("abcdefghijklmé김", min_size=1, max_size=8)


def build_day_files(lines, log, day=DAY, role="Dashboard"):
    daily = {"schema_version": "1.1", "date": day, "tz": "UTC", "log": log}
    return {f"journal/{day}.md": f"### 21:00 | {role}\n{lines}\n", f"daily/{day}.json": daily}


@pytest.mark.parametrize(
    ("files", "status", "severities"),
    [
        (build_day_files("Hello.", {}, role="Agent"), "blackout", []),
        (build_day_files("Backed up.", {}, role="System"), "blackout", []),
        (build_day_files("Fix the parser.", {}, role="System (unverified prompt)"), "no_data", []),
        (build_day_files("[meal] 12:00 soup", {}, role="User"), "no_data", []),
        (build_day_files("[meal] 12:00-12:30 soup (hot; 2 pm was late)\n[note] Fine.", MEAL), "matched", []),
        (build_day_files("[sleep.quality] 2\n[sleep.quality] 3/5\n[sleep.note] Hot.", SLEPT), "matched", []),
        (
            build_day_files("[routine.cold shower] done", {"routine": {"cold_shower": {"status": "done"}}}),
            "matched",
            [],
        ),
        (build_day_files("[sleep.quality] 4 or 5", SLEPT), "matched", []),
        (build_day_files("[meals] 12:00 soup; 18:00 rice", MEAL), "journal_only", ERROR),
        (build_day_files("[meals] 12:00 soup", MEAL | SLEPT), "structured_only", ERROR),
        (build_day_files("[meals] 12:00 soup", SLEPT), "mixed", ERROR * 2),
        (build_day_files("[sleep.quality] 4", SLEPT), "mixed", ERROR),
        (build_day_files("[caffeine] 08:00 coffee", {}), "needs_input", ["warning"]),
    ],
)
def test_integrity_classifies_each_status(repo, files, status, severities):
    result = repo.write_files(files).run_memlint("integrity", "--from", DAY, "--format", "json")
    assert [day["status"] for day in json.loads(result.out)["days"]] == [status, "in_progress"]
    assert result.code == ("error" in severities)
    assert [actual["severity"] for actual in repo.get_findings("--rule", "dual-write")] == severities


def test_day_in_progress_blocks_no_commit_then_or_later(repo):
    repo.stage_files(build_day_files("[meals] 12:00 soup", {}, TODAY))
    assert get_new_findings(repo, "--staged") == ["warning dual-write"]
    repo.commit_files().stage_files({"journal/2027-01-05.md": "### 08:00 | User\nMorning.\n"})
    assert repo.run_memlint("check", "--staged", today="2027-01-05").code == 0
    assert "journal only: meals" in repo.run_memlint("integrity", today="2027-01-05").out


def test_reversed_date_range_is_rejected(repo):
    result = repo.write_files(build_day_files("", {})).run_memlint("integrity", "--from", TODAY, "--to", DAY)
    assert (result.code, "must come before" in result.err) == (2, True)


@given(st.lists(st.tuples(st.times(), WORD), min_size=1, max_size=4))
def test_line_gives_one_fact_for_each_timed_entry(meals):
    line = "[meals] " + "; ".join(f"{time:%H:%M} {food} (half; 9:00 too)" for time, food in meals)
    assert [fact.value for fact in parse_line_facts(line, 1)] == [f"{time:%H:%M}" for time, _ in meals]


@given(WORD, st.integers(-999, 99_999) | st.integers(0, 999).map(lambda tenths: tenths / 10))
def test_metric_reads_the_same_from_both_records(name, value):
    [journal_text], [logged] = (
        parse_line_facts(f"[metrics.{name}] {value}", 0),
        iter_log_facts({"metrics": {name: {"value": value}}}),
    )
    assert journal_text == logged
    assert float(journal_text.value) == value


@given(st.sampled_from(["meal", "caffeine", "sleep.bedtime", "routine.x", "metrics.x"]), st.text("019:;(/.- apmg٣²"))
def test_any_value_stays_with_its_field_and_line(field, value):
    assert all(fact.field.startswith(field) and fact.line == 7 for fact in parse_line_facts(f"[{field}] {value}", 7))


@given(st.text().filter(lambda text: ">8" not in text), st.lists(WORD, min_size=1), st.sampled_from(["\n", "\r\n"]))
def test_trailers_are_read_after_any_body_and_never_below_the_scissors(body, names, end):
    trailers = [f"Approved-BY: {name}" for name in names]
    scissors = ["# ------------------------ >8 ------------------------", "Approved-by: nobody"]
    assert read_trailers(end.join(["Subject", body, "", *trailers, *scissors]))["approved-by"] == names


@given(st.text("ab.+([é", min_size=1))
def test_trailer_names_a_whole_path(stem):
    assert names_path([f"x.md, canon/{stem}.md (new)"], f"canon/{stem}.md", "")
    assert not names_path([f"canon/{stem}.md"], f"{stem}.md", "")


def test_chart_directory_whose_name_is_a_prefix_of_journal_is_separate(repo):
    files = build_day_files("[meals] 12:00 soup", MEAL)
    nested_files = {f"jo/{path}": content for path, content in build_day_files("[sleep.quality] 3", SLEPT).items()}
    assert repo.write_files(files | nested_files).get_locations() == []
