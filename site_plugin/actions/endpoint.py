"""The endpoint of `site serve`, which applies a form's request to the local repo."""

from collections.abc import Container
from email.message import Message
from http import HTTPStatus

from memlint.api.inbox import plan_direct_request
from memlint.api.writing import plan_and_apply
from memlint.constants.inbox import MAX_REQUEST_BYTES
from memlint.parsing.requests import parse_request
from memlint.storage.changeset import ChangeSet
from memlint.util.errors import ConfigError
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.workspace import Workspace

_ENDPOINT_PATH = "/memlint/requests"


def find_refusal(path: str, headers: Message, host_names: Container[str]) -> tuple[HTTPStatus, str] | None:
    """Return the status and message that refuse a POST, or None if a page of this server sent it."""
    host, length = headers.get("Host", ""), headers.get("Content-Length", "")
    if path != _ENDPOINT_PATH:
        return HTTPStatus.NOT_FOUND, f"Only {_ENDPOINT_PATH} accepts a POST."
    if host.partition(":")[0] not in host_names or headers.get("Origin") != f"http://{host}":
        return HTTPStatus.FORBIDDEN, "Only this chart, opened on 127.0.0.1 or localhost, may write."
    if headers.get_content_type() != "application/json":
        return HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Content-Type must be application/json."
    if not length.isdecimal() or float(length) > MAX_REQUEST_BYTES:
        return HTTPStatus.BAD_REQUEST, f"Content-Length must be at most {MAX_REQUEST_BYTES:,}."
    return None


def apply_request(workspace: Workspace, content: bytes) -> str:
    """Apply the request `content` to the work tree, and return the write's message."""

    def plan_changes(snapshot: Snapshot) -> ChangeSet:
        if not snapshot.config.site.forms:
            raise ConfigError("The forms are off. Set forms = true under [site] in memlint.toml.")
        return plan_direct_request(snapshot, parse_request(content))

    return plan_and_apply(workspace, plan_changes, False).message
