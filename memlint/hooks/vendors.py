"""Adapts a response to the agent that runs the hook. Copilot and Cursor also run the hooks of Claude Code."""

import os
from collections.abc import Mapping
from typing import Literal

from memlint.hooks.session import HookResponse

Vendor = Literal["claude", "codex", "copilot", "cursor", "unknown"]

_CONTEXT_KEYS = {"copilot": "additionalContext", "cursor": "additional_context"}


def detect_vendor(payload: Mapping[str, object]) -> Vendor:
    """Return the agent that sent `payload`, which outranks the environment: a child agent inherits its parent's."""
    if "turn_id" in payload or os.path.basename(str(payload.get("transcript_path"))).startswith("rollout-"):
        return "codex"
    if "cursor_version" in payload or "workspace_roots" in payload:
        return "cursor"
    if payload.get("session_id", "") == os.environ.get("CLAUDE_CODE_SESSION_ID"):
        return "claude"
    # Copilot and Cursor set CLAUDE_PROJECT_DIR too.
    if "timestamp" in payload or os.environ.get("COPILOT_CLI") or os.environ.get("COPILOT_PROJECT_DIR"):
        return "copilot"
    return "claude" if os.environ.get("CLAUDE_PROJECT_DIR") else "unknown"


def build_context_response(event_name: str, text: str) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}}


def adapt_response(response: HookResponse, vendor: Vendor) -> HookResponse:
    """Repeat the context of `response` under the top-level key that `vendor` reads. Codex rejects unknown keys."""
    if not response or vendor not in _CONTEXT_KEYS:
        return response
    output = build_context_response("SessionStart", response) if isinstance(response, str) else response
    if not isinstance(specific_output := output.get("hookSpecificOutput"), dict):
        return output
    return output | {_CONTEXT_KEYS[vendor]: specific_output["additionalContext"]}
