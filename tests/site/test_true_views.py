"""The counts and lists of Home, the Report, the Journal, Trends and Protocols, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.charts import ORDERS, Chart
from tests.support.fake_host import PASSPHRASE, assert_accessible, open_address

LOOPS = "# Loops\n\n## Open\n\n- [ ] L1 Renew the parking permit, due 2026-12-01\n"
VAULT = {".obsidian/app.json": "{}", "Ideas.md": "# Ideas\n"}


def count_overdue(chart):
    home = (chart.path / "index.html").read_text()
    return int(home.partition('<li class="overdue" data-size="')[2].partition('"')[0])


@pytest.mark.parametrize(
    ("line", "expected_count"),
    [
        ("Renew the parking permit, due 2026-12-01", 1),
        ("renew parking permit (due Dec 1, 2026)", 1),
        ("Finish L1, due 2026-12-01", 1),
        ("Renew the parking permit, due 2026-12-02", 2),
        ("Renew the passport, due 2026-12-01", 2),
    ],
)
def test_deadline_in_several_files_counts_once(repo, line, expected_count):
    chart = Chart(repo.commit_files(ORDERS | {"open-loops.md": LOOPS, "memory/plan.md": f"# Plan\n\n- [ ] {line}\n"}))
    assert count_overdue(chart) == expected_count
    assert repo.run_memlint("report").out.count("overdue. Is it done") == expected_count


@pytest.mark.parametrize(
    ("settings", "path"),
    [
        ("{}", "Daily/2027-01-02.md"),
        ('{"folder": "Days", "format": "YYYY/ddd D MMM [of] YYYY"}', "Days/2027/Sat 2 Jan of 2027.md"),
    ],
)
def test_obsidian_daily_notes_make_a_journal(repo, settings, path):
    notes = {path: "Walked.\n", "2027-01-01.md": "---\nprivate: true\n---\n", ".obsidian/daily-notes.json": settings}
    chart = Chart(repo.commit_files(VAULT | notes))
    journal = (chart.path / "journal/index.html").read_text()
    assert ('aria-label="2 January"' in journal, 'aria-label="1 January"' in journal) == (True, False)
    assert (chart.path / "report/index.html").exists()


def test_day_shows_all_its_files_with_its_own_log_first(repo, host, mobile_page):
    days = {f"memory/{name}.md": f"# {name}\n" for name in ("2027-01-02-call", "2027-01-02", "2027-01-03")}
    host.deploy_chart(
        repo.commit_files({"SOUL.md": "# Soul\n", "AGENTS.md": "# Agents\n", "MEMORY.md": "# Memory\n"} | days)
    )
    mobile_page.goto(host.url + "journal/index.html")
    mobile_page.get_by_label("2 January", exact=True).click()
    expect(mobile_page.locator("h1")).to_have_text("2027-01-02")
    rows = mobile_page.locator("h2:text('Files of this day') + ul li")
    expect(rows).to_contain_text(["memory/2027-01-02.md", "memory/2027-01-02-call.md"])
    expect(mobile_page.locator("a[rel=next]").first).to_contain_text("2027-01-03")


@pytest.mark.parametrize("passphrase", [None, PASSPHRASE], ids=["open", "locked"])
def test_views_agree_and_link_to_their_evidence(repo, host, sized_page, passphrase):
    tasks = "".join(f"- [ ] Pay invoice {number}, due 2026-12-01\n" for number in range(310))
    orphan = '# Spare\n\n<a id="mech.spare.reason"></a>\n### Spare reason\nNothing rests on it.\n'
    host.deploy_chart(
        repo.copy_example().commit_files({"memory/tasks.md": f"# Tasks\n\n{tasks}", "memory/spare.md": orphan}),
        passphrase,
    )
    page = sized_page
    page.clock.set_fixed_time("2027-01-04T12:00:00Z")

    def follow_address(address):
        page.goto(host.url + ("#/" if passphrase else "") + address)

    open_address(page, host, "index.html", passphrase)
    overdue_count, _, waiting_count, _ = page.locator(".counters b").all_inner_texts()
    assert int(overdue_count) >= 310 > 20 > page.locator("#overdue li:visible").count()
    assert_accessible(page)
    page.locator(".counters").get_by_role("link", name="Overdue").click()
    page.get_by_label("Parts").get_by_role("link", name="2").click()
    expect(page.locator("section li:visible")).to_have_count(int(overdue_count) - 300)
    follow_address("report/index.html")
    expect(page.locator("#decide")).to_contain_text(f"{overdue_count} overdue, and {waiting_count} more to decide.")
    follow_address("mechanisms/mech.spare.reason.html")
    expect(page.get_by_text("Orphaned.")).to_be_visible()
    follow_address("mechanisms/mech.nutrition.caffeine_half_life.html")
    page.get_by_role("link", name="journal:").first.click()
    expect(page.locator("h2:text('Cited as a source by') + ul")).to_contain_text("Caffeine half-life")
    follow_address("trends/index.html")
    plot = page.locator(".plot svg").first
    last_day, label = (plot.locator(selector).last.bounding_box() for selector in (".value, .gap", "text"))
    assert last_day["x"] + last_day["width"] / 2 == pytest.approx(label["x"] + label["width"] / 2, abs=1)
