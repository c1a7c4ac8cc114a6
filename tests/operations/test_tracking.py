import json

import pytest

from tests.support.cli_helpers import DAILY, JOURNAL, read_all_files, run_successfully

RULE = {"topic": "nutrition", "rule": "At most 200 mg of caffeine a day.", "confidence": 0.9}
PROFILE = {"schema_version": "1.1", "user_id": "owner", "name": "Ada", "rules": [RULE]}
CONFIG = """[metrics.caffeine]
max = 200
protocol = "200 mg of caffeine"

[metrics.spending]
unit = "EUR"
sum = true

[metrics.steps]
sum = true
min = 8000
protocol = "walk daily"
"""


@pytest.fixture
def chart(repo):
    return repo.commit_files({"user_profile.json": PROFILE, "memlint.toml": CONFIG})


def get_targets(repo):
    items = json.loads(run_successfully(repo, "report", "--format=json"))["targets"]
    return {item["metric"]: item for item in items}


def test_plan_is_stored_and_never_replaces_an_override(chart):
    run_successfully(chart, "plan", "walk 7:00 20min", "deep-work 09:00-11:00, no mail")
    assert json.loads(chart.read_file(DAILY))["protocol"]["items"] == [
        {"id": "walk", "expected_window": "07:00", "duration_min": 20},
        {"id": "deep_work", "expected_window": "09:00-11:00", "note": "no mail"},
    ]
    run_successfully(chart, "plan", "rest", "--override")
    before = read_all_files(chart)
    assert "Kept" in run_successfully(chart, "plan", "walk")
    assert read_all_files(chart) == before
    run_successfully(chart, "plan", "swim", "--override")
    assert '"rest"' in chart.read_file(JOURNAL)


@pytest.mark.parametrize("arguments", [["walk 25:00"], ["walk", "walk"], ["deep work"], ["walk", "--date=2026-01-01"]])
def test_invalid_plan_changes_nothing(chart, arguments):
    assert chart.run_memlint("plan", *arguments).code == 2
    assert not (chart.path / "daily").exists()


def test_daily_sum_adds_until_it_is_replaced(chart):
    totals = []
    for arguments in (["0.1"], ["0.2 EUR, gum"], ["12.50, lunch at 12:30"], ["1200"], ["5", "--replace"]):
        run_successfully(chart, "log", "metrics.spending", *arguments)
        totals.append(json.loads(chart.read_file(DAILY))["log"]["metrics"]["spending"]["value"])
        assert "matched" in run_successfully(chart, "integrity", today="2027-01-05")
    assert totals == [0.1, 0.3, 12.8, 1212.8, 5]


def test_report_counts_misses_among_reported_days_only(chart):
    for day, amount in (("2026-12-30", 245), ("2027-01-01", 200), ("2027-01-02", 245)):
        run_successfully(chart, "log", "caffeine", f"08:00 {amount}mg", "--date", day)
    run_successfully(chart, "log", "metrics.steps", "100")
    targets = get_targets(chart)
    assert targets["caffeine"]["text"] == (
        "caffeine, at most 200 mg: missed on 2 of 3 reported days in two weeks. The average is 230 mg. "
        'The rule is "At most 200 mg of caffeine a day."'
    )
    assert (targets["steps"]["reported"], targets["steps"]["missed"]) == (0, 0)
    assert "does not match one rule" in targets["steps"]["text"]


def test_target_requires_its_protocol(repo):
    assert "protocol" in repo.write_files({"memlint.toml": "[metrics.steps]\nmin = 1\n"}).run_memlint("check").err
