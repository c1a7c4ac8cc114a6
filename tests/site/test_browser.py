"""The chart in Chromium, at the size of a phone, served under a prefix as GitHub Pages serves it."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.charts import ORDERS, Chart

LOOPS = {
    "memlint.toml": 'timezone = "America/New_York"\n',
    "open-loops.md": "# Loops\n\n## Open\n\n- [ ] L1 Renew the permit, due 2027-01-20\n",
    "docs/NOW.md": "# Now\n\nLast updated: 2027-01-04\n",
}


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a page of the test's chart. Any console error or request for another host fails the test."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "out"))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    base, errors = f"http://127.0.0.1:{server.server_port}/chart/", []

    def reject_request(route):
        errors.append(route.request.url)
        route.abort()

    def load_page(address="index.html", now="2027-01-04T17:00:00Z", **options):
        page = browser.new_page(viewport={"width": 390, "height": 844}, timezone_id="Asia/Seoul", **options)
        page.route(lambda url: not url.startswith(base), reject_request)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        if options.get("java_script_enabled", True):
            page.clock.set_fixed_time(now)
        page.goto(base + address)
        return page

    yield load_page
    for context in browser.contexts:
        context.close()
    server.shutdown()
    server.server_close()
    assert errors == []


def test_protocol_and_sources_link_both_ways(repo, open_page):
    Chart(repo.copy_example().commit_files())
    page = open_page()
    for name in ("Protocols", "No caffeine after noon.", "Caffeine half-life", "journal:"):
        page.get_by_role("link", name=name).first.click()
    expect(page.locator("h3:has(:target)")).to_be_in_viewport()
    page.go_back()
    page.get_by_role("link", name="No caffeine after noon.").click()
    expect(page.locator("h1")).to_have_text("No caffeine after noon.")


@pytest.mark.parametrize(
    ("now", "state", "distance"),
    [
        ("2027-01-04T17:00:00Z", "later", "in 16 days"),
        ("2027-01-06T17:00:00Z", "soon", "in 14 days"),
        ("2027-01-21T04:59:00Z", "soon", "today"),
        ("2027-01-21T05:01:00Z", "overdue", "yesterday"),
    ],
)
def test_deadline_passes_in_configured_timezone_without_rebuild(repo, open_page, now, state, distance):
    Chart(repo.commit_files(LOOPS))
    page = open_page(now=now)
    expect(page.locator("li:visible", has_text="Renew the permit")).to_have_count(1)
    expect(page.locator(f"section.{state} li:visible time")).to_have_text(distance)
    expect(page.locator(".ok")).to_be_visible(visible=state == "later")
    expect(page.locator(".counters b")).to_have_text([str(int(state == name)) for name in ("overdue", "soon", "", "")])
    banner = open_page("files/open-loops.md.html", now).get_by_text("Overdue on this page")
    expect(banner).to_be_visible(visible=state == "overdue")


def test_stale_banners_appear_without_rebuild(repo, open_page):
    Chart(repo.commit_files(LOOPS))
    expect(open_page("files/docs/NOW.md.html").locator(".banner:visible")).to_have_count(0)
    expect(open_page("files/docs/NOW.md.html", "2027-01-25T17:00:00Z").get_by_text("This page is stale")).to_be_hidden()
    banners = open_page("files/docs/NOW.md.html", "2027-01-26T17:00:00Z").locator(".banner:visible")
    expect(banners).to_contain_text(["This chart was built 22 days ago", "This page is stale"])


def test_build_time_state_shows_without_javascript(repo, open_page):
    Chart(repo.commit_files(LOOPS), today="2027-02-01")
    text = open_page(java_script_enabled=False).locator("article").inner_text()
    assert all(part in text for part in ("As of 2027-02-01", "OVERDUE", "12 days ago", "STALE", "28 days ago"))
    assert "Nothing does" not in text and "DUE SOON" not in text


def test_note_runs_no_script_and_sends_no_request_without_csp(repo, open_page):
    script = "<script>window.ran=1</script><img src=x onerror=window.ran=1>"
    note = f"""---\ntitle: "</title>{script}"\n"{script}": "{script}"\n---
{script}

<svg onload="window.ran=1"></svg><iframe src="https://outside.invalid"></iframe><style>body{{display:none}}</style>
<p style="background:url(https://outside.invalid/a)" onclick="window.ran=1">text</p></div></div></article>

[a](javascript:window.ran=1) <a href=" jav&#97;script:window.ran=1">b</a> <javascript:window.ran=1>
![c](https://outside.invalid/a.png) <img src="//outside.invalid/a.png"> ![d](a.svg) [[a|{script}]]

```"><script>window.ran=1</script>
{"wide " * 80}
```

{"|wide" * 30}|
{"|-" * 30}|

{"long" * 80}

- [ ] {script}, due 2026-01-01
"""
    drawing = '<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"/>'
    named = {"memory/<img src=x onerror=window.ran=1>.md": "[[a]]", "user_profile.json": {"rules": [{"rule": script}]}}
    chart = Chart(repo.commit_files(ORDERS | named | {"memory/a.md": note, "memory/a.svg": drawing}))
    assert list(chart.path.glob("images/**/*.svg")) == []
    for path in set(chart.path.rglob("*.html")) - {chart.path / "404.html"}:
        page = open_page(path.relative_to(chart.path).as_posix(), bypass_csp=True)
        assert page.evaluate("window.ran") is None
        assert (
            page.locator("article :is(script, iframe, style, [onclick], [href*='script:' i], .text svg)").count() == 0
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        expect(page.locator("article > .page-footer")).to_be_visible()
        page.close()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_a_phone_and_has_no_serious_axe_violation(repo, open_page, scheme):
    note = """# All kinds

[[gone]] [a](gone.md) and `code`

> [!warning] Mind
> the gap

> [!tip]+ Folded
> text

![[hosting]]

- [ ] Late, due 2026-01-01
- [x] Done

```python
def f(): return "a", 1  # why
```
"""
    differing = {"journal/2026-12-24.md": "### 09:00 | Dashboard\n[sleep.quality] 2\n[caffeine] tea\n"}
    chart = Chart(repo.copy_example().commit_files({"memory/kinds.md": note} | differing))
    views = [path.relative_to(chart.path).as_posix() for path in chart.path.glob("*/index.html")]
    assert len(views) == 10
    pages = ["index.html", "more.html", "404.html", "protocols/no-caffeine-after-noon.html", "files/state.json.html"]
    pages += ["mechanisms/mech.nutrition.caffeine_half_life.html", "files/memory/kinds.md.html"]
    pages += ["files/journal/2027-01-03.md.html", "files/journal/2026-12-24.md.html"]
    # The worker would fetch each file a second time, which only slows this down.
    page, axe, violations = open_page(color_scheme=scheme, service_workers="block"), Axe(), []
    base = page.url.removesuffix("index.html")
    for address in views + pages:
        page.goto(base + address)
        page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, address
        serious = [
            violation
            for violation in axe.run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
        violations += [f"{address}: {violation['id']}: {violation['nodes'][0]['html']}" for violation in serious]
    assert not violations, "\n".join(violations)
