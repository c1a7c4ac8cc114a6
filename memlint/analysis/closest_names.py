"""Finds the file that each misspelled name most likely means, comparing no pair that an earlier run compared."""

from collections.abc import Set

from memlint.parsing.encoding import compile_lazy_pattern
from memlint.storage.cache import Cache
from memlint.util.formatting import find_closest_match, may_be_similar
from memlint.util.link_names import normalize_file_names
from memlint.util.sequences import find_differing_slices

_CACHE_NAME = "closest-names"
_MIN_SIMILARITY = 88
_MAX_PREFILTERED_NAME_COUNT = 100  # For more names, the prefilter costs more than importing rapidfuzz.
_MAX_UNUSED_WORD_COUNT = 50
_NAME_PREFIX = compile_lazy_pattern(r"^(?:user|feedback|project|reference|\d{4}-\d\d-\d\d)-")


def _index_paths_by_name(sorted_paths: list[str]) -> dict[str, str]:
    """Return the last path with each name, or else the last that has the name after a prefix."""
    entries = list(zip(normalize_file_names(sorted_paths), sorted_paths, strict=True))
    # A file's name may start with the note's type or date, which links often omit.
    match_prefix = _NAME_PREFIX.match
    return {name[prefix.end() :]: path for name, path in entries if (prefix := match_prefix(name))} | dict(entries)


def _find_closest_path(word: str, paths_by_name: dict[str, str]) -> str | None:
    is_prefiltered = len(paths_by_name) <= _MAX_PREFILTERED_NAME_COUNT
    if is_prefiltered and not any(may_be_similar(word, name, _MIN_SIMILARITY) for name in paths_by_name):
        return None
    name = find_closest_match(word, paths_by_name, _MIN_SIMILARITY)
    return paths_by_name[name] if name else None


def find_closest_paths(cache: Cache, words: Set[str], sorted_paths: list[str]) -> dict[str, str | None]:
    """Return the path whose name is closest to each of `words`, or None if none is close. `cache` changes no result."""
    # One string is many times faster to store than a list.
    old_joined_paths, old_matches = cache.load_value(_CACHE_NAME, tuple[str, dict[str, str | None]]) or ("", {})
    joined_paths = "\0".join(sorted_paths)
    # The two sides of a change ask for slightly different words, so each retains those of the other.
    retains_unused = len(old_matches.keys() - words) <= _MAX_UNUSED_WORD_COUNT
    matches = {word: path for word, path in old_matches.items() if retains_unused or word in words}
    added_paths: list[str] = []
    if joined_paths != old_joined_paths:
        old_paths = old_joined_paths.split("\0")
        old_slice, new_slice = find_differing_slices(old_paths, sorted_paths)
        added_paths = sorted(set(sorted_paths[new_slice]).difference(old_paths[old_slice]))
        removed_paths = set(old_paths[old_slice]).difference(sorted_paths[new_slice])
        # While a match exists, only an added path can replace it.
        matches = {word: path for word, path in matches.items() if path not in removed_paths}
    if matches and added_paths:
        added_index = _index_paths_by_name(added_paths)
        for word, old_path in matches.items():
            path = _find_closest_path(word, added_index)
            if path and old_path:
                path = _find_closest_path(word, _index_paths_by_name(sorted([path, old_path])))
            matches[word] = path or old_path
    if new_words := words - matches.keys():
        full_index = _index_paths_by_name(sorted_paths)
        matches |= {word: _find_closest_path(word, full_index) for word in new_words}
    if added_paths or new_words:
        cache.save_value(_CACHE_NAME, (joined_paths, matches))
    return {word: matches[word] for word in words}
