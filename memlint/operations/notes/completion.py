"""Turns a relocation into a validated change set: references, redirects, index entries and briefs."""

import re
from collections.abc import Iterator

from memlint.analysis.anchors import normalize_anchor
from memlint.analysis.link_resolver import get_resolver
from memlint.analysis.redirects import Redirect, format_map_file, hash_anchor
from memlint.constants.code_files import TEXT_SUFFIXES
from memlint.diff.revisions import UNCLASSIFIED, Commit, Revision, Version, VersionStore, create_absent_version
from memlint.editing.text_edits import apply_edits
from memlint.engine.runner import run_commit_rules, run_rules
from memlint.gate.comparison import compare_snapshots
from memlint.model.enums import Severity
from memlint.model.records import Edit, Finding
from memlint.operations.brief import update_briefs
from memlint.operations.notes.anchor_moves import AnchorMoves, find_anchor_moves
from memlint.operations.notes.references import ReferenceRewriter
from memlint.operations.notes.relocation import Relocation
from memlint.storage.changeset import ChangeSet
from memlint.util.errors import InvalidArgumentError
from memlint.util.formatting import format_command, format_count
from memlint.workspace.snapshot import Snapshot

type Overlays = dict[str, bytes | None]

_LINK_RULES = ("link-dead", "anchor-dead")
_SIZE_RULES = ("context-truncated", "budget-exceeded")


def _iter_redirects(relocation: Relocation, anchor_moves: AnchorMoves) -> Iterator[Redirect]:
    for path in (*relocation.directory_moves, *relocation.moves):
        yield Redirect(path, relocation.get_reference_target(path))
    for path in dict.fromkeys(path for path, _ in anchor_moves):
        # A heading has several spellings, such as its text and its {#id}.
        spellings = {normalize_anchor(name): name for old_path, name in anchor_moves if old_path == path}
        for spelling, name in (spellings | (get_resolver(relocation.snapshot).get_anchors(path) or {})).items():
            if moved := anchor_moves.get((path, name)):
                old_path = relocation.get_reference_target(path)
                yield Redirect(old_path, moved[0], hash_anchor(spelling), hash_anchor(moved[1]))


def _compute_index_overlays(snapshot: Snapshot, paths: set[str]) -> Overlays:
    """Return the indexes with an entry for each of `paths` that they do not reach."""
    edits: dict[str, list[Edit]] = {}
    for finding in run_rules(snapshot, Severity.WARNING, {"index-missing"}) if paths else ():
        if finding.path in paths and finding.violation.fix:
            for edit in finding.violation.fix.edits:
                edits.setdefault(edit.path, []).append(edit)
    return {path: apply_edits(snapshot.tree.read_file(path), path_edits) for path, path_edits in edits.items()}


def _run_commit_rules(before: Snapshot, after: Snapshot, overlays: Overlays, moves: dict[str, str]) -> list[Finding]:
    """Return what the gate would say of an agent's commit of `overlays`."""

    def get_version(snapshot: Snapshot, path: str) -> Version:
        if not snapshot.has_file(path):
            return create_absent_version(path)
        classification, tree = snapshot.classifications.get(path, UNCLASSIFIED), snapshot.tree
        return Version(path, classification, tree.compute_blob_id(path), lambda: tree.read_file(path))

    old_paths = {new_path: old_path for old_path, new_path in moves.items()}
    revisions = [
        Revision(get_version(before, old_paths.get(path, path)), get_version(after, path))
        for path in overlays
        if path not in moves and path.lower().endswith(TEXT_SUFFIXES)
    ]
    versions = VersionStore.for_tree(after.tree, after.classifications)
    return run_commit_rules(Commit("", "this repair", {}, True, before.config, revisions, versions, branches=None))


def _refuse_role_changes(before: Snapshot, after: Snapshot) -> None:
    """Raise if a file that stays loses its role, as when the file that a layout is recognized by moves away."""
    new_classifications = after.classifications
    for path, classification in before.classifications.items():
        if new_classifications.get(path, UNCLASSIFIED).role != classification.role and after.has_file(path):
            raise InvalidArgumentError(
                f'Nothing was written, as {path} would lose its role "{classification.role}" in the '
                f"{classification.layout} layout. Add it to [roles] in memlint.toml first."
            )


def _format_refusal(before: Snapshot, finding: Finding) -> str:
    location = f"{finding.path}:{finding.line}"
    message = f"Nothing was written, as it would add {finding.rule} at {location}: {finding.message}"
    if finding.rule not in _SIZE_RULES or not before.has_file(finding.path):
        return message
    # The file fits its limit until the repair, so a split without --section would move nothing.
    return f"{message} Make room first with {format_command('note', 'split', finding.path, '--section', 'HEADING')}."


def _validate_result(relocation: Relocation, after: Snapshot, overlays: Overlays) -> list[str]:
    """Raise if the repair adds an error or a dead link. Return a warning for each change that needs approval."""
    before = relocation.snapshot
    old_paths = {new_path: old_path for old_path, new_path in relocation.moves.items()}
    for path in (*old_paths, *relocation.outputs):
        old_path = old_paths.get(path, path)
        # A third party's skill is no memory in its own directory, but only there does its agent load it.
        is_skill = before.classifications.get(old_path, UNCLASSIFIED).layout == "skills"
        if is_skill and re.search(r"\.\w+/skills/[^/]+/SKILL\.md$", path):
            continue
        if path not in after.documents and (old_path in before.documents or not before.has_file(old_path)):
            raise InvalidArgumentError(
                f"{path} would not be memory, so nothing was written. Add it to [roles] in memlint.toml first."
            )
    _refuse_role_changes(before, after)
    findings = compare_snapshots(before, after, renames=relocation.moves).new_findings
    findings += _run_commit_rules(before, after, overlays, relocation.moves)
    canon_paths = sorted({finding.path for finding in findings if finding.rule.startswith("canon-")})
    for finding in findings:
        if not finding.rule.startswith("canon-") and (
            finding.severity == Severity.ERROR or finding.rule in _LINK_RULES
        ):
            raise InvalidArgumentError(_format_refusal(before, finding))
    return [
        "This changes canon, which only a person may approve. "
        f'An agent\'s commit needs the trailers "Canon: {path}" and "Approved-by: NAME", '
        "once that person has agreed."
        for path in canon_paths
    ]


def complete_relocation(relocation: Relocation, message: str) -> ChangeSet:
    """Return the change set of `relocation`. Raise `MemlintError` if it would add an error."""
    snapshot, builder = relocation.snapshot, relocation.builder
    # The snapshots below inherit these results, and recompute only what the repair affects.
    run_rules(snapshot, Severity.WARNING)
    draft = snapshot.with_overlays(relocation.get_overlays())
    anchor_moves = find_anchor_moves(relocation, draft)
    reference_count = ReferenceRewriter(relocation, draft, anchor_moves).rewrite_references()
    overlays = relocation.get_overlays()
    if redirects := list(_iter_redirects(relocation, anchor_moves)):
        map_path, overlays[map_path] = format_map_file(snapshot, redirects)
    after = snapshot.with_overlays(overlays)
    if index_overlays := _compute_index_overlays(after, relocation.unindexed_paths):
        overlays |= index_overlays
        after = after.with_overlays(index_overlays)
    warnings = _validate_result(relocation, after, overlays)
    for old_path, new_path in relocation.moves.items():
        builder.move_file(old_path, new_path)
    for path, content in overlays.items():
        if content is not None:
            if snapshot.has_file(path):
                builder.read_file(path)
            builder.write_file(path, content)
    update_briefs(builder, after)
    suffix = f" Rewrote {format_count(reference_count, 'reference')}." if reference_count else ""
    return builder.build_change_set(message + suffix, *warnings)
