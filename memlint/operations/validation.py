"""Validates planned changes against the rules."""

from collections.abc import Callable

from memlint.engine.registry import RuleFlag, has_flag
from memlint.gate.comparison import compare_snapshots
from memlint.model.enums import Severity
from memlint.model.records import Edit, LineMove
from memlint.operations.brief import update_briefs
from memlint.operations.file_edits import create_builder, edit_document
from memlint.storage.changeset import ChangeSet, ChangeSetBuilder
from memlint.util.errors import InvalidArgumentError
from memlint.workspace.snapshot import Snapshot


def build_validated_changes(
    snapshot: Snapshot, builder: ChangeSetBuilder, verify: Callable[[Snapshot], None] | None = None
) -> ChangeSet:
    """Return the changes of `builder` and the brief that follows from them. Raise if they add an error."""
    overlays = builder.build_change_set().get_overlays()
    comparison = compare_snapshots(snapshot, snapshot.tree.with_changes(overlays))
    after = comparison.after
    if verify:
        verify(after)
    # A first record can switch a layout on, and must not be refused for findings that this reveals elsewhere.
    for finding in comparison.new_findings:
        rule, violation = finding.rule, finding.violation
        if violation.path in overlays and (
            finding.severity == Severity.ERROR or has_flag(rule, RuleFlag.BLOCKS_WRITES)
        ):
            raise InvalidArgumentError(f"Nothing was written ({rule}): {violation.message} {violation.full_help}")
    update_briefs(builder, after)
    return builder.build_change_set()


def build_validated_edits(
    snapshot: Snapshot, path: str, edits: list[Edit | LineMove], verify: Callable[[Snapshot], None] | None = None
) -> ChangeSet:
    """Return the validated changes that apply `edits` to the document at `path`."""
    builder = create_builder(snapshot)
    edit_document(builder, snapshot, path, edits)
    return build_validated_changes(snapshot, builder, verify)
