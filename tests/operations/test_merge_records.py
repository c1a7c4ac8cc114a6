"""The pure merge functions, on texts alone."""

import json
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memlint.operations.merging.daily import merge_daily
from memlint.operations.merging.journal import merge_journal
from memlint.operations.merging.markdown import merge_markdown, merge_registry

pytestmark = pytest.mark.usefixtures("memlint_on_path")

DAYS = ["2027-01-01", "2027-01-02", "2027-01-03"]
REGISTRY = "# Loops\n\n## Open\n\n- [ ] L1 Pick a host\n- [ ] L2 Cancel the gym\n\n## Closed\n"
ENTRY = "# Day\n\n### 09:00 | Agent\nDeployed with SECRET today.\n\nOne.\nNext: tset it.\n"


def render_log(days):
    sections = (f"\n## {day}\n\n" + "".join(map(render_capture, names)) for day, names in days.items() if names)
    return "# Capture log\n" + "".join(sections)


def render_capture(name):
    return f"- {name}\n  - of-{name}\n"


def parse_log(text):
    sections = (section.split("\n") for section in text.split("\n## ")[1:])
    return {day: [line[2:] for line in lines if line.startswith("- ")] for day, *lines in sections}


@st.composite
def generate_logs(draw):
    numbers = count()
    base = {day: [f"base{next(numbers)}" for _ in range(draw(st.integers(0, 3)))] for day in DAYS}
    sides = [{day: [name for name in base[day] if draw(st.integers(0, 3))] for day in DAYS} for _ in range(2)]
    for side in sides:
        for day in draw(st.lists(st.sampled_from(DAYS), max_size=4)):
            side[day].insert(draw(st.integers(0, len(side[day]))), f"new{next(numbers)}")
    return base, *sides


@settings(max_examples=300)
@given(generate_logs())
def test_merge_applies_both_sides_and_keeps_order_and_parents(logs):
    base, ours, theirs = logs
    text, conflicts = merge_markdown(*map(render_log, logs))
    if conflicts:
        # Only a record or heading that a side deleted can be disputed.
        assert "<<<<<<< ours" in text
        assert any(name not in side[day] for side in (ours, theirs) for day in DAYS for name in base[day])
        return
    merged = parse_log(text)
    for day in DAYS:
        names, our_names, their_names = merged.get(day, []), set(ours[day]), set(theirs[day])
        assert sorted(names) == sorted((our_names & their_names) | (our_names | their_names) - set(base[day]))
        assert all(render_capture(name) in text for name in names)
        for side in (ours, theirs):
            assert [name for name in names if name in side[day]] == [name for name in side[day] if name in names]


@given(*(st.lists(st.sampled_from(names), max_size=3) for names in ("ab", "ac", "bd")))
def test_daily_merge_keeps_every_entry_in_order(old, ours, theirs):
    texts = [json.dumps({"log": {"meals": meals}}) for meals in (old, old + ours, old + theirs)]
    text, conflicts = merge_daily(*texts, lambda *_: None)
    assert (json.loads(text)["log"]["meals"], conflicts) == (old + ours + theirs, ())


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ({"a": [1]}, {"a": [1, 2]}, {}, {"a": [2]}),
        ({"m": {"a": 1}}, {"m": {"a": 1, "b": 2}}, {}, {"m": {"b": 2}}),
        ({"a": [{"mg": 95}]}, {"a": [{"mg": 60}]}, {"a": [{"mg": 95}, {"mg": 5}]}, {"a": [{"mg": 60}, {"mg": 5}]}),
        ({"a": [{"mg": 95}]}, {"a": [{"mg": 60}]}, {"a": [{"mg": 120}]}, None),
        ({"a": [{"mg": 95}]}, {"a": [{"mg": 60}]}, {}, None),
        ({"a": 1}, {"a": True}, {"a": 2}, None),
        ({"m": {"a": {"value": 1}}}, {"m": {"a": {"value": 1, "note": "x"}}}, {"m": {}}, None),
    ],
)
def test_daily_merge_applies_deletions_and_reports_conflicts(base, ours, theirs, expected):
    text, conflicts = merge_daily(
        *(json.dumps({"log": log}, indent=2) for log in (base, ours, theirs)), lambda *_: None
    )
    assert bool(conflicts) == ("<<<<<<< ours" in text) == (expected is None)
    assert expected is None or json.loads(text)["log"] == expected


@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), str.rstrip]
)
def test_sub_bullet_follows_its_closed_item(save):
    ours = REGISTRY.replace("- [ ] L2 Cancel the gym\n", "") + "\n- [x] L2 Cancel the gym — resolved 2027-01-04\n"
    theirs = REGISTRY.replace("gym\n", "gym\n  - by post\n")
    text, conflicts = merge_registry(REGISTRY, save(ours), theirs)
    assert (text.rstrip(), conflicts) == (save(ours + "  - by post\n").rstrip(), ())


@pytest.mark.parametrize(
    "ours",
    [
        REGISTRY.replace("- [ ] L2 Cancel the gym\n", ""),
        REGISTRY.replace("L2 Cancel the gym", "L3 Cancel the card"),
        REGISTRY.replace("L2 Cancel the gym", "L2 Buy milk"),
    ],
)
def test_sub_bullet_of_deleted_or_replaced_item_conflicts(ours):
    assert "<<<<<<< ours" in merge_registry(REGISTRY, ours, REGISTRY.replace("gym\n", "gym\n  - by post\n")).text


def test_item_without_id_closed_differently_on_both_sides_conflicts():
    base = "## Open\n- [ ] Cancel the gym\n- [ ] Pay\n## Closed\n"
    ours, theirs = (
        f"## Open\n- [ ] Pay\n## Closed\n- [x] Cancel the gym — {door}\n" for door in ("resolved", "expired")
    )
    assert merge_registry(base, ours, theirs).conflicts


def test_equal_dated_lines_stay_under_their_own_heading_items():
    base = "# Loops\n\n## OL-1 Host\n- Status: Open\n"
    ours, theirs = (f"\n## OL-{number} Task\n- Status: Open\n- 2027-01-04 called\n" for number in (2, 3))
    assert merge_registry(base, base + ours, base + theirs) == (base + ours + theirs, ())


@pytest.mark.parametrize("label", ["## {}", "**{}**", "{}:"])
def test_addition_stays_under_its_date(label):
    first, second = (label.format(day) for day in DAYS[:2])
    base = f"{first}\n- a\n"
    assert merge_markdown(base, f"{base}\n{second}\n- b\n", f"{base}- c\n") == (f"{base}- c\n\n{second}\n- b\n", ())


def test_rows_added_on_both_sides_stay_in_their_table():
    base = "| Date | Text |\n|---|---|\n"
    ours, theirs = "| 2027-01-03 | b |\n", "| 2027-01-02 | a |\n"
    assert merge_markdown(base, f"{base}{ours}\nEnd.\n", base + theirs).text == f"{base}{theirs}{ours}\nEnd.\n"


def test_newest_first_log_stays_newest_first():
    old, ours, theirs = (f"## {day}\n\n- on {day}\n" for day in DAYS)
    assert merge_markdown(old, f"{ours}\n{old}", f"{theirs}\n{old}").text == f"{theirs}\n{ours}\n{old}"


def test_addition_under_changed_heading_conflicts():
    base = f"## {DAYS[0]}\n- a\n"
    assert merge_markdown(base, base.replace(DAYS[0], DAYS[1]), base + "- b\n").conflicts


def test_two_edits_of_one_entry_merge_line_by_line():
    ours, theirs = ENTRY.replace("SECRET", "[redacted]"), ENTRY.replace("tset", "test")
    assert merge_journal(ENTRY, ours, theirs) == (ours.replace("tset", "test"), ())


def test_next_morning_entry_stays_after_the_evening():
    base, ours, theirs = "### 22:00 | Agent\na\n", "\n### 07:00 | Agent\nb\n", "\n### 23:00 | User\nc\n"
    assert merge_journal(base, base + ours, base + theirs).text == base + theirs + ours


def test_value_restored_on_one_side_does_not_silently_override_the_other():
    def format_entry(time, value):
        return f"\n### {time} | Dashboard\n[sleep.quality] {value}\n"

    base = format_entry("08:00", 3)
    ours = base + format_entry("10:00", 5) + format_entry("12:00", 3)
    assert merge_journal(base, ours, base + format_entry("11:00", 4)).conflicts
