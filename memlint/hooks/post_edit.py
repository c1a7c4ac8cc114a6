"""The post-edit hook: reports the findings that the agent's edit added."""

import os
import re
from typing import TYPE_CHECKING

from memlint.constants.code_files import MANIFEST_SUFFIXES, SOURCE_SUFFIXES
from memlint.hooks.session import HookResponse, Session
from memlint.hooks.vendors import build_context_response
from memlint.storage.cache import compute_digest

if TYPE_CHECKING:  # Most edits are to code, and exit before they need the engine.
    from memlint.model.records import Finding

_EDIT_HEADING = "memlint found that this edit added the following. A commit is refused while an error remains."
_AUTO_MEMORY_HEADING = "memlint found the following in this auto-memory file. None of it blocks a commit."
_OUTDATED_HEADING = "memlint found that this edit outdated these lines of the memory. None of it blocks a commit."
_MAX_FINDINGS = 8
_MAX_FINDING_LENGTH = 700
_MEMORY_EXTENSIONS = (".md", ".markdown", ".json", ".toml", ".mdc", ".txt", "rules")


def _get_real_paths(session: Session) -> list[str]:
    """Return the absolute paths of the edited files. Claude Code sends a file path, and Codex sends a patch."""
    tool_input = session.payload.get("tool_input")
    tool_input = tool_input if isinstance(tool_input, dict) else {"command": tool_input}
    names = re.findall(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)", str(tool_input.get("command")))
    if isinstance(file_path := tool_input.get("file_path"), str):
        names.insert(0, file_path)
    working_directory = str(session.payload.get("cwd") or session.project_root.root)
    return [os.path.realpath(os.path.join(working_directory, name)) for name in names]


def _get_edited_paths(session: Session) -> list[str]:
    """Return the edited paths in the project that can affect a finding."""
    root_prefix, real_paths = os.path.join(session.project_root.root, ""), _get_real_paths(session)
    return [
        path.removeprefix(root_prefix).replace(os.sep, "/")
        for path in real_paths
        if path.startswith(root_prefix) and _may_affect_memory(session, path)
    ]


def _may_affect_memory(session: Session, path: str) -> bool:
    """Return whether `path` may be memory, is a manifest, was deleted, or lost a name that the memory could give."""
    if path.lower().endswith(_MEMORY_EXTENSIONS) or path.endswith(MANIFEST_SUFFIXES) or not os.path.exists(path):
        return True
    git = session.project_root.git
    if not git or not path.endswith(SOURCE_SUFFIXES):
        return False
    from memlint.analysis.drift.symbol_mentions import find_symbol_names

    options = ("-p", "-U0", "--no-ext-diff", "--no-textconv", "--no-color")
    patch = git.run_command("diff-index", *options, "HEAD", "--", f":(literal){path}", allow=(128,))
    removed_text, added_text = (" ".join(re.findall(rf"\n[{sign}](?![-+]{{2}} )(.*)", patch)) for sign in "-+")
    # In code, a name may touch an operator, which in prose would make it part of a path.
    removed_names, added_names = (
        find_symbol_names(re.sub(r"[./*<{@]", " ", text)) for text in (removed_text, added_text)
    )
    return bool(removed_names - added_names)


def _compute_fingerprint(finding: Finding) -> str:
    return compute_digest(finding.rule, finding.path, finding.violation.subject, str(finding.violation.weight))[:12]


def _select_unreported(session: Session, path: str, findings: list[Finding]) -> list[Finding]:
    """Return those of `findings` that the previous edit of `path` did not report, and record all as reported."""
    by_fingerprint = {_compute_fingerprint(finding): finding for finding in findings}
    reported = session.state.get("reported_findings", {})
    if session.id and (findings or path in reported):
        session.update_state(reported_findings=reported | {path: list(by_fingerprint)})
    return [finding for fingerprint, finding in by_fingerprint.items() if fingerprint not in reported.get(path, ())]


def _format_findings(findings: list[Finding], heading: str) -> str:
    from memlint.engine.runner import SEVERITY_RANK
    from memlint.util.formatting import truncate_text
    from memlint.util.glossary import Glossary
    from memlint.util.terminal import sanitize_line

    lines, glossary = [heading], Glossary()
    for finding in sorted(findings, key=lambda finding: SEVERITY_RANK[finding.severity])[:_MAX_FINDINGS]:
        header = f"{finding.path}:{finding.line}: {finding.severity} {finding.rule}"
        line = f"{header}: {finding.message} {finding.violation.full_help}"
        lines.append(sanitize_line(truncate_text(line, _MAX_FINDING_LENGTH)))
        lines += glossary.define_new_terms(finding.rule)
    if len(findings) > _MAX_FINDINGS:
        lines.append(f"memlint check shows {len(findings) - _MAX_FINDINGS} more.")
    return "\n".join(lines)


def _review_auto_memory(session: Session) -> HookResponse:
    paths = [path for path in _get_real_paths(session) if path.endswith(".md")]
    if not paths:
        return None
    from memlint.hooks.auto_memory import check_edited_files

    findings = check_edited_files(session, paths)
    if findings is None:
        return None
    findings = _select_unreported(session, paths[0], findings)
    return build_context_response("PostToolUse", _format_findings(findings, _AUTO_MEMORY_HEADING)) if findings else None


def handle_event(session: Session) -> HookResponse:
    if response := _review_auto_memory(session):
        return response
    if not (paths := _get_edited_paths(session)):
        return None
    from memlint.engine.registry import RuleFlag, has_flag, is_deferred
    from memlint.gate.edit_check import check_edit
    from memlint.hooks.auto_memory import list_outdated_lines
    from memlint.hooks.claim_reminder import format_claim_reminder
    from memlint.workspace.workspace import Workspace

    snapshot = Workspace(session.project_root, session.today).get_snapshot()
    findings = check_edit(snapshot, paths) + list_outdated_lines(snapshot, paths)
    findings = _select_unreported(session, paths[0], [finding for finding in findings if not is_deferred(finding)])
    is_advice = all(
        has_flag(finding.rule, RuleFlag.OUTDATED_BY_CODE) and finding.path not in paths for finding in findings
    )
    heading = _OUTDATED_HEADING if is_advice else _EDIT_HEADING
    parts = [_format_findings(findings, heading) if findings else "", format_claim_reminder(session, snapshot, paths)]
    return build_context_response("PostToolUse", "\n".join(filter(None, parts))) if any(parts) else None
