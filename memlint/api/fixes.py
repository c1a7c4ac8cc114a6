"""Applies the safe fixes."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

from memlint.api.checks import Selection
from memlint.api.loading import require_memory
from memlint.git.client import Git
from memlint.model.records import Finding
from memlint.operations.autofix import compute_fixes, plan_changes
from memlint.storage.changeset import ChangeSet
from memlint.storage.transaction import apply_changes, lock_for_writing
from memlint.util.errors import MemlintError
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.workspace import Workspace

_ALL_FINDINGS = Selection()


class FixOutcome(NamedTuple):
    change_set: ChangeSet
    fixed_findings: list[Finding]


def _build_outcome(snapshot: Snapshot, selection: Selection) -> FixOutcome:
    result = compute_fixes(require_memory(snapshot), selection.includes_finding)
    return FixOutcome(plan_changes(snapshot, result.snapshot.tree.changes, result.moves), result.fixed_findings)


def plan_safe_fixes(snapshot: Snapshot, selection: Selection = _ALL_FINDINGS) -> ChangeSet:
    """Plan the fixes of the findings in `selection` that add no error."""
    return _build_outcome(snapshot, selection).change_set


def _add_to_index(git: Git, paths: list[str]) -> None:
    """Add `paths` to the index without content. Otherwise `git commit -a` would record a move as a deletion."""
    pathspecs = "".join(f":(literal){path}\0" for path in paths)
    git.run_command("add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=pathspecs)


def fix_work_tree(
    workspace: Workspace,
    selection: Selection = _ALL_FINDINGS,
    dry_run: bool = False,
    validate_changes: Callable[[Snapshot, ChangeSet], object] | None = None,
) -> FixOutcome:
    """Apply the safe fixes unless `dry_run` or `validate_changes` raises, and keep the moved files tracked."""
    with nullcontext() if dry_run else lock_for_writing(workspace.project_root):
        snapshot = workspace.get_snapshot()
        outcome = _build_outcome(snapshot, selection)
        if validate_changes:
            validate_changes(snapshot, outcome.change_set)
        if dry_run:
            return outcome
        moves = outcome.change_set.get_moves()
        tracked_paths = [new_path for old_path, new_path in moves.items() if old_path in snapshot.tree.tracked]
        apply_changes(workspace.project_root, outcome.change_set)
        try:
            if tracked_paths and (git := workspace.project_root.git):
                _add_to_index(git, tracked_paths)
        except MemlintError as error:
            warning = f"run git add on the moved files, because {error}"
            return outcome._replace(change_set=outcome.change_set.with_message("", warning))
    return outcome
