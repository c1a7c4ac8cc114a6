"""Builds the weekly report and the daily questions."""

from datetime import date, datetime, time
from typing import TYPE_CHECKING

from memlint.analysis.visibility import show_all
from memlint.git.project_root import ProjectRoot
from memlint.reports.report_items import ReportItem, ReportScope
from memlint.util.errors import InvalidArgumentError
from memlint.workspace.snapshot import Snapshot

if TYPE_CHECKING:  # The daily questions do not need the report's imports.
    from memlint.reports.report import Report


def build_weekly_report(snapshot: Snapshot, since: date | None = None, with_github: bool = False) -> Report:
    """Return the report on the period from `since`, by default from the last report or else 7 days ago.

    Only `with_github` uses the network: it adds the period's pull requests and issues, through gh.
    """
    from memlint.analysis.debriefs import find_external_debriefs, read_external_debrief
    from memlint.reports.period import find_window_start
    from memlint.reports.report import build_report

    if since and since > snapshot.today:
        raise InvalidArgumentError(f"--since {since} is after today ({snapshot.today}).")
    zone = snapshot.config.get_current_time().tzinfo
    start = datetime.combine(since, time(), zone) if since else find_window_start(snapshot)
    external_debriefs = tuple(map(read_external_debrief, find_external_debriefs(snapshot)))
    report = build_report(snapshot, start, show_all, external_debriefs)
    if not with_github:
        return report
    from memlint.gardener.github_activity import add_github_activity

    return add_github_activity(
        ProjectRoot(snapshot.tree.root, snapshot.tree.git).require_git("report --github"), report
    )


def list_daily_questions(snapshot: Snapshot) -> list[ReportItem]:
    """Return the questions to ask today, most urgent first."""
    from memlint.reports.questions import select_daily_questions

    return select_daily_questions(ReportScope(snapshot, snapshot.today, show_all))
