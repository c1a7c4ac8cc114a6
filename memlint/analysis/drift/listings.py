"""Checks the entries of a drawn tree or a list of files, where the other entries show what is meant."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from memlint.analysis.drift.path_lookup import find_base_directories, find_existing_paths, is_missing
from memlint.analysis.drift.path_mentions import PathFinding, PathMention
from memlint.analysis.drift.removed_paths import check_removed_path, check_vacated_path
from memlint.analysis.drift.untracked_paths import check_untracked_path
from memlint.analysis.historical_text import get_line_contexts
from memlint.model.records import Document
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.util.link_names import normalize_link_name
from memlint.workspace.snapshot import Snapshot

_ENTRY_START = compile_lazy_pattern(r"\s*(?:[-*|]|\d+\.) +(?:\**`|\*\*)")
_MIN_EXISTING_NEIGHBORS = 3
_MIN_EXISTING_RATIO = 0.6


def _is_mostly_present(snapshot: Snapshot, entries: list[PathMention]) -> bool:
    existing_count = sum(1 for entry in entries if find_existing_paths(snapshot, entry.path))
    return existing_count >= max(_MIN_EXISTING_NEIGHBORS, _MIN_EXISTING_RATIO * len(entries))


def _strip_project_name(snapshot: Snapshot, entries: list[PathMention]) -> list[PathMention]:
    """Return the entries of a tree without its root, if that is the name of the checkout."""
    root = entries[0].path.rstrip("/") + "/"
    children = [entry._replace(path=entry.path.removeprefix(root)) for entry in entries[1:]]
    with_root, without_root = (
        sum(1 for entry in side if find_existing_paths(snapshot, entry.path)) for side in (entries[1:], children)
    )
    was_directory = snapshot.history.find_removed_directories(normalize_link_name(posixpath.basename(root[:-1])))
    is_anchored = any(snapshot.has_directory(entry.path.rstrip("/")) for entry in children)
    return children if without_root > with_root and (is_anchored or not was_directory) else entries


def _get_parent(entry: PathMention) -> str:
    return posixpath.dirname(entry.path.rstrip("/"))


def _check_displaced_entries(
    snapshot: Snapshot, document: Document, siblings: list[PathMention]
) -> Iterator[tuple[PathMention, PathFinding]]:
    """Check the entries that left the directory of their `siblings`, and whose names exist in another one."""
    bases = {entry: find_base_directories(snapshot, entry.path) for entry in siblings}
    counts = Counter(base for entry_bases in bases.values() for base in entry_bases)
    best_count = max(counts.values(), default=0)
    if best_count < max(2, len(siblings) / 3):
        return
    # A copy of the directory elsewhere may fit better than the one that is meant.
    is_from_root = counts[""] >= max(2, best_count - 1)
    best_bases = {""} if is_from_root else {base for base, count in counts.items() if count == best_count}
    for entry in siblings:
        if not bases[entry] or not bases[entry].isdisjoint(best_bases):
            continue
        paths = (base + entry.path.rstrip("/") for base in sorted(best_bases))
        if finding := next(filter(None, (check_vacated_path(snapshot, document, entry, path) for path in paths)), None):
            yield entry, finding


def check_tree(snapshot: Snapshot, document: Document, entries: list[PathMention]) -> Iterator[PathFinding]:
    # "Adding a new feature" draws what to create.
    if re.search(r"(?i)\bnew\b", get_line_contexts(snapshot, document)[1][entries[0].line - 1].heading):
        return
    entries = _strip_project_name(snapshot, entries)
    is_accurate = _is_mostly_present(snapshot, entries)
    # In an example, no entry of a directory exists.
    real_parents = {_get_parent(entry) for entry in entries if find_existing_paths(snapshot, entry.path)}
    groups = (list(group) for _, group in groupby(sorted(entries, key=_get_parent), _get_parent))
    displaced = dict(pair for group in groups for pair in _check_displaced_entries(snapshot, document, group))
    reported_prefixes: tuple[str, ...] = ()
    for entry in entries:
        path = entry.path.rstrip("/")
        if path.startswith(reported_prefixes):
            continue
        if entry not in displaced and not is_missing(snapshot, path):
            continue
        finding = displaced.get(entry) or check_removed_path(snapshot, document, entry, path, is_listed=True)
        has_path_shape = "." in entry.written or entry.written.endswith("/")
        is_project_name = entry is entries[0] and all(other.path.startswith(f"{path}/") for other in entries[1:3])
        if (
            not finding
            and is_accurate
            and has_path_shape
            and not is_project_name
            and _get_parent(entry) in real_parents
        ):
            finding = check_untracked_path(snapshot, document, entry, path)
        if finding:
            reported_prefixes += (f"{path}/",)
            yield finding


def group_list_entries(snapshot: Snapshot, document: Document, mentions: list[PathMention]) -> list[list[PathMention]]:
    """Return the paths that open the entries of a list or the rows of a table, by section."""
    lines, contexts = get_line_contexts(snapshot, document)
    entries = [
        mention for mention in mentions if _ENTRY_START.fullmatch(lines[mention.line - 1], 0, mention.column - 1)
    ]
    return [list(group) for _, group in groupby(entries, lambda entry: contexts[entry.line - 1].heading)]


def select_accurate_entries(snapshot: Snapshot, sections: list[list[PathMention]]) -> set[PathMention]:
    """Return the entries of each section in which most of them exist."""
    return {entry for section in sections if _is_mostly_present(snapshot, section) for entry in section}


def check_list(
    snapshot: Snapshot, document: Document, entries: list[PathMention]
) -> Iterator[tuple[PathMention, PathFinding]]:
    """Check each group of `entries` that have the same indent and are nested in the same entry."""
    lines = get_line_contexts(snapshot, document)[0]
    groups: dict[tuple[int, PathMention | None], list[PathMention]] = {}
    directory = None
    for entry in entries:
        indent = len(lines[entry.line - 1]) - len(lines[entry.line - 1].lstrip())
        groups.setdefault((indent, directory if indent else None), []).append(entry)
        if not indent:
            directory = entry if entry.path.endswith("/") else None
    for (_, parent), siblings in groups.items():
        # Outside a directory's entry, a bare file name is right wherever the file is.
        pairs = _check_displaced_entries(snapshot, document, siblings)
        yield from ((entry, finding) for entry, finding in pairs if parent or "/" in entry.path)
