"""Reads the files that a plan changes, so that none is mistaken for empty."""

import os
from typing import TYPE_CHECKING

from memlint.editing.text_edits import apply_edits
from memlint.git.tree import Tree
from memlint.model.records import Edit, LineMove
from memlint.parsing.encoding import decode_text
from memlint.parsing.secrets import mask_secrets
from memlint.storage.changeset import ChangeSetBuilder, WriteConflictError
from memlint.storage.preconditions import refuse_hidden_files
from memlint.util.errors import ConflictError, UnreadableError

if TYPE_CHECKING:  # The prompt hook does not load the model.
    from memlint.workspace.snapshot import Snapshot


def create_builder(snapshot: Snapshot) -> ChangeSetBuilder:
    """Return a builder that reads the overlays of `snapshot`, and other files from disk."""
    return ChangeSetBuilder(snapshot.tree.root, snapshot.tree.changes)


def path_exists(snapshot: Snapshot, path: str) -> bool:
    """Return whether the file or directory `path` is in an overlay or on disk. The work tree is not listed."""
    overlays = snapshot.tree.changes
    if path in overlays:
        return overlays[path] is not None
    has_overlaid_file = any(name.startswith(f"{path}/") for name, content in overlays.items() if content is not None)
    return has_overlaid_file or os.path.lexists(os.path.join(snapshot.tree.root, path))


def find_ignored_overlays(tree: Tree) -> dict[str, bytes | None]:
    """Return a deletion for each overlay of `tree` that git ignores. A brief is committed, so it must not quote one."""
    paths = [path for path, content in tree.changes.items() if content is not None and path not in tree.tracked]
    return dict.fromkeys(tree.git.filter_ignored(paths)) if tree.git and paths else {}


def read_text_file(builder: ChangeSetBuilder, path: str) -> bytes:
    """Return the bytes of `path`, which must be UTF-8 text, or b"" if the plan is to create it."""
    content = builder.read_file(path) or b""
    try:
        decode_text(content)
    except UnreadableError as error:
        raise ConflictError(f"{path} {error.problem}, so nothing was written. {error.remedy}") from None
    return content


def edit_document(builder: ChangeSetBuilder, snapshot: Snapshot, path: str, edits: list[Edit | LineMove]) -> None:
    """Plan `edits`, whose positions refer to `snapshot.read_text(path)`."""
    content = read_text_file(builder, path)
    if mask_secrets(decode_text(content)) != snapshot.read_text(path):
        if snapshot.tree.git:
            refuse_hidden_files(snapshot.tree.git, [path])
        raise WriteConflictError.for_changed_file(path)
    builder.write_file(path, apply_edits(content, edits))
