"""The file changes that `init` has planned so far."""

import os
import posixpath
import re
from collections.abc import Callable

import yaml

from memlint.editing.text_edits import BOM, detect_line_ending
from memlint.git.client import Git
from memlint.git.tree import Tree
from memlint.parsing.encoding import decode_text
from memlint.storage.atomic import resolve_repository_path
from memlint.storage.changeset import ChangeSet, build_change_set, read_content
from memlint.util.errors import ConflictError, MemlintError, UnreadableError

# A user's JSON or YAML file can have any shape.
_EDIT_ERRORS = (ValueError, TypeError, KeyError, AttributeError, OSError, UnreadableError, MemlintError, yaml.YAMLError)


def append_block(text: str, block: str) -> str:
    """Return `text` with `block` after a blank line, in the line endings of `text`."""
    newline = detect_line_ending(text)
    if text:  # Even after a blank line, because `remove_block` removes one.
        text += newline if text.endswith(("\n", "\r")) else newline * 2
    return text + block.replace("\n", newline)


def remove_block(text: str, block: str) -> str:
    """Return `text` without the whole lines of `block`, and without the blank line that separated them."""
    lines = r"\r?\n".join(map(re.escape, block.removesuffix("\n").split("\n")))
    match = re.search(rf"(?:^|(?<=\A\ufeff)){lines}(?:\r?\n|\Z)", text, re.MULTILINE)
    if not match:
        return text
    before, after = text[: match.start()], text[match.end() :]
    if not before.removeprefix(BOM):
        return before + re.sub(r"\A\r?\n", "", after)
    if after and not after.startswith(("\r", "\n")):
        return before + after
    return re.sub(r"(?<=\n)\r?\n\Z", "", before) + after


class PlannedFiles:
    """Paths are relative to the memory's root. Those of a subdirectory's workflows start with `../`."""

    def __init__(self, tree: Tree, git: Git) -> None:
        self._tree, self._git = tree, git
        self._originals: dict[str, bytes | None] = {}
        records = git.run_command("ls-files", "-z", "-t", "--", ":/").split("\0")
        self._skip_worktree_paths = {record[2:] for record in records if record.startswith("S ")}
        self.overlays: dict[str, bytes | None] = {}
        self.kept_paths: set[str] = set()
        self.notes: list[str] = []

    def _is_on_disk(self, path: str) -> bool:
        return os.path.lexists(os.path.join(self._git.root, path))

    def has_file(self, path: str) -> bool:
        """Return whether `path` existed before the plan, on disk or outside a sparse checkout."""
        return self._is_on_disk(path) or path in self._skip_worktree_paths

    def resolve_path(self, path: str) -> str:
        """Return the path that a write to `path` reaches through symlinks."""
        absolute_path = resolve_repository_path(self._git.repository.top, self._git.prefix + path)
        return os.path.relpath(absolute_path, os.path.realpath(self._git.root)).replace(os.sep, "/")

    def read_text(self, path: str) -> str:
        """Return the text of `path` with the plan so far applied, or "" if it does not exist."""
        path = self.resolve_path(path)
        if path in self.overlays:
            return (self.overlays[path] or b"").decode()
        if path in self._skip_worktree_paths and not self._is_on_disk(path):
            raise ConflictError(f"the sparse checkout excludes {path}; run git sparse-checkout disable")
        if path not in self._originals:
            self._originals[path] = read_content(os.path.join(self._git.root, path))
        content = self._originals[path] or b""
        decode_text(content)  # Raises an error that names the cause, for a binary or misencoded file.
        return content.decode()

    def contains_text(self, path: str, text: str) -> bool:
        """Return whether `path`, with the plan applied, is readable and contains `text`."""
        try:
            return text in self.read_text(path)
        except _EDIT_ERRORS:
            return False

    def is_deleted(self, path: str) -> bool:
        return self.overlays.get(path, b"") is None

    def create_file(self, path: str, text: str) -> None:
        if self.has_file(path):
            self.kept_paths.add(path)
            return
        self.overlays[self.resolve_path(path)] = text.encode()

    def edit_file(self, path: str, transform: Callable[[str], str | None], help_text: str) -> None:
        """Plan `transform(text)` for `path`, where None deletes it. If that fails, add a note with `help_text`."""
        try:
            old_text = self.read_text(path)
            new_text = transform(old_text)
        except _EDIT_ERRORS as error:
            self.notes.append(f"{path} was left alone ({str(error).splitlines()[0]}). {help_text}")
            return
        if new_text != old_text:
            self.overlays[self.resolve_path(path)] = None if new_text is None else new_text.encode()
        elif self.has_file(path):
            self.kept_paths.add(path)

    def get_tree(self) -> Tree:
        """Return the memory's files with the plan applied."""
        overlays = {path: content for path, content in self.overlays.items() if not path.startswith("../")}
        return self._tree.with_changes(overlays)

    def build_changes(self) -> ChangeSet:
        """Return the plan, with paths relative to the top of the repository."""
        changes = build_change_set(self._originals, self.overlays).changes
        return ChangeSet(
            tuple(change._replace(path=posixpath.normpath(self._git.prefix + change.path)) for change in changes)
        )
