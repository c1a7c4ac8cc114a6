"""Tells which names the code still holds. A file is searched again only when it changes."""

from collections.abc import Collection, Iterable, Iterator
from itertools import batched

from ahocorasick_rs import BytesAhoCorasick
from msgspec import Struct

from memlint.constants.code_files import MAX_SOURCE_BYTES, SEARCHED_SUFFIXES
from memlint.git.tree import Tree
from memlint.storage.cache import Cache
from memlint.util.definitions import defines_name, strip_comment_lines
from memlint.util.dependencies import CODE
from memlint.util.errors import UnreadableError
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

# Lower case, since frameworks derive DATABASE_URL from database_url. Any other character separates words.
_WORD_TABLE = (
    bytes(byte if chr(byte).isalnum() or byte == ord("_") else ord(" ") for byte in range(128)).lower().ljust(256)
)
_DEFINITION_PREFIX = "def "  # of a name that only its definition matches
_CACHE_NAME = "symbol-locations"
_BATCH_SIZE = 20_000  # Contents are read on demand, but the filters of a batch are looked up at once.
_MIN_SAVED_FILES = 100


class _SearchState(Struct, array_like=True):
    blob_ids: dict[str, str] = {}  # of the files that were searched
    locations: dict[str, str] = {}  # a file that holds each name, or "" if none does


class _Search:
    def __init__(self, tree: Tree, locations: dict[str, str]) -> None:
        self._tree, self.locations = tree, locations
        self.file_count = 0
        self.has_missing_blob = False

    def search_files(self, paths: Iterable[str], names: Iterable[str]) -> None:
        """Record a location for each of `names` that one of `paths` holds outside a comment."""
        remaining = {name for name in names if name not in self.locations}
        if not remaining:
            return
        matcher = _NameMatcher(remaining)
        for path, data in self._iter_files(paths):
            self.file_count += 1
            if not isinstance(data, bytes):
                self.has_missing_blob |= "partial clone" in data.problem
            elif len(data) <= MAX_SOURCE_BYTES and matcher.find_names(data, remaining):
                found = matcher.find_names(strip_comment_lines(data), remaining)
                self.locations |= dict.fromkeys(found, path)
                remaining -= found
                if not remaining:
                    return
                # Names that were found still cost a match each time that they occur.
                if len(remaining) <= matcher.name_count // 2:
                    matcher = _NameMatcher(remaining)

    def _iter_files(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | UnreadableError]]:
        for batch in batched(paths, _BATCH_SIZE, strict=False):
            yield from zip(batch, self._tree.read_files(batch), strict=True)


def _index_by_word(names: set[str]) -> dict[bytes, list[str]]:
    """Map each spelling to its names. A flag may be declared by a field, or by a string without dashes."""
    index: dict[bytes, list[str]] = {}
    for name in names:
        word = name.removeprefix(_DEFINITION_PREFIX).removeprefix("--").lower().encode()
        for spelling in {word, word.replace(b"-", b"_"), word.replace(b"-", b""), word.partition(b"-")[0]}:
            index.setdefault(spelling, []).append(name)
    return index


class _NameMatcher:
    def __init__(self, names: set[str]) -> None:
        self.name_count = len(names)
        self._entries = list(_index_by_word(names).items())
        self._searcher = BytesAhoCorasick([b" %b " % word for word, _ in self._entries])

    def find_names(self, data: bytes, names: set[str]) -> set[str]:
        """Return those of `names` that `data` holds. They must be among the names that this matcher was given."""
        matches = self._searcher.find_matches_as_indexes(b" %b " % data.translate(_WORD_TABLE), overlapping=True)
        if not matches:
            return set()
        entries = (self._entries[index] for index in {index for index, _, _ in matches})
        return {
            name
            for word, word_names in entries
            for name in word_names
            if name in names and _is_same_name(name, word, data)
        }


def _is_same_name(name: str, word: bytes, data: bytes) -> bool:
    """Return whether `data`, which holds `word` in some letter case, holds `name`."""
    if name.startswith(_DEFINITION_PREFIX):
        return defines_name(data, name.removeprefix(_DEFINITION_PREFIX))
    if not name.startswith("--"):
        return name.isupper() or name.encode() in data
    is_whole_flag = len(word) > len(name[2:].partition("-")[0]) or "-" not in name[2:]
    return is_whole_flag or name[2:].encode() in data


class _LocationIndex:
    """What is known of the names in one tree. All lookups in a snapshot share it."""

    def __init__(self, tree: Tree, cache: Cache) -> None:
        self._tree, self._cache = tree, cache
        self._blob_ids = {path: blob_id for path, blob_id in tree.files.items() if path.endswith(SEARCHED_SUFFIXES)}
        state = cache.load_value(_CACHE_NAME, _SearchState) or _SearchState()
        self._is_first_search = not state.blob_ids
        self._changed_paths = {
            path for path, blob_id in self._blob_ids.items() if not blob_id or state.blob_ids.get(path) != blob_id
        }
        self._locations = {
            name: path
            for name, path in state.locations.items()
            if path in self._blob_ids and path not in self._changed_paths
        }
        self._formerly_absent = {name for name, path in state.locations.items() if not path}

    def find_absent_names(self, names: Collection[str], likely_paths: Iterable[str]) -> set[str] | None:
        """Return None if the clone lacks a file that may hold one of `names`."""
        search = _Search(self._tree, dict(self._locations))
        search.search_files(sorted(self._blob_ids.keys() & likely_paths), names)
        search.search_files(sorted(self._changed_paths), {*names, *self._formerly_absent})
        unchanged_paths = (path for path in self._blob_ids if path not in self._changed_paths)
        search.search_files(unchanged_paths, set(names) - self._formerly_absent)
        if search.has_missing_blob:
            return None
        self._locations = dict.fromkeys((*names, *self._formerly_absent), "") | search.locations
        if search.file_count >= _MIN_SAVED_FILES:
            self._save_locations()
        return {name for name in names if not self._locations[name]}

    def _save_locations(self) -> None:
        # In a first check, the other process may have saved other names since this one started.
        saved = self._cache.load_value(_CACHE_NAME, _SearchState) if self._is_first_search else None
        other_locations = saved.locations if saved and saved.blob_ids == self._blob_ids else {}
        self._cache.save_value(_CACHE_NAME, _SearchState(self._blob_ids, other_locations | self._locations))


@memoized
def _get_location_index(snapshot: Snapshot) -> _LocationIndex:
    return _LocationIndex(snapshot.get_tree(CODE), snapshot.cache)


def find_absent_names(snapshot: Snapshot, names: Collection[str], likely_paths: Iterable[str] = ()) -> set[str]:
    """Return those of `names` that no source or configuration file holds. `likely_paths` are searched first."""
    absent_names = _get_location_index(snapshot).find_absent_names(names, likely_paths) if names else set()
    if absent_names is None:
        snapshot.history.mark_incomplete()
    return absent_names or set()


def find_defined_in_code(snapshot: Snapshot, names: Collection[str]) -> set[str]:
    """Return those of `names` that the code defines, and does not merely use."""
    undefined_names = find_absent_names(snapshot, [_DEFINITION_PREFIX + name for name in names])
    return {name for name in names if _DEFINITION_PREFIX + name not in undefined_names}
