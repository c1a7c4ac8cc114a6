"""A deleted or newly private note leaves the offline copy, open tabs and open search, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.charts import ORDERS
from tests.support.fake_host import (
    PASSPHRASE,
    read_cache_storage,
    run_search,
    unlock_site,
    wait_until_cached,
    wait_until_fully_cached,
)

NOTES = ORDERS | {"memory/walrus.md": "# Walrus\n\nTusks. See [[otter]].\n", "memory/otter.md": "# Otter\n"}
PRIVATE_NOTE = {"memory/walrus.md": "---\nprivate: true\n---\n" + NOTES["memory/walrus.md"]}
WALRUS, OTTER = "files/memory/walrus.md.html", "files/memory/otter.md.html"


def wait_until_uncached(page, text):
    for _ in range(200):
        if text not in read_cache_storage(page).lower():
            return
        page.wait_for_timeout(100)
    pytest.fail(f"{text!r} is still in the cache storage.")


@pytest.mark.parametrize("is_deleted", [False, True], ids=["private", "deleted"])
def test_withdrawn_note_leaves_offline_copy(repo, host, mobile_page, is_deleted):
    host.deploy_chart(repo.commit_files(NOTES))
    mobile_page.goto(host.url)
    wait_until_fully_cached(mobile_page)
    for address in (WALRUS, OTTER):
        mobile_page.goto(host.url + address)
        wait_until_cached(mobile_page, address)
    assert run_search(mobile_page, "tusks") == ["Walrus"]
    assert "Tusks" in read_cache_storage(mobile_page)
    if is_deleted:
        repo.run_git("rm", "memory/walrus.md")
    host.deploy_chart(repo.commit_files({} if is_deleted else PRIVATE_NOTE))
    mobile_page.goto(host.url)
    wait_until_uncached(mobile_page, "walrus")
    wait_until_cached(mobile_page, OTTER)
    wait_until_fully_cached(mobile_page)
    host.is_online = False
    mobile_page.goto(host.url + WALRUS)
    expect(mobile_page.locator("h1")).to_have_text("You are offline")
    mobile_page.goto(host.url + OTTER)
    expect(mobile_page.locator("h1")).to_have_text("Otter")
    assert "walrus" not in (mobile_page.content() + read_cache_storage(mobile_page)).lower()


@pytest.mark.parametrize("passphrase", [None, PASSPHRASE], ids=["open", "locked"])
def test_withdrawn_note_leaves_other_tab_and_its_search(repo, host, mobile_page, passphrase):
    host.deploy_chart(repo.commit_files(NOTES), passphrase)
    mobile_page.goto(host.url + ("#/" if passphrase else "") + WALRUS)
    if passphrase:
        unlock_site(mobile_page)
    wait_until_cached(mobile_page, "index.html" if passphrase else WALRUS)
    assert run_search(mobile_page, "tusks") == ["Walrus"]
    outdated_edition = next(host.directory.glob("locked/*/" if passphrase else "search/*/")).name
    host.deploy_chart(repo.commit_files(PRIVATE_NOTE), passphrase)
    mobile_page.context.new_page().goto(host.url)
    expect(mobile_page.locator("body")).not_to_contain_text("Tusks")
    expect(mobile_page.locator("h1")).to_have_text("No such page" if passphrase else "No longer published")
    wait_until_uncached(mobile_page, outdated_edition)
    assert run_search(mobile_page, "tusks ") == []
