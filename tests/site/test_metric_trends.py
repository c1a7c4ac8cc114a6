from tests.operations.test_tracking import CONFIG, PROFILE
from tests.support.charts import Chart
from tests.support.cli_helpers import run_successfully


def test_trends_plots_each_metric_with_its_adherence(repo):
    repo.write_files(
        {"user_profile.json": PROFILE, "memlint.toml": CONFIG + '[site]\nexclude = ["daily/2027-01-03.json"]\n'}
    )
    for day, field, value in [
        ("2026-12-30", "metrics.weight_kg", "72.5"),
        ("2026-12-31", "metrics.balance", "-3"),
        ("2027-01-01", "metrics.mood", "4/5"),
        ("2027-01-01", "caffeine", "08:00 245mg"),
        ("2027-01-02", "caffeine", "08:00 95mg"),
        ("2027-01-03", "caffeine", "08:00 900mg"),
    ]:
        run_successfully(repo, "log", field, value, "--date", day)
    chart = Chart(repo.commit_files())
    page = chart.read_page("trends/index.html")
    for text in ("Weight kg 72.5 average", "Balance -3 average", "Mood 4 of 5 average", "170 mg average of 2 days"):
        assert text in page.text
    assert "Target at most 200 mg: met on 1 of 2 reported days. The rule" in page.text
    assert page.html.count('class="value missed"') == 1
    assert chart.find_broken_links() == []
