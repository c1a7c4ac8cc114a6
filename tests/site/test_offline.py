"""Installing the chart, reading it with no network, and seeing a redeploy."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.charts import ORDERS
from tests.support.fake_host import (
    PASSPHRASE,
    assert_accessible,
    open_address,
    read_cache_storage,
    run_search,
    unlock_site,
    wait_until_cached,
    wait_until_fully_cached,
)

NOTES = ORDERS | {"memory/walrus.md": "# Walrus\n\nTusks.\n", "memory/otter.md": "# Otter\n"}
WALRUS = "files/memory/walrus.md.html"


@pytest.mark.parametrize("passphrase", [None, PASSPHRASE], ids=["open", "locked"])
def test_chart_is_installable(repo, host, mobile_page, passphrase):
    host.deploy_chart(repo.commit_files(NOTES), passphrase)
    mobile_page.goto(host.url)
    cdp_session = mobile_page.context.new_cdp_session(mobile_page)
    manifest = cdp_session.send("Page.getAppManifest")
    assert (manifest["errors"], manifest["manifest"]["scope"]) == ([], host.url)
    installability_errors = {
        error["errorId"] for error in cdp_session.send("Page.getInstallabilityErrors")["installabilityErrors"]
    }
    assert installability_errors <= {"in-incognito"}


def test_visited_pages_open_offline(repo, host, mobile_page):
    host.deploy_chart(repo.commit_files(NOTES))
    mobile_page.goto(host.url)
    wait_until_fully_cached(mobile_page)
    mobile_page.goto(host.url + WALRUS)
    wait_until_cached(mobile_page, WALRUS)
    host.is_online = False
    mobile_page.reload()
    expect(mobile_page.locator("h1")).to_have_text("Walrus")
    mobile_page.goto(host.url + "files/memory/otter.md.html")
    expect(mobile_page.locator("h1")).to_have_text("You are offline")
    mobile_page.get_by_role("link", name="home page").click()
    expect(mobile_page.get_by_role("button", name="Search")).to_be_visible()


def test_redeploy_shows_immediately(repo, host, mobile_page):
    host.deploy_chart(repo.commit_files(NOTES))
    mobile_page.goto(host.url + WALRUS)
    wait_until_cached(mobile_page, WALRUS)
    assert run_search(mobile_page, "tusks") == ["Walrus"]
    host.deploy_chart(repo.commit_files({"memory/walrus.md": "# Walrus\n\nWhiskers.\n"}))
    mobile_page.goto(host.url + WALRUS)
    expect(mobile_page.locator("article")).to_contain_text("Whiskers")
    assert (run_search(mobile_page, "whiskers"), run_search(mobile_page, "tusks")) == (["Walrus"], [])


def test_locking_chart_clears_plaintext_cache(repo, host, mobile_page):
    host.deploy_chart(repo.commit_files(NOTES))
    mobile_page.goto(host.url + WALRUS)
    wait_until_cached(mobile_page, WALRUS)
    assert "Tusks" in read_cache_storage(mobile_page)
    host.deploy_chart(repo, PASSPHRASE)
    mobile_page.goto(host.url)
    unlock_site(mobile_page)
    expect(mobile_page.get_by_role("button", name="Search")).to_be_visible()
    assert "Tusks" not in read_cache_storage(mobile_page)


def keep_everything(page):
    page.get_by_label("Keep everything offline").check()
    expect(page.get_by_text("Keep everything offline (saved)")).to_be_visible()


@pytest.mark.parametrize("passphrase", [None, PASSPHRASE], ids=["open", "locked"])
def test_copy_survives_interrupted_update_without_withdrawn_note(repo, host, sized_page, passphrase):
    host.deploy_chart(repo.commit_files(NOTES), passphrase)
    open_address(sized_page, host, WALRUS, passphrase)
    keep_everything(sized_page)
    host.reachable_paths = re.compile(r"build-id.txt|files.json|locked/index.json|/(map|files).bin")
    host.deploy_chart(repo.commit_files({"memory/seal.md": "# Seal\n"}), passphrase)
    sized_page.evaluate("dispatchEvent(new Event('online'))")
    expect(sized_page.get_by_text("not all saved yet")).to_be_visible()
    assert run_search(sized_page, "tusks") == ["Walrus"]
    host.deploy_chart(repo.commit_files({"memory/walrus.md": "---\nprivate: true\n---\nTusks.\n"}), passphrase)
    sized_page.evaluate("dispatchEvent(new Event('online'))")
    expect(sized_page.locator("body")).not_to_contain_text("Tusks")
    host.is_online = False
    open_address(sized_page, host, WALRUS, passphrase)
    expect(sized_page.locator("h1")).to_have_text("No such page" if passphrase else "You are offline")
    open_address(sized_page, host, "files/memory/otter.md.html", passphrase)
    expect(sized_page.locator("h1")).to_have_text("Otter")
    assert run_search(sized_page, "tusks") == []
    assert "Tusks" not in read_cache_storage(sized_page)
    host.is_online, host.reachable_paths = True, None
    sized_page.evaluate("dispatchEvent(new Event('online'))")
    expect(sized_page.get_by_text("Keep everything offline (saved)")).to_be_visible()
    host.is_online = False
    assert run_search(sized_page, "seal") == ["Seal"]


@pytest.mark.parametrize("passphrase", [None, PASSPHRASE], ids=["open", "locked"])
def test_prefetched_pages_open_on_stalled_link_and_tab_notices_new_build(repo, host, sized_page, passphrase):
    host.uses_real_fallback_timeout = True
    host.deploy_chart(repo.commit_files(NOTES | {"docs/NOW.md": "# Now\n\nKelp.\n"}), passphrase)
    open_address(sized_page, host, "index.html", passphrase)
    prefetched = [*host.directory.glob("locked/*/*.bin"), *host.directory.glob("search/*/*")]
    wait_until_cached(sized_page, "assets/offline.js", *(path.name for path in prefetched))
    host.is_responsive.clear()
    open_address(sized_page, host, "files/docs/NOW.md.html", passphrase)
    expect(sized_page.locator("article")).to_contain_text("Kelp")
    assert run_search(sized_page, "tusks") == ["Walrus"]
    sized_page.keyboard.press("Escape")
    host.deploy_chart(repo.commit_files({"docs/NOW.md": "# Now\n\nUrchins.\n"}), passphrase)
    host.is_responsive.set()
    sized_page.evaluate("dispatchEvent(new Event('online'))")
    expect(sized_page.get_by_text("There is a newer build.")).to_be_visible()
    assert_accessible(sized_page)
    sized_page.get_by_role("button", name="Show it").click()
    expect(sized_page.locator("article")).to_contain_text("Urchins")


@pytest.mark.parametrize("passphrase", [None, PASSPHRASE], ids=["open", "locked"])
def test_host_error_is_not_reported_as_offline_and_404_leads_home(repo, host, mobile_page, passphrase):
    large_notes = {f"memory/{name}.md": "# Large\n\n" + "word " * 39_000 for name in "abcde"}
    host.deploy_chart(repo.commit_files(NOTES | large_notes), passphrase)
    host.expected_statuses = [404, 503]
    mobile_page.goto(host.url + "files/no/such.md.html")
    expect(mobile_page.get_by_role("link", name="home page")).to_have_attribute("href", host.url)
    open_address(mobile_page, host, "index.html", passphrase)
    wait_until_fully_cached(mobile_page)
    host.error_status = 503
    mobile_page.goto(host.url + ("#/" if passphrase else "") + "files/memory/c.md.html")
    expect(mobile_page.locator("body")).to_contain_text("503")
