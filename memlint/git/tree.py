"""One view of the files, whether they are on disk, in the index or in a revision."""

import os
import posixpath
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import batched, compress, groupby, repeat
from operator import itemgetter, not_

from memlint.constants.limits import MAX_FILE_BYTES
from memlint.git.blob_ids import compute_blob_id
from memlint.git.client import Git
from memlint.git.filters import MissingFilterError, is_filtered_content, read_blobs, start_driver_listing
from memlint.util.errors import UnreadableError

_SYMLINK_MODE, _SUBMODULE_MODE = "120000", "160000"
_LIST_INDEX = ("ls-files", "-z", "--stage")
_MAX_SYMLINK_HOPS = 40
_EMPTY_BLOB_IDS = (
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
_CLOCK_SLACK_SECONDS = 0.02  # file times come from a coarser clock than time.time()
_SKIPPED_DIRECTORIES = frozenset({".git", "node_modules", ".venv", "__pycache__"})


class Tree:
    """The paths and blob ids of one version of the files under `root`. Contents are read on demand."""

    def __init__(self, root: str, git: Git | None, source: str) -> None:
        self.root, self.git = root, git
        self.source = source  # "disk", "index", or a commit
        self.files: dict[str, str] = {}  # path -> blob id, or "" where the disk differs from the index
        self.symlinks: set[str] = set()
        self.submodules: set[str] = set()
        self.tracked: set[str] = set()  # on disk, the files that the index lists
        self.changes: dict[str, bytes | None] = {}  # not yet written; None deletes
        self._created_at = time.time()
        # What was read from disk and has no blob in git. Copies share it, so all see one version of each file.
        self.pinned_contents: dict[str, bytes] = {}
        self.original: Tree | None = None  # the tree without `changes`

    def with_changes(self, changes: dict[str, bytes | None]) -> Tree:
        """Return a copy in which each path of `changes` has the given bytes, or is deleted. Nothing is written."""
        tree = Tree(self.root, self.git, self.source)
        tree.files, tree.symlinks, tree.submodules = dict(self.files), set(self.symlinks), set(self.submodules)
        tree.tracked, tree.changes = self.tracked, self.changes | changes
        tree.original = self.original or self
        tree.pinned_contents, tree._created_at = self.pinned_contents, self._created_at
        for path, data in changes.items():
            if data is None:
                tree.remove_file(path)
            else:
                tree.add_file(path, "", "")
        return tree

    def add_file(self, path: str, mode: str, blob: str) -> None:
        """Add or replace `path`. A file keeps its position, since trees in the same order are faster to compare."""
        if mode == _SUBMODULE_MODE:
            self.remove_file(path)
            self.submodules.add(path)
            return
        self.files[path] = blob
        self.submodules.discard(path)
        if mode == _SYMLINK_MODE:
            self.symlinks.add(path)
        else:
            self.symlinks.discard(path)

    def remove_file(self, path: str) -> None:
        self.files.pop(path, None)
        self.symlinks.discard(path)
        self.submodules.discard(path)

    def add_from_disk(self, path: str) -> None:
        try:
            mode = os.lstat(os.path.join(self.root, path)).st_mode
        except OSError:
            mode = 0
        if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            self.add_file(path, _SYMLINK_MODE if stat.S_ISLNK(mode) else "", "")
        elif mode and os.path.lexists(os.path.join(self.root, path, ".git")):
            self.add_file(path, _SUBMODULE_MODE, "")
        else:
            self.remove_file(path)

    @cached_property
    def paths_by_directory(self) -> dict[str, list[str]]:
        """The files directly in each directory that has any."""
        paths: dict[str, list[str]] = {}
        directories = map(itemgetter(0), map(str.rpartition, self.files, repeat("/")))
        for directory, pairs in groupby(zip(directories, self.files, strict=True), itemgetter(0)):
            paths.setdefault(directory, []).extend(map(itemgetter(1), pairs))
        return paths

    @cached_property
    def non_markdown_paths(self) -> list[str]:
        """Where to look for code and manifests. Testing each note for their many suffixes would be slow."""
        return [path for path in self.files if not path.endswith(".md")]

    @cached_property
    def directories(self) -> set[str]:
        directories = {""}
        for directory in self.paths_by_directory.keys() | self.submodules:
            while directory not in directories:
                directories.add(directory)
                directory = directory.rpartition("/")[0]
        return directories

    def read_files(self, paths: Sequence[str]) -> Iterator[bytes | UnreadableError]:
        """Yield the bytes of each of `paths`. A symlink gives its own text, never its target's."""
        if self.git is None or self.source == "disk":
            return map(self._read_disk, paths)
        stored_paths = [path for path in paths if path not in self.changes]
        blobs = read_blobs(self.git, stored_paths, [self.files[path] for path in stored_paths])
        return (validate_blob(self.changes[path] if path in self.changes else next(blobs)) for path in paths)

    def find_paths_without_blob(self) -> set[str]:
        """Return the files whose content git does not have: modified, untracked or overlaid."""
        return set(compress(self.files, map(not_, self.files.values())))

    def compute_blob_id(self, path: str) -> str:
        """Return the id that git would give the content of `path`, or "" if it cannot be read."""
        return compute_blob_id(self.git, next(self.read_files([path])))

    def read_file(self, path: str) -> bytes:
        [data] = self.read_files([path])
        if isinstance(data, UnreadableError):
            raise data
        return data

    def _read_disk(self, path: str) -> bytes | UnreadableError:
        if (pending := self.changes.get(path)) is not None:
            return pending
        if self.files.get(path):
            return self._read_file(path)
        if path in self.pinned_contents:
            return self.pinned_contents[path]
        content = self._read_file(path)
        if isinstance(content, bytes):
            self.pinned_contents[path] = content
        return content

    def _read_file(self, path: str) -> bytes | UnreadableError:
        absolute_path = f"{self.root}/{path}"
        try:
            if path in self.symlinks and os.path.islink(absolute_path):
                return os.fsencode(os.readlink(absolute_path))
            content, change_time = _read_regular_file(absolute_path)
            # An edit since this tree was listed is no part of it, and git has the listed version.
            is_edited = change_time > self._created_at - _CLOCK_SLACK_SECONDS
            blob_id = self.files.get(path)
            if self.git and blob_id and is_edited and _differs_from_blob(self.git, path, content, blob_id):
                return validate_blob(next(read_blobs(self.git, [path], [blob_id])))
            return content
        except OSError as error:
            if self.git and self.files[path] and isinstance(error, FileNotFoundError):
                # A sparse checkout leaves tracked files off the disk.
                return validate_blob(next(read_blobs(self.git, [path], [self.files[path]])))
            return UnreadableError(f"cannot be opened ({error.strerror})", "Check its permissions.")

    @cached_property
    def _symlink_targets(self) -> dict[str, str]:
        paths = sorted(self.symlinks)
        contents = zip(paths, self.read_files(paths), strict=True)
        return {path: os.fsdecode(data).replace(os.sep, "/") for path, data in contents if isinstance(data, bytes)}

    def resolve_symlinks(self, path: str) -> str | None:
        """Return the target of the normalized `path`, or None if it leaves the repository or enters a submodule."""
        for _ in range(_MAX_SYMLINK_HOPS):
            if path == ".." or path.startswith("../") or os.path.isabs(path):
                return None
            if not self.symlinks and not self.submodules:
                return path
            parts = path.split("/")
            prefixes = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
            link_path = next(
                (path for path in prefixes if path in self._symlink_targets or path in self.submodules), None
            )
            if link_path is None or path in self.submodules:
                return path
            if link_path in self.submodules:
                return None
            path = posixpath.normpath(
                posixpath.join(posixpath.dirname(link_path), self._symlink_targets[link_path]) + path[len(link_path) :]
            )
        return path


def _read_regular_file(absolute_path: str) -> tuple[bytes | UnreadableError, float]:
    """Return the content and its ctime. A file object would double the system calls of a search of the code."""
    descriptor = os.open(absolute_path, _OPEN_FLAGS)
    try:
        status = os.fstat(descriptor)
        if status.st_size > MAX_FILE_BYTES:
            return _create_size_error(), status.st_ctime
        content = os.read(descriptor, status.st_size + 1)
        if len(content) != status.st_size:  # The read was short, or the file has grown.
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                content += file.readall()
        return content, status.st_ctime
    finally:
        os.close(descriptor)


def _differs_from_blob(git: Git, path: str, content: bytes | UnreadableError, blob_id: str) -> bool:
    if compute_blob_id(git, content) == blob_id:
        return False
    # Line ending conversion or a filter may explain the difference.
    return git.run_command("hash-object", "--", path, allow=(128,)).strip() != blob_id


def _create_size_error() -> UnreadableError:
    return UnreadableError(f"is over the limit of {MAX_FILE_BYTES >> 20} MiB a file", "Split it, or exclude it.")


def validate_blob(data: bytes | None) -> bytes | UnreadableError:
    if data is None:
        return UnreadableError("is missing from this partial clone", "Fetch the whole repository.")
    if is_filtered_content(data):
        return MissingFilterError()
    return _create_size_error() if len(data) > MAX_FILE_BYTES else data


def _add_records(tree: Tree, records: list[str], mode_offset: int, blob_field_index: int) -> None:
    """Add git's listing `records`, each a header of fixed width, a tab and a path, to `tree`."""
    if not records:
        return
    header = records[0].partition("\t")[0]
    blob_id = header.split()[blob_field_index]
    blob_start, path_start = header.index(blob_id), len(header) + 1
    blob_end = blob_start + len(blob_id)
    tree.files = {record[path_start:]: record[blob_start:blob_end] for record in records}
    # The second digit of a regular file's mode is 0.
    for record in [record for record in records if record[mode_offset + 1] != "0"]:
        tree.add_file(record[path_start:], record[mode_offset:].partition(" ")[0], record[blob_start:blob_end])


def _walk_directory(root: str) -> Tree:
    tree = Tree(root, None, "disk")
    for directory, subdirectories, names in os.walk(root):
        symlinks = [name for name in subdirectories if os.path.islink(os.path.join(directory, name))]
        subdirectories[:] = [name for name in subdirectories if name not in _SKIPPED_DIRECTORIES]
        for name in names + symlinks:
            tree.add_from_disk(os.path.relpath(os.path.join(directory, name), root).replace(os.sep, "/"))
    return tree


def _must_read_disk(root: str, record: str) -> bool:
    """Return whether the blob id in `record`, from `git ls-files -v --stage`, may not match the disk."""
    header, _, path = record.partition("\t")
    if header.split()[1] == _SUBMODULE_MODE:
        return False
    # git does not compare a skip-worktree (S) or assume-unchanged (lower case) file. A sparse checkout omits the first.
    return record[0] not in "Ss" or os.path.lexists(os.path.join(root, path))


def read_work_tree(root: str, git: Git | None) -> Tree:
    """Return the tracked files, and the untracked ones that git does not ignore. Outside git, return every file."""
    return start_work_tree_listing(root, git)()


def start_work_tree_listing(root: str, git: Git | None) -> Callable[[], Tree]:
    """Start git, so that the caller can do other work. The returned function completes `read_work_tree`."""
    if git is None:
        return lambda: _walk_directory(root)
    tree = Tree(root, git, "disk")
    get_listing = git.start_command("ls-files", "-z", "-v", "--stage", "-cmo", "--exclude-standard")
    return lambda: _fill_work_tree(tree, get_listing().split("\0")[:-1])


def _fill_work_tree(tree: Tree, records: list[str]) -> Tree:
    _add_records(tree, [record for record in records if record[0] != "?"], mode_offset=2, blob_field_index=2)
    tree.tracked = tree.files.keys() | tree.submodules
    for record in [record for record in records if record[0] != "H"]:
        if record[0] == "?":
            tree.add_from_disk(record[2:].rstrip("/"))
        elif _must_read_disk(tree.root, record):
            tree.add_from_disk(record.partition("\t")[2])
    if tree.symlinks:
        # The index may still list files in a directory that a symlink has replaced.
        prefixes = tuple(f"{path}/" for path in tree.symlinks)
        for path in [path for path in tree.files if path.startswith(prefixes)]:
            tree.remove_file(path)
    return tree


def read_index_tree(git: Git) -> Tree:
    """Return the files that a commit made now would hold."""
    return _parse_index_listing(git, git.run_command(*_LIST_INDEX))


def _parse_index_listing(git: Git, listing: str) -> Tree:
    tree = Tree(git.root, git, "index")
    _add_records(tree, listing.split("\0")[:-1], mode_offset=0, blob_field_index=1)
    if any(blob_id in tree.files.values() for blob_id in _EMPTY_BLOB_IDS):
        # `git add -N` lists a file as empty, and the commit will not hold it.
        for path in git.run_command("diff-files", "-z", "--name-only", "--relative", "--diff-filter=A").split("\0")[
            :-1
        ]:
            tree.remove_file(path)
    return tree


def read_revision_tree(git: Git, commit: str, *paths: str) -> Tree:
    """Return the files of `commit`, or only those among `paths`. If `commit` is empty, so is the tree."""
    tree = Tree(git.root, git, commit)
    if commit:
        output = git.run_command("ls-tree", "-r", "-z", commit, *paths)
        _add_records(tree, _list_tree_records(output), mode_offset=0, blob_field_index=2)
    return tree


def start_staged_listing(git: Git, commit: str) -> Callable[[], tuple[Tree, Tree]]:
    """Start git, so that the caller can do other work. The returned function gives the trees of `commit` and the index.

    The first is computed from the second and their differences, which is faster than listing it.
    """
    options = ("--cached", "--raw", "-z", "--no-renames", "--relative", "--ignore-submodules=none")
    get_listing = git.start_command(*_LIST_INDEX)
    get_differences = git.start_command("diff-index", *options, commit, "--") if commit else None
    # The caller will read blobs, which needs these two processes.
    get_drivers = start_driver_listing(git)
    git.start_blob_reader()

    def get_trees() -> tuple[Tree, Tree]:
        get_drivers()
        index = _parse_index_listing(git, get_listing())
        parent = _revert_differences(git, commit, index, get_differences()) if get_differences else None
        return parent or read_revision_tree(git, commit), index

    return get_trees


def _revert_differences(git: Git, commit: str, index: Tree, differences: str) -> Tree | None:
    """Return the tree of `commit` from the output of `git diff-index`, or None if a path is unmerged."""
    tree = Tree(git.root, git, commit)
    tree.files, tree.symlinks, tree.submodules = dict(index.files), set(index.symlinks), set(index.submodules)
    for header, path in batched(differences.split("\0")[:-1], 2, strict=True):
        mode, _, blob_id, _, status = header.removeprefix(":").split()
        if status == "U":
            return None
        if status == "A":
            tree.remove_file(path)
        else:
            tree.add_file(path, mode, blob_id)
    return tree


def _list_tree_records(output: str) -> list[str]:
    """Split the `output` of `git ls-tree`, and give a submodule's header the width of a file's."""
    prefix = f"\0{_SUBMODULE_MODE} "
    return f"\0{output}".replace(f"{prefix}commit ", f"{prefix}blob ").split("\0")[1:-1]
