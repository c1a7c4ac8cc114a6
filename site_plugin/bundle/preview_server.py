"""The HTTP server of `memlint site serve`."""

import json
import mimetypes
import time
from contextlib import suppress
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock
from urllib.parse import unquote, urlsplit

from memlint.parsing.secrets import mask_secrets
from memlint.util.errors import MemlintError
from site_plugin.actions.endpoint import find_refusal
from site_plugin.bundle.preview import Preview
from site_plugin.bundle.static_files import read_static_file

_SCRIPT_ADDRESS, _VERSION_ADDRESS = "assets/preview.js", "preview/version"
_LONG_POLL_SECONDS = 20
_MIN_POLL_INTERVAL_SECONDS = 0.1
_IDLE_RATIO = 3  # time between scans, as a multiple of one scan's
_LOOPBACK_NAMES = ("127.0.0.1", "localhost")


class PreviewServer(ThreadingHTTPServer):
    """Listens on the loopback `port`."""

    def __init__(self, port: int, preview: Preview) -> None:
        super().__init__(("127.0.0.1", port), _RequestHandler)
        self._preview, self._lock = preview, Lock()
        self._run_id = time.time_ns()  # so that a tab also reloads after a restart

    def _get_version(self) -> str:
        return f"{self._run_id}-{self._preview.version}"

    def wait_for_change(self, version: str) -> bool:
        """Return True once the repository differs from `version`, or False after `_LONG_POLL_SECONDS`."""
        deadline = time.monotonic() + _LONG_POLL_SECONDS
        while time.monotonic() < deadline:
            with self._lock, suppress(MemlintError, OSError):
                start_time = time.monotonic()
                self._preview.detect_changes()
            if version != self._get_version():
                return True
            time.sleep(max(_MIN_POLL_INTERVAL_SECONDS, (time.monotonic() - start_time) * _IDLE_RATIO))
        return False

    def _format_message_page(self, title: str, text: str) -> bytes:
        page = read_static_file("preview_message.html").decode()
        return page.replace("@TITLE@", title).replace("@TEXT@", escape(text)).encode(errors="replace")

    def _read_file(self, address: str) -> tuple[HTTPStatus, bytes]:
        try:
            if address.endswith(".html") or address == "search/index.json":
                self._preview.detect_changes()
            if (data := self._preview.read_file(address)) is not None:
                return HTTPStatus.OK, data
        except (MemlintError, OSError) as error:
            return HTTPStatus.INTERNAL_SERVER_ERROR, self._format_message_page("The chart cannot be built", str(error))
        return HTTPStatus.NOT_FOUND, self._format_message_page("No such page", "It has moved, or is not published.")

    def apply_request(self, content: bytes) -> tuple[HTTPStatus, str]:
        try:
            with self._lock:
                return HTTPStatus.OK, self._preview.apply_request(content)
        except (MemlintError, OSError) as error:
            return HTTPStatus.UNPROCESSABLE_CONTENT, str(error)

    def create_response(self, address: str) -> tuple[HTTPStatus, str, bytes]:
        """Return the status, content type and body for `address`."""
        if address == _SCRIPT_ADDRESS:
            return HTTPStatus.OK, "text/javascript", read_static_file("preview.js")
        with self._lock:
            status, data = self._read_file(address)
            script = f'<script src="/{_SCRIPT_ADDRESS}" data-version="{self._get_version()}"></script></body>'
        if status == HTTPStatus.OK and not address.endswith(".html"):
            return status, mimetypes.guess_file_type(address)[0] or "application/octet-stream", data
        return status, "text/html", data.replace(b"</body>", script.encode(), 1)


class _RequestHandler(BaseHTTPRequestHandler):
    server: PreviewServer

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        address = unquote(url.path).lstrip("/") + ("index.html" if url.path.endswith("/") else "")
        # A web site can point its own name at this machine, and would then be allowed to read the chart.
        if self.headers.get("Host", "").partition(":")[0] not in _LOOPBACK_NAMES:
            self._send_response(HTTPStatus.MISDIRECTED_REQUEST, "text/plain", b"Host must be 127.0.0.1 or localhost.")
        elif address == _VERSION_ADDRESS:
            has_changed = self.server.wait_for_change(url.query.removeprefix("after="))
            self._send_response(HTTPStatus.OK if has_changed else HTTPStatus.NO_CONTENT, "text/plain", b"")
        else:
            self._send_response(*self.server.create_response(address))

    def do_POST(self) -> None:
        refusal = find_refusal(self.path, self.headers, _LOOPBACK_NAMES)
        status, message = refusal or self.server.apply_request(self.rfile.read(int(self.headers["Content-Length"])))
        self._send_response(status, "application/json", json.dumps({"message": mask_secrets(message)}).encode())

    def _send_response(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
        with suppress(ConnectionError):  # The tab has navigated away.
            self.send_response(status)
            self.send_header("Content-Type", content_type + ("; charset=utf-8" if "text/" in content_type else ""))
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments: object) -> None:
        """Log no request."""
