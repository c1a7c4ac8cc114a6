"""What must hold before a change set is applied."""

import os

from memlint.constants.limits import MAX_FILE_BYTES
from memlint.git.client import Git
from memlint.git.pre_commit_stash import is_stash_active
from memlint.git.tracking import find_tracking_changes, get_index_tags
from memlint.storage.atomic import resolve_repository_path
from memlint.storage.changeset import ChangeSet, FileChange, WriteConflictError, read_content
from memlint.util.errors import MemlintError


def check_preconditions(root: str, git: Git | None, change_set: ChangeSet) -> None:
    """Raise `MemlintError` if applying `change_set` under `root` could lose or expose text."""
    if git:
        _check_git_state(git, change_set)
    for change in change_set.changes:
        _check_size(change)
        _check_file_state(root, change)


def refuse_hidden_files(git: Git, paths: list[str]) -> None:
    """Raise if one of `paths` is missing from disk only because git does not check it out."""
    missing_paths = [path for path in paths if not os.path.lexists(os.path.join(git.root, path))]
    for path, tag in get_index_tags(git, missing_paths).items():
        if tag == "S":
            raise WriteConflictError(
                f"{path} is tracked, but a sparse checkout or skip-worktree hides it, so nothing was written. "
                "Check it out, as with git sparse-checkout add, and try again."
            )


def _check_git_state(git: Git, change_set: ChangeSet) -> None:
    paths = list(change_set.get_overlays())
    refuse_hidden_files(git, paths)
    if is_stash_active(git) and get_index_tags(git, paths):
        raise WriteConflictError(
            "pre-commit has stashed the unstaged changes and would discard this write, so nothing was written. "
            "Try again when the commit has finished."
        )
    moves = change_set.get_moves()
    if source_path := min(find_tracking_changes(git, moves), default=None):
        raise MemlintError(
            f"Moving {source_path} to {moves[source_path]} would change whether git tracks or filters it, "
            "so nothing was written. See .gitignore and .gitattributes."
        )


def _check_size(change: FileChange) -> None:
    if len(change.content or b"") > max(MAX_FILE_BYTES, len(change.original or b"")):
        raise MemlintError(
            f"{change.path} would exceed the limit of {MAX_FILE_BYTES >> 20} MiB, so nothing was written."
        )


def _check_file_state(root: str, change: FileChange) -> None:
    path = change.source_path or change.path
    is_removed = change.source_path or change.content is None
    if is_removed and os.path.islink(os.path.join(root, path)):
        raise MemlintError(f"{path} is a symlink, which memlint does not move or delete, so nothing was written.")
    is_created = change.source_path or change.original is None
    if is_created and os.path.lexists(resolve_repository_path(root, change.path)):
        raise WriteConflictError(
            f"{change.path} already exists and was not read, so nothing was written. "
            "If git ignores it, remove the ignore rule. Otherwise try again."
        )
    if read_content(resolve_repository_path(root, path)) != change.original:
        raise WriteConflictError.for_changed_file(path)
