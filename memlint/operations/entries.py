"""Finds and validates the files that captures, journal entries and facts go to, without loading the memory."""

from typing import TYPE_CHECKING

from memlint.constants.limits import MAX_MARKUP_CHARACTERS, TITLE_LINES
from memlint.model.enums import Role
from memlint.model.records import FileClassification
from memlint.operations.file_edits import path_exists
from memlint.storage.cache import Cache
from memlint.storage.changeset import ChangeSet, ChangeSetBuilder
from memlint.util.errors import MemlintError
from memlint.util.globs import compile_globs

if TYPE_CHECKING:
    from memlint.workspace.snapshot import Snapshot


def find_role_path(snapshot: Snapshot, role: Role, default_path: str) -> str:
    """Return `default_path` if it exists or no file has `role`, and otherwise the shallowest file with `role`."""
    if path_exists(snapshot, default_path):
        return default_path
    from memlint.workspace.classifier import Classifier

    classifications = Classifier(snapshot.tree, snapshot.config).classifications
    paths = [path for path, classification in classifications.items() if classification.role == role]
    return min(paths, key=lambda path: path.count("/"), default=default_path)


def get_chart_root(snapshot: Snapshot) -> str:
    """Return the parent of journal/ and daily/ with a trailing slash, or "" for the project root."""
    if path_exists(snapshot, "journal") or path_exists(snapshot, "user_profile.json"):
        return ""
    from memlint.workspace.classifier import Classifier

    directory = min(Classifier(snapshot.tree, snapshot.config).layout_roots.get("chart", []), key=len, default="")
    return f"{directory}/" if directory else ""


def find_limit_violation(snapshot: Snapshot, path: str, content: bytes, role: Role) -> str | None:
    """Return the message of the parser limit that `content` exceeds, or None if it is within all of them."""
    if not path.endswith(".md") or (len(content) <= MAX_MARKUP_CHARACTERS and content.count(b"\n") <= TITLE_LINES):
        return None
    from memlint.parsing.capture_chunks import parse_with_chunk_cache

    classification = FileClassification(role, "chart" if role == Role.JOURNAL else "loop")
    document = parse_with_chunk_cache(path, classification, content, Cache(snapshot.tree.git))
    return next((violation.message for rule, violation in document.violations if rule == "unreadable"), None)


def build_entry_changes(snapshot: Snapshot, builder: ChangeSetBuilder, role: Role) -> ChangeSet:
    """Return the changes of `builder`, which add a well-formed entry to files of `role`.

    Only a budget or a size limit can refuse such an entry, so the memory is loaded only where a budget applies.
    """
    change_set = builder.build_change_set()
    for change in change_set.changes:
        if message := find_limit_violation(snapshot, change.path, change.content or b"", role):
            raise MemlintError(f"Nothing was written, because the gate would refuse {change.path}: {message}")
    if not any(map(compile_globs(snapshot.config.budgets), change_set.get_overlays())):
        return change_set
    from memlint.operations.validation import build_validated_changes

    return build_validated_changes(snapshot, builder)
