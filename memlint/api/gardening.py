"""Runs the gardener, or previews its changes."""

from collections.abc import Iterator

from memlint.gardener import runner
from memlint.storage.changeset import ChangeSet
from memlint.workspace.workspace import Workspace


def run_gardener(workspace: Workspace, with_pr: bool = False) -> Iterator[str]:
    """Commit the safe fixes and the report to the gardener's branch, and yield a status line for each step."""
    today = workspace.get_lazy_snapshot().today
    return runner.run_gardener(workspace.project_root.require_git("garden"), today, with_pr)


def preview_gardener(workspace: Workspace) -> ChangeSet:
    """Return the changes that `run_gardener` would commit, without fetching or changing any ref."""
    today = workspace.get_lazy_snapshot().today
    return runner.preview_gardener(workspace.project_root.require_git("garden"), today)
