"""Finds when source files were added, which the shared log does not keep."""

from memlint.git.client import Git
from memlint.git.commit_scans import CommitEvent


def find_first_addition(git: Git, head: str, paths: list[str]) -> CommitEvent | None:
    """Return the oldest commit that `head` reaches and that added one of `paths`, with that path."""
    options = ("-z", "--format=%x00%H %at", "--name-only", "--relative", "--no-renames", "--diff-filter=A", "--root")
    output = git.run_command("log", *options, head, "--", *(f":(literal){path}" for path in paths))
    if not output:
        return None
    header, path = output.rpartition("\0\0")[2].strip("\0").split("\0")[:2]
    commit, timestamp = header.split()
    return CommitEvent(commit, int(timestamp), path.removeprefix("\n"))
