"""Plans the rebuild of generated briefs."""

from memlint.analysis.brief import BRIEF_FILE, build_current_brief, iter_briefs, list_brief_warnings
from memlint.analysis.visibility import show_all
from memlint.editing.text_edits import encode_preserving_format
from memlint.model.records import GENERATED_MARK
from memlint.operations.brief_cache import save_brief_inputs
from memlint.operations.file_edits import create_builder, find_ignored_overlays, path_exists, read_text_file
from memlint.storage.changeset import ChangeSet, ChangeSetBuilder
from memlint.util.errors import ConflictError
from memlint.workspace.snapshot import Snapshot


def _write_brief(builder: ChangeSetBuilder, snapshot: Snapshot, path: str) -> None:
    text = build_current_brief(snapshot, show_all, path)
    builder.write_file(path, encode_preserving_format(read_text_file(builder, path), text))


def update_briefs(builder: ChangeSetBuilder, snapshot: Snapshot) -> None:
    """Add the rebuild of each brief from `snapshot` to `builder`, except those that a sparse checkout hides."""
    if deletions := find_ignored_overlays(snapshot.tree):
        snapshot = snapshot.with_overlays(deletions)
    for document, _ in iter_briefs(snapshot):
        if path_exists(snapshot, document.path):
            _write_brief(builder, snapshot, document.path)
    save_brief_inputs(snapshot)


def plan_brief(snapshot: Snapshot) -> ChangeSet:
    """Plan the rebuild of each brief, or the creation of the first."""
    builder, paths = create_builder(snapshot), [document.path for document, _ in iter_briefs(snapshot)]
    # git may ignore the file, and then `snapshot` lacks it.
    if not paths and (content := builder.read_file(BRIEF_FILE)) and GENERATED_MARK.encode() not in content[:200]:
        raise ConflictError(
            f"{BRIEF_FILE} was not written by memlint, so it was left alone. Rename it, or use --print."
        )
    for path in paths or [BRIEF_FILE]:
        _write_brief(builder, snapshot, path)
    return builder.build_change_set(f"Wrote {', '.join(paths or [BRIEF_FILE])}.", *list_brief_warnings(snapshot))
