"""Lists the audit's review tasks."""

from memlint.analysis.unreadable_files import find_unreadable_files
from memlint.audit.corpus import is_external
from memlint.audit.recording import create_auditor, save_listed_positions
from memlint.audit.tasks import AuditResult
from memlint.util.errors import InvalidArgumentError, NotFoundError
from memlint.workspace.snapshot import Snapshot

DEFAULT_TASK_LIMIT = 15


def list_audit_tasks(snapshot: Snapshot, include_all: bool = False, limit: int | None = None) -> AuditResult:
    """Return the most suspect claims that have no current verdict, or with `include_all`, every such claim."""
    if limit is not None and limit < 1:
        raise InvalidArgumentError(f"--limit must be at least 1; got {limit}.")
    auditor = create_auditor(snapshot)
    if not snapshot.documents and not auditor.corpus.documents:
        raise NotFoundError(f"No memory was found in {snapshot.tree.root}.")
    result = auditor.list_tasks(include_all, limit or (None if include_all else DEFAULT_TASK_LIMIT))
    auditor.corpus.save_analysis()
    save_listed_positions(snapshot, result.tasks)
    notices = [file.format_notice() for file in find_unreadable_files(snapshot)]
    for verdict, (claim, *others) in auditor.standing:
        if any(map(is_external, (claim, *others))):  # `check` reports only the committed verdicts.
            problem = f"conflicts with {others[0].location}" if others else "was judged outdated"
            notices.append(f"{claim.location} {problem}: {verdict.reason}")
    return result._replace(warnings=[*result.warnings, *notices])
