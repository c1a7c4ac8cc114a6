"""Finds the notes that an index does not reach."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from urllib.parse import unquote

from memlint.analysis.link_index import find_unreachable_paths
from memlint.analysis.link_resolver import get_resolver, resolve_document_links
from memlint.analysis.retirement import is_retired
from memlint.model.enums import LinkKind, Role
from memlint.model.records import Document
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.util.globs import compile_globs
from memlint.workspace.queries import document_query
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.tags import get_role_tag

TOPIC_INDEX_PREFIX = "index-"
_MIN_CATALOG_ENTRIES = 10
_MIN_CATALOG_RATIO = 0.6
_ARCHIVE_INDEX_NAMES = ("archive.md", "ARCHIVE.md", "MEMORY-archive.md", "MEMORY_ARCHIVE.md", "index-archive.md")
_RAW_LINK = compile_lazy_pattern(r"\[\[([^\[\]|#\\\n]+)|\]\(<?([^()<>#\n]+)")
_UNLISTED_NAME = compile_lazy_pattern(r"(?i)(?:readme|schema|memory)\.md$|\.json$")


def _find_unparsed_targets(snapshot: Snapshot, index: Document) -> set[str]:
    """Return the targets of links that a stray backtick hides from the parser. An agent reads them all the same."""
    directory, resolver = posixpath.dirname(index.path), get_resolver(snapshot)
    names = {wiki_name or unquote(url) for wiki_name, url in _RAW_LINK.findall(snapshot.read_text(index.path))}
    unparsed_names = names - {link.target for link in index.links}
    return {path for name in unparsed_names if (path := resolver.resolve_name(directory, name.strip()).path)}


def _find_named_notes(snapshot: Snapshot, index: Document, note_paths: list[str]) -> set[str]:
    """Return the paths that `index` names: by link, by bare file name, by directory or by glob."""
    directory, links = posixpath.dirname(index.path), resolve_document_links(snapshot, index)
    named_paths = {target.path for _, target in links if target.path}
    globs = [
        posixpath.join(directory, link.target) for link, _ in links if link.kind == LinkKind.PATH and "*" in link.target
    ]
    globs = [glob for glob in globs if not glob.endswith(("/*.md", "/*")) or "/" in glob[len(directory) + 1 :]]
    globs += [path for path in named_paths if len(path) > len(directory) and snapshot.has_directory(path)]
    if globs:
        named_paths.update(filter(compile_globs(globs), note_paths))
    file_names = set(re.findall(r"(?<![\w.-])[\w.-]+\.md", snapshot.read_text(index.path)))
    file_names -= {posixpath.basename(path) for path in named_paths if _has_unique_name(snapshot, path)}
    if file_names:
        named_paths.update(path for path in note_paths if path.rpartition("/")[2] in file_names)
    return named_paths | _find_unparsed_targets(snapshot, index)


def _has_unique_name(snapshot: Snapshot, path: str) -> bool:
    return len(get_resolver(snapshot).find_files_by_stem(path)) == 1


def _list_notes_below(snapshot: Snapshot, directory: str) -> list[str]:
    note_paths = snapshot.get_paths_by_role(Role.NOTE)
    # The paths are sorted, and "0" follows "/".
    start, end = (bisect_left(note_paths, directory + mark) for mark in "/0") if directory else (0, None)
    return note_paths[start:end]


@document_query("paths-named-by-index", str, get_role_tag(Role.INDEX))
def _collect_named_paths(snapshot: Snapshot, index: Document) -> list[str]:
    """This is a query of its own, so that a new link in a note does not resolve the index's links again."""
    if not index.readable:
        return []
    return sorted(_find_named_notes(snapshot, index, _list_notes_below(snapshot, posixpath.dirname(index.path))))


def _find_archived_entries(snapshot: Snapshot, directory: str, note_paths: list[str]) -> set[str]:
    """Return the archive indexes in `directory` and the notes that they name, which left the index on purpose."""
    paths = [posixpath.join(directory, name) for name in _ARCHIVE_INDEX_NAMES] if note_paths else []
    archives = [document for document in snapshot.documents.get_documents(paths) if document.readable]
    named_paths = {archive.path: _find_named_notes(snapshot, archive, note_paths) for archive in archives}
    return {path for archive_path, names in named_paths.items() if names for path in (archive_path, *names)}


def find_unindexed_notes(snapshot: Snapshot) -> Iterator[tuple[Document, list[Document]]]:
    """Yield each index with the current notes in its directory that no chain of links from it reaches."""
    indexes = {posixpath.dirname(index.path): index for index in snapshot.iter_by_role(Role.INDEX) if index.readable}
    for directory, index in indexes.items():
        named_paths = set(snapshot.select_items(_collect_named_paths, [index.path]))
        unnamed_paths = [path for path in _list_notes_below(snapshot, directory) if path not in named_paths]
        if not any(_belongs_to_index(snapshot, path, index, indexes) for path in unnamed_paths):
            continue
        missing_paths = find_unreachable_paths(snapshot, unnamed_paths, named_paths)
        archived_paths = _find_archived_entries(snapshot, directory, missing_paths)
        missing_paths = [path for path in missing_paths if path not in archived_paths]
        missing_paths = [path for path in missing_paths if _belongs_to_index(snapshot, path, index, indexes)]
        yield index, [snapshot.documents[path] for path in missing_paths if not is_retired(snapshot, path)]


def _list_topic_indexes(snapshot: Snapshot, index: Document) -> list[Document]:
    """Return the notes, such as index-decisions.md, that hold entries which `note split` moved out of `index`."""
    paths = {target.path for _, target in resolve_document_links(snapshot, index) if target.path}
    topic_paths = (path for path in sorted(paths) if posixpath.basename(path).startswith(TOPIC_INDEX_PREFIX))
    return [document for path in topic_paths if (document := snapshot.documents.get(path))]


def find_catalog_gaps(snapshot: Snapshot, index: Document, role: Role) -> list[str]:
    """Return the current files of `role` that `index` omits, if it lists most of them and so is meant to list all."""
    prefix = index.path.removesuffix(posixpath.basename(index.path))
    paths = [path for path in snapshot.get_paths_by_role(role) if path.startswith(prefix)]
    minimum = max(_MIN_CATALOG_ENTRIES, _MIN_CATALOG_RATIO * len(paths))
    if len(paths) < minimum:
        return []
    catalogs = [index, *_list_topic_indexes(snapshot, index)]
    if sum(len(catalog.links) for catalog in catalogs) < minimum:
        return []
    omitted_paths = set(paths).difference(*(_find_named_notes(snapshot, catalog, paths) for catalog in catalogs))
    omitted_paths -= {catalog.path for catalog in catalogs}
    if len(paths) - len(omitted_paths) < minimum:
        return []
    # A directory with a front page has a catalog of its own.
    delegated_prefixes = tuple(
        f"{posixpath.dirname(path)}/"
        for path in (*snapshot.get_paths_by_role(Role.INDEX), *paths)
        if posixpath.basename(path).lower().lstrip("_") == "index.md"
        and posixpath.dirname(path) + "/" != (prefix or "/")
        if path.startswith(prefix)
    )
    return [
        path
        for path in sorted(omitted_paths)
        if not path.startswith(delegated_prefixes)
        and not _UNLISTED_NAME.search(path)
        and "/." not in f"/{path[len(prefix) :]}"
        if not is_retired(snapshot, path)
    ]


def _belongs_to_index(snapshot: Snapshot, note_path: str, index: Document, indexes: dict[str, Document]) -> bool:
    """Return whether `index` is the nearest of `indexes` above `note_path`, and is expected to lead to it."""
    directory = posixpath.dirname(note_path)
    while directory and directory not in indexes:
        directory = posixpath.dirname(directory)
    is_hidden = "/." in f"/{note_path.removeprefix(directory)}"
    if indexes.get(directory) is not index or is_hidden or _UNLISTED_NAME.search(note_path):
        return False
    return snapshot.documents.get_classification(note_path).layout in (index.layout, "config", "notes")
