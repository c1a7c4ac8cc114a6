"""A fake of GitHub Pages, and browser helpers for a chart that it serves."""

import re
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Event

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PASSPHRASE = "m7qd-x2vk-한글-9wzt-h4rb-ce6n"
_FALLBACK_TIMEOUT = re.compile(r"(?<=const CACHE_FALLBACK_TIMEOUT_MS = )\d+")


def build_locked_site(repo, output_directory, passphrase):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MEMLINT_PASSPHRASE", passphrase)
        return repo.run_memlint("site", "build", "--lock", "--out", output_directory)


def _raise_fallback_timeout(script_path):
    script, replacement_count = _FALLBACK_TIMEOUT.subn("15000", script_path.read_text(encoding="utf-8"))
    assert replacement_count == 1, f"{script_path} must define CACHE_FALLBACK_TIMEOUT_MS once."
    script_path.write_text(script, encoding="utf-8")


class _Handler(SimpleHTTPRequestHandler):
    def __init__(self, request, address, host):
        super().__init__(request, address, host, directory=host.directory.parent)

    def do_GET(self):
        server = self.server
        server.is_responsive.wait()
        if not server.is_online or (server.reachable_paths and not server.reachable_paths.search(self.path)):
            return
        server.requested_paths.append(self.path)
        if server.error_status:
            self.send_error(server.error_status)
            return
        del self.headers["If-Modified-Since"]  # Two builds may fall in one second.
        super().do_GET()

    def send_error(self, code, *arguments):
        page = self.server.directory / "404.html"
        if code != 404 or not page.exists():
            super().send_error(code, *arguments)
            return
        self.send_response(code)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(page.read_bytes() if self.command == "GET" else b"")

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")
        super().end_headers()

    def log_message(self, *_):
        pass


class FakeHost(ThreadingHTTPServer):
    """Serves a chart under /repo/. While `is_online` is false, it closes every connection without a response.

    It does the same for a path that the pattern `reachable_paths` does not match, stalls while the event
    `is_responsive` is clear, and answers with `error_status` if that is set.

    A chart shows its cached copy after 0.4 s of silence, which a busy machine causes at random. `deploy` therefore
    raises that timeout, unless `uses_real_fallback_timeout` is set.
    """

    request_queue_size = 64

    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.directory, self.is_online, self.requested_paths = directory / "repo", True, []
        self.reachable_paths, self.error_status, self.is_responsive = None, None, Event()
        self.is_responsive.set()
        self.uses_real_fallback_timeout = False
        self.expected_statuses = []  # The browser logs each error status, which otherwise fails the test.
        self.url = f"http://127.0.0.1:{self.server_port}/repo/"

    def deploy_chart(self, repo, passphrase=None):
        run = (
            build_locked_site(repo, self.directory, passphrase)
            if passphrase
            else repo.run_memlint("site", "build", "--out", self.directory)
        )
        assert run.code == 0, run.err
        if not self.uses_real_fallback_timeout:
            for address in ("worker.js", "assets/encrypted_site.js") if passphrase else ("worker.js",):
                _raise_fallback_timeout(self.directory / address)


def unlock_site(page, passphrase=PASSPHRASE, remember=False):
    page.get_by_label("Passphrase").fill(passphrase)
    page.get_by_label("Stay unlocked").set_checked(remember)
    page.get_by_role("button", name="Unlock").click()


def open_address(page, host, address, passphrase):
    """Load `address` afresh, and unlock the chart if it has a `passphrase`."""
    page.goto("about:blank")
    page.goto(host.url + ("#/" if passphrase else "") + address)
    if passphrase:
        unlock_site(page, passphrase)
        expect(page.get_by_label("Passphrase")).to_have_count(0)


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    serious = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
    assert [(violation["id"], violation["nodes"][0]["html"]) for violation in serious] == []


def run_search(page, query):
    """Search for `query`, and return the titles of the results."""
    if not page.get_by_role("searchbox").is_visible():
        page.get_by_role("button", name="Search").click()
    status = page.get_by_role("dialog").get_by_role("status")
    status.evaluate("status => status.textContent = 'Searching…'")
    page.get_by_role("searchbox").fill(query)
    expect(status).not_to_have_text("Searching…")
    return page.locator("dialog li strong").all_inner_texts()


def read_cache_storage(page):
    """Return the URL and body of every entry in the browser's cache storage, as one string."""
    return page.evaluate("""async () => {
        let all = "";
        for (const name of await caches.keys()) {
            const cache = await caches.open(name);
            for (const request of await cache.keys()) all += request.url + await (await cache.match(request))?.text();
        }
        return all;
    }""")


def wait_until_cached(page, *suffixes):
    page.evaluate(
        """async (suffixes) => {
            for (let attempt = 0; attempt < 400; attempt++) {
                const names = await caches.keys();
                const stores = await Promise.all(names.map(async (name) => (await caches.open(name)).keys()));
                if (suffixes.every((suffix) => stores.flat().some(({ url }) => url.endsWith(suffix)))) return;
                await new Promise((resolve) => setTimeout(resolve, 50));
            }
            throw new Error(`${suffixes} were not cached`);
        }""",
        suffixes,
    )


def wait_until_fully_cached(page):
    loaded = page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)")
    wait_until_cached(page, "index.html", *(url for url in loaded if url.startswith("http")))
