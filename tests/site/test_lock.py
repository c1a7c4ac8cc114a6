"""The locked chart in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.charts import ORDERS, PIXEL
from tests.support.fake_host import PASSPHRASE, read_cache_storage, run_search, unlock_site, wait_until_fully_cached

FILLER = "Filler.\n\n" * 60
NOTES = ORDERS | {
    "memory/walrus.md": f"# Walrus\n\nTusks. ![a floe](floe.gif)\n\n{FILLER}[the end](otter.md#결정)\n",
    "memory/otter.md": f"# Otter\n\n{FILLER}## 결정\n\n{FILLER}",
    "memory/floe.gif": PIXEL,
}
WALRUS = "#/files/memory/walrus.md.html"
COUNT_STORED_ITEMS = "async () => (await indexedDB.databases()).length + localStorage.length + sessionStorage.length"


def test_deep_link_opens_and_reloads_without_reaching_host(repo, host, mobile_page):
    host.deploy_chart(repo.commit_files(NOTES), PASSPHRASE)
    mobile_page.goto(host.url + WALRUS)
    expect(mobile_page.get_by_label("Passphrase")).to_have_attribute("autocomplete", "current-password")
    unlock_site(mobile_page, "not the passphrase")
    expect(mobile_page.get_by_role("alert")).to_have_text("That passphrase is wrong.")
    unlock_site(mobile_page)
    expect(mobile_page.locator("h1")).to_have_text("Walrus")
    expect(mobile_page.get_by_alt_text("a floe")).to_have_js_property("naturalWidth", 1)
    mobile_page.get_by_role("link", name="the end").click()
    expect(mobile_page.locator("h2:target")).to_be_in_viewport()
    mobile_page.go_back()
    expect(mobile_page.get_by_role("link", name="the end")).to_be_in_viewport()
    mobile_page.go_forward()
    mobile_page.reload()
    unlock_site(mobile_page)
    expect(mobile_page.locator("h2:target")).to_be_in_viewport()
    assert mobile_page.evaluate(COUNT_STORED_ITEMS) == 0
    visible_text = (" ".join(host.requested_paths) + read_cache_storage(mobile_page)).lower()
    assert [word for word in ("walrus", "otter", "floe", "tusks", PASSPHRASE[:9]) if word in visible_text] == []
    mobile_page.goto(host.url + "#/files/gone.html")
    expect(mobile_page.locator("h1")).to_have_text("No such page")


def test_stored_key_unlocks_offline_until_locked(repo, host, mobile_page):
    host.deploy_chart(repo.commit_files(NOTES), PASSPHRASE)
    mobile_page.goto(host.url + WALRUS)
    unlock_site(mobile_page, remember=True)
    expect(mobile_page.get_by_alt_text("a floe")).to_have_js_property("naturalWidth", 1)
    wait_until_fully_cached(mobile_page)
    host.is_online = False
    mobile_page.reload()
    expect(mobile_page.locator("h1")).to_have_text("Walrus")
    mobile_page.get_by_role("button", name="Lock", exact=True).click()
    expect(mobile_page.locator("h1")).to_have_text("This chart is locked")
    assert mobile_page.evaluate(COUNT_STORED_ITEMS) == 0


@pytest.mark.parametrize("remember", [False, True])
def test_lock_button_locks_every_open_tab(repo, host, mobile_page, remember):
    host.deploy_chart(repo.commit_files(NOTES), PASSPHRASE)
    other_tab = mobile_page.context.new_page()
    for tab in (other_tab, mobile_page):
        tab.goto(host.url + WALRUS)
        unlock_site(tab, remember=remember and tab is mobile_page)
        expect(tab.locator("h1")).to_have_text("Walrus")
    mobile_page.get_by_role("button", name="Lock", exact=True).click()
    for tab in (other_tab, mobile_page):
        expect(tab.get_by_role("button", name="Unlock", exact=True)).to_be_enabled()
        assert "Tusks" not in tab.content()
        assert tab.evaluate(COUNT_STORED_ITEMS) == 0


def test_redeploy_updates_pages_and_prompts_for_new_passphrase(repo, host, mobile_page):
    host.expected_statuses.append(404)  # A deployment may delete chunks that are still being fetched ahead.
    host.deploy_chart(repo.commit_files(NOTES), PASSPHRASE)
    mobile_page.goto(host.url + WALRUS)
    unlock_site(mobile_page, remember=True)
    expect(mobile_page.locator("h1")).to_have_text("Walrus")
    host.deploy_chart(repo.commit_files({"memory/otter.md": "# Sea otter\n\nKelp.\n"}), PASSPHRASE)
    assert run_search(mobile_page, "kelp") == ["Sea otter"]
    mobile_page.locator("dialog a").click()
    expect(mobile_page.locator("h1")).to_have_text("Sea otter")
    host.deploy_chart(repo, new_passphrase := PASSPHRASE[::-1])
    mobile_page.get_by_role("link", name="Files").first.click()
    expect(mobile_page.get_by_role("alert")).to_contain_text("The passphrase has changed")
    assert mobile_page.evaluate(COUNT_STORED_ITEMS) == 0
    unlock_site(mobile_page)
    expect(mobile_page.get_by_role("alert")).to_have_text("That passphrase is wrong.")
    unlock_site(mobile_page, new_passphrase)
    expect(mobile_page.get_by_role("link", name="Orders").first).to_be_visible()


def test_banners_follow_the_clock_under_the_lock(repo, host, mobile_page):
    host.deploy_chart(
        repo.commit_files({"open-loops.md": "# Loops\n\n## Open\n\n- [ ] Renew, due 2027-01-20\n"}), PASSPHRASE
    )
    mobile_page.clock.set_fixed_time("2027-01-26T12:00:00Z")
    mobile_page.goto(host.url)
    unlock_site(mobile_page)
    expect(mobile_page.get_by_text("This chart was built 22 days ago")).to_be_visible()
