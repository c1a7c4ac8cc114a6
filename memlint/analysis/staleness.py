"""Decides which hot files and always-loaded indexes are out of date."""

import posixpath
import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import NamedTuple

from memlint.analysis.agent_limits import get_loaded_files
from memlint.analysis.freshness import find_content_date, get_freshness_expiry, get_last_updated
from memlint.analysis.index_coverage import find_unindexed_notes
from memlint.analysis.index_entries import is_pure_index
from memlint.analysis.link_resolver import resolve_document_links
from memlint.analysis.packages import is_package_directory
from memlint.analysis.split_pointers import is_split_pointer
from memlint.analysis.statements import get_statements
from memlint.constants.layouts import CODE_SUFFIXES
from memlint.git.client import Git
from memlint.model.enums import Role, Severity
from memlint.model.records import OWN_LAYOUTS, Document
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.util.dependencies import FILE_NAMES
from memlint.workspace.memoization import memoized
from memlint.workspace.queries import repository_query
from memlint.workspace.snapshot import Snapshot

_SAME_SESSION = timedelta(2)  # commits this soon after a page's update finish the work that it describes
_NOTES_PER_CODE_FILE = 4  # with more Markdown than this, a repository is a memory with some scripts
_INDEX_WINDOW_FACTOR = 3  # pointers to notes age more slowly than a status does
_MAX_INDEXED_NOTES = 200
_MAX_SCANNED_COMMITS = 20  # a longer run of commits to Markdown is work
_STATUS_HEADING = compile_lazy_pattern(
    r"(?i)\W*(?:resume|current (?:state|status|focus|work|task|sprint)|in (?:progress|flight)|next steps|active work)"
)
_MAX_PLACEHOLDER_CHARACTERS = 600
_SELF_DESCRIPTION = compile_lazy_pattern(
    r"(?i)this (?:file|page|document) (?:is (?:intended|meant|used)|tracks|captures|holds|contains|should|will)\b"
    r"|\W*(?:tbd|todo|none(?: yet)?|n/a|empty|nothing yet|placeholder)\W*$"
)


class StalePage(NamedTuple):
    document: Document
    updated: date
    line: int
    severity: Severity | None = None


def _find_last_work_timestamp(git: Git, head: str, skips_notes: bool) -> str:
    """Return the time of the last commit outside `.memlint/`, and with `skips_notes`, outside Markdown too."""
    options = ("-z", "--name-only", "--no-renames", "--relative", "--format=/%at", f"-{_MAX_SCANNED_COMMITS}")
    timestamp = ""
    for field in git.run_command("log", *options, head, "--", *(["."] if git.prefix else [])).split("\0"):
        path = field.lstrip("\n")
        if path.startswith("/"):  # No path that git prints starts so.
            timestamp = path[1:]
        elif path and not path.startswith(".memlint/") and not (skips_notes and path.endswith((".md", ".mdc"))):
            break
    return timestamp


@memoized
def _get_last_commit_date(snapshot: Snapshot) -> date | None:
    """Return the date of the last work. In a code repository, a commit that only tidies the memory is none."""
    git = snapshot.tree.git
    if not git or not snapshot.history.head:
        return None
    timestamp = _find_last_work_timestamp(git, snapshot.history.head, _is_code_repository(snapshot))
    try:
        return min(datetime.fromtimestamp(int(timestamp), snapshot.config.zone).date(), snapshot.today)
    except ValueError, OverflowError:  # No commit touches the directory, or its date is out of range.
        return None


@repository_query("is-code-repository", bool)
def _code_repository_flag(snapshot: Snapshot) -> list[bool]:
    paths = snapshot.get_tree(FILE_NAMES).files
    code_count = len([path for path in paths if path.endswith(CODE_SUFFIXES)])
    note_paths = [path for path in paths if path.endswith(".md")] if code_count else []
    if is_package_directory(snapshot, ""):
        # The skills and rules that tools install can outnumber the code of a small project.
        note_paths = [path for path in note_paths if not path.startswith(".")]
    return [code_count * _NOTES_PER_CODE_FILE > len(note_paths)]


def _is_code_repository(snapshot: Snapshot) -> bool:
    return snapshot.evaluate_query(_code_repository_flag)[0]


def _follows_calendar(snapshot: Snapshot, page: Document) -> bool:
    """Return whether `page` ages with time alone. In a code repository with no config, it ages with the work."""
    has_calendar_layout = page.layout in (*OWN_LAYOUTS, "openclaw") or snapshot.get_paths_by_role(Role.CAPTURES)
    return bool(snapshot.config.text or has_calendar_layout) or not _is_code_repository(snapshot)


def _is_placeholder(snapshot: Snapshot, page: Document) -> bool:
    """Return whether `page` has only headings and a description of what it is for."""
    if len(snapshot.read_text(page.path)) > _MAX_PLACEHOLDER_CHARACTERS:
        return False
    statements = [statement for statement in get_statements(snapshot, page) if not statement.is_heading]
    return bool(statements) and all(_SELF_DESCRIPTION.match(statement.text) for statement in statements)


def _is_subproject_page(snapshot: Snapshot, page: Document) -> bool:
    """Return whether `page` gives the status of its own directory, and not of the repository."""
    directory = posixpath.dirname(page.path)
    if page.layout != "status" or not directory or "/." in f"/{directory}":
        return False
    is_memory_directory = any(directory in roots for roots in snapshot.layout_roots.values())
    return not is_memory_directory and ("/" in directory or is_package_directory(snapshot, directory))


def _has_newer_sibling(snapshot: Snapshot, page: Document, updated: date) -> bool:
    directory = posixpath.dirname(page.path)
    paths = [path for path in snapshot.get_paths_by_role(Role.HOT) if posixpath.dirname(path) == directory]
    siblings = snapshot.documents.get_documents(paths)
    return any((get_last_updated(snapshot, sibling) or updated) > updated for sibling in siblings if sibling.readable)


def _has_commit_after(snapshot: Snapshot, directory: str, day: date) -> bool:
    git, head = snapshot.tree.git, snapshot.history.head
    if not git or not head:
        return True
    return bool(
        git.run_command("rev-list", "-1", f"--since={day}T23:59:59Z", head, "--", f":(literal){directory}").strip()
    )


def _is_finished_subproject(snapshot: Snapshot, stale_page: StalePage, expiry_date: date) -> bool:
    """Return whether work in the page's subproject ended by `expiry_date`, or a newer page beside it took over."""
    page = stale_page.document
    if not _is_subproject_page(snapshot, page):
        return False
    directory = posixpath.dirname(page.path)
    return _has_newer_sibling(snapshot, page, stale_page.updated) or not _has_commit_after(
        snapshot, directory, expiry_date
    )


def _describes_last_work(snapshot: Snapshot, updated: date) -> bool:
    """Return whether work stopped when a page was `updated`."""
    last_commit_date = _get_last_commit_date(snapshot)
    return last_commit_date is not None and last_commit_date <= updated + _SAME_SESSION


def find_stale_pages(snapshot: Snapshot) -> Iterator[StalePage]:
    """Yield the hot files that are older than the `stale` window."""
    for page in snapshot.iter_by_role(Role.HOT):
        expiry_date = get_freshness_expiry(snapshot, page)
        if not expiry_date or expiry_date >= snapshot.today:
            continue
        updated = expiry_date - timedelta(snapshot.config.windows["stale"])
        stale_page = StalePage(page, updated, page.last_updated[1] if page.last_updated else 1)
        if _follows_calendar(snapshot, page):
            yield stale_page
        elif not _describes_last_work(snapshot, updated):
            is_harmless = _is_placeholder(snapshot, page) or _is_finished_subproject(snapshot, stale_page, expiry_date)
            yield stale_page._replace(severity=Severity.INFO if is_harmless else None)


def _find_status_line(snapshot: Snapshot, index: Document) -> int:
    """Return the first line of text under a heading such as "Current state", or 0."""
    heading = next((heading for heading in index.headings if _STATUS_HEADING.match(heading.text)), None)
    lines = snapshot.read_text(index.path).split("\n")[heading.line :] if heading else []
    offset = next((offset for offset, line in enumerate(lines, 1) if line.strip() and not line.startswith("<!--")), 0)
    # A section of links only points at the status.
    return heading.line + offset if heading and offset and not re.match(r"#|[-*] \[", lines[offset - 1]) else 0


def _has_note_edited_since(snapshot: Snapshot, index: Document, day: date) -> bool:
    lines, links = snapshot.read_text(index.path).split("\n"), resolve_document_links(snapshot, index)
    # A note that `note split` created is new, but its text is not.
    paths = [target.path for link, target in links[:_MAX_INDEXED_NOTES] if not is_split_pointer(lines[link.line - 1])]
    directory = index.path.removesuffix(index.path.rpartition("/")[2])
    note_paths = (path for path in paths if path and path.startswith(directory) and path in snapshot.documents)
    return any((snapshot.history.get_last_edit_date(path) or date.max) >= day for path in note_paths)


def _lists_project_note(snapshot: Snapshot, index: Document) -> bool:
    """Return whether `index` lists a note of `type: project`, which auto-memory uses for ongoing work."""
    paths = [target.path for _, target in resolve_document_links(snapshot, index)[:_MAX_INDEXED_NOTES] if target.path]
    for note in snapshot.documents.get_documents(paths):
        metadata = note.front_matter.get("metadata")
        if (note.front_matter | (metadata if isinstance(metadata, dict) else {})).get("type") == "project":
            return True
    return False


def _is_accurate_catalog(snapshot: Snapshot, index: Document, updated: date) -> bool:
    """Return whether `index` only lists durable notes, omits none, and none has changed since it was `updated`."""
    if _lists_project_note(snapshot, index):
        return False
    if not is_pure_index(snapshot, index) or _has_note_edited_since(snapshot, index, updated + _SAME_SESSION):
        return False
    return not any(notes for other, notes in find_unindexed_notes(snapshot) if other.path == index.path)


def _is_empty_index(snapshot: Snapshot, index: Document) -> bool:
    """Return whether `index` has only headings, or is a scaffold whose last section waits for the first entry."""
    statements = get_statements(snapshot, index)
    if all(statement.is_heading for statement in statements):
        return True
    has_facts = bool(index.links) or bool(re.search(r"[`\d]", snapshot.read_text(index.path)))
    return statements[-1].is_heading and not has_facts


def find_stale_progress_pages(snapshot: Snapshot) -> Iterator[StalePage]:
    """Yield each memory bank's progress.md after whose last update the commits went on for the `stale` window."""
    window = timedelta(snapshot.config.windows["stale"])
    hot_pages = {
        posixpath.dirname(page.path): page for page in snapshot.iter_by_role(Role.HOT) if page.layout == "memory-bank"
    }
    for directory, hot_page in sorted(hot_pages.items()):
        page = snapshot.documents.get(posixpath.join(directory, "progress.md"))
        if not page or page.role != Role.NOTE or not page.readable:
            continue
        updated = get_last_updated(snapshot, page)
        if not updated or updated + window >= snapshot.today:
            continue
        # New text in the bank's hot page shows work too, although its commit changes only Markdown.
        work_dates = (_get_last_commit_date(snapshot), find_content_date(snapshot, hot_page))
        if any(day and updated + window < day for day in work_dates):
            stamp_line = page.last_updated[1] if page.last_updated else 0
            yield StalePage(page, updated, stamp_line or _find_status_line(snapshot, page) or 1)


def find_stale_indexes(snapshot: Snapshot) -> Iterator[StalePage]:
    """Yield the always-loaded indexes after whose last change the commits went on for long."""
    if not _is_code_repository(snapshot):
        return
    loaded_paths = {load.path for load in get_loaded_files(snapshot) if load.at_start}
    for index in snapshot.iter_by_role(Role.INDEX):
        updated = find_content_date(snapshot, index) if index.path in loaded_paths else None
        window = timedelta(snapshot.config.windows["stale"])
        if not updated or updated + window >= snapshot.today:
            continue
        status_line, last_commit_date = _find_status_line(snapshot, index), _get_last_commit_date(snapshot) or updated
        cutoff = last_commit_date - (window if status_line else window * _INDEX_WINDOW_FACTOR)
        if updated >= cutoff:
            continue
        is_current = _is_empty_index(snapshot, index) or _has_note_edited_since(snapshot, index, cutoff)
        if status_line or not (is_current or _is_accurate_catalog(snapshot, index, updated)):
            yield StalePage(index, updated, status_line or 1)
