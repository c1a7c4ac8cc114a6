"""`memlint site serve` renders on request, and shows what a build would."""

import re
from datetime import date

import pytest
from playwright.sync_api import expect

import memlint
from site_plugin.bundle.preview import Preview
from tests.site.test_command import start_server
from tests.support.charts import ORDERS, PIXEL, Chart
from tests.support.fake_host import run_search

NOTES = ORDERS | {
    "memory/a.md": "# A\n\nSee [[b]]. #seal\n",
    "memory/b.md": "# B\n\n![floe](floe.gif)\n",
    "memory/c.md": "# C\n\nSee [[b]] and [[a]].\n",
    "memory/floe.gif": PIXEL,
    "memory/diary.md": "---\nprivate: true\n---\n# Diary\n",
}


def extract_body(html):
    return re.search(rb"<body>.*</main>", html, re.DOTALL)[0]


@pytest.mark.parametrize(
    "edited_text",
    [
        "# A\n\nNow [[c]], [[b]] and [[diary]]. #otter\n\n- [ ] Feed, due 2026-01-01\n",
        "# Renamed\n\nSee [[gone]].\n",
        "---\nprivat: true\n---\n# A\n",
    ],
)
def test_preview_after_edit_equals_a_build(repo, edited_text):
    with memlint.open_workspace(repo.commit_files(NOTES).path, today=date(2027, 1, 4)) as workspace:
        preview = Preview(workspace, repo.path.name)
        assert b"seal" in preview.read_file("files/memory/a.md.html")
        chart = Chart(repo.write_files({"memory/a.md": edited_text}))
        preview.detect_changes()
        paths = {path.relative_to(chart.path).as_posix(): path for path in chart.path.rglob("*.html")}
        del paths["404.html"]
        for address, path in paths.items():
            assert extract_body(preview.read_file(address)) == extract_body(path.read_bytes()), address
        assert (preview.read_file("files/memory/a.md.html") is None) == ("privat" in edited_text)
        assert preview.read_file("files/memory/diary.md.html") is None


def test_open_tab_shows_an_edit_and_an_error(repo, browser):
    with start_server(repo.commit_files(NOTES), range(24120, 24130)) as (port, _), browser.new_page() as page:
        page.goto(f"http://127.0.0.1:{port}/files/memory/b.md.html")
        expect(page.get_by_alt_text("floe")).to_have_js_property("naturalWidth", 1)
        repo.write_files({"memory/b.md": "# B\n\nKelp.\n"})
        expect(page.locator("article")).to_contain_text("Kelp.")
        assert run_search(page, "kelp") == ["B"]
        repo.write_files({"memlint.toml": "["})
        expect(page.locator("h1")).to_have_text("The chart cannot be built")
        repo.write_files({"memlint.toml": ""})
        expect(page.locator("h1")).to_have_text("B")
