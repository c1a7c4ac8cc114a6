"""The write path that every interface shares."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from memlint.storage.changeset import ChangeSet
from memlint.storage.transaction import lock_for_writing

if TYPE_CHECKING:
    from memlint.workspace.snapshot import Snapshot
    from memlint.workspace.workspace import Workspace

type Planner = Callable[[Snapshot], ChangeSet]


def plan_and_apply(workspace: Workspace, planner: Planner, dry_run: bool = False) -> ChangeSet:
    """Call `planner` with a new snapshot, apply its change set, and return it.

    The write lock is held throughout, so concurrent writers queue and do not conflict. `dry_run` only plans.
    """
    if dry_run:
        return planner(workspace.get_lazy_snapshot())
    with lock_for_writing(workspace.project_root):
        change_set = planner(workspace.get_lazy_snapshot())
        workspace.apply_changes(change_set)
    return change_set
