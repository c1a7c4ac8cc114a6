"""What the hooks tell an agent about its auto-memory."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from memlint.hooks.session import Session
from memlint.workspace.auto_memory import find_auto_memory_directory, list_ignored_remember_paths, mount_auto_memory

if TYPE_CHECKING:
    from memlint.model.records import Finding
    from memlint.workspace.snapshot import Snapshot

_MAX_START_FINDINGS = 3


def _list_findings(snapshot: Snapshot) -> list[Finding]:
    if not (mounted := mount_auto_memory(snapshot)):
        return []
    from memlint.gate.auto_memory_check import check_auto_memory

    return check_auto_memory(mounted)


def iter_start_notices(snapshot: Snapshot) -> Iterator[str]:
    """Yield the first findings of the auto-memory, those of its index first."""
    findings = sorted(_list_findings(snapshot), key=lambda finding: os.path.basename(finding.path) != "MEMORY.md")
    for finding in findings[:_MAX_START_FINDINGS]:
        yield f"In the auto-memory, {finding.path}:{finding.line}: {finding.message}"
    if remaining_findings := findings[_MAX_START_FINDINGS:]:
        yield f"memlint check shows {len(remaining_findings)} more in the auto-memory."


def list_outdated_lines(snapshot: Snapshot, edited_paths: list[str]) -> list[Finding]:
    """Return the findings that the edits to `edited_paths`, in the repository, add to the auto-memory."""
    if not (mounted := mount_auto_memory(snapshot)):
        return []
    from memlint.gate.auto_memory_check import find_outdated_lines

    return find_outdated_lines(mounted, edited_paths)


def _has_ignored_remember_path(session: Session, real_paths: list[str]) -> bool:
    root = session.project_root.root
    return any(os.path.join(root, path) in real_paths for path in list_ignored_remember_paths(session.project_root))


def check_edited_files(session: Session, real_paths: list[str]) -> list[Finding] | None:
    """Return the findings in those of `real_paths` that belong to the auto-memory, or None if none does."""
    directory = find_auto_memory_directory(session.project_root)
    is_in_directory = directory and any(path.startswith(os.path.join(directory, "")) for path in real_paths)
    if not is_in_directory and not _has_ignored_remember_path(session, real_paths):
        return None
    from memlint.workspace.workspace import Workspace

    findings = _list_findings(Workspace(session.project_root, session.today).get_snapshot())
    # Claude Code writes a note first and its index line next.
    return [finding for finding in findings if finding.path in real_paths and finding.rule != "index-missing"]
