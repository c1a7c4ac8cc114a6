"""A snapshot: the documents of one tree, with the config and the date that they are checked by."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date
from functools import cached_property
from typing import NamedTuple

from memlint.config import Config
from memlint.constants.layouts import MOUNT_DIRECTORY
from memlint.git.history import History
from memlint.git.log import CommitLog
from memlint.git.tree import Tree
from memlint.model.enums import Role
from memlint.model.records import Document, FileClassification, Link, Mechanism, Protocol
from memlint.parsing.encoding import decode_text, normalize_text
from memlint.storage.cache import Cache
from memlint.storage.record_store import RecordStore
from memlint.storage.shards import Shard
from memlint.util import dependencies
from memlint.util.dependencies import DependencyTracker
from memlint.util.errors import UnreadableError
from memlint.util.link_names import normalize_link_name
from memlint.workspace.catalog import Catalog, build_catalog
from memlint.workspace.document_map import DocumentMap, resolve_import
from memlint.workspace.document_store import DocumentStore
from memlint.workspace.index_state import (
    IndexState,
    compute_global_inputs,
    find_changed_paths,
    find_code_keys,
    find_history_keys,
    iter_name_keys,
    load_index_state,
    save_index_state,
)
from memlint.workspace.layered_map import create_layered_map
from memlint.workspace.memoization import memoized
from memlint.workspace.name_index import NameIndex
from memlint.workspace.queries import Query, QueryEvaluator
from memlint.workspace.tags import (
    LAYOUT_TAG_PREFIX,
    UNREADABLE_TAG,
    SparseField,
    build_tag_index,
    get_field_tag,
    get_role_tag,
    select_tagged,
    update_tag_index,
)

_MAX_CACHED_CHARACTERS = 8_000_000  # Several rules each read every note, and masking is slow.


class _ReplacedCatalog(NamedTuple):
    catalog: Catalog
    global_inputs: str
    content_ids: dict[str, str]


class Snapshot:
    """An immutable view of the memory. Documents are loaded on demand, and every read is recorded in `tracker`.

    It starts from the state of `parent`, or else of the cache, and recomputes only what the differences affect.
    `strict` overrides the property of that name. Only a snapshot that `is_cached` writes its state to the cache.
    `cached_state` is the cache's state, if the caller has loaded it already.
    """

    def __init__(
        self,
        tree: Tree,
        config: Config,
        today: date,
        parent: Snapshot | None = None,
        *,
        strict: bool | None = None,
        is_cached: bool = True,
        cached_state: IndexState | None = None,
    ) -> None:
        self._tree, self.config, self._today, self._strict = tree, config, today, strict
        self.tracker, self.cache = DependencyTracker(), Cache(tree.git)
        self._is_cached = is_cached and not tree.changes
        self._store: DocumentStore = (
            parent._store if parent else DocumentStore(RecordStore(self.cache.get_path("documents.sqlite")))
        )
        self._logs: dict[str, CommitLog] = parent._logs if parent and parent._tree.git is tree.git else {}
        self.history = History(tree, today, config.zone, self._logs, self.tracker)
        self._texts: dict[str, str] = {}
        self._cached_character_count = 0
        self._is_ignored: dict[str, bool] = parent._is_ignored if parent and not is_cached else {}
        self._replaced_catalog: _ReplacedCatalog | None = None
        self._is_modified = True
        previous_state = parent._state if parent else cached_state or load_index_state(self.cache)
        self._state: IndexState = self._update_state(previous_state, parent)
        self.evaluator = QueryEvaluator(self, self._state.queries)
        self.save_state()

    def derive_snapshot(
        self, tree: Tree, config: Config | None = None, today: date | None = None, strict: bool | None = None
    ) -> Snapshot:
        """Return a snapshot of `tree` that reuses the results of this one, and by default its config and date."""
        return Snapshot(tree, config or self.config, today or self._today, self, strict=strict, is_cached=False)

    def with_overlays(self, overlays: Mapping[str, bytes | str | None]) -> Snapshot:
        """Return a snapshot in which each path has the given content. None deletes a file. Nothing is written."""
        changes = {path: value.encode() if isinstance(value, str) else value for path, value in overlays.items()}
        return self.derive_snapshot(self._tree.with_changes(changes))

    def _update_state(self, previous: IndexState | None, parent: Snapshot | None) -> IndexState:
        tree = self._tree
        global_inputs = compute_global_inputs(tree, self.config)
        if previous and previous.global_inputs != global_inputs:
            previous = None
        old_ids = (parent.documents.content_ids if parent else previous.content_ids) if previous else {}
        changed_paths = find_changed_paths(old_ids, tree.files) if previous else set()
        renamed_paths = {path for path in changed_paths if (path in old_ids) != (path in tree.files)}
        self.name_index: NameIndex = (
            parent.name_index.derive_index(tree, renamed_paths) if parent and previous else NameIndex(tree)
        )
        catalog = self._get_catalog(previous, parent, global_inputs, None if renamed_paths else changed_paths)
        self.layout_roots = catalog.layout_roots
        documents = DocumentMap(tree, self.config, catalog, self._store, self.tracker)
        self.documents: DocumentMap = documents
        if previous is None or previous.catalog.layout_roots != catalog.layout_roots:
            return self._create_state(global_inputs, catalog)
        changed_paths = documents.find_changed_paths(previous, old_ids, changed_paths)
        # The bytes of an unreadable file may differ between the disk and git, under one content id.
        changed_paths.update(previous.tags.get(UNREADABLE_TAG, ()))
        changed_tag_index = build_tag_index(documents.load_documents(sorted(changed_paths)))
        tags, changed_tags = update_tag_index(previous.tags, changed_paths, changed_tag_index)
        parameters = self._get_parameters(tags)
        changed_keys = changed_tags | changed_paths | find_changed_paths(previous.parameters, parameters)
        changed_keys.update(iter_name_keys(tree, renamed_paths), map(dependencies.get_history_key, changed_paths))
        changed_keys |= find_code_keys(changed_paths | renamed_paths)
        changed_keys |= find_history_keys(tree.git, previous.head, self.history.head)
        if catalog is not previous.catalog or documents.extra_classifications != previous.extra_classifications:
            changed_keys.add(dependencies.FILE_NAMES)
        if changed_paths:
            changed_keys.add(dependencies.ALL_DOCUMENTS)
        self._is_modified = bool(changed_keys)
        if parent:
            self.tracker.inherit_results(parent.tracker, changed_keys)
        new_ids = documents.content_ids
        changed_ids = {path: new_ids.get(path) for path in changed_paths if new_ids.get(path) != old_ids.get(path)}
        return IndexState(
            global_inputs,
            previous.content_id_map.with_changes(changed_ids, str),
            previous.catalog_shard if catalog is previous.catalog else Shard(catalog),
            documents.extra_classifications,
            self.history.head,
            parameters,
            Shard(tags) if changed_tags else previous.tag_shard,
            {name: old.with_changes(changed_paths, changed_keys) for name, old in previous.queries.items()},
        )

    def _create_state(self, global_inputs: str, catalog: Catalog) -> IndexState:
        tags = build_tag_index(self.documents.load_all())
        return IndexState(
            global_inputs,
            create_layered_map(self.documents.content_ids),
            Shard(catalog),
            self.documents.extra_classifications,
            self.history.head,
            self._get_parameters(tags),
            Shard(tags),
            {},
        )

    def _get_catalog(
        self, previous: IndexState | None, parent: Snapshot | None, global_inputs: str, edited_paths: set[str] | None
    ) -> Catalog:
        """Reuse or build the catalog. `edited_paths` is None if `previous` has other file names."""
        if previous and edited_paths is not None and previous.catalog.is_valid(self._tree, edited_paths):
            return previous.catalog
        if previous:
            self._replaced_catalog = _ReplacedCatalog(previous.catalog, global_inputs, previous.content_ids)
        # The earlier side of a change that adds or removes a file usually has the names that `parent` started from.
        old = parent._replaced_catalog if parent else None
        if old and old.global_inputs == global_inputs and old.content_ids.keys() == self._tree.files.keys():
            edited_paths = {
                path for path in old.catalog.sampled_paths if old.content_ids[path] != self._tree.files[path]
            }
            if old.catalog.is_valid(self._tree, edited_paths):
                return old.catalog
        return build_catalog(self._tree, self.config, previous.catalog if previous else None)

    def _get_parameters(self, tags: Mapping[str, list[str]]) -> dict[str, str]:
        if self._strict is None:
            self._strict = get_role_tag(Role.CAPTURES) in tags if self.config.strict is None else self.config.strict
        return {
            dependencies.TODAY: str(self._today),
            dependencies.STRICT: str(self._strict),
            dependencies.ALL_HISTORY: str(self.history.shallow),
        }

    def save_state(self) -> None:
        """Write to the cache what has changed in the state."""
        if self._is_cached and (self._is_modified or self.evaluator.is_modified):
            save_index_state(self.cache, self._state)
            if self._is_modified:
                self._store.evict_old_versions(self.documents.classifications, self.documents.content_ids)
            self._is_modified = self.evaluator.is_modified = False

    def collect_items[T](self, query: Query[T]) -> dict[str, list[T]]:
        """Return the items of `query` by path, sorted by path. A path with no items is absent."""
        return self.evaluator.get_results(query).get_dictionary(query.result_type)

    def select_items[T](self, query: Query[T], paths: Collection[str]) -> list[T]:
        """Return the items that `query` has for `paths`. For a few paths, this is faster than `collect_items`."""
        results = self.evaluator.get_results(query).get_values(paths, query.result_type)
        return [item for items in results for item in items or ()]

    def evaluate_query[T](self, query: Query[T]) -> list[T]:
        """Return all items of `query`."""
        return [item for items in self.collect_items(query).values() for item in items]

    @property
    def tree(self) -> Tree:
        """The files and git, untracked: a query that reads this is evaluated again for every snapshot."""
        self.tracker.record_keys(dependencies.VOLATILE)
        return self._tree

    def get_tree(self, *dependency_keys: str) -> Tree:
        """Return the tree for a lookup that only `dependency_keys` can change. Symlinks and submodules need no key."""
        self.tracker.record_keys(*dependency_keys)
        return self._tree

    @property
    def today(self) -> date:
        self.tracker.record_keys(dependencies.TODAY)
        return self._today

    @property
    def strict(self) -> bool:
        """Whether registries must name the door that each item closes by."""
        self.tracker.record_keys(dependencies.STRICT)
        return bool(self._strict)

    @property
    def classifications(self) -> dict[str, FileClassification]:
        """The role and layout that each file's path gives it."""
        self.tracker.record_keys(dependencies.FILE_NAMES)
        return self._state.catalog.classifications

    @cached_property
    def symlinks(self) -> dict[str, str | None]:
        """The memory files that are symlinks, with their targets, or None for a target outside the repository."""
        return self.documents.symlinks

    def has_all_paths_of(self, other: Snapshot) -> bool:
        self.tracker.record_keys(dependencies.VOLATILE)
        return self.name_index is other.name_index or self._tree.files.keys() >= other._tree.files.keys()

    def has_file(self, path: str) -> bool:
        return path in self.get_tree(path).files

    def has_directory(self, path: str) -> bool:
        return (
            path in self.get_tree(dependencies.get_name_key(normalize_link_name(posixpath.basename(path)))).directories
        )

    def filter_ignored(self, paths: Collection[str]) -> set[str]:
        """Return those of `paths` that git ignores. Derived snapshots share the result for each path."""
        git = self.tree.git if paths else None
        if git and (unknown_paths := [path for path in paths if path not in self._is_ignored]):
            ignored_paths = git.filter_ignored(unknown_paths)
            self._is_ignored.update((path, path in ignored_paths) for path in unknown_paths)
        # The repository's patterns do not apply to the auto-memory, which is outside it.
        return {path for path in paths if self._is_ignored.get(path) and not path.startswith(MOUNT_DIRECTORY)}

    def resolve_import(self, source_path: str, link: Link) -> str | None:
        """Return the path that an import names, whether or not it exists, or None if it is outside the repository."""
        return resolve_import(self._tree, source_path, link)

    def get_tagged_paths(self, tag: str) -> list[str]:
        self.tracker.record_keys(tag)
        return self._state.tags.get(tag, [])

    def select_paths(self, tags: tuple[str, ...]) -> list[str]:
        """Return the sorted paths of the documents with one of `tags`, or of all if `tags` is empty. Untracked."""
        if not tags:
            return self.documents.sorted_paths
        return sorted({path for tag in tags for path in self._state.tags.get(tag, ())})

    def select_documents(self, paths: list[str], tags: tuple[str, ...]) -> list[Document]:
        """Load those of `paths` that `select_paths` would return. Untracked."""
        if tags:
            requested_paths, tag_index = set(paths), self._state.tags
            paths = sorted({path for tag in tags for path in select_tagged(tag_index.get(tag, []), requested_paths)})
        return self.documents.load_documents(paths)

    def iter_tagged(self, *tags: str) -> Iterator[Document]:
        for tag in tags:
            yield from self.documents.get_documents(self.get_tagged_paths(tag))

    def get_paths_by_role(self, *roles: str) -> list[str]:
        return [path for role in roles for path in self.get_tagged_paths(get_role_tag(role))]

    def iter_by_role(self, *roles: str) -> Iterator[Document]:
        return self.iter_tagged(*map(get_role_tag, roles))

    def iter_with_field(self, field: SparseField) -> Iterator[Document]:
        """Yield the documents in which `field` is not empty."""
        return self.iter_tagged(get_field_tag(field))

    def iter_unreadable(self) -> Iterator[Document]:
        return self.iter_tagged(UNREADABLE_TAG)

    def could_be_memory(self, path: str) -> bool:
        """Return whether `path`, which only another branch has, would be memory here, judged by its directory."""
        directory = posixpath.dirname(path)
        if path in self.classifications or re.search(_RECORD_PATH_PATTERN, path):
            return True
        return bool(directory) and path.endswith(".md") and directory in _get_note_directories(self)

    def read_raw_text(self, path: str) -> str:
        """Return the text of `path` with its secrets, or "" if it cannot be read. It must never be shown."""
        try:
            return decode_text(self._tree.read_file(path)) if self.has_file(path) else ""
        except UnreadableError:
            return ""

    def read_text(self, path: str) -> str:
        """Return the text of `path` as the parsers saw it: line endings normalized and secrets masked."""
        self.tracker.record_keys(path)
        if path not in self._texts:
            from memlint.parsing.secrets import mask_secrets

            if self._cached_character_count > _MAX_CACHED_CHARACTERS:
                self._texts, self._cached_character_count = {}, 0
            text = self.read_raw_text(path)
            self._texts[path] = normalize_text(text) if self.documents.is_free_of_secrets(path) else mask_secrets(text)
            self._cached_character_count += len(self._texts[path])
        return self._texts[path]

    @property
    def layouts(self) -> list[str]:
        self.tracker.record_keys(dependencies.ALL_DOCUMENTS)
        tags = self._state.tags
        names = {tag.removeprefix(LAYOUT_TAG_PREFIX) for tag in tags if tag.startswith(LAYOUT_TAG_PREFIX)}
        names -= {"orders", "config", "front page"}
        registry_paths = set(tags.get(f"{LAYOUT_TAG_PREFIX}registry", ()))
        if "loop" in names and registry_paths.isdisjoint(self.get_paths_by_role(Role.NOTE)):
            names.discard("registry")
        return sorted(names - {"notes", "status"} or names)

    @property
    @memoized
    def protocols(self) -> list[Protocol]:
        return [protocol for document in self.iter_with_field("protocols") for protocol in document.protocols]

    @property
    @memoized
    def mechanisms(self) -> dict[str, Mechanism]:
        """The first mechanism with each id."""
        mechanisms: dict[str, Mechanism] = {}
        for document in self.iter_with_field("mechanisms"):
            for mechanism in document.mechanisms:
                mechanisms.setdefault(mechanism.id, mechanism)
        return mechanisms


_RECORD_PATH_PATTERN = r"(?:^|/)(?:journal|daily|debriefs|decisions|memory)/[^.].*\.(?:md|json)$"


@memoized
def _get_note_directories(snapshot: Snapshot) -> set[str]:
    status_paths = set(snapshot.get_tagged_paths(f"{LAYOUT_TAG_PREFIX}status"))
    return {path.rpartition("/")[0] for path in snapshot.get_paths_by_role(Role.NOTE) if path not in status_paths}
