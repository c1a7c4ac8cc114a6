"""Chains plans into one change set."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from memlint.storage.changeset import ChangeSet

if TYPE_CHECKING:
    from memlint.workspace.snapshot import Snapshot


def plan_sequence(snapshot: Snapshot, plans: Iterable[Callable[[Snapshot], ChangeSet]]) -> ChangeSet:
    """Run each of `plans` on the result of those before it, and return all their changes as one change set."""
    combined = ChangeSet()
    overlays: dict[str, bytes | None] = {}
    for plan in plans:
        if overlays:
            snapshot = snapshot.with_overlays(overlays)
        change_set = plan(snapshot)
        combined, overlays = combined.compose_changes(change_set), change_set.get_overlays()
    return combined
