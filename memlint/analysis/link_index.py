"""Incremental indexes over the links of all documents."""

from collections.abc import Iterator
from itertools import chain, filterfalse

from memlint.analysis.link_resolver import resolve_document_links
from memlint.model.records import Document
from memlint.workspace.queries import document_query
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.tags import LIVE_TAGS

_SEPARATOR = "\0"


@document_query("live-link-targets", str, *LIVE_TAGS)
def _join_live_link_targets(snapshot: Snapshot, document: Document) -> Iterator[str]:
    """The other paths that a live document links to, joined: a string for each link would take tens of megabytes."""
    if paths := {target.path for _, target in resolve_document_links(snapshot, document) if target.path} - {
        document.path
    }:
        yield _SEPARATOR.join(sorted(paths))


def find_linked_paths(snapshot: Snapshot) -> set[str]:
    """Return each path that another live document links to. A mention in a log leads no agent to a note."""
    return {path for targets in snapshot.evaluate_query(_join_live_link_targets) for path in targets.split(_SEPARATOR)}


def find_linking_paths(snapshot: Snapshot, paths: set[str]) -> set[str]:
    """Return the live documents that link to one of `paths`."""
    targets_by_path = snapshot.collect_items(_join_live_link_targets)
    return {path for path, [targets] in targets_by_path.items() if not paths.isdisjoint(targets.split(_SEPARATOR))}


def find_unreachable_paths(snapshot: Snapshot, paths: list[str], start_paths: set[str]) -> list[str]:
    """Return those of `paths` that no chain of live documents leads to from `start_paths`."""
    # Importing networkx for this one traversal would be a fifth of a cold check.
    reached_paths, frontier, unreachable_paths = set(start_paths), start_paths, []
    # The search goes only as deep as it must to reach the next path.
    for path in filterfalse(reached_paths.__contains__, paths):
        while frontier and path not in reached_paths:
            target_lists = snapshot.select_items(_join_live_link_targets, frontier)
            frontier = set(chain.from_iterable(targets.split(_SEPARATOR) for targets in target_lists))
            frontier -= reached_paths
            reached_paths |= frontier
        if path not in reached_paths:
            unreachable_paths.append(path)
    return unreachable_paths
