"""Adds the scripts of the forms to a finished site. They hold nothing private, so they are not encrypted."""

import json
import re
from importlib.resources import files

from site_plugin.actions.destination import Destination
from site_plugin.bundle.static_files import Site

_COMMON_MODULES = ("clock", "dialogs", "elements", "forms", "page", "secrets", "today")
# In the order of evaluation.
_REMOTE_MODULES = ("storage", "github", "passkey", "credentials", "outbox", "settings", "remote")
_IMPORT = re.compile(r'^import \{ (.+) \} from "(.+)";\n', re.MULTILINE)
_OMITTED_TEXT = re.compile(r"^(?: *//.*\n|export | +)", re.MULTILINE)
_POLICY_START = b"default-src 'self';"
# A POST, since the query of a GET would reach the host.
_SHARE_TARGET = {
    "action": "../share",
    "method": "POST",
    "enctype": "multipart/form-data",
    "params": {"title": "title", "text": "text", "url": "url"},
}


def _read_script(name: str) -> bytes:
    return (files("site_plugin.actions") / "static" / f"{name}.js").read_bytes()


def _join_modules(*names: str) -> bytes:
    """Return the modules `names` as one, which is much smaller to download. Their top-level names must differ."""
    source = "".join(_read_script(name).decode() for name in names)
    external_imports = {
        f'import {{ {binding} }} from "{path}";\n'
        for bindings, path in _IMPORT.findall(source)
        if path.startswith("../")
        for binding in bindings.split(", ")
    }
    return "".join([*sorted(external_imports), _OMITTED_TEXT.sub("", _IMPORT.sub("", source))]).encode()


def _add_to_head(page: bytes, tags: bytes) -> bytes:
    return page.replace(b"</head>", tags + b"</head>", 1)


def read_local_modules() -> Site:
    return {f"assets/actions/{name}.js": _read_script(name) for name in (*_COMMON_MODULES, "local")}


def add_local_tags(page: bytes) -> bytes:
    """Return `page`, which `site serve` serves from the root of its host, with the forms' style and script."""
    script_tag = b'<script type="module" src="/assets/actions/local.js"></script>'
    return _add_to_head(page, b'<link rel="stylesheet" href="/assets/actions.css">' + script_tag)


def add_remote_scripts(site: Site, destination: Destination) -> None:
    """Load the forms in the unlock page of the encrypted `site`, and let that page connect to the API host."""
    site["assets/actions/remote.js"] = _join_modules(*_COMMON_MODULES, *_REMOTE_MODULES)
    page = _add_to_head(site["index.html"], b'<script type="module" src="assets/actions/remote.js"></script>')
    allowance = f" connect-src 'self' {destination.api_origin};".encode()
    site["index.html"] = page.replace(_POLICY_START, _POLICY_START + allowance, 1)


def add_share_target(site: Site) -> None:
    """Offer the installed chart in the share sheet. `site` must have its manifest and service worker."""
    manifest = json.loads(site["assets/manifest.json"]) | {"share_target": _SHARE_TARGET}
    site["assets/manifest.json"] = json.dumps(manifest).encode()
    site["worker.js"] += _read_script("share_worker")
