"""Finds uncommitted, unpushed and unmerged work. Only local refs are read."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from memlint.git.client import Git

_MAX_BRANCH_COUNT = 20  # by commit date, newest first
_MAX_COMMIT_COUNT = 1000  # that are searched for a branch's lines


class UnmergedBranch(NamedTuple):
    branch: str
    day: str
    paths: list[str]


def _parse_paths(output: str) -> list[str]:
    return list(dict.fromkeys(name.strip("\n") for name in output.split("\0") if name.strip("\n")))


def get_changed_paths(git: Git, commit: str, end: str = "HEAD") -> list[str]:
    return _parse_paths(
        git.run_command("diff", "--name-only", "-z", "--relative", f"{commit}...{end}", "--", allow=(128,))
    )


def get_locally_committed_paths(git: Git, start: str) -> list[str]:
    """Return the paths committed in this clone since HEAD was `start`. The reflog excludes pulled commits."""
    reflog_entries = (
        line.split(" ", 1) for line in git.run_command("reflog", "-200", "--format=%H %gs", allow=(128,)).splitlines()
    )
    recent_entries = takewhile(lambda entry: entry[0] != start, reflog_entries)
    commit_ids = [commit for commit, action in recent_entries if re.match(r"commit(?! \(merge)", action)]
    return (
        _parse_paths(git.run_command("show", "--format=", "--name-only", "-z", "--relative", *commit_ids, "--"))
        if commit_ids
        else []
    )


def get_uncommitted_paths(git: Git) -> list[str]:
    output = git.run_command("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", ".")
    return [record[3:].removeprefix(git.prefix) for record in output.split("\0") if record]


def get_unpushed_paths(git: Git) -> list[str]:
    """Return the paths changed by commits that no remote has, or none if there is no remote."""
    if not git.repository.head or not git.run_command("remote").strip():
        return []
    return _parse_paths(
        git.run_command("log", "--format=", "--name-only", "-z", "--relative", "HEAD", "--not", "--remotes", "--")
    )


def count_commits_behind(git: Git) -> tuple[str, int]:
    """Return the upstream, or else origin's default branch, and the number of its commits that HEAD lacks."""
    if not git.repository.head:
        return "", 0
    for ref in ("@{upstream}", "origin/HEAD"):
        if name := git.run_command("rev-parse", "--abbrev-ref", "--verify", "--quiet", ref, allow=(1, 128)).strip():
            return name, int(git.run_command("rev-list", "--count", f"HEAD..{ref}", "--"))
    return "", 0


def find_unmerged_branches(git: Git, is_memory: Callable[[str], bool]) -> list[UnmergedBranch]:
    """Return the branches with lines that HEAD lacks, in paths that satisfy `is_memory`."""
    if not git.repository.head:
        return []
    ref_format = "--format=%(objectname) %(committerdate:short) %(refname:short) %(symref)"
    output = git.run_command(
        "for-each-ref",
        "--no-merged=HEAD",
        "--sort=-committerdate",
        f"--count={_MAX_BRANCH_COUNT}",
        ref_format,
        "refs/heads",
        "refs/remotes",
    )
    tips = {
        tip: (day, name)
        for tip, day, name, target in (line.split(" ") for line in output.splitlines()[::-1])
        if not target
    }
    branches = []
    for tip, (day, name) in reversed(tips.items()):
        paths = [path for path in get_changed_paths(git, "HEAD", tip) if is_memory(path)]
        paths = _filter_paths_with_additions(git, tip, paths)
        if paths and not _was_squash_merged(git, tip, paths):
            branches.append(UnmergedBranch(name, day, paths))
    return branches


def _filter_paths_with_additions(git: Git, tip: str, paths: list[str]) -> list[str]:
    """Return those of `paths` in which `tip` has a line that HEAD lacks."""
    pathspecs = [f":(literal){path}" for path in paths[:200] if not path.endswith("BRIEF.md")]
    if not pathspecs:
        return []
    counts = git.run_command("diff", "--numstat", "-z", "--no-renames", "--relative", "HEAD", tip, "--", *pathspecs)
    return [record.split("\t", 2)[2] for record in counts.split("\0") if record and record[0] != "0"]


def _parse_added_lines(patch: str) -> set[tuple[str, str]]:
    """Return the non-blank lines that `patch` adds, each with the header of its file."""
    added_lines, header = set(), ""
    for line in patch.split("\n"):
        if line.startswith("+++ "):
            header = line
        elif line.startswith(">") and line[1:].strip():
            added_lines.add((header, line.rstrip()))
    return added_lines


def _was_squash_merged(git: Git, tip: str, paths: list[str]) -> bool:
    """Return whether commits of HEAD added every line that `tip` adds to `paths`, even if later ones changed them."""
    options = ("-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--output-indicator-new=>")
    pathspecs = [f":(literal){path}" for path in paths]
    branch_lines = _parse_added_lines(git.run_command("diff", *options, f"HEAD...{tip}", "--", *pathspecs))
    history = git.run_command(
        "log", "--format=", "-p", *options, f"-{_MAX_COMMIT_COUNT}", f"{tip}..HEAD", "--", *pathspecs
    )
    return branch_lines <= _parse_added_lines(history)
