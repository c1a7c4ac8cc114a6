"""Incremental queries: functions of a snapshot whose results are reused until something that they read changes.

Every rule runs as a query. A full check is the same evaluation with no earlier result to reuse.
"""

import importlib
import os
from collections.abc import Callable, Iterable
from types import GenericAlias
from typing import TYPE_CHECKING, Any

from msgspec import Struct, msgpack

from memlint.model.records import Document
from memlint.storage.shards import Shard
from memlint.util.dependencies import QUERY_KEY_PREFIX, VOLATILE
from memlint.workspace.dependency_table import DependencyTable
from memlint.workspace.layered_map import LayeredMap, create_layered_map

if TYPE_CHECKING:
    from memlint.workspace.snapshot import Snapshot

_WHOLE_REPOSITORY = ""  # the path under which a repository query stores its result
_QUERIES: dict[str, Query[Any]] = {}


class Query[T]:
    """A function that yields items of `item_type`, which msgspec must be able to encode.

    With `per_document`, it is called with the snapshot and each document that has one of `tags`, or each document if
    `tags` is empty. Otherwise it is called with the snapshot alone.
    """

    def __init__(
        self,
        name: str,
        function: Callable[..., Iterable[T]],
        item_type: type[T],
        per_document: bool,
        tags: tuple[str, ...] = (),
    ) -> None:
        self.name, self.per_document, self.tags = name, per_document, tags
        self.result_type = GenericAlias(list, item_type)
        self._function, self.module = function, function.__module__
        _QUERIES[name] = self

    def compute_items(self, *arguments: object) -> list[T]:
        return list(self._function(*arguments))


def document_query[T](
    name: str, item_type: type[T], *tags: str
) -> Callable[[Callable[[Snapshot, Document], Iterable[T]]], Query[T]]:
    """Declare a query over documents. `Snapshot.collect_items` returns its items by path."""
    return lambda function: Query(name, function, item_type, True, tags)


def repository_query[T](name: str, item_type: type[T]) -> Callable[[Callable[[Snapshot], Iterable[T]]], Query[T]]:
    """Declare a query over the whole snapshot. `Snapshot.evaluate_query` returns its items."""
    return lambda function: Query(name, function, item_type, False)


class QueryState(Struct, array_like=True):
    """The last results of a query, and the changes since."""

    module: str  # the one that declares the query
    version: str  # differs whenever the results do
    results: LayeredMap[list[Any]]  # of the paths that have items
    dependencies: DependencyTable
    input_versions: dict[str, str]  # of the queries that it read
    stale_paths: frozenset[str] = frozenset()
    changed_keys: frozenset[str] = frozenset()

    def with_changes(self, changed_paths: set[str], changed_keys: set[str]) -> QueryState:
        if not changed_keys:
            return self
        return QueryState(
            self.module,
            self.version,
            self.results,
            self.dependencies,
            self.input_versions,
            self.stale_paths | changed_paths,
            self.changed_keys | changed_keys,
        )


class QueryEvaluator:
    """Brings the query states that a snapshot inherited up to date, each when it is first asked for."""

    def __init__(self, snapshot: Snapshot, states: dict[str, QueryState]) -> None:
        self._snapshot, self.states = snapshot, states
        self._current_names: set[str] = set()
        self.is_modified = False  # whether saving `states` would spare the next process any work

    def get_results[T](self, query: Query[T]) -> LayeredMap[list[T]]:
        state = self._update_state(query)
        self._snapshot.tracker.record_keys(QUERY_KEY_PREFIX + query.name)
        return state.results

    def export_states(self) -> bytes:
        """Return the states that are up to date, for `import_states` in the process that this one was forked from."""
        return msgpack.encode({name: self.states[name] for name in self._current_names}, enc_hook=Shard.encode_value)

    def import_states(self, data: bytes) -> None:
        states = msgpack.decode(data, type=dict[str, QueryState], dec_hook=lambda _, value: Shard(None, value))
        new_names = states.keys() - self._current_names
        self.states.update((name, states[name]) for name in new_names)
        for state in map(states.__getitem__, new_names):
            # A query that both processes evaluated has the same results, under two versions.
            state.input_versions = {name: self.states[name].version for name in state.input_versions}
        self._current_names |= new_names
        self.is_modified = True

    def _update_state(self, query: Query[Any]) -> QueryState:
        if query.name in self._current_names:
            return self.states[query.name]
        old_state = self.states.get(query.name)
        if old_state is None:
            old_state = QueryState(query.module, "", create_layered_map({}), DependencyTable(), {})
            stale_paths = self._snapshot.select_paths(query.tags) if query.per_document else [_WHOLE_REPOSITORY]
        else:
            stale_paths = sorted(self._find_stale_paths(query, old_state))
        state = self.states[query.name] = self._recompute_state(query, old_state, stale_paths)
        if old_state.changed_keys or state.version != old_state.version:
            self.is_modified = True
        self._current_names.add(query.name)
        return state

    def _get_version(self, name: str) -> str:
        """Return the current version of a query, or "" if it is not declared."""
        if name not in _QUERIES and name in self.states and self.states[name].module.startswith("memlint."):
            importlib.import_module(self.states[name].module)
        return self._update_state(_QUERIES[name]).version if name in _QUERIES else ""

    def _find_stale_paths(self, query: Query[Any], state: QueryState) -> set[str]:
        changed_inputs = [name for name, version in state.input_versions.items() if self._get_version(name) != version]
        changed_keys = state.changed_keys.union(QUERY_KEY_PREFIX + name for name in changed_inputs)
        stale_paths = state.dependencies.find_dependents(changed_keys) | state.stale_paths
        return stale_paths if query.per_document else stale_paths & {_WHOLE_REPOSITORY}

    def _recompute_state(self, query: Query[Any], state: QueryState, stale_paths: list[str]) -> QueryState:
        if not stale_paths and state.version:
            input_versions = {name: self._get_version(name) for name in state.input_versions}
            return QueryState(state.module, state.version, state.results, state.dependencies, input_versions)
        new_results, keys_by_path = self._compute_results(query, stale_paths)
        old_results = zip(stale_paths, state.results.get_values(stale_paths, query.result_type), strict=True)
        changes = {path: new_results.get(path) for path, old_items in old_results if new_results.get(path) != old_items}
        keys = set[str]().union(*keys_by_path.values())
        input_names = {key.removeprefix(QUERY_KEY_PREFIX) for key in keys if key.startswith(QUERY_KEY_PREFIX)}
        if query.per_document:
            input_names.update(state.input_versions)
        return QueryState(
            state.module,
            os.urandom(8).hex() if changes or not state.version else state.version,
            state.results.with_changes(changes, query.result_type),
            state.dependencies.with_rows(stale_paths, keys_by_path),
            {name: self._get_version(name) for name in input_names},
            frozenset(path for path, path_keys in keys_by_path.items() if VOLATILE in path_keys),
        )

    def _compute_results(
        self, query: Query[Any], paths: list[str]
    ) -> tuple[dict[str, list[Any]], dict[str, tuple[str, ...]]]:
        """Return the items of each of `paths` that has any, and the keys that each read."""
        snapshot, results, keys_by_path = self._snapshot, {}, {}
        calls: Iterable[tuple[str, tuple[object, ...]]] = [(path, (snapshot,)) for path in paths]
        if query.per_document:
            documents = snapshot.select_documents(paths, query.tags)
            calls = ((document.path, (snapshot, document)) for document in documents)
        for path, arguments in calls:
            items, keys = snapshot.tracker.track_call(query.compute_items, *arguments)
            if items:
                results[path] = items
            keys.discard(path)  # A changed path is always stale.
            if keys:
                keys_by_path[path] = tuple(keys)
        return results, keys_by_path
