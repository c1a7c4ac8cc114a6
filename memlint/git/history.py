"""What happened to each file of a tree: the changes not yet committed, and then the log."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import date, tzinfo
from functools import cached_property
from weakref import WeakKeyDictionary

from memlint.git.client import Git
from memlint.git.filters import is_filtered_content, read_blobs
from memlint.git.log import RAW_DIFF_OPTIONS, CommitLog, GitFileChange, read_change
from memlint.git.tree import Tree
from memlint.util.dependencies import ALL_HISTORY, VOLATILE, DependencyTracker, get_history_key, get_name_key
from memlint.util.errors import MemlintError
from memlint.util.link_names import index_by_link_name

# Trees that differ only in overlays share one `git diff`.
_DIFFS_BY_TREE: WeakKeyDictionary[Tree, list[GitFileChange]] = WeakKeyDictionary()


def run_with_rename_detection[T](read: Callable[[str], T]) -> T:
    """Call `read` with git's rename option. A clone that lacks a blob can detect only exact renames."""
    try:
        return read("-M")
    except MemlintError:
        return read("-M100%")


def get_diff(git: Git, day: date, *sides: str) -> list[GitFileChange]:
    """Return the changes that `git diff` shows for the arguments `sides`, dated `day`."""
    output = run_with_rename_detection(
        lambda renames: git.run_command("diff", *RAW_DIFF_OPTIONS, renames, *sides, "--", ".")
    )
    fields = iter(output.split("\0")[:-1])
    return [read_change(header, fields, "", day, git.prefix) for header in fields]


class History:
    def __init__(
        self, tree: Tree, today: date, zone: tzinfo | None, logs: dict[str, CommitLog], tracker: DependencyTracker
    ) -> None:
        """`logs` is shared by the trees of one run, so that the index and HEAD read one log."""
        self._tree, self._today, self._tracker = tree, today, tracker
        self._log: CommitLog | None = None
        self.head = ""
        if tree.git:
            self.head = tree.git.repository.head if tree.source in ("disk", "index") else tree.source
        if tree.git and self.head:
            self._log = logs.setdefault(self.head, CommitLog(tree.git, self.head, zone))
        self.shallow = bool(tree.git and tree.git.repository.shallow)
        self._has_failed_lookup = False
        self._blob_paths: dict[str, str] = {}  # the path selects the filter that decodes a blob

    @property
    def is_incomplete(self) -> bool:
        """Whether a lookup failed because the clone lacks history."""
        self._tracker.record_keys(VOLATILE)
        return self._has_failed_lookup or bool(self._log and self._log.is_truncated)

    def mark_incomplete(self) -> None:
        """Record that a check was skipped because the clone lacks history."""
        self._has_failed_lookup = True
        self._tracker.record_keys(VOLATILE)

    def get_uncommitted_changes(self) -> list[GitFileChange]:
        """Return the changes that are not yet committed. Untracked: the caller records what it depends on."""
        return self._uncommitted_changes

    @cached_property
    def _uncommitted_changes(self) -> list[GitFileChange]:
        tree = self._tree.original or self._tree
        if tree not in _DIFFS_BY_TREE:
            _DIFFS_BY_TREE[tree] = self._read_uncommitted_changes()
        return [change for change in _DIFFS_BY_TREE[tree] if not self._is_reverted(change)]

    def _is_reverted(self, change: GitFileChange) -> bool:
        """Return whether an overlay restores the committed state of the file that `change` touches."""
        overlays = self._tree.changes
        if change.status == "A":
            return overlays.get(change.path, b"") is None
        is_restored = overlays.get(change.old_path) is not None
        return is_restored and self._tree.compute_blob_id(change.old_path) in change.parents

    def _record_read(self, path: str, is_uncommitted: bool = False) -> None:
        # Reading history that the clone lacks sets `is_incomplete`, which a reused result would not.
        is_volatile = is_uncommitted or self.shallow
        self._tracker.record_keys(VOLATILE if is_volatile else get_history_key(path), ALL_HISTORY)

    def _read_uncommitted_changes(self) -> list[GitFileChange]:
        git, source = self._tree.git, self._tree.source
        if git is None or source not in ("disk", "index"):
            return []
        if source == "index":
            return get_diff(git, self._today, "--cached")
        return get_diff(git, self._today, git.repository.head) if git.repository.head else []

    @cached_property
    def _uncommitted_by_path(self) -> dict[str, GitFileChange]:
        return {change.path: change for change in self._uncommitted_changes}

    def iter_file_changes(self, path: str) -> Iterator[GitFileChange]:
        """Yield the changes that produced `path`, newest first, through renames and merges."""
        # A merge may have discarded the newest logged change, so the search starts from the file's own blob.
        blob_id = self._tree.files.get(path)
        expected_blobs = {blob_id} if blob_id else None
        is_untracked = self._tree.source == "disk" and path not in self._tree.tracked
        self._record_read(path, is_untracked or path in self._uncommitted_by_path)
        if pending := self._uncommitted_by_path.get(path):
            self._blob_paths |= dict.fromkeys((pending.blob, *pending.parents), path)
            yield pending
            path, expected_blobs = pending.old_path, set(pending.parents)
        elif is_untracked:
            return
        log, index, rename_sequence_number = self._log, 0, 0
        while log and expected_blobs != set() and (index < len(log.changes[path]) or log.read_next_change()):
            if index == len(log.changes[path]):
                continue
            sequence_number, change = log.changes[path][index]
            index += 1
            if (
                sequence_number <= rename_sequence_number
                or change.status == "D"
                or (expected_blobs is not None and change.blob not in expected_blobs)
            ):
                continue
            self._blob_paths |= dict.fromkeys((change.blob, *change.parents), path)
            yield change
            expected_blobs = ((expected_blobs or set()) - {change.blob}) | set(change.parents)
            if change.old_path != path:
                path, index, rename_sequence_number = change.old_path, 0, sequence_number
                self._record_read(path)
        self._has_failed_lookup |= self.shallow and expected_blobs != set()

    def get_last_edit_date(self, path: str) -> date | None:
        """Return the date of the last edit to `path`, or else of its addition. A rename is no edit."""
        return next(
            (change.day for change in self.iter_file_changes(path) if change.is_edit or change.status == "A"), None
        )

    def count_files_added_with(self, change: GitFileChange) -> int:
        """Return how many files the commit of `change` added."""
        if self._log and change.commit:
            return self._log.count_added_files(change.commit)
        return sum(other.status == "A" for other in self._uncommitted_changes)

    @property
    def removed_paths(self) -> dict[str, GitFileChange]:
        """The last deletion or rename of each path that once held a file."""
        self._tracker.record_keys(VOLATILE)
        return self._removals

    def find_removal(self, path: str) -> GitFileChange | None:
        """Return the deletion or rename that last emptied `path`, or None if it exists or never did."""
        change = self._removals.get(path)
        self._record_read(path, change is not None and not change.commit)
        return change

    def find_removed_paths(self, link_name: str) -> list[str]:
        """Return the removed paths whose normalized file name is `link_name`."""
        self._record_read(link_name)
        return [path for path in self._removals_by_name.get(link_name, ()) if self.find_removal(path)]

    def find_removed_directories(self, link_name: str) -> dict[str, GitFileChange]:
        """Return each removed directory whose normalized name is `link_name`, with the change that emptied it."""
        self._record_read(link_name)
        self._tracker.record_keys(get_name_key(link_name))
        last_changes = {
            directory: self._removals_by_directory[directory][0]
            for directory in self._removed_directories_by_name.get(link_name, ())
        }
        if not all(change.commit for change in last_changes.values()):
            self._tracker.record_keys(VOLATILE)
        return last_changes

    def find_current_directory(self, directory: str) -> str | None:
        """Return the directory that holds most files of the removed `directory` now, under their old names."""
        changes = self._removals_by_directory[directory]
        last_paths = [change.old_path for change in changes if change.commit == changes[0].commit]
        destinations = Counter(
            new_path.removesuffix(suffix)
            for path in last_paths
            if (new_path := self.find_current_path(path)) and new_path.endswith(suffix := path[len(directory) :])
        )
        return next((path for path, count in destinations.items() if 3 * count > 2 * len(last_paths)), None)

    @cached_property
    def _removals_by_directory(self) -> dict[str, list[GitFileChange]]:
        """The removals below each directory that no longer exists, newest first."""
        removals: dict[str, list[GitFileChange]] = {}
        for change in sorted(self._removals.values(), key=lambda change: (not change.commit, change.day), reverse=True):
            directory = change.old_path
            while (directory := directory.rpartition("/")[0]) not in self._tree.directories:
                removals.setdefault(directory, []).append(change)
        return removals

    @cached_property
    def _removed_directories_by_name(self) -> dict[str, list[str]]:
        return index_by_link_name(self._removals_by_directory)

    @cached_property
    def _removals_by_name(self) -> dict[str, list[str]]:
        return index_by_link_name(self._removals)

    @cached_property
    def _removals(self) -> dict[str, GitFileChange]:
        self._has_failed_lookup |= self.shallow
        removals = self._log.removed_paths if self._log else {}
        pending_changes = self._uncommitted_changes if self._may_have_uncommitted_removal() else []
        removals = removals | {change.old_path: change for change in pending_changes if change.status in "DR"}
        return {path: change for path, change in removals.items() if path not in self._tree.files}

    def _may_have_uncommitted_removal(self) -> bool:
        """Return False if the work tree has every file of HEAD. A full diff would stat each file again to tell that."""
        tree = self._tree.original or self._tree
        if not tree.git or tree.source != "disk" or not self.head or tree in _DIFFS_BY_TREE:
            return True
        options = ("--cached", "--name-only", "--no-renames", "--diff-filter=D", "--ignore-submodules=none")
        return not tree.tracked <= tree.files.keys() or bool(
            tree.git.run_command("diff-index", *options, self.head, "--", ".")
        )

    def find_current_path(self, path: str) -> str | None:
        """Return the path that `path` was renamed to, or None if it was deleted or never existed."""
        visited_paths = set()
        while path not in self._tree.files:
            change = self.find_removal(path)
            if change is None or change.status != "R" or path in visited_paths:
                return None
            visited_paths.add(path)
            path = change.path
        self._record_read(path)
        return path

    def read_versions(self, blobs: Iterable[str]) -> list[bytes]:
        """Return the content of each of `blobs`, omitting those that the clone lacks."""
        if not self._tree.git:
            return []
        blob_ids = list(blobs)
        paths = [self._blob_paths.get(blob_id, blob_id) for blob_id in blob_ids]
        contents = read_blobs(self._tree.git, paths, blob_ids)
        readable = [content for content in contents if content is not None and not is_filtered_content(content)]
        if len(readable) < len(blob_ids):
            self.mark_incomplete()
        return readable
