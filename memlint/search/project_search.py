"""Searches a project's memory together with its auto-memory, each in an index of its own."""

import os
from datetime import date

from memlint.git.project_root import ProjectRoot
from memlint.search.memory_search import MemorySearchResult, search_memory
from memlint.search.query import SearchQuery
from memlint.search.ranking import Ranking
from memlint.workspace.auto_memory import REMEMBER_DIRECTORY, find_auto_memory_directory, list_ignored_remember_paths


def _prefix_paths(result: MemorySearchResult, directory: str) -> MemorySearchResult:
    hits = [hit._replace(path=os.path.join(directory, hit.path)) for hit in result.ranking.hits]
    files = [file._replace(path=os.path.join(directory, file.path)) for file in result.unreadable_files]
    return result._replace(ranking=result.ranking._replace(hits=hits), unreadable_files=files)


def _merge_rankings(rankings: list[Ranking], limit: int) -> Ranking:
    """Interleave `rankings`, whose scores are not comparable, with the fuller matches first."""
    # A term that one index has is no typing error, whatever the other index made of it.
    rankings = [ranking for ranking in rankings if ranking.hits] or rankings
    best = min(rankings, key=lambda ranking: len(ranking.corrections))
    entries = [
        (len(ranking.hits[0].missing_terms), rank, hit)
        for ranking in rankings
        if ranking.corrections == best.corrections
        for rank, hit in enumerate(ranking.hits)
    ]
    entries.sort(key=lambda entry: (max(entry[0], len(entry[2].missing_terms)), entry[1]))
    return best._replace(hits=[hit for *_, hit in entries[:limit]])


def _list_private_directories(project_root: ProjectRoot) -> list[str]:
    directories = [find_auto_memory_directory(project_root)]
    if list_ignored_remember_paths(project_root):
        directories.append(os.path.join(project_root.root, REMEMBER_DIRECTORY))
    return list(filter(None, directories))


def search_project(
    project_root: ProjectRoot, query: SearchQuery, limit: int, today: date | None
) -> MemorySearchResult | None:
    """Return up to `limit` matches of `query`, or None if the project has neither kind of memory."""
    result = search_memory(project_root, query, limit, today)
    results = [result] if result else []
    for directory in _list_private_directories(project_root):
        # These have no git directory in which to cache vectors.
        if private_result := search_memory(ProjectRoot(directory, None), query, limit, today, use_model=False):
            results.append(_prefix_paths(private_result, directory))
    if len(results) < 2:
        return next(iter(results), None)
    ranking = _merge_rankings([result.ranking for result in results], limit)
    files = [file for result in results for file in result.unreadable_files]
    return results[0]._replace(ranking=ranking, unreadable_files=files)
