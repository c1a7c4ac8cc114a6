"""Reports the debriefs' decisions and open questions, and the agent sessions that left no debrief."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from memlint.diff.revisions import is_agent_commit
from memlint.git.client import Git
from memlint.model.enums import Role
from memlint.model.records import Document
from memlint.parsing.trailers import read_trailers
from memlint.reports.report_items import ReportItem, ReportScope
from memlint.util.formatting import format_count, format_list, quote_text

_SECTIONS = {
    "debrief-decision": ("Decided", re.compile(r"(?i)^\W*(?:decided|(?:key )?decisions?(?: made)?)\W*$")),
    "debrief-question": ("Open question", re.compile(r"(?i)^\W*(?:open |unresolved )?questions?\W*$")),
}
_LIST_MARKER = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +")
_EMPTY_ENTRY = re.compile(r"(?i)\W*(?:none|nothing|n/a)?\W*|\[x\] .*")
_COMMENT_OR_FENCE = re.compile(r"(?ms)<!--.*?(?:-->|\Z)|%%.*?(?:%%|\Z)|^ *(```|~~~).*?(?:^ *\1|\Z)")
# Other bots, such as Dependabot and the gardener, have no sessions.
_BOT_WITHOUT_SESSIONS = re.compile(r"(?i)(?!claude|copilot|codex|chatgpt|cursor|devin|gemini).*\[bot\]")
_MAX_ENTRY_WIDTH = 160
_MAX_LISTED_COMMITS = 3


class _AgentCommit(NamedTuple):
    short_id: str
    day: date
    subject: str
    paths: list[str]


def list_debriefs(scope: ReportScope) -> list[Document]:
    return [*scope.snapshot.iter_by_role(Role.DEBRIEF), *(document for document, _ in scope.external_debriefs)]


def iter_section_entries(
    scope: ReportScope, debrief: Document, pattern: re.Pattern[str], lists_only: bool = False
) -> Iterator[tuple[str, int]]:
    """Yield the text and first line of each list entry or paragraph under a heading that matches `pattern`."""
    external_text = next((text for document, text in scope.external_debriefs if document is debrief), None)
    text = scope.snapshot.read_text(debrief.path) if external_text is None else external_text
    lines = _COMMENT_OR_FENCE.sub(lambda match: "\n" * match[0].count("\n"), text).split("\n")
    boundaries = [*(heading.line for heading in debrief.headings), len(lines) + 1]
    entries: dict[int, str] = {}
    for heading, end_line in zip(debrief.headings, boundaries[1:], strict=True):
        if not pattern.match(heading.text):
            continue
        start_line = 0
        for number, line in enumerate(lines[heading.line : end_line - 1], heading.line + 1):
            if not line.strip() or not scope.is_visible(debrief.path, number):
                start_line = 0
            elif (marker := _LIST_MARKER.match(line)) or not (start_line or lists_only):
                start_line, entries[number] = number, line[marker.end() if marker else 0 :]
            elif start_line and len(entries[start_line]) <= _MAX_ENTRY_WIDTH:
                entries[start_line] += f" {line.strip()}"
    yield from ((entry, number) for number, entry in entries.items() if not _EMPTY_ENTRY.fullmatch(entry))


def _report_entries(scope: ReportScope) -> Iterator[ReportItem]:
    debriefs = [
        debrief
        for debrief in list_debriefs(scope)
        if debrief.readable and debrief.day and scope.since <= debrief.day <= scope.snapshot.today
    ]
    debriefs.sort(key=lambda debrief: (debrief.day, debrief.path), reverse=True)
    for kind, (label, pattern) in _SECTIONS.items():
        for debrief in debriefs:
            for entry, line in iter_section_entries(scope, debrief, pattern):
                yield ReportItem(kind, f"{label}: {quote_text(entry, _MAX_ENTRY_WIDTH)}", ((debrief.path, line),))


def _read_sessions(scope: ReportScope, git: Git) -> dict[str, list[_AgentCommit]]:
    """Return the agents' commits by the id in their session trailer, or else by their date."""
    # A day earlier, since git reads the date in the local zone.
    options = ("--no-merges", "--no-renames", "--reverse", "--relative", f"--since={scope.since - timedelta(1)} 00:00")
    output = git.run_command(
        "log", "-z", "--name-only", "--format=%x00%x01%h %as %an <%ae>%n%B", *options, "HEAD", "--"
    )
    sessions: dict[str, list[_AgentCommit]] = {}
    for record in output.split("\0\x01")[1:]:
        header, *paths = record.split("\0")
        first_line, _, message = header.partition("\n")
        match = re.fullmatch(r"(\w+) (\d{4}-\d\d-\d\d) (.*)", first_line)
        if not match or _BOT_WITHOUT_SESSIONS.match(match[3]):
            continue
        if is_agent_commit(match[3], message, scope.snapshot.config):
            paths = [path.lstrip("\n") for path in paths if path.strip()]
            commit = _AgentCommit(match[1], date.fromisoformat(match[2]), message.partition("\n")[0], paths)
            session_id = next(iter(read_trailers(message).get("claude-session", [])), match[2])
            sessions.setdefault(session_id, []).append(commit)
    return sessions


def _is_record_of(record: Document, session_id: str, commits: list[_AgentCommit]) -> bool:
    """Return whether the session committed `record`, or `record` names the session or its squashed pull request."""
    recorded_id, pull_numbers = str(record.front_matter.get("session") or ""), record.front_matter.get("prs")
    suffixes = tuple(f"(#{number})" for number in pull_numbers) if isinstance(pull_numbers, list) else ()
    if len(recorded_id) >= 6 and session_id.endswith(recorded_id):
        return True
    return any(record.path in commit.paths or commit.subject.endswith(suffixes) for commit in commits)


def _report_missing_debriefs(scope: ReportScope) -> Iterator[ReportItem]:
    snapshot, git, debriefs = scope.snapshot, scope.snapshot.tree.git, list_debriefs(scope)
    # Without the debriefs that are kept outside the repo, every session would seem to lack one.
    if not git or not git.repository.head or (snapshot.config.debriefs and not scope.external_debriefs):
        return
    days = [
        debrief.day
        for debrief in debriefs
        if debrief.day and (snapshot.config.debriefs or debrief.layout == "gardener")
    ]
    if not days:
        return
    start, sessions = max(min(days), scope.since), _read_sessions(scope, git)
    session_days = {commit.day for commits in sessions.values() for commit in commits}
    covered_ids: set[str] = set()
    covered_days = set()
    for record in (*debriefs, *snapshot.iter_by_role(Role.CARD)):
        if record.day and record.day not in session_days and record.day < start - timedelta(28):
            continue
        session_ids = {key for key, commits in sessions.items() if _is_record_of(record, key, commits)}
        covered_ids |= session_ids
        if not session_ids:
            covered_days.add(record.day)
    for session_id, commits in sessions.items():
        # Today's session may still be running, and one that changed only memory has no work to report.
        if session_id in covered_ids or not start <= commits[-1].day < snapshot.today:
            continue
        has_work = any(
            not path.endswith(".md") and path not in snapshot.documents and not path.startswith(".memlint/")
            for commit in commits
            for path in commit.paths
        )
        if has_work and covered_days.isdisjoint(commit.day for commit in commits):
            yield _build_missing_item(commits)


def _build_missing_item(commits: list[_AgentCommit]) -> ReportItem:
    """The item has no session id, since that is the address of a private conversation."""
    day, short_ids = commits[-1].day, [commit.short_id for commit in commits]
    labels = [*short_ids[:_MAX_LISTED_COMMITS], "others"] if len(commits) > _MAX_LISTED_COMMITS else short_ids
    text = (
        f"An agent left no debrief on {day} for {format_count(len(commits), 'commit')}: {format_list(labels, 'and')}."
    )
    return ReportItem("no-debrief", text, figures={"day": str(day), "commits": short_ids})


def report_debriefs(scope: ReportScope) -> Iterator[ReportItem]:
    yield from _report_entries(scope)
    yield from _report_missing_debriefs(scope)
