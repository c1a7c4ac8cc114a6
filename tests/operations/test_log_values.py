"""`memlint log`: value parsing, corrections and removals."""

import json
from datetime import time

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from memlint.editing.json_edits import remove_value
from memlint.parsing.fact_values import parse_counted_entries, parse_single_value
from memlint.parsing.facts import COUNTED_FIELDS, iter_log_facts, parse_line_facts
from memlint.util.errors import MemlintError
from tests.support.cli_helpers import DAILY, JOURNAL, read_all_files, run_successfully
from tests.support.repos import TODAY

pytestmark = pytest.mark.usefixtures("memlint_on_path")

NEXT_DAY = "2027-01-05"
COFFEE = {"time": "08:30", "amount_mg": 95, "source": "coffee"}


def parse_value(field, text):
    return parse_counted_entries(field, text) if field in COUNTED_FIELDS else parse_single_value(field, text)


def read_log(repo):
    return json.loads(repo.read_file(DAILY))["log"]


def assert_matched(repo):
    output = run_successfully(repo, "integrity", "--from", TODAY, "--to", TODAY, "--format=json", today=NEXT_DAY)
    assert [day["status"] for day in json.loads(output)["days"]] == ["matched"]
    assert repo.get_findings(today=NEXT_DAY) == []


@pytest.mark.parametrize(
    ("field", "text", "expected"),
    [
        ("caffeine", "3:00 p.m. 95mg coffee", [COFFEE | {"time": "15:00"}]),
        ("caffeine", "coffee at 12 A.M., 95 mg", [COFFEE | {"time": "00:00"}]),
        ("caffeine", "~08:30 about 95mg coffee", [COFFEE | {"note": "time estimated; amount estimated"}]),
        ("caffeine", "08:30 - 95mg - coffee", [COFFEE]),
        ("caffeine", "No caffeine", []),
        ("workouts", "18:00 ran 5k in 22:30", [{"time": "18:00", "type": "ran 5k in 22:30"}]),
        ("workouts", "5:30pm-6:30pm run", [{"time": "17:30", "type": "run", "note": "until 18:30"}]),
        ("meals", "12:30 soup from yesterday", [{"time": "12:30", "items": "soup from yesterday"}]),
        ("sleep.bedtime", "11:30 p.m.", "23:30"),
        ("sleep.wake_time", "5:30", "05:30"),
        ("sleep.quality", "4 out of 5", 4),
        ("routine.walk", "not reported", {"status": "not_reported"}),
        ("routine.walk", "done at 7:10 for 20 min", {"status": "done", "time": "07:10", "duration_min": 20}),
        ("routine.walk", "skipped, rain at 7:00", {"status": "skipped", "note": "rain at 7:00"}),
        ("metrics.weight_lb", "180 lbs at 07:00", {"value": 180, "time": "07:00"}),
        ("metrics.mood", "4/5 tired", {"value": 4, "scale": 5, "note": "tired"}),
        ("metrics.mood", "7 out of 10", {"value": 7, "scale": 10}),
        ("metrics.ratio", "0.125", {"value": 0.125}),
    ],
)
def test_parse_stores_meaning(field, text, expected):
    assert parse_value(field, text) == expected


REJECTED_VALUES = {
    "workouts": [
        "ran 5k in 22:30 at 18:00",
        "ran 5k in 22:30",
        "22:30 5k at 18:00",
        "5:30-6:30 pm run",
        "6-7pm run",
        "marathon 03:45:10",
        "17:30 run 1 hour, then 10 min",
    ],
    "caffeine": [
        *(f"{time} 95mg" for time in ("3:00", "3.10pm", "13:00 am", "8:00p", "08:00 or 09:00", "15:00 UTC")),
        *(f"09:00 {amount}" for amount in ("1.000mg", "<5mg", "95mg coffee x2", "30mg/100ml", "mg: 62.5")),
        "yesterday 09:00 95mg",
        "09:00 two 95mg coffees",
    ],
    "meals": ["7:30 dinner", "12:00 soup and 18:00 rice", "12:00 not reported", "not reported"],
    "sleep.bedtime": ["11:30", "23:00, asleep 23:45", "not reported"],
    "sleep.quality": ["4 out of 10", "4.5", "3 hours", "not reported"],
    "routine.walk": ["complete failure", "yes and no", "done 07:00 and 18:00", "done yesterday"],
    "metrics.weight_kg": [
        "180 lb",
        "180 (lb)",
        "80/120",
        "120/80",
        "10.000",
        "10,000",
        "1/2",
        "1e3",
        "2 million",
        "5'11",
        "not reported",
    ],
}


@pytest.mark.parametrize(("field", "text"), [(field, text) for field, row in REJECTED_VALUES.items() for text in row])
def test_parse_rejects_ambiguous_value(field, text):
    with pytest.raises(MemlintError):
        parse_value(field, text)


@seed(11)
@given(
    st.builds(time, st.integers(0, 23), st.integers(0, 59)),
    st.sampled_from(["", "pm", " pm", " PM", " p.m.", "p.m", " P. M."]),
    st.integers(1, 9999).map(lambda tenths: tenths / 10),
    st.permutations(["{time}", "{amount:g}mg", "green tea"]),
)
def test_parse_round_trips_caffeine(clock, suffix, amount, parts):
    meridiem = suffix if clock.hour >= 12 else suffix.replace("p", "a").replace("P", "A")
    written = f"{clock.hour % 12 or 12}:{clock:%M}{meridiem}" if suffix else f"{clock:%H:%M}"
    text = ", ".join(parts).format(time=written, amount=amount)
    assert parse_value("caffeine", text) == [{"time": f"{clock:%H:%M}", "amount_mg": amount, "source": "green tea"}]


TOKENS = "08:30|3:00|11|4|/5|.5|95mg|pm|p.m.|30 min|in|at|-|;|,|(|)|~|done|no|none|not reported|tea|kg|٣|(removed)|*"


@seed(11)
@given(st.lists(st.sampled_from([*TOKENS.split("|"), *[" "] * 10]), min_size=1, max_size=8).map("".join))
def test_accepted_value_reads_same_in_both_records(text):
    text = " ".join(text.split())
    for field in (*COUNTED_FIELDS, "sleep.bedtime", "sleep.quality", "routine.walk", "metrics.weight_kg"):
        try:
            log = parse_value(field, text)
        except MemlintError:
            continue
        for key in reversed(field.split(".")):
            log = {key: log}
        journaled = [fact for fact in parse_line_facts(f"[{field}] {text}", 0) if fact.complete]
        assert [fact[:2] for fact in journaled] == [fact[:2] for fact in iter_log_facts(log)]


@seed(11)
@given(st.lists(st.integers(), min_size=1, max_size=4), st.integers(0, 3), st.sampled_from([None, 2]))
def test_remove_value_keeps_formatting(values, index, indent):
    index %= len(values)
    expected = json.dumps({"a": values[:index] + values[index + 1 :]}, indent=indent)
    assert remove_value(json.dumps({"a": values}, indent=indent), ("a", index)) == expected


def test_replace_corrects_entry_and_appends_to_journal(initialized_repo):
    run_successfully(initialized_repo, "log", "caffeine", "08:30 950mg coffee; 14:00 40mg tea")
    journal = initialized_repo.commit_files().read_file(JOURNAL)
    assert "08:30 950mg coffee is now 08:30 95mg" in run_successfully(
        initialized_repo, "log", "caffeine", "08:30 95mg coffee", "--replace"
    )
    assert read_log(initialized_repo)["caffeine"] == [COFFEE, {"time": "14:00", "amount_mg": 40, "source": "tea"}]
    assert initialized_repo.read_file(JOURNAL).startswith(journal)
    assert_matched(initialized_repo)
    initialized_repo.run_git("add", "-A")
    run_successfully(initialized_repo, "check", "--staged", today=NEXT_DAY)


@pytest.mark.parametrize(
    ("field", "value", "selector", "expected"),
    [
        ("caffeine", "08:30 95mg coffee", ["8:30am"], {}),
        ("caffeine", "08:30 95mg coffee; 08:30 40mg tea", ["08:30 tea"], {"caffeine": [COFFEE]}),
        ("caffeine", "none", [], {}),
        ("sleep.quality", "4", [], {"sleep": {}}),
        ("metrics.mood", "4/5", [], {"metrics": {}}),
    ],
)
def test_remove_retracts_fact(initialized_repo, field, value, selector, expected):
    run_successfully(initialized_repo, "log", field, value)
    assert f"Removed {field}" in run_successfully(initialized_repo, "log", field, *selector, "--remove")
    assert read_log(initialized_repo) == expected
    assert_matched(initialized_repo)
    run_successfully(initialized_repo, "log", field, value)
    assert_matched(initialized_repo)


def test_remove_pairs_entry_with_different_journal_time(initialized_repo):
    run_successfully(initialized_repo, "log", "caffeine", "3:00 p.m. 95mg coffee")
    initialized_repo.write_files({DAILY: initialized_repo.read_file(DAILY).replace("15:00", "03:00")})
    run_successfully(initialized_repo, "log", "caffeine", "03:00", "--remove")
    assert_matched(initialized_repo)


@pytest.mark.parametrize(
    "arguments",
    [
        ["caffeine", "--remove"],
        ["caffeine", "08:30", "--remove"],
        ["caffeine", "09:00", "--remove"],
        ["caffeine", "09:00 95mg coffee", "--replace"],
        ["caffeine", "08:30 95mg mate", "--replace"],
        ["caffeine", "none"],
        ["sleep.quality", "--remove"],
    ],
)
def test_ambiguous_correction_changes_nothing(initialized_repo, arguments):
    run_successfully(initialized_repo, "log", "caffeine", "08:30 95mg coffee; 08:30 40mg tea")
    before = read_all_files(initialized_repo)
    assert (initialized_repo.run_memlint("log", *arguments).code, read_all_files(initialized_repo)) == (2, before)


def test_none_logs_day_without_caffeine(initialized_repo):
    run_successfully(initialized_repo, "log", "caffeine", "08:30 95mg coffee")
    run_successfully(initialized_repo, "log", "caffeine", "none", "--replace")
    assert read_log(initialized_repo) == {"caffeine": []}
    assert_matched(initialized_repo)
    assert "none is now" in run_successfully(initialized_repo, "log", "caffeine", "08:30 95mg coffee")
    assert_matched(initialized_repo)


@pytest.mark.parametrize(
    ("field", "old", "new", "expected"),
    [
        ("routine.walk", "done 07:00 30 min", "skipped", {"status": "skipped"}),
        ("routine.walk", "done 07:00", "done 30 min", {"status": "done", "time": "07:00", "duration_min": 30}),
        ("metrics.mood", "4/5 tired", "7", {"value": 7}),
    ],
)
def test_new_value_drops_stale_details(initialized_repo, field, old, new, expected):
    run_successfully(initialized_repo, "log", field, old)
    assert f"Replaced {field}: {old[0]}" in run_successfully(initialized_repo, "log", field, new)
    group, name = field.split(".")
    assert read_log(initialized_repo)[group][name] == expected
    assert_matched(initialized_repo)


def test_not_reported_drops_legacy_done_key(initialized_repo):
    run_successfully(initialized_repo, "log", "routine.walk", "done")
    initialized_repo.write_files({DAILY: initialized_repo.read_file(DAILY).replace('"status": "done"', '"done": true')})
    run_successfully(initialized_repo, "log", "routine.walk", "not reported")
    assert read_log(initialized_repo)["routine"]["walk"] == {"status": "not_reported"}


def test_removal_does_not_copy_secret(initialized_repo):
    token = "gh" + "p_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0iL2oR4"
    run_successfully(initialized_repo, "log", "sleep.note", "Hot")
    initialized_repo.write_files({DAILY: initialized_repo.read_file(DAILY).replace("Hot", token)})
    assert token not in run_successfully(
        initialized_repo, "log", "sleep.note", "--remove"
    ) + initialized_repo.read_file(JOURNAL)
