"""The single-file operations of a transaction. Each is one atomic rename, and can be undone without disk space."""

import os
from contextlib import suppress
from typing import NamedTuple

from memlint.storage.atomic import replace_file, write_new_file
from memlint.storage.changeset import WriteConflictError, hash_content, read_content

# git cannot add a path that has a `.git` component, whatever its ignore rules. The repository's own git directory may
# be read-only or on another file system, so files are staged beside their targets.
_STAGING_DIRECTORY = os.path.join(".memlint-staging", ".git")


class Step(NamedTuple):
    """Paths are absolute. A hash of None means that the file does not exist."""

    path: str
    old_hash: str | None
    new_hash: str | None
    staging_prefix: str

    @property
    def staged_path(self) -> str:
        return f"{self.staging_prefix}.new"

    @property
    def backup_path(self) -> str:
        return f"{self.staging_prefix}.old"


def get_staging_prefix(path: str, name: str) -> str:
    """Return a path called `name` in a staging directory of the nearest existing ancestor of `path`."""
    directory = os.path.dirname(path)
    while not os.path.isdir(directory):
        directory = os.path.dirname(directory)
    return os.path.join(directory, _STAGING_DIRECTORY, name)


def hash_file(path: str) -> str | None:
    return hash_content(read_content(path))


def stage_step(step: Step, content: bytes | None, mode: int | None) -> None:
    """Take all the disk space that `step` needs, and leave its target unchanged."""
    os.makedirs(os.path.dirname(step.staging_prefix), exist_ok=True)
    if content is None:
        return
    write_new_file(step.staged_path, content, mode)
    if step.old_hash is None:
        return
    try:
        os.link(step.path, step.backup_path)
    except OSError:  # The file system has no hard links.
        write_new_file(step.backup_path, read_content(step.path) or b"", os.stat(step.path).st_mode)


def is_applied(step: Step) -> bool:
    if step.new_hash is None:
        return os.path.exists(step.backup_path)
    return not os.path.exists(step.staged_path)


def apply_step(step: Step) -> None:
    if hash_file(step.path) != step.old_hash:
        raise WriteConflictError.for_changed_file(step.path)
    if step.new_hash is None:
        replace_file(step.path, step.backup_path)
    else:
        os.makedirs(os.path.dirname(step.path), exist_ok=True)
        replace_file(step.staged_path, step.path)
    # Editors take no lock. The backup is the replaced inode, so it shows a write that followed the check above.
    if step.old_hash is not None and hash_file(step.backup_path) != step.old_hash:
        raise WriteConflictError.for_changed_file(step.path)


def undo_step(step: Step) -> None:
    """Restore the old state, unless `step` was not applied or its file has changed since."""
    if not is_applied(step) or hash_file(step.path) != step.new_hash:
        return
    if step.old_hash is None:
        os.unlink(step.path)
    elif os.path.exists(step.backup_path):
        replace_file(step.backup_path, step.path)


def preserve_modified_backup(step: Step) -> str | None:
    """If the backup of `step` has text that no other file has, exempt it from the cleanup and return its new path."""
    if not is_applied(step) or hash_file(step.backup_path) in (None, step.old_hash):
        return None
    conflict_path = f"{step.staging_prefix}.conflict"
    replace_file(step.backup_path, conflict_path)
    return conflict_path


def remove_staging_files(step: Step) -> None:
    for path in (step.staged_path, step.backup_path):
        with suppress(FileNotFoundError):
            os.unlink(path)
    directory = os.path.dirname(step.staging_prefix)
    for path in (directory, os.path.dirname(directory)):
        with suppress(OSError):  # Other steps may share it.
            os.rmdir(path)
