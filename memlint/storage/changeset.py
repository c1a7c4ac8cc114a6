"""The result of every `plan_*` function: file changes, each with the bytes that it was planned on."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memlint.storage.atomic import resolve_repository_path
from memlint.util.errors import ConflictError


class WriteConflictError(ConflictError):
    """A file is not in the state that its change was planned on. Nothing was written."""

    @classmethod
    def for_changed_file(cls, path: str) -> WriteConflictError:
        return cls(f"{path} changed after it was read, so nothing was written. Try again.")


def hash_content(content: bytes | None) -> str | None:
    """Return the SHA-256 of `content`, or None for a file that does not exist."""
    import hashlib

    return None if content is None else hashlib.sha256(content).hexdigest()


def read_content(absolute_path: str) -> bytes | None:
    """Return the bytes at `absolute_path`, or None if no file exists. Any other failure raises `OSError`."""
    try:
        with open(absolute_path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


class FileChange(NamedTuple):
    """An edit, creation, deletion or move. Paths are relative to the project root, with forward slashes."""

    path: str
    original: bytes | None  # the bytes that the plan read, from `source_path` in a move; None: must not exist
    content: bytes | None  # None deletes the file
    source_path: str | None = None  # set in a move, where `path` must not exist
    is_executable: bool = False  # False keeps the mode of an existing file

    @property
    def expected_hash(self) -> str | None:
        return hash_content(self.original)


class ChangeSet(NamedTuple):
    """Changes that `apply_changes` applies all together or not at all."""

    changes: tuple[FileChange, ...] = ()
    message: str = ""  # what a command prints once the changes are applied
    warnings: tuple[str, ...] = ()  # what it prints on stderr
    external_root: str = ""  # if set, paths are relative to this directory outside the project

    def get_overlays(self) -> dict[str, bytes | None]:
        """Return each affected path's new bytes, or None where the file is deleted or moved away."""
        moved_away: dict[str, bytes | None] = dict.fromkeys(self.get_moves())
        return moved_away | {change.path: change.content for change in self.changes}

    def get_moves(self) -> dict[str, str]:
        """Return the destination of each moved file, by source path."""
        return {change.source_path: change.path for change in self.changes if change.source_path}

    def with_message(self, message: str, *warnings: str) -> ChangeSet:
        return self._replace(message=message, warnings=(*self.warnings, *warnings))

    def compose_changes(self, later: ChangeSet) -> ChangeSet:
        """Return one change set with the effect of this one followed by `later`, which was planned on its result."""
        if self.changes and later.changes and (self.external_root or later.external_root):
            raise ConflictError("A write outside the project cannot be combined with another write.")
        builder = ChangeSetBuilder(self.external_root or later.external_root)
        for change in (*self.changes, *later.changes):
            builder.add_change(change)
        message = "\n".join(filter(None, (self.message, later.message)))
        return ChangeSet(builder.get_changes(), message, self.warnings + later.warnings, builder.root)

    def format_diff(self) -> str:
        """Return a unified diff in git's format. Secrets and control characters are not masked."""
        return "".join(line for change in self.changes for line in _format_change(change))


class ChangeSetBuilder:
    """Collects changes under `root`. Each file is read once, from `overlays` or disk, and planned on those bytes."""

    def __init__(self, root: str, overlays: Mapping[str, bytes | None] = {}) -> None:
        self.root = root
        self._originals = dict(overlays)
        self._changes: dict[str, FileChange] = {}

    def read_file(self, path: str) -> bytes | None:
        """Return the bytes of `path` with the changes so far applied, or None if it does not exist."""
        if path in self._changes:
            return self._changes[path].content
        if any(change.source_path == path for change in self._changes.values()):
            return None
        if path not in self._originals:
            self._originals[path] = read_content(resolve_repository_path(self.root, path))
        return self._originals[path]

    def record_original(self, path: str, original: bytes | None) -> None:
        """Declare the bytes of `path` that the caller read by other means, such as from a snapshot."""
        self._originals.setdefault(path, original)

    def write_file(self, path: str, content: bytes, is_executable: bool = False) -> None:
        """Plan `content` for `path`. If `path` was neither read nor recorded, it must not exist."""
        change = self._changes.get(path) or FileChange(path, self._originals.get(path), None)
        self._changes[path] = change._replace(content=content, is_executable=is_executable or change.is_executable)

    def delete_file(self, path: str) -> None:
        self.read_file(path)
        change = self._changes.pop(path, None) or FileChange(path, self._originals[path], None)
        deleted_path = change.source_path or path
        self._changes[deleted_path] = FileChange(deleted_path, change.original, None)

    def move_file(self, source_path: str, destination_path: str, content: bytes | None = None) -> None:
        """Plan a move to `destination_path`, which must not exist. `content`, if given, replaces the file's bytes."""
        current_content = self.read_file(source_path)
        if current_content is None:
            raise FileNotFoundError(2, "No such file", source_path)
        if destination_path in self._changes:
            raise FileExistsError(17, "Another change has the same path", destination_path)
        change = self._changes.pop(source_path, None) or FileChange(source_path, current_content, current_content)
        self._changes[destination_path] = change._replace(
            path=destination_path,
            content=current_content if content is None else content,
            source_path=None if change.original is None else change.source_path or source_path,
        )

    def add_change(self, change: FileChange) -> None:
        """Add `change`, which must have been planned on the result of the changes so far."""
        path = change.source_path or change.path
        self.record_original(path, change.original)
        if self.read_file(path) != change.original:
            raise WriteConflictError.for_changed_file(path)
        if change.source_path:
            self.move_file(path, change.path, change.content)
        elif change.content is None:
            self.delete_file(path)
        else:
            self.write_file(path, change.content, change.is_executable)

    def get_changes(self) -> tuple[FileChange, ...]:
        """Return the changes in the order planned, without those that change nothing."""
        return tuple(filter(self._has_effect, self._changes.values()))

    def build_change_set(self, message: str = "", *warnings: str) -> ChangeSet:
        return ChangeSet(self.get_changes(), message, warnings)

    def _has_effect(self, change: FileChange) -> bool:
        if change.source_path or change.content != change.original:
            return True
        return change.is_executable and not (self.root and os.access(os.path.join(self.root, change.path), os.X_OK))


def build_change_set(
    originals: Mapping[str, bytes | None], overlays: Mapping[str, bytes | None], moves: Mapping[str, str] = {}
) -> ChangeSet:
    """Convert `overlays` (new bytes, or None to delete) and `moves` (source to destination) to a change set.

    `originals` holds the bytes that the plan read. A path that it lacks must not exist.
    """
    source_paths = {destination_path: source_path for source_path, destination_path in moves.items()}
    changes = []
    for path, content in overlays.items():
        source_path = source_paths.get(path)
        original = originals.get(source_path or path)
        if path not in moves and (source_path or content != original):
            changes.append(FileChange(path, original, content, source_path))
    return ChangeSet(tuple(changes))


def _split_lines(content: bytes | None) -> list[str]:
    """Split at line feeds alone, as git does."""
    *lines, last_line = (content or b"").decode(errors="replace").split("\n")
    terminated_lines = [f"{line}\n" for line in lines]
    return [*terminated_lines, f"{last_line}\n\\ No newline at end of file\n"] if last_line else terminated_lines


def _format_change(change: FileChange) -> Iterator[str]:
    import difflib

    old_path = change.source_path or change.path
    yield f"diff --git a/{old_path} b/{change.path}\n"
    if change.source_path:
        yield f"rename from {old_path}\nrename to {change.path}\n"
    elif change.original is None:
        yield f"new file mode {'100755' if change.is_executable else '100644'}\n"
    elif change.content is None:
        yield "deleted file mode 100644\n"
    yield from difflib.unified_diff(
        _split_lines(change.original),
        _split_lines(change.content),
        "/dev/null" if change.original is None else f"a/{old_path}",
        "/dev/null" if change.content is None else f"b/{change.path}",
    )
