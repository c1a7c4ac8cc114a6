"""Writes files so that none is ever half-written, and no writer overwrites another."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from memlint.git.project_root import ProjectRoot
from memlint.util.errors import ConflictError, MemlintError

LOCK_TIMEOUT_SECONDS = 60
_RETRY_DELAYS_SECONDS = (0.01, 0.05, 0.2, 0.5, 1) if os.name == "nt" else ()
_held_locks: ContextVar[frozenset[str]] = ContextVar("held_locks", default=frozenset())


def get_state_directory(project_root: ProjectRoot) -> str:
    """Return the directory of locks, manifests and caches. It is created on first write."""
    # An agent's sandbox may allow writes to the work tree, but not to the git directory.
    if project_root.git and os.access(project_root.git.repository.git_dir, os.W_OK):
        return os.path.join(project_root.git.repository.git_dir, "memlint")
    import hashlib
    import tempfile

    return os.path.join(
        tempfile.gettempdir(), "memlint-" + hashlib.sha256(os.fsencode(project_root.root)).hexdigest()[:16]
    )


def _get_lock_path(project_root: ProjectRoot) -> str:
    return os.path.join(get_state_directory(project_root), "write.lock")


def is_lock_held(project_root: ProjectRoot) -> bool:
    return _get_lock_path(project_root) in _held_locks.get()


@contextmanager
def acquire_write_lock(project_root: ProjectRoot) -> Iterator[None]:
    """Hold the reentrant write lock. The operating system releases it if the process is killed."""
    from locket import LockError, lock_file  # filelock takes longer to import than a capture may take in all

    if is_lock_held(project_root):
        yield
        return
    lock_path = _get_lock_path(project_root)
    os.makedirs(get_state_directory(project_root), mode=0o700, exist_ok=True)
    token = _held_locks.set(_held_locks.get() | {lock_path})
    try:
        with lock_file(lock_path, timeout=LOCK_TIMEOUT_SECONDS, retry_period=0.02):
            yield
    except LockError:
        raise ConflictError(
            f"Another memlint has held the write lock for {LOCK_TIMEOUT_SECONDS} seconds. Try again later."
        ) from None
    finally:
        _held_locks.reset(token)


def resolve_repository_path(root: str, path: str) -> str:
    """Return the real path of `path`. Raise if it is outside `root` or inside a .git directory."""
    real_path, real_root = os.path.realpath(os.path.join(root, path)), os.path.join(os.path.realpath(root), "")
    if not real_path.startswith(real_root) or ".git" in real_path.removeprefix(real_root).split(os.sep):
        raise MemlintError(f"{path} leads out of the repo's files, so it was not written.")
    return real_path


def replace_file(source: str, destination: str) -> None:
    """Rename `source` to `destination`. Retry on Windows, where it fails while a reader has either open."""
    for delay in _RETRY_DELAYS_SECONDS:
        with suppress(PermissionError):
            return os.replace(source, destination)
        time.sleep(delay)
    return os.replace(source, destination)


def write_new_file(path: str, content: bytes, mode: int | None, durable: bool = True) -> None:
    """Create `path`, which must not exist. A `mode` of None leaves the default."""
    with open(path, "xb") as file:
        if mode is not None:
            os.chmod(path, mode)
        file.write(content)
        file.flush()
        if durable:
            os.fsync(file.fileno())


def write_atomically(path: str, content: bytes, durable: bool = True) -> None:
    """Replace one file of memlint's own state, and keep its mode. Files in a work tree need `apply_changes`."""
    directory, name = os.path.split(path)
    os.makedirs(directory, exist_ok=True)
    temporary_path = os.path.join(directory, f".{name[:100]}.memlint-draft")
    try:
        if os.path.lexists(temporary_path):
            os.unlink(temporary_path)
        write_new_file(temporary_path, content, os.stat(path).st_mode if os.path.exists(path) else None, durable)
        replace_file(temporary_path, path)
    finally:
        if os.path.lexists(temporary_path):
            os.unlink(temporary_path)
