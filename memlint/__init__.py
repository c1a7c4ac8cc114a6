"""A linter and a chart for the memory that AI agents keep in git. docs/api.md describes the Python API.

Each public name is imported on first use, so that `import memlint` adds nothing to a hook's start-up time.
"""

__version__ = "0.1.0"

TYPE_CHECKING = False  # Type checkers treat this name as true. Importing it from `typing` would cost start-up time.

_EXPORTS_BY_MODULE = {
    "analysis.load_frequency": ("get_load_frequency",),
    "api.audit": ("list_audit_tasks",),
    "audit.recording": ("plan_verdict",),
    "api.changes": ("list_changes",),
    "api.checks": ("Selection", "check_commits", "check_index", "check_snapshot"),
    "api.context": ("AgentContext", "select_context"),
    "api.fixes": ("plan_safe_fixes",),
    "api.integrity": ("check_integrity",),
    "api.loading": ("open_workspace",),
    "api.loops": ("LoopSummary", "list_loops", "plan_loop_open"),
    "api.reports": ("build_weekly_report", "list_daily_questions"),
    "api.search": ("SearchResult", "search_workspace"),
    "api.writing": ("plan_and_apply",),
    "diff.revisions": ("Commit",),
    "engine.registry": ("RuleFlag", "Scope", "rule"),
    "engine.result": ("CheckResult",),
    "formatters.unified_diff": ("format_diff",),
    "model.enums": ("Door", "LoadFrequency", "Role", "Severity"),
    "model.records": ("Document", "Edit", "Finding", "Fix", "Range", "Violation"),
    "operations.brief": ("plan_brief",),
    "operations.cards": ("plan_card",),
    "operations.composition": ("plan_sequence",),
    "operations.daily_log": ("plan_log", "plan_log_removal"),
    "operations.debriefs": ("plan_debrief",),
    "operations.decisions": ("plan_decision",),
    "operations.journal": ("plan_journal",),
    "operations.loops": ("plan_loop_close", "plan_loop_defer", "plan_loop_renumber"),
    "operations.notes.merge": ("plan_note_merge",),
    "operations.notes.move": ("plan_note_move",),
    "operations.notes.retire": ("plan_note_retire",),
    "operations.notes.split": ("plan_note_split",),
    "api.proposals": ("plan_capture", "plan_protocol_add"),
    "analysis.proposals": ("Proposal", "list_proposals"),
    "operations.approval": ("Approval",),
    "operations.proposals": ("plan_proposal_approve", "plan_proposal_reject"),
    "operations.protocols": ("plan_protocol_retire", "plan_protocol_review"),
    "operations.mechanisms": ("plan_mechanism_add", "plan_mechanism_update"),
    "operations.loop_reopening": ("plan_loop_reopen",),
    "operations.focus": ("plan_focus",),
    "operations.day_plan": ("plan_day",),
    "api.inbox": ("InboxResult", "plan_inbox"),
    "api.requests": ("plan_inbox_dismiss",),
    "analysis.inbox": ("Inbox", "read_inbox"),
    "analysis.adherence": ("MetricSeries", "compute_adherence"),
    "storage.changeset": ("ChangeSet", "FileChange", "WriteConflictError"),
    "util.errors": (
        "ConfigError",
        "ConflictError",
        "GitError",
        "InvalidArgumentError",
        "MemlintError",
        "NotFoundError",
    ),
    "workspace.snapshot": ("Snapshot",),
    "workspace.workspace": ("Workspace",),
}

if TYPE_CHECKING:
    from memlint.analysis.adherence import MetricSeries, compute_adherence
    from memlint.analysis.inbox import Inbox, read_inbox
    from memlint.analysis.load_frequency import get_load_frequency
    from memlint.analysis.proposals import Proposal, list_proposals
    from memlint.api.audit import list_audit_tasks
    from memlint.api.changes import list_changes
    from memlint.api.checks import Selection, check_commits, check_index, check_snapshot
    from memlint.api.context import AgentContext, select_context
    from memlint.api.fixes import plan_safe_fixes
    from memlint.api.inbox import InboxResult, plan_inbox
    from memlint.api.integrity import check_integrity
    from memlint.api.loading import open_workspace
    from memlint.api.loops import LoopSummary, list_loops, plan_loop_open
    from memlint.api.proposals import plan_capture, plan_protocol_add
    from memlint.api.reports import build_weekly_report, list_daily_questions
    from memlint.api.requests import plan_inbox_dismiss
    from memlint.api.search import SearchResult, search_workspace
    from memlint.api.writing import plan_and_apply
    from memlint.audit.recording import plan_verdict
    from memlint.diff.revisions import Commit
    from memlint.engine.registry import RuleFlag, Scope, rule
    from memlint.engine.result import CheckResult
    from memlint.formatters.unified_diff import format_diff
    from memlint.model.enums import Door, LoadFrequency, Role, Severity
    from memlint.model.records import Document, Edit, Finding, Fix, Range, Violation
    from memlint.operations.approval import Approval
    from memlint.operations.brief import plan_brief
    from memlint.operations.cards import plan_card
    from memlint.operations.composition import plan_sequence
    from memlint.operations.daily_log import plan_log, plan_log_removal
    from memlint.operations.day_plan import plan_day
    from memlint.operations.debriefs import plan_debrief
    from memlint.operations.decisions import plan_decision
    from memlint.operations.focus import plan_focus
    from memlint.operations.journal import plan_journal
    from memlint.operations.loop_reopening import plan_loop_reopen
    from memlint.operations.loops import plan_loop_close, plan_loop_defer, plan_loop_renumber
    from memlint.operations.mechanisms import plan_mechanism_add, plan_mechanism_update
    from memlint.operations.notes.merge import plan_note_merge
    from memlint.operations.notes.move import plan_note_move
    from memlint.operations.notes.retire import plan_note_retire
    from memlint.operations.notes.split import plan_note_split
    from memlint.operations.proposals import plan_proposal_approve, plan_proposal_reject
    from memlint.operations.protocols import plan_protocol_retire, plan_protocol_review
    from memlint.storage.changeset import ChangeSet, FileChange, WriteConflictError
    from memlint.util.errors import (
        ConfigError,
        ConflictError,
        GitError,
        InvalidArgumentError,
        MemlintError,
        NotFoundError,
    )
    from memlint.workspace.snapshot import Snapshot
    from memlint.workspace.workspace import Workspace
else:

    def __getattr__(name):
        from importlib import import_module

        for module_name, names in _EXPORTS_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"memlint.{module_name}"), name)
        raise AttributeError(f"module 'memlint' has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]


__all__ = [
    "AgentContext",
    "Approval",
    "ChangeSet",
    "CheckResult",
    "Commit",
    "ConfigError",
    "ConflictError",
    "Document",
    "Door",
    "Edit",
    "FileChange",
    "Finding",
    "Fix",
    "GitError",
    "Inbox",
    "InboxResult",
    "InvalidArgumentError",
    "LoadFrequency",
    "LoopSummary",
    "MemlintError",
    "MetricSeries",
    "NotFoundError",
    "Proposal",
    "Range",
    "Role",
    "RuleFlag",
    "Scope",
    "SearchResult",
    "Selection",
    "Severity",
    "Snapshot",
    "Violation",
    "Workspace",
    "WriteConflictError",
    "build_weekly_report",
    "check_commits",
    "check_index",
    "check_integrity",
    "check_snapshot",
    "compute_adherence",
    "format_diff",
    "get_load_frequency",
    "list_audit_tasks",
    "list_changes",
    "list_daily_questions",
    "list_loops",
    "list_proposals",
    "open_workspace",
    "plan_and_apply",
    "plan_brief",
    "plan_capture",
    "plan_card",
    "plan_day",
    "plan_debrief",
    "plan_decision",
    "plan_focus",
    "plan_inbox",
    "plan_inbox_dismiss",
    "plan_journal",
    "plan_log",
    "plan_log_removal",
    "plan_loop_close",
    "plan_loop_defer",
    "plan_loop_open",
    "plan_loop_renumber",
    "plan_loop_reopen",
    "plan_mechanism_add",
    "plan_mechanism_update",
    "plan_note_merge",
    "plan_note_move",
    "plan_note_retire",
    "plan_note_split",
    "plan_proposal_approve",
    "plan_proposal_reject",
    "plan_protocol_add",
    "plan_protocol_retire",
    "plan_protocol_review",
    "plan_safe_fixes",
    "plan_sequence",
    "plan_verdict",
    "read_inbox",
    "rule",
    "search_workspace",
    "select_context",
]
