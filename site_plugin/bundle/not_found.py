"""The page that a host serves for a missing address."""

import base64
import hashlib

from site_plugin.bundle.static_files import read_static_file


def render_not_found_page() -> bytes:
    """Return a self-contained page: a host serves it at any depth, where relative URLs would fail."""
    script = read_static_file("not_found.js")
    script_hash = base64.b64encode(hashlib.sha256(script).digest())
    return read_static_file("not_found.html").replace(b"@HASH@", script_hash).replace(b"@SCRIPT@", script)
