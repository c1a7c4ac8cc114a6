"""Adds the period's merged pull requests, and its opened, closed and quiet issues, to a report."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import Any

from memlint.gardener.github import PAGE_SIZE, GitHubError, iter_entries
from memlint.git.client import Git
from memlint.parsing.secrets import mask_secrets
from memlint.reports.report import Report
from memlint.reports.report_items import ReportItem
from memlint.util.errors import MemlintError
from memlint.util.formatting import format_count, format_list, quote_text

_MAX_PAGE_COUNT = 5
_QUIET_PERIOD = timedelta(14)
_MAX_TITLE_WIDTH = 100
_SUMMARY_KIND = "github-summary"
_LABELS = {
    "pull-merged": ("pull request", "merged"),
    "issue-opened": ("issue", "opened"),
    "issue-closed": ("issue", "closed"),
    "issue-quiet": ("issue", "quiet"),
}


def _get_time(entry: Any, key: str) -> datetime:
    return datetime.fromisoformat(entry[key])


def _is_in_period(entry: Any, key: str, report: Report) -> bool:
    return bool(entry.get(key)) and report.start <= _get_time(entry, key) <= report.end


def _build_item(kind: str, entry: Any, detail: str = "") -> ReportItem:
    (noun, state), number = _LABELS[kind], int(entry["number"])
    title = quote_text(mask_secrets(entry["title"]), _MAX_TITLE_WIDTH)  # Truncation would hide a secret from the mask.
    # With no "#": in a squash commit, "closed #7" would close an issue that was reopened.
    return ReportItem(kind, f"{noun.capitalize()} {number} {state}{detail}: {title}", figures={"number": number})


def _list_entries(git: Git, query: str, notes: list[str], is_relevant: Callable[[Any], bool] = bool) -> list[Any]:
    """Return the entries of `query` up to the first irrelevant one, and add to `notes` if they may be incomplete."""
    entries = list(takewhile(is_relevant, iter_entries(git, query, _MAX_PAGE_COUNT)))
    if len(entries) == _MAX_PAGE_COUNT * PAGE_SIZE:
        notes.append(f"Only the first {len(entries)} entries of a list on GitHub were read.")
    return entries


def _iter_items(git: Git, report: Report, notes: list[str]) -> Iterator[ReportItem]:
    # This endpoint has no `since`. A merge updates the pull request, so the list can stop at the period's start.
    query = "pulls?state=closed&sort=updated&direction=desc"
    for entry in _list_entries(git, query, notes, lambda entry: _get_time(entry, "updated_at") >= report.start):
        if _is_in_period(entry, "merged_at", report) and not entry["head"]["ref"].startswith("gardener/"):
            yield _build_item("pull-merged", entry)
    # The issues endpoint lists pull requests too.
    query = f"issues?state=all&sort=updated&direction=desc&since={report.start.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    issues = [entry for entry in _list_entries(git, query, notes) if "pull_request" not in entry]
    for entry in issues:
        if _is_in_period(entry, "created_at", report):
            yield _build_item("issue-opened", entry)
    for entry in issues:
        if entry["state"] == "closed" and _is_in_period(entry, "closed_at", report):
            yield _build_item(
                "issue-closed", entry, " as not planned" if entry.get("state_reason") == "not_planned" else ""
            )
    query, quiet_start = "issues?state=open&sort=updated&direction=asc", report.end - _QUIET_PERIOD
    # Those that became quiet last come first, so that each week lists others.
    for entry in reversed(_list_entries(git, query, notes, lambda entry: _get_time(entry, "updated_at") < quiet_start)):
        if "pull_request" not in entry:
            day = _get_time(entry, "updated_at").astimezone(report.end.tzinfo).date()
            yield _build_item("issue-quiet", entry, f" since {day}")


def _build_summary(items: list[ReportItem]) -> ReportItem:
    numbers = {kind: [item.figures["number"] for item in items if item.kind == kind] for kind in _LABELS}
    parts = [
        f"{format_count(len(numbers[kind]), noun)} {state}" for kind, (noun, state) in _LABELS.items() if numbers[kind]
    ]
    text = f"{format_list(parts, 'and')}." if parts else "No pull request was merged, and no issue opened or closed."
    return ReportItem(_SUMMARY_KIND, text, figures=dict(numbers))


def add_github_activity(git: Git, report: Report) -> Report:
    """Return `report` with its `github` section. If gh fails, it has what was read and a note with the cause."""
    items: list[ReportItem] = []
    notes: list[str] = []
    try:
        try:
            items.extend(_iter_items(git, report, notes))
        except AttributeError, KeyError, TypeError, ValueError:
            raise GitHubError("gh api returned an entry that memlint cannot read") from None
    except MemlintError as error:
        # The cause is an item, so that it is escaped, and stays out of the committed report.
        failure = ReportItem("github-failure", f"{str(error).rstrip('.')}.")
        notes.append("GitHub could not be read in full.")
        section = [failure, *([_build_summary(items)] if items else []), *items]
    else:
        section = [_build_summary(items), *items]
    return report._replace(sections=report.sections | {"github": section}, notes=[*report.notes, *dict.fromkeys(notes)])


def remove_github_text(report: Report) -> Report:
    """Return `report` with GitHub's counts alone. Anyone can write a title, so none is committed to the memory."""
    summaries = [item for item in report.sections["github"] if item.kind == _SUMMARY_KIND]
    return report._replace(sections=report.sections | {"github": summaries})
