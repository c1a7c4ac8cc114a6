"""Checks a snapshot, the index, a range of commits or a commit message. Each mode imports only its own gate."""

import os
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from memlint.api.loading import open_command_workspace, require_memory
from memlint.engine.registry import get_rule
from memlint.engine.result import CheckResult
from memlint.engine.runner import run_rules
from memlint.git.project_root import ProjectRoot
from memlint.model.enums import Severity
from memlint.model.records import Finding
from memlint.util.errors import NotFoundError
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.workspace import Workspace


class Selection(NamedTuple):
    """Selects findings by path and by rule. An empty field selects all."""

    paths: tuple[str, ...] = ()  # files and directories, relative to the project root
    rule_ids: tuple[str, ...] = ()

    def includes_path(self, path: str) -> bool:
        return not self.paths or any(entry == "." or f"{path}/".startswith(f"{entry}/") for entry in self.paths)

    def includes_finding(self, finding: Finding) -> bool:
        return self.includes_path(finding.violation.path) and (not self.rule_ids or finding.rule in self.rule_ids)


def check_snapshot(
    snapshot: Snapshot, minimum_severity: Severity = Severity.INFO, rule_ids: Iterable[str] | None = None
) -> list[Finding]:
    """Return the findings of at least `minimum_severity`, sorted by location. `rule_ids` selects the rules to run.

    Raise `NotFoundError` if `snapshot` has no memory, so that a wrong directory never passes.
    """
    selected_ids = None if rule_ids is None else {get_rule(rule_id).id for rule_id in rule_ids}
    findings = run_rules(snapshot, minimum_severity, selected_ids)
    if not findings:
        require_memory(snapshot)
    return findings


def _build_result(snapshot: Snapshot, findings: list[Finding], change: str = "") -> CheckResult:
    if not findings:
        require_memory(snapshot)
    return CheckResult(findings, len(snapshot.documents), snapshot.today, snapshot, change)


def check_work_tree(
    workspace: Workspace, minimum_severity: Severity = Severity.INFO, include_auto_memory: bool = False
) -> CheckResult:
    """Check the files on disk. The findings of the user's auto-memory, if included, have absolute paths."""
    from memlint.gate.auto_memory_check import check_auto_memory
    from memlint.git.prefetch import prefetch_history
    from memlint.workspace.auto_memory import mount_auto_memory

    with prefetch_history(workspace.project_root.git):
        snapshot = workspace.get_snapshot()
        findings = run_rules(snapshot, minimum_severity)
    if not include_auto_memory or not (mounted := mount_auto_memory(snapshot)):
        return _build_result(snapshot, findings)
    findings += check_auto_memory(mounted, minimum_severity)
    return CheckResult(findings, len(mounted.snapshot.documents), snapshot.today, mounted.snapshot, auto_memory=mounted)


def add_code_findings(result: CheckResult, directory: str, minimum_severity: Severity) -> CheckResult:
    """If `result` is that of the auto-memory of the project at `directory`, add what only its code shows."""
    from memlint.gate.auto_memory_check import check_auto_memory
    from memlint.workspace.auto_memory import find_auto_memory_directory, mount_auto_memory

    root = result.memory.tree.root if result.memory else ""
    with open_command_workspace(directory, result.today) as workspace:
        if find_auto_memory_directory(workspace.project_root) != root:
            return result
        mounted = mount_auto_memory(workspace.get_snapshot())
        code_findings = check_auto_memory(mounted, minimum_severity) if mounted else []
    findings, locations = list(result.findings), {(item.rule, item.path, item.line) for item in result.findings}
    for finding in code_findings:
        violation = finding.violation._replace(path=_get_relative_path(finding.path, root))
        if (finding.rule, violation.path, finding.line) not in locations:
            findings.append(finding._replace(violation=violation))
    return result._replace(findings=findings)


def check_index(workspace: Workspace, minimum_severity: Severity = Severity.INFO) -> CheckResult:
    """Check the staged files. A finding's `new` says whether the commit would add it."""
    from memlint.gate.staged import check_staged

    snapshot, findings = check_staged(workspace, minimum_severity)
    return _build_result(snapshot, findings, "this commit")


def check_commits(workspace: Workspace, since: str, minimum_severity: Severity = Severity.INFO) -> CheckResult:
    """Check the commits from the revision `since` to HEAD, with the commit rules."""
    from memlint.gate.since import check_since

    snapshot, findings = check_since(workspace, since, minimum_severity)
    return _build_result(snapshot, findings, f"the commits since {since[:40]}" if since else "")


def check_message_file(workspace: Workspace, message_path: str) -> CheckResult:
    """Run the commit rules on the commit in progress, whose message is in the file `message_path`."""
    from memlint.gate.commit_check import check_commit_message

    config, file_count, findings = check_commit_message(workspace, message_path)
    return CheckResult(findings, file_count, workspace.today or config.get_today(), change="this commit")


def filter_result(result: CheckResult, selection: Selection) -> CheckResult:
    """Restrict the findings and the file count to `selection`. Raise `NotFoundError` if its paths have no memory."""
    result = result._replace(findings=list(filter(selection.includes_finding, result.findings)))
    if not selection.paths or not (snapshot := result.memory):
        return result
    from memlint.analysis.attachments import parse_attachments

    attachment_paths = [document.path for document in parse_attachments(snapshot)]
    selected_paths = list(filter(selection.includes_path, {*snapshot.documents, *snapshot.symlinks, *attachment_paths}))
    if not selected_paths:
        raise NotFoundError(
            f"No memory was found in {', '.join(selection.paths)}. Name it under [roles] in memlint.toml."
        )
    return result._replace(files=len(selected_paths))


def _resolve_path(directory: str, path: str) -> str:
    joined_path = os.path.join(directory, path)
    if not os.path.lexists(joined_path):
        raise NotFoundError(f"{path} does not exist.")
    if os.path.isdir(joined_path):
        return os.path.realpath(joined_path)
    # A symlink to a file names the symlink, not its target.
    return os.path.join(os.path.realpath(os.path.dirname(joined_path)), os.path.basename(joined_path))


def _get_relative_path(path: str, root: str) -> str:
    return os.path.relpath(path, root).replace(os.sep, "/")


def open_workspace_for_paths(
    directory: str, paths: list[str], today: date | None, requires_git: bool
) -> tuple[Workspace, tuple[str, ...]]:
    """Return the workspace of the first of `paths`, or else of `directory`, and `paths` relative to its root."""
    if not paths:
        return open_command_workspace(directory, today), ()
    absolute_paths = [_resolve_path(directory, path) for path in paths]
    start = absolute_paths[0] if os.path.isdir(absolute_paths[0]) else os.path.dirname(absolute_paths[0])
    workspace = open_command_workspace(start, today)
    root, git = workspace.project_root
    # A directory that git ignores, such as a local auto-memory, is checked without git when it is named.
    if git and not requires_git and start != root and git.filter_ignored([f"{_get_relative_path(start, root)}/"]):
        workspace.close()
        workspace, root = Workspace(ProjectRoot(start, None), today), start
    return workspace, tuple(_get_relative_path(path, root) for path in absolute_paths)
