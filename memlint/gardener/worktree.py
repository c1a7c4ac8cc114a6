"""A separate work tree on the gardener's branch, so that the user's checkout is never touched."""

import os
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager

from memlint.git.client import NO_LAZY_FETCH_VARIABLE, Git, find_repository
from memlint.git.commits import find_commit, find_merge_base
from memlint.model.records import REPORTS_DIRECTORY
from memlint.util.errors import ConflictError, GitError, MemlintError

BOT_NAME, BOT_EMAIL = "memlint[bot]", "memlint@example.invalid"
_DIRECTORY_PREFIX = "memlint-garden-"


def open_git(root: str, outer: Git) -> Git:
    """Return a client for the HEAD of `root`, with the gardener's identity and the network access of `outer`."""
    repository = find_repository(root)
    if repository is None:
        raise GitError(f"{root} is not in a git repository.")
    for role in ("AUTHOR", "COMMITTER"):
        repository.environment.update({f"GIT_{role}_NAME": BOT_NAME, f"GIT_{role}_EMAIL": BOT_EMAIL})
    repository.environment[NO_LAZY_FETCH_VARIABLE] = outer.repository.environment[NO_LAZY_FETCH_VARIABLE]
    return Git(repository, root)


def has_foreign_commits(git: Git, base: str) -> bool:
    """Return False only if the gardener is the author of every commit in `base..HEAD`."""
    return set(git.run_command("log", "--format=%ae", f"{base}..HEAD").split()) != {BOT_EMAIL}


def _merge_into_branch(git: Git, base: str) -> None:
    """Merge `base` into an open gardener branch, preserving other authors' commits."""
    # Without -P, a module named memlint in the checked repository would run.
    driver = f"merge.memlint.driver={shlex.quote(sys.executable)} -P -m memlint merge %O %A %B %P"
    try:
        git.run_command("-c", driver, "merge", "--quiet", "--no-edit", "--no-gpg-sign", "--ff", base)
    except MemlintError:
        git.run_command("merge", "--abort", allow=(128,))
        if has_foreign_commits(git, base):
            raise ConflictError(
                "The gardener's open branch conflicts with the default one, "
                "and holds others' commits. Merge or close its pull request."
            ) from None
        # The fixes are recomputed. Only the unread reports are preserved.
        tip = find_commit(git, "HEAD")
        git.run_command("reset", "--quiet", "--hard", base)
        git.run_command("checkout", tip, "--", REPORTS_DIRECTORY, allow=(1,))


def _remove_stale_worktree(git: Git, branch: str) -> None:
    """Remove the work tree that a killed run left on `branch`. Raise if the user has `branch` checked out."""
    for record in git.run_command("worktree", "list", "--porcelain").split("\n\n"):
        lines = record.splitlines()
        if f"branch refs/heads/{branch}" not in lines:
            continue
        path = lines[0].removeprefix("worktree ")
        if _DIRECTORY_PREFIX not in path:
            raise ConflictError(
                f"{branch} is checked out in {path}. Switch to another branch there, and run this again."
            )
        git.run_command("worktree", "remove", "--force", path)


@contextmanager
def create_worktree(git: Git, branch: str, base: str, pushed: str, detached: bool = False) -> Iterator[str]:
    """Check `branch` out in a temporary work tree, and yield its memory root. `pushed` is the remote tip, or empty.

    With `detached`, the work tree has the same content, but `branch` is neither created nor moved.
    """
    tips = [
        tip
        for tip in (find_commit(git, f"refs/heads/{branch}"), pushed)
        if tip and find_merge_base(git, tip, base) != tip
    ]
    start_commit, *other_commits = [*tips, base]
    with tempfile.TemporaryDirectory(prefix=_DIRECTORY_PREFIX) as temporary_directory:
        top = os.path.join(os.path.realpath(temporary_directory), os.path.basename(git.repository.top))
        if not detached:
            _remove_stale_worktree(git, branch)
        # A new work tree would inherit a sparse checkout, and lack the files to fix.
        add_arguments = ("-c", "core.sparseCheckout=false", "worktree", "add", "--quiet")
        branch_arguments = ("--detach",) if detached else ("--no-track", "-B", branch)
        git.run_command(*add_arguments, *branch_arguments, top, start_commit)
        root = os.path.normpath(os.path.join(top, git.prefix))
        try:
            for commit in other_commits:
                with closing(open_git(root, git)) as worktree_git:
                    _merge_into_branch(worktree_git, commit)
            yield root
        finally:
            git.run_command("worktree", "remove", "--force", top, allow=(128,))
            if not detached and find_commit(git, f"refs/heads/{branch}") == base:
                git.run_command("branch", "--quiet", "-D", branch)
