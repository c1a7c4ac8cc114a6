"""Searches the memory, after updating the index for the files that changed."""

import json
import os
from collections.abc import Callable
from datetime import date
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from memlint.analysis.external_debriefs import list_external_debriefs
from memlint.analysis.unreadable_files import UnreadableFile, find_unreadable_files, get_failure_reason
from memlint.config import Config, read_config
from memlint.constants.code_files import TEXT_SUFFIXES
from memlint.git.project_root import ProjectRoot
from memlint.git.tree import Tree, start_work_tree_listing
from memlint.model.enums import Role
from memlint.model.records import Document
from memlint.parsing.encoding import replace_surrogates
from memlint.search.fulltext_index import FulltextIndex, run_with_index
from memlint.search.models import LANGUAGE_SAMPLE_SIZE, load_model
from memlint.search.query import SearchQuery
from memlint.search.ranking import Ranking, SimilarityScores, rank_passages
from memlint.storage.atomic import get_state_directory
from memlint.storage.cache import Cache, compute_digest
from memlint.util.globs import compile_globs
from memlint.util.resources import get_code_fingerprint

if TYPE_CHECKING:  # It needs the semantic extra.
    from memlint.search.embeddings import EmbeddingModel


class MemorySearchResult(NamedTuple):
    ranking: Ranking
    unreadable_files: list[UnreadableFile]
    warnings: list[str]


def _hash_file(tree: Tree, path: str, is_configured: Callable[[str], bool]) -> str:
    if not (path.lower().endswith(TEXT_SUFFIXES) or is_configured(path)):
        return ""
    [data] = tree.read_files([path])
    return compute_digest(data.decode("latin-1") if isinstance(data, bytes) else "")


def _get_external_version(path: str) -> str:
    status = os.stat(path)
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _index_snapshot(index: FulltextIndex, tree: Tree, config: Config, today: date, versions: dict[str, str]) -> None:
    """Reindex the files whose entry in `versions` or whose state changed, and remove the deleted ones."""
    from memlint.analysis.debriefs import find_external_debriefs, read_external_debrief
    from memlint.search.passages import get_decision_states, iter_passages
    from memlint.workspace.snapshot import Snapshot

    snapshot, indexed_versions = Snapshot(tree, config, today), index.get_metadata("file ")

    def index_document(document: Document, read_text: Callable[[str], str]) -> None:
        path, states = document.path, get_decision_states(snapshot).get(document.path)
        name = replace_surrogates(path)
        version = compute_digest(get_code_fingerprint(), versions.get(path, ""), document.role, repr(states))
        if indexed_versions.pop(name, None) != version:
            index.remove_file(name)
            index.add_passages(iter_passages(snapshot, document, read_text(path)))
            index.set_metadata(f"file {name}", version)

    for document in snapshot.documents.values():
        if document.role not in (Role.GENERATED, Role.TEMPLATE):
            index_document(document, snapshot.read_text)
    unreadable_files = list(find_unreadable_files(snapshot))
    external_debriefs = {path: read_external_debrief(path) for path in find_external_debriefs(snapshot)}
    for path, debrief in external_debriefs.items():
        index_document(debrief.document, lambda path: external_debriefs[path].text)
        if not debrief.document.readable:
            unreadable_files.append(UnreadableFile(path, Role.DEBRIEF, get_failure_reason(debrief.document) or ""))
    for name in indexed_versions:
        index.remove_file(name)
        index.set_metadata(f"file {name}", None)
    index.set_metadata("unreadable", json.dumps(unreadable_files))
    index.set_metadata("memory", "yes" if snapshot.documents or external_debriefs or unreadable_files else None)


def _refresh_index(index: FulltextIndex, tree: Tree, config: Config, today: date | None) -> bool:
    """Bring `index` up to date with `tree`, and return whether it was outdated. If not, no snapshot is loaded."""
    is_configured = compile_globs(glob for globs in config.roles.values() for glob in globs)
    versions = tree.files | {path: _hash_file(tree, path, is_configured) for path in tree.find_paths_without_blob()}
    versions |= {path: _get_external_version(path) for path in list_external_debriefs(tree.root, config)}
    digest = compute_digest(get_code_fingerprint(), *versions, *versions.values())
    if index.get_metadata("tree").get("") == digest:
        return False
    _index_snapshot(index, tree, config, today or config.get_today(), versions)
    index.set_metadata("tree", digest)
    index.set_metadata("generation", os.urandom(8).hex())  # Row ids differ between two builds of one tree.
    return True


def _compute_similarity(
    index: FulltextIndex, tree: Tree, model: EmbeddingModel, query: SearchQuery
) -> SimilarityScores:
    from memlint.search.embeddings import QuerySimilarity, load_vectors

    version = index.get_metadata("generation")[""]
    row_ids, vectors = load_vectors(model, Cache(tree.git), "passage-vectors", version, index.read_texts)
    return QuerySimilarity(row_ids, vectors, model.embed_texts([query.text])[0])


def search_memory(
    project_root: ProjectRoot, query: SearchQuery, limit: int, today: date | None, use_model: bool = True
) -> MemorySearchResult | None:
    """Return up to `limit` matches of `query`, or None if the project has no memory."""
    get_tree = cache(start_work_tree_listing(*project_root))

    def run_search(index: FulltextIndex) -> MemorySearchResult | None:
        # Usually no file has changed, so a search by words alone runs while git lists the files.
        had_model = bool(index.get_metadata("model"))
        ranking = None if had_model else rank_passages(index, query, limit)
        tree = get_tree()
        config = read_config(tree)
        was_outdated = _refresh_index(index, tree, config, today)
        if not index.get_metadata("memory"):
            return None
        model, warnings = None, list[str]()
        if use_model and query.terms:
            model, warnings = load_model(tree.root, config, index.read_texts(LANGUAGE_SAMPLE_SIZE).values())
        if had_model != bool(model):
            index.set_metadata("model", "yes" if model else None)
        if ranking is None or was_outdated or model:
            similarity = _compute_similarity(index, tree, model, query) if model else None
            ranking = rank_passages(index, query, limit, similarity=similarity)
        unreadable_files = [UnreadableFile(*fields) for fields in json.loads(index.get_metadata("unreadable")[""])]
        return MemorySearchResult(ranking, unreadable_files, warnings)

    return run_with_index(get_index_path(project_root), run_search)


def get_index_path(project_root: ProjectRoot) -> str:
    return os.path.join(get_state_directory(project_root), f"search-{compute_digest(project_root.root)[:8]}.sqlite")
