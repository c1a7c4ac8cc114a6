"""Opens a workspace."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING

from memlint.git.project_root import find_project_root
from memlint.storage.transaction import recover_transaction
from memlint.util.errors import NotFoundError

if TYPE_CHECKING:  # Most hook calls exit before they need either.
    from memlint.git.project_root import ProjectRoot
    from memlint.workspace.snapshot import Snapshot
    from memlint.workspace.workspace import Workspace


def open_workspace(directory: str | os.PathLike[str] = ".", today: date | None = None) -> Workspace:
    """Return the workspace that contains `directory`, for use in a `with` statement.

    `today` fixes the date. None follows the clock in the configured time zone.
    """
    workspace = open_command_workspace(os.fspath(directory), today)
    workspace.ensure_current_head()  # The caller may commit before the first snapshot, which must then reread HEAD.
    return workspace


def open_command_workspace(directory: str, today: date | None) -> Workspace:
    """Return a workspace for immediate use. Its first snapshot saves a git call by reusing the HEAD read here."""
    from memlint.workspace.workspace import Workspace

    project_root = find_project_root(directory)
    recover_transaction(project_root)
    return Workspace(project_root, today)


@contextmanager
def open_project_root(directory: str) -> Iterator[ProjectRoot]:
    """Yield the project root that contains `directory`, for a caller that may need no snapshot."""
    project_root = find_project_root(directory)
    try:
        recover_transaction(project_root)
        yield project_root
    finally:
        if project_root.git:
            project_root.git.close()


@contextmanager
def open_snapshot(directory: str, today: date | None = None) -> Iterator[Snapshot]:
    """Yield a snapshot of the work tree that contains `directory`. Raise `NotFoundError` if it has no memory."""
    with open_command_workspace(directory, today) as workspace:
        yield require_memory(workspace.get_snapshot())


@contextmanager
def open_status_snapshot(directory: str, today: date | None) -> Iterator[tuple[Snapshot, Callable[[str], str]]]:
    """Yield a read-only snapshot that includes the user's auto-memory, and a function that restores its real paths."""
    from memlint.workspace.auto_memory import mount_auto_memory

    with open_command_workspace(directory, today) as workspace:
        snapshot = workspace.get_snapshot()
        mounted = mount_auto_memory(snapshot)
        yield (mounted.snapshot, mounted.expand_paths) if mounted else (require_memory(snapshot), str)


def require_memory(snapshot: Snapshot) -> Snapshot:
    """Return `snapshot`, or raise `NotFoundError` if it has no memory file."""
    if not snapshot.documents and not snapshot.symlinks:
        raise NotFoundError(
            f"No memory was found in {snapshot.tree.root}. memlint looks for files such as CLAUDE.md, AGENTS.md, "
            "MEMORY.md, open-loops.md and memory/. Name yours under [roles] in memlint.toml."
        )
    return snapshot
