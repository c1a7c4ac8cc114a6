"""Finds the file or directory that a written path means, in the tree or in its history."""

import posixpath

from memlint.constants.code_files import (
    FIXTURE_DIRECTORIES,
    SOURCE_SUFFIXES,
    VENDORED_DIRECTORIES,
    is_inside_directories,
)
from memlint.git.log import GitFileChange
from memlint.model.records import Document
from memlint.util.dependencies import get_name_key
from memlint.util.link_names import fold_case, normalize_link_name
from memlint.workspace.snapshot import Snapshot


def _has_suffix(path: str, suffix: str) -> bool:
    """Return whether `path` ends with the components of `suffix`, in which `*` stands for any one."""
    if "*" in suffix:
        parts, suffix_parts = path.split("/"), suffix.split("/")
        pairs = zip(reversed(parts), reversed(suffix_parts), strict=False)
        return len(parts) >= len(suffix_parts) and all(expected in ("*", part) for part, expected in pairs)
    return f"/{path}".endswith((f"/{suffix}", f"/{suffix}.md"))


def find_existing_paths(snapshot: Snapshot, path: str) -> list[str]:
    """Return the files and directories that end with `path`, which may be relative to any package."""
    return snapshot.tracker.get_or_compute((_find_paths_by_suffix, path), _find_paths_by_suffix, snapshot, path)


def _find_paths_by_suffix(snapshot: Snapshot, path: str) -> list[str]:
    path = fold_case(path.rstrip("/"))
    name = normalize_link_name(posixpath.basename(path))
    snapshot.tracker.record_keys(get_name_key(name))
    index = snapshot.name_index
    candidates = (*index.files.get_paths(name, ()), *index.directories.get(name, ()))
    return sorted(candidate for candidate in candidates if _has_suffix(fold_case(candidate), path))


def find_base_directories(snapshot: Snapshot, path: str) -> set[str]:
    """Return each directory from which `path` leads to something, with a final slash unless it is the root."""
    depth = path.rstrip("/").count("/") + 1
    return {"".join(f"{part}/" for part in match.split("/")[:-depth]) for match in find_existing_paths(snapshot, path)}


def find_namesake(snapshot: Snapshot, path: str) -> str | None:
    """Return a file or directory beside the missing `path` that differs only by its extension or a plural."""
    stem, extension = posixpath.splitext(path)
    names = (stem, path + ("x" if extension else "s"), *(stem + suffix for suffix in SOURCE_SUFFIXES))
    return next((match for name in names for match in find_existing_paths(snapshot, name)), None)


def normalize_path(document: Document, path: str) -> str:
    base_directory = posixpath.dirname(document.path) if path.startswith("../") else ""
    return posixpath.normpath(posixpath.join(base_directory, path))


def is_missing(snapshot: Snapshot, path: str) -> bool:
    return not find_existing_paths(snapshot, path) and snapshot.get_tree().resolve_symlinks(path) == path


def find_removal(snapshot: Snapshot, document: Document, path: str) -> tuple[str, GitFileChange] | None:
    """Return the removed file or directory that `path` meant, and the change that removed it."""
    history, name = snapshot.history, normalize_link_name(posixpath.basename(path))
    removals = {old: change for old in history.find_removed_paths(name) if (change := history.find_removal(old))}
    removals |= history.find_removed_directories(name)
    exact_paths = (path, f"{path}.md", posixpath.join(posixpath.dirname(document.path), path))
    matches = [
        (old, change)
        for old, change in removals.items()
        if old in exact_paths
        or (_has_suffix(old, path) and not is_inside_directories(old, VENDORED_DIRECTORIES + FIXTURE_DIRECTORIES))
    ]
    return max(matches, key=lambda match: (match[0] in exact_paths, match[1].day, match[0]), default=None)
