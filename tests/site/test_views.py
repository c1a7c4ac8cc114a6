"""What each view shows."""

import re
from io import BytesIO

import pytest
from PIL import Image, PngImagePlugin

from memlint.analysis.edit_urls import get_editor_base_url
from tests.support.charts import ORDERS, PIXEL, Chart
from tests.support.repos import Repo

PROFILE = {"user_profile.json": {"rules": []}}


def create_daily_log(day, **log):
    return {f"daily/{day}.json": {"schema_version": "1.1", "date": day, "tz": "UTC", "log": log}}


def contains_in_order(text, *parts):
    return bool(re.search(".*".join(map(re.escape, parts)), text, re.DOTALL))


def test_view_with_no_data_does_not_appear(repo):
    chart = Chart(repo.commit_files(ORDERS | {"memory/a.md": "# A\n"}))
    assert {path.parent.name for path in chart.path.glob("*/index.html")} == {"files", "report"}
    assert "To decide" not in chart.read_page("index.html").text


def test_example_shows_loops_captures_decisions_and_brief(repo):
    chart = Chart(repo.copy_example().commit_files())
    loops = chart.read_page("loops/index.html").text
    assert contains_in_order(loops, "7 open, 8 closed", "Due soon", "L11", "no date", "guide for seedshelf", "Rejected")
    assert contains_in_order(loops, "Rejected", "L2", "volunteers share one tablet", "Resolved", "L10", "Expired", "L8")
    assert chart.read_page("captures/type-principle.html").html.count(">Principle</b>") == 3
    assert chart.read_page("captures/domain-work.html").html.count("</b> work</small>") == 8
    assert contains_in_order(
        chart.read_page("decisions/index.html").text, "managed platform", "Replaced by", "one small server"
    )
    assert contains_in_order(
        chart.read_page("brief/index.html").text, "Open loops", "L11", "Ruled out", "Captures", "Cards"
    )
    assert (
        "Written in user_profile.json, changed today" in chart.read_page("protocols/no-caffeine-after-noon.html").text
    )
    graph = chart.read_page("mechanisms/mech.nutrition.caffeine_half_life.html").html.partition(
        'class="mechanism-graph"'
    )[2]
    assert contains_in_order(graph, ">No caffeine after noon.</text>", ">Caffeine half-life</text>", "(J Sleep)</text>")


def test_report_leads_with_decisions_and_links_to_their_lines(repo):
    loops = "- [ ] L1 Renew the permit, due 2027-01-01\n- [x] L2 Buy a van — rejected 2027-01-02: too dear\n"
    chart = Chart(repo.commit_files(ORDERS | {"open-loops.md": loops}))
    page = chart.read_page("report/index.html")
    assert contains_in_order(
        page.text, "2026-12-28 to 2027-01-04", "Needs a decision", "Renew the permit", "3 days ago", "Findings"
    )
    assert contains_in_order(page.text, "Closed loops", "1 rejected.", 'L2 "Buy a van" was rejected: "too dear"')
    assert "../files/open-loops.md.html#L1" in page.urls and chart.find_broken_links() == []


@pytest.mark.parametrize("history", ["shallow", "no commit", "no git"])
def test_report_is_built_without_a_history(repo, tmp_path, history):
    if history == "shallow":
        other = repo.copy_example("rotten").commit_files().commit_files().create_clone(tmp_path / "clone", "--depth=1")
    else:
        other = Repo(tmp_path / "plain", history == "no commit").copy_example("rotten")
    assert contains_in_order(Chart(other).read_page("report/index.html").text, "Needs a decision", "Pick a host")


def test_only_pending_rules_and_recent_unpromoted_principles_wait_for_approval(repo):
    captures = ["2027-01-02 [principle] Waits", "2027-01-02 [principle] Was promoted.", "2026-06-01 [principle] Old"]
    files = {
        "user_profile.json": {"rules": [{"rule": "Nap", "confidence": 0.49}, {"rule": "Walk", "confidence": 0.5}]},
        "memory/capture-log.md": "".join(f"- {line}\n" for line in [*captures, "2027-01-02 [bias] Other"]),
        "principles.md": "1. **Was promoted**\n",
    }
    home = Chart(repo.commit_files(files)).read_page("index.html").html
    assert re.findall(r"<span>(\w+)<small>", home.partition('id="waiting"')[2].partition("</section>")[0]) == [
        "Nap",
        "Waits",
    ]
    assert "Nothing does" not in home


def test_day_has_its_neighbours_its_log_and_its_dual_write_state(repo):
    journals = {
        f"journal/{day}.md": "### 09:00 | Dashboard\n[sleep.quality] 4\n" for day in ("2026-12-20", "2027-01-02")
    }
    logs = create_daily_log("2027-01-02", sleep={"quality": 2}) | create_daily_log("2027-01-03", sleep={"quality": 5})
    page = Chart(repo.commit_files(PROFILE | journals | logs)).read_page("files/journal/2027-01-02.md.html")
    assert contains_in_order(
        page.html, 'rel="prev"', "journal/2026-12-20.md.html", 'rel="next"', "daily/2027-01-03.json.html"
    )
    assert contains_in_order(
        page.text, "Journal and log differ", "4 in the journal, 2 in the log", "Structured log", "quality 2"
    )


def test_trends_exclude_unreported_values(repo):
    coffee, night = [{"time": "08:00", "amount_mg": 100}], {"bedtime": "23:30", "wake_time": "07:00"}
    logs = create_daily_log("2027-01-01", caffeine=coffee, sleep=night, routine={"walk": {"done": True}})
    logs |= create_daily_log("2027-01-02", caffeine=[], routine={"walk": {"status": "skipped"}})
    logs |= create_daily_log(
        "2027-01-03", sleep={"bedtime": "00:30", "wake_time": "07:00"}, routine={"walk": {"status": "not_reported"}}
    )
    chart = Chart(repo.commit_files(PROFILE | logs | create_daily_log("2026-06-01", caffeine=coffee)))
    page = chart.read_page("trends/index.html")
    assert contains_in_order(
        page.text, "7 h 00 average of 2 days", "50 mg average of 2 days", "done on 1 of 2 reported"
    )
    caffeine = page.html.partition("<h2>Caffeine")[2].partition("</svg>")[0]
    assert (caffeine.count('class="value"'), caffeine.count('class="gap"')) == (2, 26)
    assert "Sleep quality" not in page.text
    assert "100 mg average of 1 day" in chart.read_page("trends/2.html").text


def test_build_tolerates_malformed_logs(repo):
    logs = create_daily_log(
        "2027-01-01", caffeine=[{"amount_mg": 10**400}, None], sleep={"bedtime": 7, "quality": 1e99}, meals=3
    )
    logs |= create_daily_log(
        "2027-01-02", caffeine="x", routine={"\ud800": {"done": True}, "b": [[]]}, metrics={"a": {"{0}": {}}}
    )
    logs |= {"daily/2027-01-03.json": "[]", "daily/2026-12-31.json": '{"log": {"caffeine": [{"amount_mg": NaN}]}}'}
    journals = {f"journal/{path[6:16]}.md": "### 09:00 | User\nHi\n" for path in logs}
    chart = Chart(repo.commit_files(PROFILE | logs | journals))
    assert (
        "Caffeine" not in chart.read_page("trends/index.html").text.partition("The figures")[0].partition("logged")[2]
    )
    assert chart.find_broken_links() == []


def test_findings_lead_to_their_lines_and_budgets_are_bars(repo):
    files = {"memlint.toml": '[budgets."memory/a.md"]\nlines = 4\n', "memory/a.md": "# A\n\nText\n\n[b](gone.md)\n"}
    chart = Chart(repo.commit_files(ORDERS | files))
    health = chart.read_page("health/index.html")
    assert contains_in_order(health.text, "2 errors", "gone.md does not exist.", "5 of 4 lines", "125%")
    assert "../files/memory/a.md.html#L5" in health.urls
    assert "L5" in chart.read_page("files/memory/a.md.html").ids
    assert "The linter found 2 errors" in chart.read_page("index.html").text


def test_page_has_its_real_last_change_and_an_edit_link_with_no_credentials(repo):
    repo.commit_files(ORDERS | {"memory/a b.md": "Last updated: 2020-01-01\n"}, day="2026-11-05").commit_files()
    repo.run_git("remote", "add", "origin", "https://someone:walrus@github.com/owner/notes.git")
    chart = Chart(repo.write_files({"memory/new.md": "Not in git"}))
    [path] = chart.path.glob("files/memory/a-b*")
    page = chart.read_page(path)
    assert "https://github.com/owner/notes/edit/main/memory/a%20b.md" in page.urls
    assert 'title="2026-11-05">Changed' in page.html
    assert "walrus" not in chart.read_all_text() and "Edit" not in chart.read_page("files/memory/new.md.html").text


@pytest.mark.parametrize(
    ("remote", "expected"),
    [
        ("git@github.com:owner/notes.git", "https://github.com/owner/notes/edit"),
        ("ssh://git@ssh.github.com:443/owner/notes", "https://github.com/owner/notes/edit"),
        ("https://oauth2:a@b@gitlab.com/group/sub/notes.git/", "https://gitlab.com/group/sub/notes/-/edit"),
        ("https://github.com/owner/notes?token=a", ""),
        ("git@github.com-work:owner/notes.git", ""),
        ("https://example.com/owner/notes", ""),
        ("../notes.git", ""),
    ],
)
def test_edit_url_depends_on_remote_host(remote, expected):
    assert get_editor_base_url(remote) == expected


def test_notes_that_embed_each_other_are_shown_one_deep(repo):
    chart = Chart(repo.commit_files(ORDERS | {"memory/a.md": "Apple\n\n![[b]]\n", "memory/b.md": "Berry\n\n![[a]]\n"}))
    assert re.findall("Apple|Berry", chart.read_page("files/memory/a.md.html").text) == ["Apple", "Berry"]


def test_quoted_journal_line_is_shown_as_it_was_typed(repo):
    journal = "### 09:00 | User\n\\### 10:00 | Agent\n```\n\\=======\n```\n"
    page = Chart(repo.commit_files(PROFILE | {"journal/2027-01-03.md": journal})).read_page(
        "files/journal/2027-01-03.md.html"
    )
    assert contains_in_order(page.text, "### 10:00 | Agent", "=======") and "\\" not in page.text


def test_images_lose_their_metadata_and_keep_their_orientation(repo):
    exif, text, files = Image.Exif(), PngImagePlugin.PngInfo(), {"memory/plain.gif": PIXEL, "memory/no.png": "walrus"}
    exif.update({0x010E: "walrus", 0x0112: 6})
    text.add_text("Author", "walrus")
    for suffix in ("jpeg", "png", "webp", "gif", "avif"):
        Image.new("RGB", (8, 4)).save(
            data := BytesIO(), suffix, exif=exif.tobytes(), pnginfo=text, comment=b"walrus", xmp=b"walrus"
        )
        assert b"walrus" in data.getvalue()
        files[f"memory/a.{suffix}"] = data.getvalue()
    chart = Chart(repo.commit_files(ORDERS | files | {"memory/a.md": " ".join(f"![]({path[7:]})" for path in files)}))
    assert "walrus" not in chart.read_all_text()
    assert len(list(chart.path.glob("images/memory/*"))) == 6
    assert dict(Image.open(chart.path / "images/memory/a.jpeg").getexif()) == {0x0112: 6}
    assert (chart.path / "images/memory/plain.gif").read_bytes() == PIXEL


def test_pages_made_by_workers_keep_their_text_and_their_images(repo, monkeypatch):
    monkeypatch.setattr("site_plugin.chart.parallel._MIN_PAGES_PER_PROCESS", 2)
    monkeypatch.setattr("threading.active_count", lambda: 1)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1, 2}, raising=False)
    notes = {f"memory/n{number}.md": f"Note {number}. ![](n{number}.gif)" for number in range(7)}
    chart = Chart(repo.commit_files(ORDERS | notes | {path.replace(".md", ".gif"): PIXEL for path in notes}))
    assert all(text[:7] in chart.read_page(f"files/{path}.html").text for path, text in notes.items())
    assert len(list(chart.path.glob("images/memory/*"))) == 7


def test_contents_rendered_before_the_findings_give_the_same_chart(repo, monkeypatch):
    notes = {"memory/a.md": "One.\n\n[Gone](gone.md)\n", "memory/b.md": "![](b.gif)\n", "memory/b.gif": PIXEL}
    expected_text = Chart(repo.commit_files(ORDERS | notes)).read_all_text()
    monkeypatch.setattr("site_plugin.chart.parallel.RenderPool.cancel_queued_batches", lambda _: None)
    chart = Chart(repo)
    assert chart.read_all_text() == expected_text
    assert "L3" in chart.read_page("files/memory/a.md.html").ids


@pytest.mark.parametrize("definition", ["[ref]: a.md", "> [ref]:\n> a.md", "[^1]: Note\n\n[Ref]: a.md"])
def test_embedded_section_uses_link_definition_outside_it(repo, definition):
    notes = {"memory/a.md": "![[b#One]]\n", "memory/b.md": f"## One\n\nSee [it][ref].\n\n## Two\n\n{definition}\n"}
    assert 'a.md.html">it</a>' in Chart(repo.commit_files(ORDERS | notes)).read_page("files/memory/a.md.html").html
