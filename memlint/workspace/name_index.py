"""Looks up the files and directories of a tree by the normalized name that links use."""

from collections.abc import Collection, Sequence
from copy import copy
from functools import cached_property
from itertools import compress
from operator import ne

from memlint.git.tree import Tree
from memlint.util.link_names import index_by_link_name, normalize_file_names

MAX_PATCHED_NAME_COUNT = 256


class FileTable:
    """Paths by name, in no defined order. Most names have one path, and a list for each would be slow to build."""

    def __init__(self, paths: Collection[str]) -> None:
        names = normalize_file_names(paths)
        self._last_paths = dict(zip(names, paths, strict=True))
        self._other_paths: dict[str, list[str]] = {}
        if len(self._last_paths) < len(paths):
            is_other = map(ne, map(self._last_paths.__getitem__, names), paths, strict=True)
            self._other_paths = index_by_link_name(list(compress(paths, is_other)))
        self._patched_paths: dict[str, list[str]] = {}  # all paths of each name that a derived table changed

    def get_paths(self, name: str, default: Sequence[str]) -> Sequence[str]:
        if name in self._patched_paths:
            return self._patched_paths[name] or default
        return [*self._other_paths.get(name, ()), self._last_paths[name]] if name in self._last_paths else default

    def derive_table(self, toggled_paths: set[str]) -> FileTable | None:
        """Return a copy with each of `toggled_paths` added or removed, or None if it would patch too many names."""
        if len(self._patched_paths) + len(toggled_paths) > MAX_PATCHED_NAME_COUNT:
            return None
        table = copy(self)
        table._patched_paths = self._patched_paths | {
            name: sorted(set(paths).symmetric_difference(self.get_paths(name, ())))
            for name, paths in index_by_link_name(toggled_paths).items()
        }
        return table


class NameIndex:
    """The files and directories of a tree by normalized name. Trees with the same paths share one."""

    def __init__(self, tree: Tree, files: FileTable | None = None) -> None:
        self._tree, self._files = tree, files

    def derive_index(self, tree: Tree, toggled_paths: set[str]) -> NameIndex:
        """Return the index of `tree`, which differs from this one's by adding or removing each of `toggled_paths`."""
        if not toggled_paths:
            return self
        return NameIndex(tree, self._files and self._files.derive_table(toggled_paths))

    @property
    def files(self) -> FileTable:
        if self._files is None:
            self._files = FileTable(self._tree.files)
        return self._files

    @cached_property
    def directories(self) -> dict[str, list[str]]:
        return index_by_link_name(self._tree.directories)
