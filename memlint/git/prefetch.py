"""Reads the history into an empty cache on another core, while the caller parses the memory."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from memlint.git.client import Git
from memlint.storage.cache import Cache

# Without these, glibc returns git's buffers to the system after each file, and has page faults for the next.
_MALLOC_SETTINGS = {"MALLOC_TOP_PAD_": str(2**23), "MALLOC_MMAP_THRESHOLD_": str(2**24)}


def _open_client(git: Git) -> closing[Git]:
    """Return a client that shares no git process with `git`."""
    return closing(Git(git.repository._replace(environment=_MALLOC_SETTINGS | git.repository.environment), git.root))


def _cache_log(git: Git) -> None:
    from memlint.git.log import CommitLog

    with _open_client(git) as client:
        CommitLog(client, git.repository.head, None).fill_cache()


def _cache_removed_definitions(git: Git) -> None:
    from memlint.git.commit_scans import index_removed_definitions

    with _open_client(git) as client:
        index_removed_definitions(client, git.repository.head)


@contextmanager
def prefetch_history(git: Git | None) -> Iterator[None]:
    cache = Cache(git)
    if not git or not git.repository.head or git.repository.shallow or cache.has_directory():
        yield
        return
    from memlint.git.commit_scans import REMOVED_DEFINITIONS_CACHE_NAME
    from memlint.git.log import HISTORY_CACHE_NAME
    from memlint.util.parallel import can_fork_task

    if not can_fork_task():
        yield
        return
    with (
        cache.write_in_background(REMOVED_DEFINITIONS_CACHE_NAME, lambda: _cache_removed_definitions(git)),
        cache.write_in_background(HISTORY_CACHE_NAME, lambda: _cache_log(git)),
    ):
        yield
