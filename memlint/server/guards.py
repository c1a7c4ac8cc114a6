"""Keeps the tools inside the memory, and away from canon. A client may grant them without a shell or a review."""

from memlint.operations.approval import find_canon_deltas
from memlint.storage.changeset import ChangeSet
from memlint.util.errors import InvalidArgumentError
from memlint.util.formatting import truncate_text
from memlint.workspace.snapshot import Snapshot

_RECORDS_PREFIX = ".memlint/"  # Verdicts and redirects are stored here. No path argument can name it.


def _find_foreign_paths(snapshot: Snapshot, change_set: ChangeSet) -> list[str]:
    """Return the paths that `change_set` touches and that are not memory, before the change or after it."""
    overlays = change_set.get_overlays()
    after = snapshot.with_overlays(overlays)
    return sorted(
        path
        for path, content in overlays.items()
        if path not in (snapshot if content is None else after).documents and not path.startswith(_RECORDS_PREFIX)
    )


def require_permitted_changes(snapshot: Snapshot, change_set: ChangeSet) -> ChangeSet:
    """Return `change_set`, or raise `InvalidArgumentError` if it changes canon or a file that is not memory."""
    if change_set.external_root or not change_set.changes:  # Only verdicts on the auto-memory are external.
        return change_set
    if paths := _find_foreign_paths(snapshot, change_set):
        raise InvalidArgumentError(
            f"This would change {truncate_text(', '.join(paths), 200)}, outside the memory, so nothing was written. "
            "Name only memory paths, or ask the person to run the memlint command."
        )
    for path, deltas in find_canon_deltas(snapshot, change_set).items():
        raise InvalidArgumentError(
            f"This would change canon in {path} (it {deltas[0]}), so nothing was written. "
            "Only a person can approve that: leave this path out, or ask them to make the change."
        )
    return change_set
