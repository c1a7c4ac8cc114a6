"""The committed changes up to one commit. git diffs each commit once, and only as far back as a lookup needs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, tzinfo
from functools import cached_property
from itertools import count, takewhile
from typing import NamedTuple

from memlint.constants.code_files import MANIFEST_SUFFIXES, TEXT_SUFFIXES
from memlint.constants.version_settings import SETTING_SUFFIXES
from memlint.git.client import Git, decode_output
from memlint.storage.cache import Cache
from memlint.util.errors import MemlintError

_VERSIONED_SUFFIXES = MANIFEST_SUFFIXES + SETTING_SUFFIXES
RAW_DIFF_OPTIONS = ("--raw", "-z", "--no-abbrev", "--no-ext-diff")
HISTORY_CACHE_NAME = "history"
MIN_CACHE_WRITE_COUNT = 1000  # of commits and changes that git had to read
_LOG_OPTIONS = (*RAW_DIFF_OPTIONS, "-c", "--root", "--format=%H %at %P")
_MIN_TIMESTAMP, _MAX_TIMESTAMP = 86_400, 253_370_764_800  # git accepts dates that Python does not
_MAX_LINEAR_COMMITS = 5000


class GitFileChange(NamedTuple):
    """One commit's change to one file."""

    commit: str  # empty when not yet committed
    day: date
    status: str  # A, M, D or R
    path: str
    old_path: str
    blob: str
    parents: tuple[str, ...]  # the blobs that it was made from: several in a merge
    mode: str
    old_mode: str

    @property
    def is_edit(self) -> bool:
        return self.status in "MR" and self.blob not in self.parents


def convert_timestamp(timestamp: int, zone: tzinfo | None) -> date:
    return datetime.fromtimestamp(min(max(timestamp, _MIN_TIMESTAMP), _MAX_TIMESTAMP), zone).date()


def read_change(header: str, fields: Iterator[str], commit: str, day: date, prefix: str) -> GitFileChange:
    """Parse one record of git's raw diff format. Its paths are the next values of `fields`."""
    parent_count = len(header) - len(header.lstrip(":"))
    *columns, letters = header[parent_count:].split()
    old_path = path = next(fields).removeprefix(prefix)
    status = letters[0] if len(set(letters[:parent_count])) == 1 and letters[0] in "ADR" else "M"
    if parent_count == 1 and status == "R":
        path = next(fields).removeprefix(prefix)
    parents = tuple(blob for blob in columns[parent_count + 1 : -1] if blob.strip("0"))
    return GitFileChange(commit, day, status, path, old_path, columns[-1], parents, columns[parent_count], columns[0])


class _CommitDiff(NamedTuple):
    """A commit's raw diff records, which are parsed only when a lookup needs them."""

    commit: str
    timestamp: int
    is_root: bool
    has_removal: bool
    records: bytes  # each field ends with a NUL


def _create_commit_diff(header: str, fields: list[str], has_removal: bool) -> _CommitDiff:
    commit, timestamp, *parents = header.split()
    records = "\0".join([*fields, ""]).encode(errors="surrogateescape")
    return _CommitDiff(commit, int(timestamp), not parents, has_removal, records)


def _parse_log(fields: Iterator[str]) -> Iterator[_CommitDiff]:
    header, has_removal = "", False
    records: list[str] = []
    for field in fields:
        field = field.lstrip("\n")
        if field.startswith(":"):
            path, status = next(fields), field.rpartition(" ")[2]
            is_removal = "D" in status or "R" in status
            has_removal |= is_removal
            # Of code, only removals are needed. In a large repository, its edits would be most of the work.
            if is_removal or path.lower().endswith(TEXT_SUFFIXES) or path.endswith(_VERSIONED_SUFFIXES):
                records += (field, path)
            if status.startswith("R") and not field.startswith("::"):
                records.append(next(fields))
        elif field:
            if header:
                yield _create_commit_diff(header, records, has_removal)
            header, records, has_removal = field, [], False
    if header:
        yield _create_commit_diff(header, records, has_removal)


class CommitLog:
    """The changes that `head` reaches, in the order of `git log`, with their dates in `zone`."""

    def __init__(self, git: Git, head: str, zone: tzinfo | None) -> None:
        self._git, self._head, self._zone = git, head, zone
        self.changes: dict[str, list[tuple[int, GitFileChange]]] = defaultdict(
            list
        )  # newest first, with sequence numbers
        self.is_truncated = False  # git could not read all of it
        self._diffs: list[_CommitDiff] = []
        self._unread_diffs = self._read_diffs()
        self._unread_changes = enumerate(
            (change for diff in self._iter_diffs() for change in self._parse_diff(diff)), 1
        )

    def read_next_change(self) -> bool:
        """Add one more change to `changes`. Return False at the end of the log."""
        if (entry := next(self._unread_changes, None)) is None:
            return False
        self.changes[entry[1].path].append(entry)
        return True

    @cached_property
    def removed_paths(self) -> dict[str, GitFileChange]:
        """The last deletion or rename of each path."""
        removals: dict[str, GitFileChange] = {}
        for change in (change for diff in self._iter_diffs() if diff.has_removal for change in self._parse_diff(diff)):
            if change.status in "DR":
                removals.setdefault(change.old_path, change)
        return removals

    def count_added_files(self, commit: str) -> int:
        diff = next((diff for diff in self._iter_diffs() if diff.commit == commit), None)
        return len(re.findall(rb" A+\0", diff.records)) if diff else 0

    def _iter_diffs(self) -> Iterator[_CommitDiff]:
        return (self._diffs[index] for index in takewhile(self._load_diff, count()))

    def _load_diff(self, index: int) -> bool:
        if index == len(self._diffs) and (diff := next(self._unread_diffs, None)):
            self._diffs.append(diff)
        return index < len(self._diffs)

    def _parse_diff(self, diff: _CommitDiff) -> Iterator[GitFileChange]:
        if diff.is_root and self._git.repository.shallow:
            return  # The oldest commit of a shallow clone seems to add every file.
        day = convert_timestamp(diff.timestamp, self._zone)
        fields = iter(decode_output(diff.records).split("\0")[:-1])
        for header in fields:
            yield read_change(header, fields, diff.commit, day, self._git.prefix)

    def _read_diffs(self) -> Iterator[_CommitDiff]:
        cache = Cache(None if self._git.repository.shallow else self._git)
        cached_head, cached_diffs = cache.load_value(HISTORY_CACHE_NAME, tuple[str, list[_CommitDiff]]) or ("", [])
        if cached_head == self._head:
            yield from cached_diffs
            return
        # Finding edited renames reads old blobs. A partial clone lacks those, and can still show exact renames.
        try:
            if cached_head:
                yield from self._update_diffs(cache, cached_head, cached_diffs)
            else:
                yield from self._run_log("-M")
                self._save_diffs(cache, self._diffs, _count_records(self._diffs))
        except MemlintError:
            known_commits = {diff.commit for diff in self._diffs}
            try:
                yield from (diff for diff in self._run_log("-M100%") if diff.commit not in known_commits)
            except MemlintError:
                self.is_truncated = True

    def fill_cache(self) -> None:
        """Cache the whole log, however short, for another process."""
        self._save_diffs(Cache(self._git), list(self._run_log("-M")), MIN_CACHE_WRITE_COUNT)

    def _get_path_options(self) -> tuple[str, ...]:
        # Without --full-history, git may omit one side of a merge.
        return ("--full-history", "--", ".") if self._git.prefix else ("--",)

    def _run_log(self, rename_option: str) -> Iterator[_CommitDiff]:
        arguments = (*_LOG_OPTIONS, rename_option, self._head, *self._get_path_options())
        return _parse_log(self._git.iter_fields("log", *arguments))

    def _diff_commits(self, commits: list[str]) -> list[_CommitDiff]:
        if not commits:
            return []
        arguments = (*_LOG_OPTIONS, "-M", "--no-walk=unsorted", "--stdin", *self._get_path_options())
        return list(
            _parse_log(iter(self._git.run_command("log", *arguments, stdin="\n".join(commits) + "\n").split("\0")))
        )

    def _update_diffs(self, cache: Cache, cached_head: str, cached_diffs: list[_CommitDiff]) -> list[_CommitDiff]:
        """Return the diffs of all commits. git computes only those that `cached_diffs` lacks."""
        if commits := self._list_linear_commits(cached_head):
            new_diffs = self._diff_commits(commits)
            diffs = new_diffs + cached_diffs
        else:
            # A merge or rebase reorders the log. Listing the commits costs far less than diffing them.
            commits = self._git.run_command("rev-list", self._head, *self._get_path_options()).split()
            diffs_by_commit = {diff.commit: diff for diff in cached_diffs}
            new_diffs = self._diff_commits([commit for commit in commits if commit not in diffs_by_commit])
            diffs_by_commit.update((diff.commit, diff) for diff in new_diffs)
            diffs = [diffs_by_commit[commit] for commit in commits if commit in diffs_by_commit]
        self._save_diffs(cache, diffs, len(commits) + _count_records(new_diffs))
        return diffs

    def _save_diffs(self, cache: Cache, diffs: list[_CommitDiff], read_count: int) -> None:
        if read_count >= MIN_CACHE_WRITE_COUNT:
            cache.save_value(HISTORY_CACHE_NAME, (self._head, diffs))

    def _list_linear_commits(self, base: str) -> list[str]:
        """Return the commits after `base`, newest first, or none unless they descend from it without a merge."""
        arguments = ("--parents", f"--max-count={_MAX_LINEAR_COMMITS}", f"{base}..{self._head}")
        rows = [line.split() for line in self._git.run_command("rev-list", *arguments, allow=(128,)).splitlines()]
        is_linear = bool(rows) and all(len(row) == 2 for row in rows) and rows[-1][1] == base
        return [row[0] for row in rows] if is_linear else []


def _count_records(diffs: Iterable[_CommitDiff]) -> int:
    return sum(1 + diff.records.count(b"\0") // 2 for diff in diffs)
