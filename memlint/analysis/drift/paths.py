"""Finds the paths that a document names and the repository no longer has."""

import posixpath
from collections.abc import Iterator
from itertools import groupby

from memlint.analysis.drift.listings import check_list, check_tree, group_list_entries, select_accurate_entries
from memlint.analysis.drift.path_lookup import find_base_directories, is_missing, normalize_path
from memlint.analysis.drift.path_mentions import PathFinding, PathMention, find_path_mentions
from memlint.analysis.drift.removed_paths import check_removed_path, check_vacated_path
from memlint.analysis.drift.scripts import is_script_argument
from memlint.analysis.drift.untracked_paths import check_untracked_path, is_own_path
from memlint.analysis.historical_text import get_line_contexts
from memlint.model.records import Document
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.workspace.snapshot import Snapshot

_ROOT_CUE = compile_lazy_pattern(r"(?i)\b(?:in|at) (?:the )?(?:repo(?:sitory)? |project )?root\b")


def _is_displaced_from_root(snapshot: Snapshot, document: Document, mention: PathMention, path: str) -> bool:
    """Return whether `path` exists only below other directories, and can be relative to none of them."""
    bases = find_base_directories(snapshot, path)
    if not bases or "" in bases:
        return False
    text = snapshot.read_text(document.path)
    if "/" not in path:
        line = get_line_contexts(snapshot, document)[0][mention.line - 1]
        is_run_from_root = "/" not in document.path and is_script_argument(line, mention.column) and "cd " not in text
        return is_run_from_root or ("root" in line.lower() and bool(_ROOT_CUE.search(line)))
    return not any(document.path.startswith(base) or base.rstrip("/") in text for base in bases)


def _check_missing_paths(
    snapshot: Snapshot, document: Document, paths: dict[PathMention, str], sections: list[list[PathMention]]
) -> Iterator[tuple[PathMention, PathFinding | None]]:
    missing = {mention: path for mention, path in paths.items() if is_missing(snapshot, path)}
    listed = select_accurate_entries(snapshot, sections) if missing else set()
    real_parents = {posixpath.dirname(path) for mention, path in paths.items() if mention not in missing}
    for mention, path in paths.items():
        if mention not in missing:
            if _is_displaced_from_root(snapshot, document, mention, path):
                yield mention, check_vacated_path(snapshot, document, mention, path)
            continue
        finding = check_removed_path(snapshot, document, mention, path, mention in listed)
        if not finding and is_own_path(snapshot, document, mention, path, mention in listed, real_parents):
            finding = check_untracked_path(snapshot, document, mention, path)
        yield mention, finding


def _check_prose(snapshot: Snapshot, document: Document, mentions: list[PathMention]) -> Iterator[PathFinding]:
    sections = group_list_entries(snapshot, document, mentions)
    displaced = dict(pair for section in sections for pair in check_list(snapshot, document, section))
    yield from displaced.values()
    paths = {mention: normalize_path(document, mention.path) for mention in mentions if mention not in displaced}
    reported: set[tuple[int, str]] = set()
    for mention, finding in _check_missing_paths(snapshot, document, paths, sections):
        # Each fix rewrites its own mention.
        if finding and (finding[0].fix or (mention.line, paths[mention]) not in reported):
            reported.add((mention.line, paths[mention]))
            yield finding


def find_missing_paths(snapshot: Snapshot, document: Document) -> Iterator[PathFinding]:
    for tree_line, group in groupby(find_path_mentions(snapshot, document), lambda mention: mention.tree_line):
        yield from (check_tree if tree_line else _check_prose)(snapshot, document, list(group))
