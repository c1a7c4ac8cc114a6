"""Reading a vault in Chromium: its notes, its navigation and its findings, at two widths, open and locked."""

import json
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.charts import ORDERS, PIXEL, Chart
from tests.support.fake_host import PASSPHRASE, unlock_site

FILLER = "Filler.\n\n" * 40
TOUR = f"""---
tags: [baking/bread]
related: "[[gone-in-front-matter]]"
---
# Tour

It costs $5 or $6, and $e^x$ is ==marked==.^[An aside.] See [[Banana bread]] and [the paper](paper.pdf). #sweet

$$\\frac{{a}}{{b}}{" + x" * 60}$$

```mermaid
flowchart LR
  A[Mix] --> B[Bake]
```

```mermaid
flowchart LR
  A[Mix -->
```

![[dot.gif|120]]

- [/] Started

> [!bug] Mind
> the gap

> [!faq]- Folded
> text

## Table

{"|column" * 30}|
{"|-" * 30}|
|first|
|[[gone-in-table]]|

## Long block

{"A line.\n" * 60}It names [[gone-in-block]].
Another line.

{FILLER}## Code

```python
text = '''first
token = "ghp_{"aB3dE9" * 6}"
last'''
```

{FILLER}"""
RULES = [{"rule": "Walk."}, {"rule": "Run.", "why_brief": "It helps.", "mechanism_ref": "mech.sleep.gone"}]
PROFILE = json.dumps({"rules": RULES}, indent=2)
VAULT = ORDERS | {
    "memlint.toml": '[site]\nattachments = ["memory/*.pdf"]\n',
    "memory/tour.md": TOUR,
    "memory/Banana bread.md": "# Ingredients\n\nRipe bananas.\n# Method\nMash. Then take the [[tour]] slowly. Eat.\n",
    "memory/Week 10.md": "Ten.\n",
    "memory/week 2.md": "Two.\n",
    "memory/dot.gif": PIXEL,
    "memory/paper.pdf": b"%PDF-1.4 paper",
    "user_profile.json": PROFILE,
}
MARKED_TEXT = """() => [...document.querySelectorAll("article *")]
    .filter((element) => getComputedStyle(element).boxShadow.includes("-7px")).map((element) => element.textContent)"""


def assert_accessible(page):
    violations = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
    assert [(violation["id"], violation["nodes"][0]["html"]) for violation in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def check_note(page):
    expect(page.locator("math")).to_have_count(2)
    expect(page.locator(".text")).to_contain_text("It costs $5 or $6")
    expect(page.locator(".text mark")).to_have_text("marked")
    expect(page.locator(".footnotes")).to_contain_text("An aside.")
    expect(page.get_by_alt_text("Diagram")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("pre:has(+ .render-error)")).to_contain_text("A[Mix -->")
    expect(page.locator(".render-error")).to_contain_text("Unterminated node label")
    expect(page.get_by_alt_text("dot.gif")).to_have_js_property("clientWidth", 120)
    expect(page.get_by_label("In progress")).to_be_visible()
    icons = "titles => new Set(titles.map((title) => getComputedStyle(title, '::before').maskImage)).size"
    assert page.locator(".callout-title").evaluate_all(icons) == 2
    expect(page.locator(".scroll:has(table) + .scroll-hint")).to_be_visible()
    expect(page.locator(".backlinks small")).to_have_text("Then take the tour slowly.")
    assert_accessible(page)


def check_navigation(page, is_desktop):
    if not is_desktop:
        page.get_by_role("button", name="Outline").click()
    page.get_by_role("navigation", name="Outline").get_by_role("link", name="Code").click()
    expect(page.locator("h2:target")).to_be_in_viewport()
    expect(page.locator(".outline")).to_be_visible(visible=is_desktop)
    expect(page.get_by_role("button", name="Search")).to_be_in_viewport()
    expect(page.locator(".tabs a:visible")).to_have_count(page.locator(".tabs a").count() - 1 if is_desktop else 5)
    page.get_by_role("link", name="#baking/bread").click()
    expect(page.locator(".rows a")).to_contain_text(["Tour"])
    page.go_back()
    page.get_by_role("navigation", name="Neighbors").get_by_role("link", name="Banana bread").click()
    expect(page.locator("article > h1")).to_have_text("Banana bread")
    page.get_by_role("link", name="memory", exact=True).click()
    expect(page.locator(".rows a")).to_contain_text(["Banana bread", "Tour", "week 2", "Week 10"])
    page.get_by_label("Filter").fill("WEEK 1")
    expect(page.locator(".rows a")).to_have_text(["Week 10"])


def check_desktop(page):
    page.get_by_role("navigation", name="File tree").get_by_role("link", name="Tour").click()
    page.locator(".text").get_by_role("link", name="Banana bread").hover()
    expect(page.locator(".preview")).to_contain_text("Ripe bananas.")
    page.keyboard.press("Escape")
    expect(page.locator(".preview")).to_have_count(0)
    expect(page.locator(".file-tree [aria-current]")).to_have_text("Tour")
    for key in ("t", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".file-tree [aria-current]")).to_have_text("week 2")
    page.keyboard.type("gf")
    expect(page.locator("h1")).to_have_text("Files")


def find_line(text, substring):
    return text[: text.index(substring)].count("\n") + 1


def check_findings(page, health_url):
    expected_marks = {
        "gone-in-front-matter": "related.*gone-in-front-matter",
        "gone-in-table": "gone-in-table",
        "gone-in-block": r"It names gone-in-block\.",
        f"tour.md:{find_line(TOUR, 'token =')}": "token = .*",
        f"user_profile.json:{find_line(PROFILE, 'mechanism_ref')}": "mechanism_ref.*mech.sleep.gone",
    }
    for finding, expected in expected_marks.items():
        page.goto(health_url)
        expect(page.locator("summary", has_text="A link leads to no file.").first).to_be_visible()
        page.locator(".collapsible").evaluate_all("elements => elements.forEach((details) => (details.open = true))")
        page.locator(".collapsible a", has_text=re.compile(finding)).first.click()
        expect(page.locator(":target")).to_be_in_viewport()
        [marked_text] = page.evaluate(MARKED_TEXT)
        assert re.fullmatch(expected, " ".join(marked_text.split()))


def check_locked_attachment(page, link):
    with page.expect_popup() as event:
        link.click()
    tab = event.value
    tab.wait_for_url(re.compile("^blob:"), wait_until="commit")
    assert tab.evaluate("[document.contentType, opener]") == ["application/pdf", None]
    page.evaluate("Object.defineProperty(navigator, 'pdfViewerEnabled', { value: false })")
    with page.expect_download() as event:
        link.click()
    assert event.value.path().read_bytes() == b"%PDF-1.4 paper"
    with tab.expect_event("close"):
        page.get_by_role("button", name="Lock").click()
    expect(page.get_by_label("Passphrase")).to_be_visible()


@pytest.mark.parametrize("is_locked", [False, True], ids=["open", "locked"])
def test_vault_reads_on_a_phone_and_a_desktop(repo, host, mobile_page, is_locked):
    host.deploy_chart(repo.commit_files(VAULT), PASSPHRASE if is_locked else None)
    page, base_url = mobile_page, host.url + ("#/" if is_locked else "")
    for width, color_scheme in ((1440, "dark"), (390, "light")):
        page.set_viewport_size({"width": width, "height": 844})
        page.emulate_media(color_scheme=color_scheme)
        page.goto(f"{base_url}files/memory/tour.md.html")
        if is_locked and width == 1440:
            unlock_site(page)
        check_note(page)
        expect(page.locator("header").get_by_role("button", name="Lock")).to_have_count(int(is_locked))
        check_navigation(page, is_desktop=width == 1440)
        if width == 1440:
            check_desktop(page)
        check_findings(page, f"{base_url}health/index.html")
    page.goto(f"{base_url}files/memory/tour.md.html")
    link = page.get_by_role("link", name="the paper")
    if is_locked:
        check_locked_attachment(page, link)
        assert not re.search("tour|banana|paper", " ".join(host.requested_paths).lower())
    else:
        response = page.request.get(link.evaluate("link => link.href"))
        assert (response.headers["content-type"], response.body()) == ("application/pdf", b"%PDF-1.4 paper")


def test_tree_filter_and_previews_work_from_a_disk(repo, browser):
    notes = {f"memory/many/Note {number}.md": "Text.\n" for number in range(1, 303)}
    chart, page = Chart(repo.commit_files(VAULT | notes)), browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto((chart.path / "files/memory/tour.md.html").as_uri())
    expect(page.locator(".file-tree [aria-current]")).to_have_text("Tour")
    page.locator(".text").get_by_role("link", name="Banana bread").hover()
    expect(page.frame_locator(".preview iframe").get_by_text("Ripe bananas.")).to_be_in_viewport()
    page.goto((chart.path / "files/memory/many/index.html").as_uri())
    page.get_by_label("Filter").fill("302")
    expect(page.locator(".rows a")).to_have_text(["Note 302"])
    page.close()
