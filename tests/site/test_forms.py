"""The forms under `site serve`, and what a build holds with the forms on and off."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

import memlint
from site_plugin.actions.destination import find_remote_destination
from site_plugin.bundle.preview import Preview
from site_plugin.bundle.preview_server import PreviewServer
from tests.support.charts import ORDERS, Chart
from tests.support.fake_host import PASSPHRASE, assert_accessible, build_locked_site
from tests.support.repos import Repo, build_token

DATE = datetime.now(UTC).date()
FORMS_ON = {"memlint.toml": 'timezone = "UTC"\n[site]\nforms = true\n'}
FORMS_OFF = {"memlint.toml": ""}


def build_request(operation="capture", **arguments):
    arguments = arguments or {"type": "question", "text": "Do walruses nap?"}
    created_at = "2027-01-04T08:00:00Z"
    return {"version": 1, "id": "a", "created_at": created_at, "operation": operation, "arguments": arguments}


@pytest.fixture
def server(repo):
    repo.commit_files(ORDERS | FORMS_ON)
    with memlint.open_workspace(repo.path) as workspace, PreviewServer(0, Preview(workspace, "Memory")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        server.url = f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 390, "height": 844})
    yield context.new_page()
    context.close()


def post_request(server, request, **headers):
    connection = HTTPConnection("127.0.0.1", server.server_port)
    headers = {"Origin": server.url, "Content-Type": "application/json"} | headers
    connection.request("POST", "/memlint/requests", json.dumps(request), headers)
    return connection.getresponse().status


def submit_form(page, button_name, fields):
    """Submit a form, and wait for the reload that shows its result."""
    page.locator(".open-capture").wait_for()
    page.get_by_role("button", name=button_name).first.click()
    for label, value in fields.items():
        field = page.get_by_role("dialog").get_by_label(label, exact=True)
        field.check() if value is True else field.fill(value)
    assert_accessible(page)
    with page.expect_event("load"):
        page.get_by_role("button", name="Save").click()


def test_endpoint_refuses_other_origins_and_hosts(repo, server):
    request = build_request()
    assert post_request(server, request, Origin="http://127.0.0.1:1") == 403
    assert post_request(server, request, Origin="null") == 403
    assert post_request(server, request, Host="other.invalid", Origin="http://other.invalid") == 403
    assert post_request(server, request, **{"Content-Type": "text/plain"}) == 415
    assert post_request(server, build_request("note move", path="CLAUDE.md")) == 422
    assert post_request(server, build_request(type="question", text=build_token())) == 422
    assert repo.run_git("status", "--porcelain").stdout == ""
    assert [post_request(server, request) for _ in range(2)] == [200, 200]
    assert repo.read_file("memory/capture-log.md").count("walruses") == 1
    repo.write_files(FORMS_OFF)
    assert post_request(server, request | {"id": "b"}) == 422


def test_forms_log_and_correct_facts_in_the_local_repo(repo, server, page):
    page.goto(f"{server.url}/today/index.html")
    submit_form(page, "Log caffeine", {"Drink": "tea", "Caffeine in mg": "40", "Time": "03:10"})
    submit_form(page, "Log tea", {"Time": "11:00"})
    submit_form(page, "Correct: Caffeine: 03:10", {"Value": "60mg tea"})
    submit_form(page, "Correct: Caffeine: 11:00", {"Remove": True})
    submit_form(page, "Workout", {"Activity": "run", "Minutes (optional)": "30", "Time": "17:00"})
    submit_form(page, "Sleep", {"Bedtime": "12:15"})
    submit_form(page, "Other fact", {"Field": "metrics.mood", "Value": "4/5"})
    submit_form(page, "Mood", {"Value": "3"})
    assert json.loads(repo.read_file(f"daily/{DATE}.json"))["log"] == {
        "caffeine": [{"time": "03:10", "amount_mg": 60, "source": "tea"}],
        "workouts": [{"time": "17:00", "duration_min": 30, "type": "run"}],
        "sleep": {"bedtime": "12:15"},
        "metrics": {"mood": {"value": 3, "scale": 5}},
    }


def test_forms_open_a_loop_and_answer_its_question(repo, server, page):
    page.goto(server.url)
    submit_form(page, "Write", {"Entry": "A <b>quiet</b> day."})
    submit_form(page, "Open a loop", {"What is open": 'Call "the" vet', "Due (optional)": str(DATE)})
    page.goto(f"{server.url}/today/index.html")
    submit_form(page, "Answer: L1", {"Defer": True, "New due date": "2099-01-01"})
    assert 'Call "the" vet, due 2099-01-01' in repo.read_file("open-loops.md")
    assert "A <b>quiet</b> day." in repo.read_file(f"journal/{DATE}.md")


def test_answers_complete_a_fact_and_close_a_hypothesis(repo, server, page):
    yesterday = DATE - timedelta(1)
    assert repo.run_memlint("capture", "hypothesis", "Walruses nap at noon.", today=DATE - timedelta(9)).code == 0
    repo.write_files({f"journal/{yesterday}.md": f"# {yesterday}\n\n### 08:00 | Dashboard\n[caffeine] 08:00 coffee\n"})
    page.goto(f"{server.url}/today/index.html")
    submit_form(page, "lacks a time or an amount", {"Value": "08:00 95mg coffee"})
    submit_form(page, "Has it held?", {"Text": "They swim."})
    expect(page.get_by_role("button", name="Answer")).to_have_count(0)
    assert "They swim. (On: Walruses nap at noon.)" in repo.read_file("memory/capture-log.md")


def test_secret_is_refused_before_it_is_sent(server, page):
    page.goto(server.url)
    methods = set()
    page.on("request", lambda request: methods.add(request.method))
    page.get_by_role("button", name="Capture").click()
    page.get_by_label("Text").fill(text := f"Use {build_token()}")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("a GitHub token")
    page.reload()
    expect(page.get_by_label("Text")).to_have_value(text)
    assert "POST" not in methods


def test_private_text_and_requests_reach_no_form(repo):
    private = "---\nprivate: true\n---\n"
    repo.commit_files(
        ORDERS
        | {
            "memlint.toml": '[site]\nforms = true\nexclude = ["daily/**", "journal/**"]\n',
            "open-loops.md": f"{private}- [x] L1 Walrus — resolved 2027-01-02\n- [ ] L2 Walrus, due 2020-01-01\n",
            ".memlint/inbox/a.json": build_request("loop resolve", id="L1"),
        }
    )
    assert repo.run_memlint("inbox", "apply").code == repo.run_memlint("log", "meals", "12:00 walrus").code == 0
    repo.commit_files({".memlint/inbox/b.json": build_request() | {"id": "b"}})
    with memlint.open_workspace(repo.path) as workspace:
        preview = Preview(workspace, "Memory")
        texts = [preview.read_file(address) for address in ("index.html", "today/index.html", "assets/actions.json")]
    assert b"1 request failed" in texts[0] and b"walrus" not in b"".join(texts).lower()


def test_unlocked_chart_has_no_forms_and_counts_failures(repo):
    chart = Chart(repo.commit_files(ORDERS | FORMS_ON | {".memlint/inbox/failed/a.json": build_request()}))
    assert "It has no forms" in chart.run.out and "1 request failed" in chart.read_page("index.html").text
    assert [
        word for word in ("data-form", "assets/actions", "api.github.com", "walrus") if word in chart.read_all_text()
    ] == []


@pytest.mark.parametrize("has_forms", [False, True])
def test_only_forms_add_code_and_an_allowed_host(repo, tmp_path, has_forms):
    repo.commit_files(ORDERS | (FORMS_ON if has_forms else FORMS_OFF))
    repo.run_git("remote", "add", "origin", "git@example.invalid:owner/memory.git")
    assert build_locked_site(repo, tmp_path / "out", PASSPHRASE).code == 0
    text = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    markers = (b"connect-src 'self' https://api.github.com;", b"assets/actions", b"share_target", b"Authorization")
    assert [marker in text for marker in markers] == [has_forms] * 4
    assert b"owner/memory" not in text


def test_destination_needs_a_repository_and_follows_a_subdirectory(repo, tmp_path):
    memory = Repo(repo.path / "my memory", git=False).write_files(ORDERS | FORMS_ON)
    assert "OWNER/NAME" in build_locked_site(memory, tmp_path / "out", PASSPHRASE).err
    repo.run_git("remote", "add", "origin", "https://example.invalid/owner/memory.git")
    with memlint.open_workspace(memory.path) as workspace:
        assert find_remote_destination(workspace.get_snapshot())[1:] == ("owner/memory", "my memory/.memlint/inbox")
