"""Reads commits and branches."""

import codecs
import json
import os
import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from memlint.git.client import Git
from memlint.git.history import get_diff, run_with_rename_detection
from memlint.git.log import RAW_DIFF_OPTIONS, GitFileChange, read_change
from memlint.util.errors import GitError, NotFoundError

_UNSHALLOW_HELP = "Fetch the whole history: set fetch-depth: 0 on actions/checkout, or run git fetch --unshallow."


class CommitInfo(NamedTuple):
    id: str
    parents: tuple[str, ...]
    author: str  # Name <address>
    committer: str
    message: str
    changes: list[GitFileChange]  # none for a merge


def find_commit(git: Git, ref: str) -> str:
    """Return the id of the commit that `ref` names, or "" if there is none."""
    output = git.run_command(
        "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}", allow=(1, 128)
    )
    return output.strip()


def find_merge_base(git: Git, first: str, other: str) -> str:
    return git.run_command("merge-base", first, other, allow=(1,)).strip()


def resolve_range_start(git: Git, ref: str) -> tuple[str, str]:
    """Return the commit that `ref` names and its merge base with HEAD. Both are empty for a first push."""
    head, shallow = git.repository.head, git.repository.shallow
    if not head:
        raise GitError("This branch has no commit yet, so there is nothing to compare. Commit first.")
    if len(ref) >= 40 and not ref.strip("0"):
        # CI passes the null id for a new branch. The range then starts at the default branch.
        branches = Branches(git)
        start = (
            ""
            if branches.on_default
            else find_commit(git, f"origin/{branches.default}") or find_commit(git, branches.default)
        )
    elif not (start := find_commit(git, ref)):
        if shallow:
            raise GitError(f"This shallow clone lacks {ref}. {_UNSHALLOW_HELP}")
        raise NotFoundError(f"git knows no commit named {ref}.")
    base = start and find_merge_base(git, start, head)
    if shallow and (not base or git.run_command("rev-list", "--max-parents=0", f"{start}..{head}")):
        raise GitError(f"This shallow clone lacks some commits since {ref}. {_UNSHALLOW_HELP}")
    return start, base


def get_changes_between(git: Git, *sides: str) -> list[GitFileChange]:
    return get_diff(git, date.min, *sides)


def iter_commits(git: Git, start: str) -> Iterator[CommitInfo]:
    """Yield the commits of `start..HEAD`, parents first."""
    revision_range = f"{start}..HEAD" if start else "HEAD"
    log_format = "--format=%H %P%x00%an <%ae>%x00%cn <%ce>%x00%B"
    options = (*RAW_DIFF_OPTIONS, "--root", "--topo-order", "--reverse", "--encoding=UTF-8", log_format)
    output = run_with_rename_detection(lambda renames: git.run_command("log", renames, *options, revision_range, "--"))
    fields, current = iter(output.split("\0")[:-1]), None
    for field in fields:
        field = field.lstrip("\n")
        if field.startswith(":") and current:
            change = read_change(field, fields, current.id, date.min, "")
            current.changes.extend(_relativize_change(change, git.prefix))
        elif field:
            if current:
                yield current
            name, *parents = field.split()
            current = CommitInfo(name, tuple(parents), next(fields), next(fields), next(fields), [])
    if current:
        yield current


def _relativize_change(change: GitFileChange, prefix: str) -> list[GitFileChange]:
    """Return `change` relative to `prefix`. A move into or out of `prefix` becomes an addition or deletion."""
    path, old = change.path.removeprefix(prefix), change.old_path.removeprefix(prefix)
    if change.path.startswith(prefix):
        addition = change._replace(status="A", path=path, old_path=path, parents=())
        return [change._replace(path=path, old_path=old) if change.old_path.startswith(prefix) else addition]
    return [change._replace(status="D", path=old, old_path=old)] if change.old_path.startswith(prefix) else []


class Branches:
    """The current and default branches. In CI, HEAD is detached and the environment names them."""

    def __init__(self, git: Git) -> None:
        output = git.run_command(
            "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes"
        )
        self.tips: dict[str, set[str]] = {}
        self.default = _read_ci_default_branch()
        for name, tip, target in (line.split(" ") for line in output.splitlines()):
            if name == "refs/remotes/origin/HEAD":
                self.default = self.default or target.removeprefix("refs/remotes/origin/")
            self.tips.setdefault(re.sub(r"^refs/(?:heads|remotes/[^/]+)/", "", name), set()).add(tip)
        self._git = git
        checked_out = git.run_command("symbolic-ref", "--quiet", "HEAD", allow=(1,)).strip().removeprefix("refs/heads/")
        self.current = os.environ.get("GITHUB_HEAD_REF") or checked_out or os.environ.get("GITHUB_REF_NAME", "")
        conventional_names = (name for name in ("main", "master", "trunk") if name in self.tips)
        self.default = self.default or next(conventional_names, self.current)
        head, tips = git.repository.head, self.tips.get(self.default, ())
        is_detached_on_default = not self.current and any(find_merge_base(git, head, tip) == head for tip in tips)
        self.on_default = not os.environ.get("GITHUB_HEAD_REF") and (
            self.current == self.default or is_detached_on_default
        )

    def get_landed_commits(self, start: str) -> set[str]:
        """Return the commits of the default branch that are not reachable from `start`."""
        tips, exclusions = sorted(self.tips.get(self.default, ())), [f"^{start}"] if start else []
        return set(self._git.run_command("rev-list", *tips, *exclusions, "--").split()) if tips else set()


def decode_message(git: Git, data: bytes) -> str:
    """Decode a commit message file as git will. Trailer keys are ASCII, so they survive replacement."""
    if data.isascii():
        return data.decode()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    try:
        return data.decode(
            git.run_command("config", "i18n.commitEncoding", allow=(1,)).strip() or "utf-8-sig", "replace"
        )
    except LookupError, ValueError:
        return data.decode("utf-8-sig", "replace")


def _read_ci_default_branch() -> str:
    try:
        with open(os.environ["GITHUB_EVENT_PATH"], encoding="utf-8") as event:
            return str(json.load(event)["repository"]["default_branch"])
    except KeyError, OSError, TypeError, ValueError:
        return ""


def get_pending_parents(git: Git) -> list[str]:
    """Return the parents that the pending commit will have."""
    head = git.repository.head
    if head and _is_amending(git):
        return git.run_command("rev-parse", f"{head}^@").split()
    # Before its pre-merge-commit hook, git merge has not written MERGE_HEAD, and names the other side in GITHEAD_<id>.
    merge_heads = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
    if os.path.exists(merge_head_path := os.path.join(git.repository.git_dir, "MERGE_HEAD")):
        with open(merge_head_path, encoding="ascii") as file:
            merge_heads = file.read().split()
    return list(dict.fromkeys(filter(None, [head, *(find_commit(git, other) for other in merge_heads)])))


def _is_amending(git: Git) -> bool:
    """Detect --amend, which git does not report to hooks, by the retained author date and git's command line."""
    author_timestamp = os.environ.get("GIT_AUTHOR_DATE", "").removeprefix("@").partition(" ")[0]
    if not author_timestamp or author_timestamp != git.run_command("log", "-1", "--format=%at").strip():
        return False
    import psutil

    try:
        commands = (process.cmdline() for process in psutil.Process().parents() if process.name().startswith("git"))
        return "--amend" in next(commands, [])
    except psutil.Error:
        return False
