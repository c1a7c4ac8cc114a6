"""Routes a hook event to the `handle_event` function of its module."""

from datetime import date
from importlib import import_module

from memlint.api.loading import open_project_root
from memlint.hooks.project_root import resolve_hook_directory
from memlint.hooks.session import HookResponse, Session
from memlint.hooks.vendors import adapt_response, detect_vendor
from memlint.util.errors import InvalidArgumentError

EVENTS = ("session-start", "prompt", "post-edit", "stop")


def dispatch_event(event: str, payload: dict[str, object] | None, directory: str, today: date | None) -> HookResponse:
    """Return the response to `event`. `payload` is None if the hook's input was not a JSON object."""
    is_payload_valid, payload = payload is not None, payload or {}
    if not is_payload_valid and event != "session-start":
        raise InvalidArgumentError("its input is not a JSON object")
    module = import_module(f"memlint.hooks.{event.replace('-', '_')}")
    with open_project_root(resolve_hook_directory(directory, payload.get("cwd"))) as project_root:
        response: HookResponse = module.handle_event(Session(project_root, payload, today))
    if not is_payload_valid:
        response = f"memlint: this hook's input was not a JSON object, and was ignored.\n\n{response}"
    return adapt_response(response, detect_vendor(payload))
