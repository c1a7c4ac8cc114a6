"""Plans the pending requests as one change set, so that a request's write and its removal happen together."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from memlint.analysis.brief import iter_briefs
from memlint.analysis.inbox import InboxEntry, read_applied_requests, read_inbox
from memlint.api.requests import CANON_OPERATIONS, get_local_time, plan_request
from memlint.constants.inbox import APPLIED_FILE, FAILED_DIRECTORY, REASON_SUFFIX
from memlint.diff.revisions import is_agent, is_agent_commit
from memlint.model.records import GENERATED_MARK
from memlint.operations.approval import NO_APPROVAL, Approval
from memlint.operations.brief import update_briefs
from memlint.operations.file_edits import create_builder
from memlint.operations.merging.journal import split_journal
from memlint.operations.merging.markdown import split_capture_log, split_registry
from memlint.operations.merging.requests import compute_record_digest
from memlint.parsing.encoding import decode_text
from memlint.parsing.requests import Request, redact_request
from memlint.parsing.secrets import mask_secrets
from memlint.storage.changeset import ChangeSet, ChangeSetBuilder
from memlint.util.errors import InvalidArgumentError, MemlintError
from memlint.util.formatting import format_count
from memlint.util.terminal import sanitize_line
from memlint.workspace.lazy_snapshot import LazyDeriver
from memlint.workspace.snapshot import Snapshot

_MAX_CLOCK_LEAD = timedelta(days=1)  # The sender's time zone may be ahead of this one.
_TRAILER_PREFIXES = ("Canon: ", "Approved-by: ")


class InboxResult(NamedTuple):
    changes: ChangeSet
    applied_ids: list[str]
    reasons: dict[str, str]  # why each failed request failed, by id
    commit_message: str  # with the trailers that the gate needs


def _get_committed_approval(snapshot: Snapshot, path: str) -> Approval:
    """Return the approval of the person who committed the request at `path`, or raise."""
    pathspec = f":(literal){path}"  # As a glob, it would match the requests that a person committed.
    git, problem = snapshot.tree.git, "An approval counts only if a person committed it"
    if not git or not git.repository.head or git.run_command("status", "--porcelain", "--", pathspec):
        raise InvalidArgumentError(f"{problem}, and this request was not committed.")
    output = git.run_command(
        "log", "-1", "--no-show-signature", "--format=%P%x00%an <%ae>%x00%cn <%ce>%x00%B", "--", pathspec
    )
    parents, author, committer, message = (output or "\0\0\0").split("\0")
    if not output or (git.repository.shallow and not parents):
        raise InvalidArgumentError(f"{problem}, and this clone lacks the commit of this request.")
    if is_agent_commit(author, message, snapshot.config) or is_agent(committer, snapshot.config):
        raise InvalidArgumentError(f"{problem}, and an agent committed this request.")
    return Approval(by_person=True, approved_by=author.rpartition(" <")[0])


def _compute_added_digest(operation: str, change_set: ChangeSet) -> str:
    """Return the digest by which a merge finds the record that `operation` adds in `change_set`, or ""."""
    if operation not in ("capture", "journal", "loop open"):
        return ""
    for change in change_set.changes:
        original, text = decode_text(change.original or b""), decode_text(change.content or b"")
        if not change.path.endswith(".md") or text.startswith(GENERATED_MARK):
            continue
        added_lines = Counter(text.splitlines()) - Counter(original.splitlines())
        # Splitting a whole log for each request would make `inbox apply` quadratic.
        if operation == "journal":
            records = split_journal(text.removeprefix(original))
        elif operation == "capture":
            records = split_capture_log("\n\n".join(added_lines))
        else:
            records = [record for record in split_registry(text) if record.text.splitlines()[0] in added_lines]
        if additions := [record for record in records if not record.is_container]:
            return compute_record_digest(change.path, additions[-1])
    return ""


def _format_applied_line(request: Request, change_set: ChangeSet) -> str:
    digest = _compute_added_digest(request.operation, change_set)
    return f"{request.id} {request.created_at.isoformat()} {digest}".rstrip() + "\n"


def _record_applied(builder: ChangeSetBuilder, lines: Iterable[str]) -> None:
    content = builder.read_file(APPLIED_FILE) or b""
    separator = "\n" if content and not content.endswith(b"\n") else ""
    builder.write_file(APPLIED_FILE, content + (separator + "".join(lines)).encode())


def plan_direct_request(snapshot: Snapshot, request: Request) -> ChangeSet:
    """Plan `request`, which a person made at this machine, without a file in the inbox. A repeated id is dropped."""
    if request.id in read_applied_requests(snapshot.tree):
        return ChangeSet(message="The request was already applied.")
    change_set = plan_request(snapshot, request, Approval(by_person=True))
    _record_applied(builder := create_builder(snapshot), [_format_applied_line(request, change_set)])
    return change_set.compose_changes(builder.build_change_set())


class _InboxPlanner:
    def __init__(self, snapshot: Snapshot, entries: list[InboxEntry]) -> None:
        self._snapshot = snapshot
        self._builder, self._deriver = create_builder(snapshot), LazyDeriver(snapshot)
        # Rebuilding a brief reads the whole memory, so it is hidden from each request and rebuilt once at the end.
        self._brief_paths = [brief.path for brief, _ in iter_briefs(snapshot)] if entries else []
        self._tree = snapshot.tree.with_changes(dict.fromkeys(self._brief_paths))
        for entry in entries:
            self._tree.remove_file(entry.path)
        self.applied: dict[str, str] = {}  # each request's line in `APPLIED_FILE`, by id
        self.reasons: dict[str, str] = {}
        self.trailers: dict[str, None] = {}

    def _plan_write(self, entry: InboxEntry, request: Request) -> ChangeSet:
        day = get_local_time(self._snapshot, request).date()
        if day > self._snapshot.today + _MAX_CLOCK_LEAD:
            raise InvalidArgumentError(f"created_at is {day}, which has not come yet. Check the device's clock.")
        approval = NO_APPROVAL
        if request.operation in CANON_OPERATIONS:
            approval = _get_committed_approval(self._snapshot, entry.path)
        return plan_request(self._deriver.derive_snapshot(self._tree, day), request, approval)

    def apply_entry(self, entry: InboxEntry) -> None:
        if entry.request is None:
            self._fail_entry(entry, entry.reason)
            return
        try:
            change_set = self._plan_write(entry, entry.request)
        except MemlintError as error:
            self._fail_entry(entry, str(error))
            return
        for change in change_set.changes:
            self._builder.add_change(change)
        self._tree = self._tree.with_changes(change_set.get_overlays())
        self.applied[entry.request.id] = _format_applied_line(entry.request, change_set)
        self.trailers |= {line: None for line in change_set.message.split("\n") if line.startswith(_TRAILER_PREFIXES)}
        self.remove_entry(entry)

    def remove_entry(self, entry: InboxEntry) -> None:
        """Delete `entry`, and the record of an earlier failure."""
        failed_path = f"{FAILED_DIRECTORY}/{entry.id}.json"
        self._builder.delete_file(entry.path)
        if failed_path in self._snapshot.tree.files:
            self._builder.delete_file(failed_path)
            self._builder.delete_file(failed_path + REASON_SUFFIX)

    def _fail_entry(self, entry: InboxEntry, reason: str) -> None:
        self.reasons[entry.id] = reason = sanitize_line(mask_secrets(reason))
        failed_path, content = f"{FAILED_DIRECTORY}/{entry.id}.json", self._builder.read_file(entry.path) or b""
        self._builder.delete_file(entry.path)
        for path, data in (
            (failed_path, redact_request(content)),
            (failed_path + REASON_SUFFIX, f"{reason}\n".encode(errors="replace")),
        ):
            self._builder.read_file(path)
            self._builder.write_file(path, data)

    def build_changes(self) -> ChangeSet:
        if not self.applied:
            return self._builder.build_change_set()
        _record_applied(self._builder, self.applied.values())
        change_set = self._builder.build_change_set()
        if not self._brief_paths:
            return change_set
        after = self._snapshot.with_overlays(change_set.get_overlays())
        update_briefs(builder := create_builder(after), after)
        return change_set._replace(changes=(*change_set.changes, *builder.get_changes()))


def plan_inbox(snapshot: Snapshot) -> InboxResult:
    """Plan every pending request, oldest first."""
    inbox = read_inbox(snapshot)
    planner = _InboxPlanner(snapshot, inbox.pending)
    duplicate_count = 0
    for entry in inbox.pending:
        if entry.request and (entry.request.id in inbox.applied_ids or entry.request.id in planner.applied):
            planner.remove_entry(entry)
            duplicate_count += 1
        else:
            planner.apply_entry(entry)
    summary = format_count(len(planner.applied), "request")
    lines = [f"Applied {summary}." if inbox.pending else "No request is waiting."]
    if duplicate_count:
        lines.append(f"Dropped {format_count(duplicate_count, 'copy', 'copies')} of what was already applied.")
    lines += [f"Kept {name} in {FAILED_DIRECTORY}: {reason}" for name, reason in planner.reasons.items()]
    commit_message = "\n".join([f"Apply {summary} from the inbox", "", *planner.trailers]).strip() + "\n"
    if planner.trailers:
        lines += ["End the commit message with:", "", *planner.trailers]
    changes = planner.build_changes().with_message("\n".join(lines))
    return InboxResult(changes, list(planner.applied), planner.reasons, commit_message)
