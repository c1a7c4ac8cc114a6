"""The documents of one tree, loaded on demand."""

import posixpath
from collections.abc import ItemsView, Iterable, Iterator, Mapping, ValuesView
from functools import cached_property

from memlint.config import Config
from memlint.constants.sources import INSTRUCTION_LAYOUTS
from memlint.git.tree import Tree
from memlint.model.enums import LinkKind, Role
from memlint.model.records import Document, FileClassification, Link
from memlint.util.dependencies import ALL_DOCUMENTS, FILE_NAMES, DependencyTracker
from memlint.util.globs import compile_globs
from memlint.workspace.catalog import Catalog
from memlint.workspace.document_store import DocumentStore
from memlint.workspace.index_state import IndexState, find_changed_paths

_IMPORTED_ORDERS = FileClassification(Role.ORDERS, "orders")


def resolve_import(tree: Tree, source_path: str, link: Link) -> str | None:
    if link.target.startswith(("~", "/")):
        return None
    return tree.resolve_symlinks(posixpath.normpath(posixpath.join(posixpath.dirname(source_path), link.target)))


def _has_imports(classification: FileClassification) -> bool:
    is_foreign = classification.is_advisory or classification.layout in INSTRUCTION_LAYOUTS
    return classification.role == Role.ORDERS and not is_foreign


class DocumentMap(Mapping[str, Document]):
    """The catalog's files, with symlinks replaced by their targets, and the Markdown that standing orders import.

    The mapping's methods record their reads in `tracker`. `load` and `load_all` do not.
    """

    def __init__(
        self, tree: Tree, config: Config, catalog: Catalog, store: DocumentStore, tracker: DependencyTracker
    ) -> None:
        self._tree, self._config, self._catalog, self._store, self._tracker = tree, config, catalog, store, tracker
        self._loaded: dict[str, Document] = {}
        self.classifications = dict(catalog.classifications)
        self.extra_classifications: dict[str, FileClassification | None] = {}
        self.symlinks: dict[str, str | None] = {}
        self.content_ids = dict(tree.files)
        self._unknown_paths = tree.find_paths_without_blob()
        self._hash_contents(self._unknown_paths & self.classifications.keys())
        self._replace_symlinks(tree.symlinks & self.classifications.keys())
        self._add_imported_orders()

    def _hash_contents(self, paths: set[str]) -> None:
        """Give the documents that git has no blob for a content id. The tree keeps the bytes that were hashed."""
        self.content_ids.update((path, self._tree.compute_blob_id(path)) for path in paths)

    def _set_classification(self, path: str, classification: FileClassification | None) -> None:
        self.extra_classifications[path] = classification
        self._loaded.pop(path, None)
        if classification is None:
            self.classifications.pop(path, None)
            return
        self.classifications[path] = classification
        self._hash_contents({path} & self._unknown_paths)

    def _replace_symlinks(self, paths: set[str]) -> None:
        for path in sorted(paths):
            classification = self.classifications[path]
            self._set_classification(path, None)
            target = self.symlinks[path] = self._tree.resolve_symlinks(path)
            if classification.is_advisory and target in self.classifications:
                continue
            if target is not None and target not in self._tree.symlinks and self._is_note_or_unclassified(target):
                self._set_classification(target, classification)

    def _is_note_or_unclassified(self, path: str) -> bool:
        classification = self.classifications.get(path)
        return path in self._tree.files and (
            classification is None or classification.is_advisory or classification.role == Role.NOTE
        )

    def _add_imported_orders(self) -> None:
        is_excluded = compile_globs(self._config.exclude)
        paths = [path for value, group in self._catalog.groups if _has_imports(value) for path in group]
        paths += [path for path, value in self.extra_classifications.items() if value and _has_imports(value)]
        while paths:
            targets = {
                resolve_import(self._tree, document.path, link)
                for document in self.load_documents(paths)
                for link in document.links
                if link.kind == LinkKind.IMPORT
            }
            paths = [
                path
                for path in targets
                if path and path.lower().endswith(".md") and not is_excluded(path) and self._can_import(path)
            ]
            for path in paths:
                self._set_classification(path, _IMPORTED_ORDERS)

    def _can_import(self, path: str) -> bool:
        # A generated note keeps its role, which only its text shows.
        is_candidate = path not in self._tree.symlinks and self._is_note_or_unclassified(path)
        if is_candidate and path in self.classifications and self.classifications[path].is_advisory:
            return True
        return is_candidate and all(document.role == Role.NOTE for document in self.load_documents([path]))

    def find_changed_paths(
        self, previous: IndexState, old_ids: dict[str, str], changed_blob_paths: set[str]
    ) -> set[str]:
        """Return the paths whose content or classification differs from `previous`, or whose content is unknown."""
        changed_paths = {
            path
            for path in changed_blob_paths | self._unknown_paths
            if not self.content_ids.get(path) or self.content_ids[path] != old_ids.get(path)
        }
        changed_paths |= find_changed_paths(previous.extra_classifications, self.extra_classifications)
        if previous.catalog is not self._catalog:
            changed_paths |= find_changed_paths(previous.catalog.classifications, self._catalog.classifications)
        return changed_paths

    @cached_property
    def sorted_paths(self) -> list[str]:
        return sorted(self.classifications)

    def load_documents(self, paths: Iterable[str]) -> list[Document]:
        """Return the documents among `paths`, loading the missing ones in one batch."""
        paths = [path for path in paths if path in self.classifications]
        if missing := {path: self.classifications[path] for path in paths if path not in self._loaded}:
            self._loaded |= self._store.load_documents(self._tree, missing, self.content_ids)
        return [self._loaded[path] for path in paths]

    def load_all(self) -> list[Document]:
        return self.load_documents(self.sorted_paths)

    def get_documents(self, paths: list[str]) -> list[Document]:
        """Return the documents among `paths`. This is faster than looking each up."""
        self._tracker.record_keys(*paths)
        return self.load_documents(paths)

    def get_classification(self, path: str) -> FileClassification:
        self._tracker.record_keys(FILE_NAMES)
        return self.classifications[path]

    def is_advisory(self, path: str) -> bool:
        """Return whether `path` is memory that the config does not list, and that therefore blocks no commit."""
        return path in self and self.classifications[path].is_advisory

    def is_free_of_secrets(self, path: str) -> bool:
        """Return whether `path` is loaded, and its parser found no secret. Untracked."""
        document = self._loaded.get(path)
        return document is not None and document.readable and all(item[0] != "secret" for item in document.violations)

    def parse_as(self, paths: list[str], classification: FileClassification) -> list[Document]:
        """Parse any files of the tree as if they had `classification`."""
        self._tracker.record_keys(*paths)
        content_ids = {path: self.content_ids[path] or self._tree.compute_blob_id(path) for path in paths}
        documents = self._store.load_documents(self._tree, dict.fromkeys(paths, classification), content_ids)
        return [documents[path] for path in paths]

    @cached_property
    def _all_documents(self) -> dict[str, Document]:
        return {document.path: document for document in self.load_all()}

    def __getitem__(self, path: str) -> Document:
        self._tracker.record_keys(path)
        if path not in self._loaded:
            self.load_documents([path])
        return self._loaded[path]

    def __contains__(self, path: object) -> bool:
        self._tracker.record_keys(str(path))
        return path in self.classifications

    def __iter__(self) -> Iterator[str]:
        self._tracker.record_keys(FILE_NAMES)
        return iter(self.sorted_paths)

    def __len__(self) -> int:
        self._tracker.record_keys(FILE_NAMES)
        return len(self.classifications)

    def values(self) -> ValuesView[Document]:
        self._tracker.record_keys(ALL_DOCUMENTS)
        return self._all_documents.values()

    def items(self) -> ItemsView[str, Document]:
        self._tracker.record_keys(ALL_DOCUMENTS)
        return self._all_documents.items()
