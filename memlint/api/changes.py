"""Compares the work tree with a revision, entry by entry."""

from memlint.config import Config
from memlint.gate.config_selection import read_config_if_valid
from memlint.git.tree import read_work_tree
from memlint.reports.changes import ChangeSummary, find_changes
from memlint.workspace.workspace import Workspace


def list_changes(workspace: Workspace, revision: str) -> ChangeSummary:
    """Return what changed since `revision`. An invalid config is replaced by the defaults."""
    workspace.refresh_repository()
    git = workspace.project_root.require_git("changes")
    tree = read_work_tree(workspace.project_root.root, git)
    return find_changes(git, revision, tree, read_config_if_valid(tree) or Config())
