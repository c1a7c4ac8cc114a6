"""The state that one snapshot hands to the next, in memory or through the cache, and the changes between the two."""

import posixpath
import time
from collections.abc import Iterator
from itertools import compress, filterfalse, repeat
from operator import ne

from msgspec import Struct

from memlint.config import Config
from memlint.constants.code_files import SEARCHED_SUFFIXES
from memlint.git.client import Git
from memlint.git.tree import Tree
from memlint.model.records import FileClassification
from memlint.storage.cache import Cache, compute_fast_digest
from memlint.storage.shards import Shard, load_sharded, save_sharded
from memlint.util.dependencies import ALL_HISTORY, CODE, HEAD, get_history_key, get_name_key
from memlint.util.errors import MemlintError
from memlint.util.link_names import normalize_link_name
from memlint.util.sequences import find_differing_slices
from memlint.workspace.catalog import Catalog, build_catalog
from memlint.workspace.layered_map import LayeredMap
from memlint.workspace.queries import QueryState
from memlint.workspace.tags import TagIndex

_CACHE_NAME = "index"
_MAX_COMPARED_COMMITS = 500
_MAX_SCANNED_DIRECTORIES = 8
_ABSENT = object()


class IndexState(Struct, array_like=True):
    """Everything that was derived from one tree, with the inputs that it was derived from."""

    global_inputs: str  # the config, symlinks and submodules: if they differ, no result is reused
    content_id_map: LayeredMap[str]  # of every file; "" where the content is unknown
    catalog_shard: Shard[Catalog]
    extra_classifications: dict[str, FileClassification | None]  # what imports and symlinks change in the catalog's
    head: str  # the newest commit of its history
    parameters: dict[str, str]  # by dependency key, such as today's date
    tag_shard: Shard[TagIndex]
    queries: dict[str, QueryState]

    @property
    def content_ids(self) -> dict[str, str]:
        return self.content_id_map.get_dictionary(str)

    @property
    def catalog(self) -> Catalog:
        return self.catalog_shard.get_value(Catalog)

    @property
    def tags(self) -> TagIndex:
        return self.tag_shard.get_value(TagIndex)


def load_index_state(cache: Cache) -> IndexState | None:
    """Return the cached state, with the parts that every snapshot reads decoded: git may still be listing files."""
    if state := load_sharded(cache, _CACHE_NAME, IndexState):
        _ = state.content_ids, state.catalog.classifications, state.tags
    return state


def save_index_state(cache: Cache, state: IndexState) -> None:
    save_sharded(cache, _CACHE_NAME, state)


def find_changed_paths[T](old_values: dict[str, T], new_values: dict[str, T]) -> set[str]:
    """Return the paths that only one dictionary has, or that have different values."""
    old_paths, new_paths = list(old_values), list(new_values)
    old_slice, new_slice = find_differing_slices(old_paths, new_paths)
    old_list, new_list = list(old_values.values()), list(new_values.values())
    old_or_absent = map(old_values.get, new_paths[new_slice], repeat(_ABSENT))
    changed_paths = set(compress(new_paths[new_slice], map(ne, old_or_absent, new_list[new_slice], strict=True)))
    changed_paths.update(filterfalse(new_values.__contains__, old_paths[old_slice]))
    # The other paths are in the same order, so their values are compared with no hashing.
    del old_list[old_slice], new_list[new_slice], new_paths[new_slice]
    changed_paths.update(compress(new_paths, map(ne, old_list, new_list, strict=True)))
    return changed_paths


def compute_global_inputs(tree: Tree, config: Config) -> str:
    symlink_targets = [(path, tree.resolve_symlinks(path)) for path in sorted(tree.symlinks)]
    inputs = config.text, symlink_targets, sorted(tree.submodules), time.tzname, config.skips_advisory
    return compute_fast_digest(ascii(inputs))


def get_catalog(tree: Tree, config: Config, state: IndexState | None) -> Catalog:
    """Return the catalog of `state` if it also describes `tree`, or else build one. No document is parsed."""
    if not state or state.global_inputs != compute_global_inputs(tree, config):
        return build_catalog(tree, config, None)
    has_same_names = state.content_ids.keys() == tree.files.keys()
    if has_same_names and state.catalog.is_valid(tree, find_changed_paths(state.content_ids, tree.files)):
        return state.catalog
    return build_catalog(tree, config, state.catalog)


def _has_other_file(tree: Tree, directory: str, excluded_paths: set[str]) -> bool:
    paths = compress(tree.files, map(str.startswith, tree.files, repeat(f"{directory}/")))
    return not excluded_paths.issuperset(paths)


def iter_name_keys(tree: Tree, added_or_removed_paths: set[str]) -> Iterator[str]:
    """Yield the keys of the file and directory names that these paths may have added to `tree` or removed from it."""
    directories = {posixpath.dirname(path) for path in added_or_removed_paths} - {""}
    if len(directories) <= _MAX_SCANNED_DIRECTORIES:
        # Otherwise each new note in memory/ would recheck every link to MEMORY.md, which has the same link name.
        directories = {path for path in directories if not _has_other_file(tree, path, added_or_removed_paths)}
    names = {posixpath.basename(path) for path in added_or_removed_paths}
    names.update(name for directory in directories for name in directory.split("/"))
    yield from (get_name_key(normalize_link_name(name)) for name in names)


def find_history_keys(git: Git | None, old_head: str, new_head: str) -> set[str]:
    """Return the history keys of the paths that the commits of only one head touch."""
    if git is None or old_head == new_head:
        return set()
    if not old_head or not new_head:
        return {ALL_HISTORY}
    options = ("-z", "--format=%x00%x00/", "--name-only", "--no-renames", "-c", "--root", f"-{_MAX_COMPARED_COMMITS}")
    try:
        fields = git.run_command("log", *options, f"{old_head}...{new_head}", "--").split("\0")
    except MemlintError:  # `old_head` was pruned.
        return {ALL_HISTORY}
    if fields.count("/") >= _MAX_COMPARED_COMMITS:
        return {ALL_HISTORY}
    paths = {field.removeprefix("\n").removeprefix(git.prefix) for field in fields}
    return {HEAD, *find_code_keys(paths), *(get_history_key(name) for path in paths for name in path.split("/"))}


def find_code_keys(changed_paths: set[str]) -> set[str]:
    return {CODE} if any(path.endswith(SEARCHED_SUFFIXES) for path in changed_paths) else set()
