"""Searches the memory and the transcript archive."""

from datetime import date
from typing import NamedTuple

from memlint.analysis.unreadable_files import UnreadableFile
from memlint.parsing.tokenizer import fold_text
from memlint.search.fulltext_index import Passage
from memlint.search.project_search import search_project
from memlint.search.query import parse_query
from memlint.util.errors import NotFoundError
from memlint.util.formatting import truncate_text
from memlint.workspace.workspace import Workspace

EXCERPT_LENGTH = 200
_LEADING_CONTEXT_LENGTH = 40
_MAX_MATCH_OFFSET = EXCERPT_LENGTH - 60  # A later match would be truncated.
_MAX_HITS = 10_000


class SearchResult(NamedTuple):
    hits: list[Passage]
    skipped_line_count: int  # transcript lines that are truncated or of an unknown type
    unreadable_files: list[UnreadableFile]  # their text was not searched
    corrections: dict[str, str]  # the spelling that was searched for, by mistyped term
    warnings: list[str]


def _extract_excerpt(hit: Passage, terms: list[str]) -> Passage:
    """Return `hit` with its text starting at the line, and the part of it, that has the most `terms`."""
    lines, stems = hit.text.split("\n"), [term[: max(len(term) - 2, 4)] for term in terms]
    offsets_by_line = [[line.find(stem) for stem in stems if stem in line] for line in map(fold_text, lines)]
    line_index = max(range(len(lines)), key=lambda index: len(offsets_by_line[index]))
    match_offset = min(offsets_by_line[line_index], default=0)
    start = match_offset - _LEADING_CONTEXT_LENGTH if match_offset > _MAX_MATCH_OFFSET else 0
    text = ("…" if start else "") + truncate_text("\n".join(lines[line_index:])[start:], EXCERPT_LENGTH)
    # The text of a transcript message or a rule is one JSON string, on one line of its file.
    is_single_line = hit.state == "transcript" or hit.kind == "rule"
    return hit._replace(text=text, line=hit.line if is_single_line else hit.line + line_index)


def search_workspace(
    workspace: Workspace, query: str, limit: int = 10, include_transcripts: bool = False
) -> SearchResult:
    """Return up to `limit` hits for `query` from the memory, and as many from the transcripts if requested."""
    parsed_query, limit, skipped_line_count = parse_query(query), min(max(limit, 1), _MAX_HITS), 0
    root = workspace.project_root.root
    result = search_project(workspace.project_root, parsed_query, limit, workspace.today)
    if result is None and not include_transcripts:
        raise NotFoundError(f"No memory was found in {root}.")
    rankings = [result.ranking] if result else []
    if include_transcripts:
        from memlint.search.transcript_archive import search_transcripts

        ranking, skipped_line_count = search_transcripts(root, parsed_query, limit, workspace.today or date.today())
        rankings.append(ranking)
    corrections = {term: spelling for ranking in rankings for term, spelling in ranking.corrections.items()}
    terms = [*parsed_query.terms, *corrections.values()]
    hits = [_extract_excerpt(hit, terms) for ranking in rankings for hit in ranking.hits]
    unreadable_files, warnings = (result.unreadable_files, result.warnings) if result else ([], [])
    return SearchResult(hits, skipped_line_count, unreadable_files, corrections, warnings)
