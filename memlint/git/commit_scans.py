"""Indexes of the whole history: the definitions that commits removed, and the merges. Each commit is read once."""

import re
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct

from memlint.constants.code_files import (
    MAX_SOURCE_BYTES,
    MINIFIED_SUFFIX,
    SOURCE_SUFFIXES,
    VENDORED_DIRECTORIES,
    is_own_source,
)
from memlint.git.client import Git, decode_output
from memlint.git.commits import find_merge_base
from memlint.storage.cache import Cache
from memlint.util.definitions import MAX_LINE_BYTES, find_defined_names
from memlint.util.errors import MemlintError

REMOVED_DEFINITIONS_CACHE_NAME = "removed-definitions"
_SHARD_COUNT = 256
_HASH_SIZE, _ENTRY_SIZE = 8, 12
_MIN_SAVED_COMMITS = 5
_PATCH_OPTIONS = ("-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--relative")
# To delete a file, git would read it even if it is not diffed. So deleted source files are read here instead.
_DELETION_OPTIONS = ("--irreversible-delete", "--full-index")
_DELETION = re.compile(rb"([^\n]++)\ndeleted file mode 100\d+\nindex (\w+)\.\.")
_REMOVED_LINE = re.compile(rb"\n-([^\n]{0,%d})" % MAX_LINE_BYTES)
_MERGE_SUBJECT = (
    r"Merge pull request (#\d+) from [^/\s]+/(\S+)|Merged? PR (#\d+)|Merge branch '([^']+)'(?! of )|.*\((#\d+)\)$"
)


class CommitEvent(NamedTuple):
    commit: str
    timestamp: int
    path: str = ""


class EventIndex(Struct, array_like=True):
    """The newest event for each name. Names are stored as hashes, since removed code may hold a secret."""

    head: str = ""
    is_complete: bool = True
    events: list[CommitEvent] = []
    shards: dict[int, bytearray] = {}  # entries of a hash and an index into `events`, newest first

    def find_event(self, name: str) -> CommitEvent | None:
        digest = _hash_name(name.encode())
        shard = self.shards.get(digest[0] % _SHARD_COUNT, b"")
        offset = shard.find(digest)
        while offset > 0 and offset % _ENTRY_SIZE:
            offset = shard.find(digest, offset + 1)
        return self.events[int.from_bytes(shard[offset + _HASH_SIZE : offset + _ENTRY_SIZE])] if offset >= 0 else None


type _Scan = Callable[[Git, str], Iterator[tuple[CommitEvent, set[bytes]]]]


def _hash_name(name: bytes) -> bytes:
    return zlib.crc32(name).to_bytes(4) + zlib.crc32(name[::-1]).to_bytes(4)


def _update_index(git: Git, head: str, cache_name: str, scan: _Scan) -> EventIndex:
    cache = Cache(None if git.repository.shallow else git)
    index = cache.load_value(cache_name, EventIndex) or EventIndex()
    if index.head == head:
        return index
    if index.head and find_merge_base(git, index.head, head) != index.head:
        index = EventIndex()
    new_shards: dict[int, bytearray] = {}
    old_event_count = len(index.events)
    try:
        for event, names in scan(git, f"{index.head}..{head}" if index.head else head):
            for digest in map(_hash_name, names):
                entry = digest + len(index.events).to_bytes(_ENTRY_SIZE - _HASH_SIZE)
                new_shards.setdefault(digest[0] % _SHARD_COUNT, bytearray()).extend(entry)
            index.events.append(event)
    except MemlintError:
        index.is_complete = False
    index.shards |= {key: shard + index.shards.get(key, b"") for key, shard in new_shards.items()}
    is_worth_saving = not index.head or len(index.events) - old_event_count >= _MIN_SAVED_COMMITS
    index.head = head
    if index.is_complete and is_worth_saving:
        cache.save_value(cache_name, index)
    return index


def _format_attributes() -> str:
    """Return git attributes under which only source files are diffed. Pathspecs would cost five times as much."""
    lines = ["* -diff", *(f"*{suffix} !diff" for suffix in SOURCE_SUFFIXES), f"*{MINIFIED_SUFFIX} -diff"]
    return "\n".join([*lines, *(f"**/{name}/** -diff" for name in VENDORED_DIRECTORIES), ""])


def _scan_patches(git: Git, revisions: str) -> Iterator[tuple[CommitEvent, set[bytes]]]:
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile("w", encoding="utf-8", delete_on_close=False) as attributes_file:
        attributes_file.write(_format_attributes())
        attributes_file.close()
        settings = (
            *("-c", f"core.attributesFile={attributes_file.name}"),
            *("-c", f"core.bigFileThreshold={MAX_SOURCE_BYTES}"),
            *("-c", "core.quotePath=false"),
        )
        selection = ("--no-prefix", "--no-merges", "--diff-filter=MD", "--format=%x00%H %at%x00")
        options = (*_PATCH_OPTIONS, *_DELETION_OPTIONS, *selection)
        header = ""
        # A field is a commit's header, or all its patches.
        for field in git.iter_raw_fields(*settings, "log", *options, revisions, "--"):
            if re.fullmatch(rb"[0-9a-f]{40,64} -?\d+", field):
                header = field.decode()
            elif header:
                yield from _read_patches(git, header, field)


def _split_deleted_file(content: bytes | None) -> list[bytes]:
    if content is None:
        raise MemlintError("The clone lacks the blob of a deleted file.")
    if len(content) > MAX_SOURCE_BYTES or b"\0" in content:
        return []
    return [line[:MAX_LINE_BYTES] for line in content.split(b"\n")]


def _iter_removed_lines(git: Git, patches: bytes) -> Iterator[tuple[str, list[bytes]]]:
    """Yield each source file in one commit's `patches`, with the lines that it lost."""
    changed_files: list[tuple[str, str, list[bytes]]] = []  # each with its blob id if deleted, or else its lines
    for patch in patches.split(b"\ndiff --git ")[1:]:
        if deletion := _DELETION.match(patch):
            path = deletion[1][: len(deletion[1]) // 2]  # the header has the path twice
            changed_files.append((path.decode(errors="replace"), deletion[2].decode(), []))
        elif lines := _REMOVED_LINE.findall(patch):
            changed_files.append((lines[0][3:].rstrip(b"\t").decode(errors="replace"), "", lines[1:]))
    # The repository's own attributes may have other files diffed.
    changed_files = [file for file in changed_files if is_own_source(file[0])]
    deleted_contents = git.read_blobs([blob_id for _, blob_id, _ in changed_files if blob_id])
    for source_path, blob_id, lines in changed_files:
        yield source_path, _split_deleted_file(next(deleted_contents)) if blob_id else lines


def _read_patches(git: Git, header: str, patches: bytes) -> Iterator[tuple[CommitEvent, set[bytes]]]:
    commit, timestamp = header.split()
    for path, removed_lines in _iter_removed_lines(git, patches):
        if removed_lines and (names := find_defined_names(b"\n".join(removed_lines))):
            yield CommitEvent(commit, int(timestamp), path), names


def _scan_subjects(git: Git, revisions: str) -> Iterator[tuple[CommitEvent, set[bytes]]]:
    for record in git.iter_fields("log", "-z", "--format=%H %at %s", revisions, "--"):
        commit, timestamp, subject = record.split(" ", 2)
        if match := re.match(_MERGE_SUBJECT, subject):
            yield (
                CommitEvent(commit, int(timestamp)),
                {name.encode(errors="replace") for name in match.groups() if name},
            )


def index_removed_definitions(git: Git, head: str) -> EventIndex:
    """Return, for each name, the last commit that deleted or changed a line that defined it."""
    return _update_index(git, head, REMOVED_DEFINITIONS_CACHE_NAME, _scan_patches)


def index_merges(git: Git, head: str) -> EventIndex:
    """Return the commit that merged each branch, and each pull request as "#12"."""
    return _update_index(git, head, "merges", _scan_subjects)


def read_file_at(git: Git, revision: str, path: str) -> str | None:
    """Return the text of `path` in `revision`, or None if it has no such file. It may hold secrets."""
    data = None if "\n" in path else next(git.read_blobs([f"{revision}:{git.prefix}{path}"]))
    return None if data is None else decode_output(data)
