"""Search in Chromium, with and without the lock."""

import pytest
from playwright.sync_api import expect

from tests.support.charts import ORDERS
from tests.support.fake_host import PASSPHRASE, assert_accessible, open_address, run_search, unlock_site

NOTES = ORDERS | {
    "memory/수면.md": "# 수면 기록\n\n카페인은 정오 이후에 마시지 않는다. API를 바꿨다.\n",
    "memory/zh.md": "# 睡眠\n\n中午以后不喝咖啡。\n",
    "memory/walrus.md": f"# Walrus\n\nA Café on the ice. `<img src=x onerror=alert(1)>` {'long' * 60}\n",
    "memory/zoo.md": "# Zoo\n\nA wal**rus**, a walrus and an otter. <!-- narwhal --> [[walrus]]\n",
    "memory/day.md": "# Day\n\nWe met on 3 January 2027 about caffeine. The blue red kite. 잠은 충분하다.\n",
    "memory/other.md": "# Other\n\nOn 2027-03-01, 03 kites: red, then blue. 2027-01-09.\n",
    "memory/archive/kelp.md": "# Old\n\nUrchin urchin urchin urchin.\n",
    "memory/reef.md": "# Reef\n\nAn urchin. See mech.sea.kelp_cover, mech.sea.kelp_cover.\n",
    "comprehensive_memory.md": '# Why\n\n<a id="mech.sea.kelp_cover"></a>\n### Shelter\nIt hides fish.\n',
    "memory/seals.md": "---\ntags: [seal, gray-seal]\n---\n# Notes on a seal colony\n",
    "memory/diary.md": "---\nprivate: true\n---\n# Narwhal\n",
}
EXPECTED_RESULTS = {
    "카페인": ["수면 기록"],
    "정오 api": ["수면 기록"],
    "咖啡": ["睡眠"],
    "啡": ["睡眠"],
    "不喝咖啡": ["睡眠"],
    "咖茶": [],
    "walrus": ["Walrus", "Zoo"],
    "WALR otter": ["Zoo"],
    "cafe": ["Walrus"],
    "카페인을": ["수면 기록"],
    "api는": ["수면 기록"],
    "잠을": ["Day"],
    "caffiene": ["Day"],
    '"blue red"': ["Day"],
    '"red blue"': [],
    "2027-01-03": ["Day"],
    "Mar 1": ["Other"],
    "urchin": ["Reef", "Old"],
    "narwhal": [],
    "(": [],
    "constructor": [],
    "onerror": ["Walrus"],
}


@pytest.mark.parametrize("passphrase", [None, PASSPHRASE], ids=["open", "locked"])
def test_search_finds_published_words_in_any_script(repo, host, mobile_page, passphrase):
    host.deploy_chart(repo.commit_files(NOTES), passphrase)
    mobile_page.goto(host.url)
    if passphrase:
        unlock_site(mobile_page)
    assert {query: run_search(mobile_page, query) for query in EXPECTED_RESULTS} == EXPECTED_RESULTS
    expect(mobile_page.locator("dialog li")).to_contain_text("<img src=x onerror=alert(1)>")
    assert run_search(mobile_page, "seal") == ["#seal", "Notes on a seal colony", "#gray-seal"]
    assert run_search(mobile_page, "mech.sea.kelp_cover")[0] == "Shelter"
    run_search(mobile_page, "카페인")
    expect(mobile_page.locator("dialog mark")).to_have_text("카페인")
    mobile_page.locator("dialog a").click()
    expect(mobile_page.locator("h1")).to_have_text("수면 기록")


@pytest.mark.parametrize("passphrase", [None, PASSPHRASE], ids=["open", "locked"])
def test_result_lands_on_marked_passage_and_back_keeps_query(repo, host, sized_page, passphrase):
    filler = "Nothing to see in this paragraph.\n\n" * 300
    note = f"# Long\n\nA walrus.\n\n{filler}> [!tip]- Folded\n> The walrus eats clams.\n\n{filler}"
    host.deploy_chart(repo.commit_files(ORDERS | {"memory/long.md": note}), passphrase)
    open_address(sized_page, host, "index.html", passphrase)
    assert run_search(sized_page, "clams walrus") == ["Long"]
    expect(sized_page.locator("dialog mark")).to_have_text(["walrus", "clams"])
    assert_accessible(sized_page)
    sized_page.locator("dialog a").click()
    expect(sized_page.locator("article mark", has_text="clams")).to_be_in_viewport()
    if passphrase:
        assert "clams" not in sized_page.evaluate("JSON.stringify([location.href, history.state, sessionStorage])")
    sized_page.go_back()
    expect(sized_page.get_by_role("searchbox")).to_have_value("clams walrus")
    expect(sized_page.locator("dialog strong")).to_have_text("Long")


def test_search_fetches_only_what_a_query_needs(repo, host, mobile_page):
    words = (" ".join(f"w{note}x{word}" for word in range(200)) for note in range(60))
    notes = {f"memory/n{number}.md": f"# Note {number}\n\ncommon {text}\n" for number, text in enumerate(words)}
    host.deploy_chart(repo.commit_files(ORDERS | notes))
    mobile_page.add_init_script("delete Navigator.prototype.serviceWorker")  # It would fetch the index ahead.
    mobile_page.goto(host.url)
    mobile_page.get_by_role("button", name="Search").click()
    assert [path for path in host.requested_paths if "/search/" in path] == []
    assert run_search(mobile_page, "w59x199") == ["Note 59"]
    assert (
        len({path for path in host.requested_paths if "/search/" in path})
        == 3
        < len([*host.directory.rglob("terms-*")])
    )
    assert len(run_search(mobile_page, "common")) == 10
    mobile_page.get_by_role("button", name="More").click()
    expect(mobile_page.locator("dialog li")).to_have_count(20)
    expect(mobile_page.get_by_role("status")).to_have_text("60 pages")
