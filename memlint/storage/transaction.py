"""Applies a change set to all of its files or to none, through a kill or a full disk.

A manifest lists the steps before any file is staged. Its name gives the transaction's phase, and so tells the next
process how to recover: `staging` needs only a cleanup, `applying` is completed, and `undoing` is rolled back.
"""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from memlint.git.pre_commit_stash import wait_for_stash
from memlint.git.project_root import ProjectRoot
from memlint.storage.atomic import (
    acquire_write_lock,
    get_state_directory,
    is_lock_held,
    replace_file,
    resolve_repository_path,
    write_atomically,
)
from memlint.storage.changeset import ChangeSet, WriteConflictError, hash_content
from memlint.storage.preconditions import check_preconditions
from memlint.storage.steps import (
    Step,
    apply_step,
    get_staging_prefix,
    hash_file,
    is_applied,
    preserve_modified_backup,
    remove_staging_files,
    stage_step,
    undo_step,
)
from memlint.util.errors import MemlintError

_STAGING, _APPLYING, _UNDOING, _FINISHED = _PHASES = ("staging", "applying", "undoing", "finished")


class _Write(NamedTuple):
    old_hash: str | None
    content: bytes | None
    mode: int | None


class _Transaction:
    def __init__(self, project_root: ProjectRoot, steps: list[Step], phase: str) -> None:
        self.project_root, self.steps, self.phase = project_root, steps, phase

    def set_phase(self, phase: str) -> None:
        replace_file(_get_manifest_path(self.project_root, self.phase), _get_manifest_path(self.project_root, phase))
        self.phase = phase

    def apply_steps(self) -> None:
        """Apply the remaining steps. On any failure, undo all steps and raise."""
        try:
            for step in self.steps:
                if not is_applied(step):
                    apply_step(step)
        except OSError, WriteConflictError:
            self.undo_steps()
            raise
        # The changes are applied, so a failure here must not report them as failed. Recovery repeats the cleanup.
        with suppress(OSError):
            self.clean_up()

    def undo_steps(self) -> None:
        with suppress(OSError):  # A full disk may refuse even this rename.
            self.set_phase(_UNDOING)
        for step in reversed(self.steps):
            undo_step(step)
        conflict_paths = [path for step in self.steps if (path := preserve_modified_backup(step))]
        self.clean_up()
        if conflict_paths:
            raise MemlintError(
                "Another program wrote to a file both before and after memlint replaced it. "
                f"Merge the earlier version by hand, from {', '.join(conflict_paths)}."
            )

    def clean_up(self) -> None:
        if self.phase in (_APPLYING, _UNDOING):
            self.set_phase(_FINISHED)
        for step in self.steps:
            remove_staging_files(step)
        os.unlink(_get_manifest_path(self.project_root, self.phase))

    def recover_files(self) -> None:
        if self.phase in (_STAGING, _FINISHED):
            self.clean_up()
        elif self.phase == _UNDOING or any(map(_was_reverted, self.steps)):
            self.undo_steps()
        else:
            with suppress(WriteConflictError):
                self.apply_steps()


def _was_reverted(step: Step) -> bool:
    """Return whether something, such as `git checkout`, has restored the file of an applied `step`."""
    return is_applied(step) and step.old_hash != step.new_hash and hash_file(step.path) == step.old_hash


def _get_manifest_path(project_root: ProjectRoot, phase: str) -> str:
    return os.path.join(
        get_state_directory(project_root), f"transaction-{zlib.crc32(os.fsencode(project_root.root)):x}.{phase}"
    )


def _find_phase(project_root: ProjectRoot) -> str | None:
    return next((phase for phase in _PHASES if os.path.exists(_get_manifest_path(project_root, phase))), None)


def _recover_under_lock(project_root: ProjectRoot) -> None:
    if phase := _find_phase(project_root):
        with open(_get_manifest_path(project_root, phase), "rb") as file:
            steps = [Step(*fields) for fields in json.load(file)]
        _Transaction(project_root, steps, phase).recover_files()


def recover_transaction(project_root: ProjectRoot) -> None:
    """Complete or roll back an interrupted transaction, so that a reader sees all of it or none."""
    # Inside a pre-commit hook, unstaged changes are stashed, so the files are not as the transaction left them.
    if _find_phase(project_root) and "PRE_COMMIT" not in os.environ:
        with lock_for_writing(project_root):
            pass


@contextmanager
def lock_for_writing(project_root: ProjectRoot) -> Iterator[None]:
    """Exclude other writers from planning to applying. The files are in a consistent state on entry."""
    # The wait precedes the lock, which one of pre-commit's hooks may need.
    if project_root.git and not is_lock_held(project_root):
        wait_for_stash(project_root.git)
    with acquire_write_lock(project_root):
        _recover_under_lock(project_root)
        yield


def _get_mode(path: str, is_executable: bool) -> int | None:
    """Return the mode for the file that replaces `path`, or None for the default."""
    if not os.path.exists(path):
        return 0o755 if is_executable else None
    mode = os.stat(path).st_mode & 0o777
    return mode | (mode & 0o444) >> 2 if is_executable else mode


def _resolve_writes(root: str, change_set: ChangeSet) -> dict[str, _Write]:
    """Return the writes by real path. Deletions come last, so that moved text is never missing from disk."""
    writes: dict[str, _Write] = {}
    for change in change_set.changes:
        path, source_path = (
            resolve_repository_path(root, change.path),
            resolve_repository_path(root, change.source_path or change.path),
        )
        old_hash = None if change.source_path else change.expected_hash
        own_writes = {path: _Write(old_hash, change.content, _get_mode(source_path, change.is_executable))}
        if change.source_path:
            own_writes[source_path] = _Write(change.expected_hash, None, None)
        for real_path, write in own_writes.items():
            if writes.setdefault(real_path, write) != write:
                raise MemlintError(f"Two different changes lead to the file {change.path}, so nothing was written.")
    return dict(sorted(writes.items(), key=lambda entry: entry[1].content is None))


def apply_changes(project_root: ProjectRoot, change_set: ChangeSet) -> None:
    """Apply `change_set`, or raise and change nothing. The caller may already hold `lock_for_writing`."""
    if not change_set.changes:
        return
    root, git = (change_set.external_root, None) if change_set.external_root else project_root
    with lock_for_writing(project_root):
        writes, transaction_id = _resolve_writes(root, change_set), os.urandom(6).hex()
        check_preconditions(root, git, change_set)
        steps = [
            Step(
                path, write.old_hash, hash_content(write.content), get_staging_prefix(path, f"{transaction_id}-{index}")
            )
            for index, (path, write) in enumerate(writes.items())
        ]
        write_atomically(_get_manifest_path(project_root, _STAGING), json.dumps(steps).encode())
        transaction = _Transaction(project_root, steps, _STAGING)
        try:
            for step, write in zip(steps, writes.values(), strict=True):
                stage_step(step, write.content, write.mode)
            transaction.set_phase(_APPLYING)
        except OSError as error:
            transaction.clean_up()
            paths = ", ".join(change.path for change in change_set.changes[:3])
            raise MemlintError(f"Nothing was written to {paths}: {error.strerror}.") from None
        transaction.apply_steps()
