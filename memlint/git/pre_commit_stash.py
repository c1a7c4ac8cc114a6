"""Detects that pre-commit has stashed the unstaged changes of a work tree.

pre-commit saves them as `patch<time>-<pid>` in its cache, and applies that patch after the hooks. If the patch no
longer applies, it runs `git checkout -- .`, which discards whatever was written to a tracked file in between.
"""

import os
import re
import time

from memlint.git.client import Git
from memlint.util.errors import MemlintError

STASH_TIMEOUT_SECONDS = 20  # below the timeout of an agent's hook
_MAX_PATCH_AGE_SECONDS = 3600  # pre-commit never deletes a patch, and process ids are reused


def _list_recent_patches() -> list[tuple[str, int]]:
    """Return the path and process id of each recent patch."""
    cache_directory = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    directory = os.environ.get("PRE_COMMIT_HOME") or os.path.join(cache_directory, "pre-commit")
    try:
        names = os.listdir(directory)
    except OSError:
        return []
    earliest_time = time.time() - _MAX_PATCH_AGE_SECONDS
    matches = filter(None, map(re.compile(r"patch(\d+)-(\d{1,9})").fullmatch, names))
    return [
        (os.path.abspath(f"{directory}/{match[0]}"), int(match[2]))
        for match in matches
        if int(match[1]) > earliest_time
    ]


def _is_running(process_id: int) -> bool:
    try:
        os.kill(process_id, 0)
    except OSError:
        return False
    return True


def _can_apply(git: Git, patch_path: str, *options: str) -> bool:
    try:
        git.run_command("-C", git.repository.top, "apply", "--check", "--whitespace=nowarn", *options, patch_path)
    except MemlintError:
        return False
    return True


def _is_active(git: Git, patch_path: str, process_id: int) -> bool:
    if os.name == "nt":  # There, signal 0 is Ctrl+C.
        return _can_apply(git, patch_path)
    # All repositories share the cache. The patch applies to the index even before the work tree is reset.
    return _is_running(process_id) and (_can_apply(git, patch_path, "--cached") or _can_apply(git, patch_path))


def is_stash_active(git: Git) -> bool:
    """Return False inside a pre-commit hook, whose edits pre-commit expects and reports."""
    return "PRE_COMMIT" not in os.environ and any(_is_active(git, *patch) for patch in _list_recent_patches())


def wait_for_stash(git: Git) -> None:
    """Return once the stash is restored, or after `STASH_TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + STASH_TIMEOUT_SECONDS
    while is_stash_active(git) and time.monotonic() < deadline:
        time.sleep(0.2)
