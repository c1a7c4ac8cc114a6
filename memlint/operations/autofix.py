"""Computes automatic fixes on overlays, and selects those that add no error."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memlint.analysis.historical_text import is_historical_file
from memlint.analysis.link_resolver import get_link_targets
from memlint.editing.link_syntax import URL_KINDS, WIKI_KINDS
from memlint.editing.links import retarget_link
from memlint.editing.text_edits import apply_edits, encode_preserving_format
from memlint.engine.runner import run_rules
from memlint.gate.comparison import compare_snapshots
from memlint.git.tree import Tree, read_work_tree
from memlint.model.enums import LinkKind, Role, Severity
from memlint.model.records import Edit, Finding, LineDeletion, LineMove
from memlint.storage.changeset import ChangeSet, WriteConflictError, build_change_set
from memlint.workspace.snapshot import Snapshot


class FixResult(NamedTuple):
    snapshot: Snapshot  # with the fixes applied
    fixed_findings: list[Finding]
    moves: dict[str, str]


def _retarget_moved_links(snapshot: Snapshot, moves: dict[str, str]) -> Iterator[Edit]:
    """Yield the edits that keep links to and from the files in `moves` valid."""
    if not moves:
        return
    for path, links in get_link_targets(snapshot).items():
        document = snapshot.documents[path]
        is_history = is_historical_file(snapshot, document)
        if is_history and path not in moves:
            continue
        for link, target in links:
            if not link.target or not target.path or (target.path not in moves and path not in moves):
                continue
            # The destination of a Markdown link is no part of a record's wording. A wikilink or a path is.
            if is_history and link.kind not in URL_KINDS:
                continue
            if document.role == Role.INDEX and target.path in moves:
                yield Edit(path, link.line, link.column, 0, "(archived) ")
            is_by_name = link.kind in WIKI_KINDS and "/" not in link.target
            is_from_root = link.kind == LinkKind.PATH or posixpath.normpath(link.target.lstrip("/")) == target.path
            is_unaffected = target.path not in moves and is_from_root
            if not is_by_name and not is_unaffected:
                yield from retarget_link(
                    snapshot, document, link, moves.get(target.path, target.path), moves.get(path, path)
                )


def _apply_fixes(snapshot: Snapshot, findings: list[Finding]) -> tuple[Snapshot, dict[str, str]]:
    """Return `snapshot` with the fixes of `findings` applied, and the destination of each moved file."""
    fixes = [(finding.violation.path, finding.violation.fix) for finding in findings if finding.violation.fix]
    edits: dict[str, list[Edit | LineMove | LineDeletion]] = defaultdict(list)
    for _, fix in fixes:
        steps: list[Edit | LineMove | LineDeletion] = [*fix.edits, *fix.line_moves, *fix.line_deletions]
        for step in steps:
            edits[step.path].append(step)
    # The links in a file's own edits are relative to its current path, so it moves in a later round.
    moves = {path: fix.destination for path, fix in fixes if fix.destination and path not in edits}
    for edit in _retarget_moved_links(snapshot, moves):
        edits[edit.path].append(edit)
    contents: dict[str, bytes | None] = dict.fromkeys(moves)
    for path in {*edits, *moves}:
        content = snapshot.tree.read_file(path) if path in snapshot.tree.files else b""
        contents[moves.get(path, path)] = apply_edits(content, edits[path]) if path in edits else content
    for path, fix in fixes:
        if fix.rewrite:
            contents[path] = encode_preserving_format(snapshot.tree.read_file(path), fix.rewrite)
    return snapshot.with_overlays(contents), moves


def _is_outside_checkout(tree: Tree, path: str) -> bool:
    """Return whether `path` is in `tree`, or was before a planned change, only as a blob of a sparse checkout."""
    return bool(tree.files.get(path)) and not os.path.lexists(os.path.join(tree.root, path))


def _select_safe_fixes(
    snapshot: Snapshot, candidates: list[Finding], is_writable_path: Callable[[str], bool]
) -> list[Finding]:
    """Return a subset of `candidates` that can be applied together, found by bisection."""
    after, moves = _apply_fixes(snapshot, candidates)
    findings = compare_snapshots(snapshot, after, renames=moves).findings
    is_writable = all(
        is_writable_path(path) and not _is_outside_checkout(snapshot.tree, path) for path in after.tree.changes
    )
    if is_writable and not any(
        finding.new and (finding.severity == Severity.ERROR or finding.rule == "budget-exceeded")
        for finding in findings
    ):
        return candidates
    if len(candidates) == 1:
        return []
    half = len(candidates) // 2
    # The other half is tried in the next round, on the result of this one.
    return _select_safe_fixes(snapshot, candidates[:half], is_writable_path) or _select_safe_fixes(
        snapshot, candidates[half:], is_writable_path
    )


def plan_changes(original: Snapshot, overlays: dict[str, bytes | None], moves: dict[str, str]) -> ChangeSet:
    """Return `overlays` and `moves` as a change set against the snapshot `original`."""
    tree = original.tree
    originals = {path: tree.read_file(path) for path in overlays if path in tree.files}
    disk_paths = originals.keys() - tree.changes.keys()
    # A cached document is found by blob id, without a read, so its file may have changed before it was pinned.
    current_blobs = read_work_tree(tree.root, tree.git).files if disk_paths else {}
    for path in sorted(disk_paths):
        if current_blobs.get(path) != tree.files[path]:
            raise WriteConflictError.for_changed_file(path)
    return build_change_set(originals, overlays, moves)


def compute_fixes(
    snapshot: Snapshot, predicate: Callable[[Finding], bool], is_writable_path: Callable[[str], bool] = bool
) -> FixResult:
    """Apply the fixes of findings that match `predicate` in rounds, since one fix can reveal another finding.

    A fix is skipped if it adds an error, or changes a path that `is_writable_path` rejects.
    """
    fixed_findings: list[Finding] = []
    all_moves: dict[str, str] = {}
    while True:
        fixed_keys = {(finding.rule, finding.violation) for finding in fixed_findings}
        candidates = [
            finding
            for finding in run_rules(snapshot, Severity.INFO)
            if finding.violation.fix and predicate(finding) and (finding.rule, finding.violation) not in fixed_keys
        ]
        selected = _select_safe_fixes(snapshot, candidates, is_writable_path) if candidates else []
        if not selected:
            return FixResult(snapshot, fixed_findings, all_moves)
        snapshot, moves = _apply_fixes(snapshot, selected)
        all_moves |= moves
        fixed_findings += [
            finding
            for finding in selected
            if finding.violation.path in moves or (finding.violation.fix and not finding.violation.fix.destination)
        ]
