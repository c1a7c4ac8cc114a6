"""The forms of a locked chart in Chromium at 390 px, against a fake of GitHub's API on the loopback interface."""

import json
import threading
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.support.fake_contents_api import REPOSITORY, TOKEN, FakeContentsApi
from tests.support.fake_host import PASSPHRASE, assert_accessible, unlock_site, wait_until_fully_cached
from tests.support.repos import build_token, run_memlint

# The workflow and the browser read the real clock.
DATE = datetime.now(UTC).date()
NEW_PASSPHRASE = "w3kp-7hzd-q9xm-b2tv-r6gc"
RULE = {"topic": "sleep", "rule": "Nap after lunch.", "source": "user_interaction", "confidence": 0.3}
READ_STORAGE = """async () => {
    const waitFor = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await waitFor(indexedDB.open(`memlint actions ${new URL(".", location)}`));
    const decodeBuffer = (_, value) => (value instanceof ArrayBuffer ? new TextDecoder().decode(value) : value);
    const readStore = (name) => waitFor(database.transaction(name).objectStore(name).getAll());
    return JSON.stringify([await readStore("outbox"), await readStore("credentials")], decodeBuffer);
}"""


@pytest.fixture
def api(tmp_path, repo):
    with FakeContentsApi(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        site_table = f'[site]\nforms = true\nrepository = "{REPOSITORY}"\napi_url = "{server.url}"\n'
        repo.write_files(
            {
                "CLAUDE.md": "# Orders\n",
                "memlint.toml": f'timezone = "UTC"\n{site_table}',
                "open-loops.md": "# Open loops\n\n## Open\n\n- [ ] L1 Build a native app\n\n## Closed\n",
                "user_profile.json": {"schema_version": "1.1", "user_id": "owner", "name": "Owner", "rules": [RULE]},
            }
        )
        assert repo.run_memlint("log", "caffeine", "07:30 95mg coffee", today=DATE - timedelta(1)).code == 0
        assert repo.run_memlint("plan", "walk 07:00-07:30", "deep_work", today=DATE).code == 0
        repo.commit_files().run_git("push", server.remote.path, "main")
        yield server
        server.shutdown()


class Phone:
    def __init__(self, page, host, api):
        self.page, self.host, self.api = page, host, api
        self.status, self.dialog = page.locator(".action-status"), page.locator(".action-dialog")

    def deploy_chart(self, passphrase=PASSPHRASE):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MEMLINT_PASSPHRASE", passphrase)
            run = run_memlint(
                "site", "build", "--lock", "--out", self.host.directory, "-C", self.api.create_clone().path
            )
        assert run.code == 0, run.err

    def open_chart(self, passphrase=PASSPHRASE, remember=False):
        self.page.goto("about:blank")
        self.page.goto(self.host.url)
        unlock_site(self.page, passphrase, remember)
        expect(self.page.locator(".open-capture")).to_be_visible()

    def tap_button(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def open_tab(self, name):
        self.page.locator(".tabs").get_by_role("link", name=name).click()

    def save_form(self):
        self.tap_button("Save")
        expect(self.dialog).to_have_count(0)

    def capture_text(self, text):
        self.tap_button("Capture")
        self.page.keyboard.insert_text(text)
        self.save_form()

    def enter_token(self, token=TOKEN):
        self.tap_button("Token and pending actions")
        self.dialog.get_by_label("Token", exact=True).fill(token)
        self.tap_button("Save the token")
        expect(self.dialog.get_by_label("Token", exact=True)).to_have_value("")
        self.tap_button("Close")

    def wait_until_sent(self, count):
        self.tap_button("Details")
        expect(self.dialog.get_by_text("Sent. It is pending")).to_have_count(count)
        self.tap_button("Close")

    def apply_captures(self):
        assert self.api.run_workflow() == 0
        return self.api.create_clone().read_file("memory/capture-log.md")


@pytest.fixture
def create_phone(browser, host, api):
    contexts, errors = [], []

    def check_request(request):
        if not request.url.startswith((host.url, api.url, "blob:", "data:")):
            errors.append(request.url)

    def create_device():
        contexts.append(context := browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True))
        context.on("request", check_request)
        context.on("weberror", lambda error: errors.append(error.error.message))
        return Phone(context.new_page(), host, api)

    yield create_device
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def phone(create_phone):
    (device := create_phone()).deploy_chart()
    device.open_chart()
    return device


def test_whole_day_reaches_the_rebuilt_chart(phone, api):
    page = phone.page
    phone.enter_token()
    phone.open_tab("Today")
    page.get_by_role("checkbox", name="Walk").dblclick()
    expect(page.locator("[data-plan]")).to_contain_text("Pending")
    phone.wait_until_sent(1)
    phone.open_tab("Home")
    expect(page.locator("h1")).to_have_text("What needs you")
    page.context.set_offline(True)
    phone.tap_button("Log coffee")
    phone.save_form()
    expect(phone.status).to_contain_text("95mg coffee · No connection")
    stored_text = page.evaluate(READ_STORAGE)
    assert (len(api.created_paths), "coffee" in stored_text, TOKEN in stored_text) == (1, False, False)
    page.context.set_offline(False)
    phone.tap_button("Decide: Nap after lunch.")
    phone.save_form()
    phone.open_tab("Loops")
    phone.tap_button("Update: L1 Build a native app")
    page.get_by_role("radio", name="Reject").check()
    page.get_by_label("Reason").fill("the site is enough")
    phone.save_form()
    expect(page.get_by_role("button", name="Pending: L1")).to_be_disabled()
    phone.capture_text("Short walks clear my head. 산책")
    phone.wait_until_sent(5)

    assert "산책" in phone.apply_captures()
    phone.deploy_chart()
    phone.open_chart()
    expect(phone.status).to_be_hidden()
    expect(page.get_by_text("Waiting for your approval")).to_have_count(0)
    phone.open_tab("Today")
    expect(page.get_by_role("checkbox", name="Walk")).to_be_checked()
    expect(page.locator("[data-facts] li")).to_contain_text(["95mg coffee"])
    phone.open_tab("Loops")
    expect(page.locator("h2:text('Rejected') + ul")).to_contain_text("the site is enough")
    phone.open_tab("Protocols")
    expect(page.get_by_role("button", name="Review: Nap after lunch.")).to_be_visible()
    final = api.create_clone()
    assert final.run_memlint("check", today=DATE).code == 0
    days = json.loads(final.run_memlint("integrity", "--format", "json", today=DATE + timedelta(1)).out)["days"]
    assert [day["status"] for day in days if day["date"] == str(DATE)] == ["matched"]


def test_interruption_at_each_step_gives_one_entry(phone, api):
    phone.capture_text("Closed before sending.")
    phone.open_chart()
    api.faults = ["drop request", "drop reply"]
    phone.enter_token()
    phone.wait_until_sent(1)
    # The reply is lost, and the request is applied and deleted before the retry.
    api.faults = ["drop reply", *[(404, "Not Found")] * 9]
    phone.tap_button("Capture")
    phone.page.keyboard.insert_text("Applied before the retry.")
    phone.page.get_by_role("button", name="Save").dblclick()
    expect(phone.status).to_contain_text("no access")
    for hook in ("pre-commit", "pre-push"):
        assert api.run_workflow({hook: "kill -KILL 0"}) != 0
    assert api.run_workflow() == 0
    api.faults = []
    phone.open_chart()
    phone.wait_until_sent(2)
    captures = phone.apply_captures()
    assert (len(api.created_paths), captures.count("Closed before"), captures.count("Applied before")) == (3, 1, 1)


def test_chart_opens_and_queues_with_no_connection(phone, host, api):
    wait_until_fully_cached(phone.page)
    phone.open_tab("Today")
    expect(phone.page.get_by_role("checkbox", name="Walk")).to_be_visible()
    host.is_online = False
    phone.open_chart()
    phone.capture_text("Written in a tunnel.")
    expect(phone.status).to_contain_text("1 pending")


def test_token_does_not_follow_a_changed_config(phone, api):
    phone.enter_token()
    clone = api.create_clone()
    clone.commit_files({"memlint.toml": clone.read_file("memlint.toml").replace(REPOSITORY, "owner/other")}).run_git(
        "push"
    )
    phone.deploy_chart()
    phone.open_chart()
    phone.capture_text("Not for that repo.")
    expect(phone.status).to_contain_text("Sending needs a token")


def test_refusals_say_what_to_do_and_lose_nothing(phone, api):
    phone.enter_token(build_token("github_pat_", 82, seed=2))
    phone.capture_text("Kept through every refusal.")
    expect(phone.status).to_contain_text("The token has expired")
    api.faults = [(409, "Repository rule violations found\n\nChanges must be made through a pull request.")]
    phone.enter_token()
    phone.tap_button("Details")
    expect(phone.dialog).to_contain_text("is protected. Let yourself")
    api.faults = [(403, "You have exceeded a secondary rate limit.", {"Retry-After": "2"})]
    phone.tap_button("Send now")
    expect(phone.dialog).to_contain_text("Sending resumes at")
    expect(phone.dialog).to_contain_text("Sent. It is pending")
    phone.tap_button("Erase the token")
    expect(phone.dialog.get_by_label("Token", exact=True)).to_be_visible()
    assert json.loads(phone.page.evaluate(READ_STORAGE))[1] == []
    assert phone.apply_captures().count("Kept through") == 1


@pytest.mark.parametrize("fault", [(403, "You have exceeded a secondary rate limit."), (422, "Validation Failed")])
def test_refusal_is_retried_with_backoff_and_then_left_to_the_user(phone, api, fault):
    phone.enter_token()
    phone.page.clock.install()
    api.faults = [fault] * 6
    phone.capture_text("Kept through the backoff.")
    phone.tap_button("Details")
    for retry_count, delay_minutes in enumerate((1, 2, 4, 8, 16)):
        expect(phone.dialog).to_contain_text("Sending resumes at")
        message = phone.dialog.get_by_text("Sending resumes at").inner_text()
        phone.page.clock.fast_forward(delay_minutes * 45_000)
        # Returning to the chart must neither send early nor count as a refusal.
        phone.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        phone.page.wait_for_timeout(200)
        assert len(api.faults) == 5 - retry_count
        phone.page.clock.fast_forward(delay_minutes * 15_000 + 2000)
        expect(phone.dialog).not_to_contain_text(message)
    expect(phone.status).to_contain_text("GitHub keeps refusing")
    assert api.faults == []
    phone.tap_button("Send now")
    expect(phone.dialog).to_contain_text("Sent. It is pending")


def test_push_protection_is_not_reported_as_branch_protection(phone, api):
    phone.enter_token()
    api.faults = [(409, "Repository rule violations found\n\nSecret detected in content\n\n")]
    phone.capture_text("Rejected by push protection.")
    expect(phone.status).to_contain_text("GitHub detected a secret")
    phone.capture_text("Queued after the rejected action.")
    phone.tap_button("Details")
    expect(phone.dialog).to_contain_text("in the oldest unsent action")
    phone.page.evaluate("window.confirm = () => true")
    phone.dialog.get_by_role("listitem").filter(has_text="Rejected by").get_by_role("button").click()
    expect(phone.dialog).not_to_contain_text("Rejected by")
    phone.tap_button("Send now")
    expect(phone.dialog).to_contain_text("Sent. It is pending")
    captures = phone.apply_captures()
    assert "Queued after" in captures
    assert "Rejected by" not in captures


def test_second_device_sees_its_failed_request_on_home(phone, create_phone, api):
    other_phone = create_phone()
    other_phone.open_chart()
    for device, note in ((phone, "first device"), (other_phone, "second device")):
        device.open_tab("Loops")
        device.tap_button("Update: L1 Build a native app")
        device.page.get_by_label("Note").fill(note)
        device.save_form()
    api.faults = [(409, "main is at one commit but expected another")]
    for device in (phone, other_phone):
        device.enter_token()
    for device in (phone, other_phone):
        device.wait_until_sent(1)
    assert api.run_workflow() == 0
    phone.deploy_chart()
    other_phone.open_chart()
    row = other_phone.page.locator("[data-failed-id]")
    expect(row).to_contain_text("is already resolved")
    expect(row).to_contain_text("second device")
    assert_accessible(other_phone.page)
    row.get_by_role("button").click()
    other_phone.tap_button("Dismiss")
    other_phone.wait_until_sent(1)
    assert api.run_workflow() == 0
    assert not (api.create_clone().path / ".memlint/inbox/failed").exists()


def test_new_passphrase_loses_nothing_and_only_the_former_one_opens_the_queue(phone, api):
    api.create_clone().commit_files({".memlint/applied-requests.txt": f"{uuid4()} {DATE}T00:00:00Z\n"}).run_git("push")
    phone.deploy_chart()
    phone.open_chart()
    phone.capture_text("Waiting on the device.")
    # One ciphertext, so no key but that of the passphrase opens the entry.
    assert [set(record) for record in json.loads(phone.page.evaluate(READ_STORAGE))[0]] == [{"iv", "data"}]
    phone.deploy_chart(NEW_PASSPHRASE)
    phone.open_chart(NEW_PASSPHRASE)
    expect(phone.status).to_contain_text("former passphrase")
    phone.tap_button("Details")
    phone.page.get_by_label("Former passphrase").fill(PASSPHRASE)
    phone.tap_button("Recover")
    expect(phone.dialog).to_contain_text("Waiting on the device.")
    phone.tap_button("Close")
    phone.enter_token()
    phone.wait_until_sent(1)
    assert phone.apply_captures().count("Waiting on the device.") == 1


def test_device_that_stayed_unlocked_needs_no_former_passphrase(create_phone):
    (phone := create_phone()).deploy_chart()
    phone.open_chart(remember=True)
    phone.capture_text("Waiting on the device.")
    phone.page.goto("about:blank")
    phone.deploy_chart(NEW_PASSPHRASE)
    phone.page.goto(phone.host.url)
    expect(phone.page.get_by_role("alert")).to_contain_text("The passphrase has changed")
    unlock_site(phone.page, NEW_PASSPHRASE, False)
    phone.tap_button("Details")
    expect(phone.dialog).to_contain_text("Waiting on the device.")


def test_entries_under_forgotten_passphrase_can_be_discarded(phone):
    phone.capture_text("Under the former passphrase.")
    phone.deploy_chart(NEW_PASSPHRASE)
    phone.open_chart(NEW_PASSPHRASE)
    phone.capture_text("Under the new passphrase.")
    phone.tap_button("Details")
    phone.page.once("dialog", lambda dialog: dialog.accept())
    phone.tap_button("Discard those actions")
    expect(phone.page.get_by_label("Former passphrase")).to_be_hidden()
    expect(phone.dialog).to_contain_text("Under the new passphrase.")
    assert len(json.loads(phone.page.evaluate(READ_STORAGE))[0]) == 1


def test_shared_origin_asks_for_passphrase_or_passkey(create_phone, host, api):
    host.url = host.url.replace("127.0.0.1", "localhost")  # WebAuthn refuses an IP address.
    (phone := create_phone()).deploy_chart()
    session = phone.page.context.new_cdp_session(phone.page)
    session.send("WebAuthn.enable")
    abilities = dict.fromkeys(("hasResidentKey", "hasUserVerification", "isUserVerified", "hasPrf"), True)
    session.send("WebAuthn.addVirtualAuthenticator", {"options": {"protocol": "ctap2", "transport": "usb"} | abilities})
    phone.open_chart(remember=True)
    phone.enter_token()
    phone.tap_button("Token and pending actions")
    phone.tap_button("Add a passkey")
    expect(phone.page.get_by_role("button", name="Add a passkey")).to_be_hidden()
    for sent_count, button_name in enumerate(("Continue", "Use the passkey")):
        phone.page.reload()
        phone.capture_text(f"Visit {sent_count}.")
        expect(phone.status).to_contain_text("Sending needs the passphrase")
        assert len(api.created_paths) == sent_count
        phone.tap_button("Details")
        if button_name == "Continue":
            phone.dialog.get_by_label("Passphrase", exact=True).fill(PASSPHRASE)
        phone.tap_button(button_name)
        expect(phone.dialog.get_by_text("Sent. It is pending")).to_have_count(sent_count + 1)


def test_own_origin_keeps_the_key_and_receives_shared_text(create_phone, host, api):
    host.url = host.url.removesuffix("repo/")
    (phone := create_phone()).deploy_chart()
    for path in host.directory.iterdir():
        path.copy_into(host.directory.parent)
    phone.open_chart(remember=True)
    phone.enter_token()
    phone.page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    # As the share sheet does, this navigates with a POST from outside the chart.
    phone.page.goto("about:blank")
    share_target = json.loads((host.directory / "assets/manifest.json").read_text())["share_target"]
    phone.page.set_content(
        f'<form action="{host.url}assets/{share_target["action"]}" method="post" enctype="{share_target["enctype"]}">'
        '<input name="title" value="Walrus & tusks"><input name="text" value="100% ivory"><button>Share</button></form>'
    )
    phone.tap_button("Share")
    expect(phone.page.get_by_label("Text")).to_have_value("Walrus & tusks 100% ivory")
    phone.save_form()
    phone.wait_until_sent(1)
    assert "Walrus" not in "".join([phone.page.url, *host.requested_paths])
    phone.tap_button("Lock")
    expect(phone.page.locator("h1")).to_have_text("This chart is locked")
    assert phone.page.evaluate("import('/assets/keyring.js').then(({ loadSecret }) => loadSecret('token key'))") is None
