"""Records what a computation reads, so that its result can be reused until one of those inputs changes.

A dependency key is a file's path, or one of the keys made here. Those start with a slash, which no path does.
"""

from collections.abc import Callable, Hashable, Set
from typing import Any

from memlint.util.link_names import normalize_link_name

VOLATILE = "/volatile"  # an input that is not tracked: the result is never reused by another snapshot
ALL_DOCUMENTS = "/documents"
FILE_NAMES = "/names"  # which files exist, and how they are classified
ALL_HISTORY = "/history"
CODE = "/code"  # the content and history of the source and configuration files
HEAD = "/head"
TODAY = "/today"
STRICT = "/strict"
QUERY_KEY_PREFIX = "/query/"

type _Results = dict[Hashable, tuple[Any, set[str]]]  # each with the keys that it read


def get_name_key(normalized_name: str) -> str:
    """Return the key that changes when a file, directory or alias with `normalized_name` appears or disappears."""
    return f"/name/{normalized_name}"


def get_history_key(path: str) -> str:
    """Return the key that changes with the commits that touch `path`, or any file with the same link name."""
    return f"/history/{normalize_link_name(path.rpartition('/')[2])}"


class DependencyTracker:
    """Collects the keys that are recorded during a call. One tracker serves one snapshot, on one thread."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._results: _Results = {}
        self._reusable_results: _Results = {}
        self._inherited_results: _Results = {}
        self._changed_keys: Set[str] = frozenset()

    def inherit_results(self, parent: DependencyTracker, changed_keys: Set[str]) -> None:
        """Let `get_or_reuse` return those results of `parent` that read none of `changed_keys`."""
        self._inherited_results, self._changed_keys = parent._reusable_results, changed_keys | {VOLATILE}

    def record_keys(self, *keys: str) -> None:
        self._keys.update(keys)

    def track_call[T](self, function: Callable[..., T], *arguments: object) -> tuple[T, set[str]]:
        """Return the result of `function` and the keys that it recorded. The caller does not inherit them."""
        outer_keys, self._keys = self._keys, set()
        try:
            return function(*arguments), self._keys
        finally:
            self._keys = outer_keys

    def get_or_compute[T](self, cache_key: Hashable, function: Callable[..., T], *arguments: object) -> T:
        """Call `function` once for `cache_key`, and record its keys for every caller.

        Any other memoization of snapshot data would hide the dependencies from all callers but the first.
        """
        entry = self._results.get(cache_key)
        if entry is None:
            entry = self._results[cache_key] = self.track_call(function, *arguments)
        self._keys |= entry[1]
        result: T = entry[0]
        return result

    def get_or_reuse[T](self, cache_key: Hashable, function: Callable[..., T], *arguments: object) -> T:
        """Like `get_or_compute`, but a derived snapshot reuses the result, which must not refer to a snapshot."""
        entry = self._reusable_results.get(cache_key)
        if entry is None:
            entry = self._inherited_results.get(cache_key)
            if entry is None or not self._is_unchanged(entry[1]):
                entry = self.track_call(function, *arguments)
            self._reusable_results[cache_key] = entry
        self._keys |= entry[1]
        result: T = entry[0]
        return result

    def _is_unchanged(self, keys: set[str]) -> bool:
        # Whether a query has changed is known only once it is evaluated.
        return keys.isdisjoint(self._changed_keys) and not any(key.startswith(QUERY_KEY_PREFIX) for key in keys)
