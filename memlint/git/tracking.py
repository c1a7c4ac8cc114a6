"""Queries whether and how git tracks a path."""

from collections.abc import Sequence

from memlint.git.client import Git
from memlint.git.filters import get_filter_attributes


def get_index_tags(git: Git, paths: Sequence[str]) -> dict[str, str]:
    """Return the `git ls-files -t` tag of each tracked path in `paths`. The tag "S" means skip-worktree."""
    if not paths:
        return {}
    # A long list would exceed the command line's limit.
    pathspecs = [f":(literal){path}" for path in paths] if len(paths) <= 50 else []
    records = git.run_command("ls-files", "-z", "-t", "--", *pathspecs).split("\0")[:-1]
    requested_paths = set(paths)
    return {record[2:]: record[0] for record in records if record[2:] in requested_paths}


def find_tracking_changes(git: Git, moves: dict[str, str]) -> set[str]:
    """Return the source paths in `moves` whose text would enter or leave git, or a filter such as git-crypt."""
    if not moves:
        return set()
    paths = [*moves, *moves.values()]
    ignored_paths = git.filter_ignored(paths)
    filters = get_filter_attributes(git, paths)
    force_added_paths = get_index_tags(git, [path for path in moves if path in ignored_paths])
    return {
        source
        for source, destination in moves.items()
        if (source in ignored_paths) != (destination in ignored_paths)
        or source in force_added_paths
        or filters[source] != filters[destination]
    }
