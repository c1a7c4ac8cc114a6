"""Finds the commits of the merge in progress. git gives a merge driver only three versions of one file."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memlint.git.client import Git

_MAX_SEARCHED_COMMITS = 1_000
_TRIAL_VARIABLE = "MEMLINT_MERGING"
_RAW_CHANGE = re.compile(r"(?m)^(\w+)\n\n:\d+ \d+ (\w+) (\w+) [AM]")


class MergeInputs(NamedTuple):
    """The driver's arguments: three temporary files, and the path that they are versions of."""

    base: str
    ours: str
    theirs: str
    repository_path: str


class MergeSides(NamedTuple):
    """The revisions that are being merged into HEAD. `base` is empty where it is the merge base."""

    base: str
    theirs: str
    is_revert: bool = False


def _find_rebased_commit(git: Git) -> str | None:
    with suppress(OSError):
        commands = Path(git.repository.git_dir, "rebase-merge", "done").read_text(errors="replace").splitlines()
        if commands and (match := re.match(r"\w+ ([0-9a-f]{7,})\b", commands[-1])):
            return match[1]
    return None


def _find_sides_by_content(git: Git, inputs: MergeInputs) -> MergeSides | None:
    """Find the commit that a cherry-pick or revert applies. git records it only after the driver has run."""
    files = map(os.path.abspath, (inputs.base, inputs.theirs))
    base_blob, their_blob = git.run_command("hash-object", "--no-filters", *files).split()
    options = ("--all", "--full-history", "--raw", "--no-abbrev", "--format=%H", f"-{_MAX_SEARCHED_COMMITS}")
    history = git.run_command("log", *options, "--", f":(top,literal){inputs.repository_path}")
    for commit, old_blob, new_blob in _RAW_CHANGE.findall(history):
        is_base = old_blob == base_blob if old_blob.strip("0") else os.path.getsize(inputs.base) == 0
        if is_base and new_blob == their_blob:
            return MergeSides(f"{commit}^", commit)
        if (old_blob, new_blob) == (their_blob, base_blob):
            return MergeSides(commit, f"{commit}^", is_revert=True)
    return None


def find_merge_sides(git: Git, inputs: MergeInputs) -> MergeSides | None:
    """Return the other revisions of the merge, rebase, cherry-pick or revert in progress, if they can be found."""
    names = {name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")}
    if merge_heads := names - {git.repository.head}:
        return MergeSides("", merge_heads.pop()) if len(merge_heads) == 1 else None
    if commit := _find_rebased_commit(git):
        return MergeSides(f"{commit}^", commit)
    return _find_sides_by_content(git, inputs)


def is_trial_merge() -> bool:
    """Return whether this process is a driver that `run_trial_merge` started."""
    return _TRIAL_VARIABLE in os.environ


def _create_commit(git: Git, revision: str, *options: str) -> str:
    identity = ("-c", "user.name=memlint", "-c", "user.email=memlint@localhost")
    return git.run_command(
        *identity, "commit-tree", "--no-gpg-sign", "-m", "Trial", *options, f"{revision}^{{tree}}"
    ).strip()


def run_trial_merge(git: Git, sides: MergeSides) -> str:
    """Merge `sides` into HEAD without changing the index or the work tree, and return the id of the merged tree."""
    commits = ["HEAD", sides.theirs]
    if sides.base:
        # `merge-tree --merge-base` needs git 2.40. Unreferenced commits give 2.38 the same ancestry.
        parent = _create_commit(git, sides.base)
        commits = [_create_commit(git, commit, "-p", parent) for commit in commits]
    git.repository.environment[_TRIAL_VARIABLE] = "1"
    return git.run_command("merge-tree", "--write-tree", *commits, allow=(1,)).partition("\n")[0]
