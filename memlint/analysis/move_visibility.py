"""Finds moves that would change who can read a file's text."""

from memlint.git.tracking import find_tracking_changes
from memlint.util.globs import compile_globs
from memlint.workspace.snapshot import Snapshot


def find_visibility_changes(snapshot: Snapshot, moves: dict[str, str]) -> set[str]:
    """Return the source paths in `moves` whose text would become, or cease to be, tracked or published."""
    is_excluded = compile_globs([*snapshot.config.exclude, *snapshot.config.site.exclude])
    source_paths = {source for source, destination in moves.items() if is_excluded(source) != is_excluded(destination)}
    if snapshot.tree.git:
        source_paths |= find_tracking_changes(snapshot.tree.git, moves)
    else:
        # The chart honours ignore files outside git too, where no `git check-ignore` can evaluate them.
        directories = tuple(
            path.removesuffix(".gitignore") for path in snapshot.tree.files if path.endswith(".gitignore")
        )
        source_paths |= {source for source, destination in moves.items() if destination.startswith(directories)}
    return source_paths
