"""Proposes a rule or a principle, with a warning about similar ones that were rejected or retired."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from memlint.operations import capture
from memlint.storage.changeset import ChangeSet

if TYPE_CHECKING:  # `capture` does not load the model, except for a principle.
    from memlint.workspace.snapshot import Snapshot


def _add_recall_warnings(snapshot: Snapshot, change_set: ChangeSet, text: str) -> ChangeSet:
    from memlint.search.recall import find_similar_retired_rules

    warnings = [f"Warning: it resembles {rule.mention}." for rule in find_similar_retired_rules(snapshot, text)]
    return change_set.with_message("\n".join([*warnings, change_set.message]))


def plan_capture(
    snapshot: Snapshot, type: str, text: str, *, domain: str = "", created_at: datetime | None = None
) -> ChangeSet:
    """Plan one line in the capture log, and the brief that includes it. `type` is one of `CAPTURE_TYPES`."""
    change_set = capture.plan_capture(snapshot, type, text, domain=domain, created_at=created_at)
    return _add_recall_warnings(snapshot, change_set, text) if type.lower() == "principle" else change_set


def plan_protocol_add(snapshot: Snapshot, text: str, **options: Any) -> ChangeSet:
    """Plan a new protocol. `options` are `why`, `topic`, `mechanism`, `confidence`, `approval` and `created_at`."""
    from memlint.operations import protocols

    return _add_recall_warnings(snapshot, protocols.plan_protocol_add(snapshot, text, **options), text)
