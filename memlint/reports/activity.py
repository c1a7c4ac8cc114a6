"""Reports recent activity and the growth rate of budgets."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta

from memlint.analysis.agent_limits import get_loaded_files
from memlint.analysis.budgets import get_budgets
from memlint.analysis.integrity import get_recorded_days, is_comparable
from memlint.analysis.text_size import Size
from memlint.diff.revisions import is_agent
from memlint.git.sync_status import find_unmerged_branches
from memlint.model.enums import Role
from memlint.model.records import CAPTURE_TYPES
from memlint.reports.report_items import ReportItem, ReportScope
from memlint.util.formatting import format_count, format_list, truncate_text
from memlint.workspace.snapshot import Snapshot

_WEEK_COUNT = 4
_MAX_INACTIVITY = timedelta(14)
_MIN_REPORTED_USAGE = 0.5
_CAPTURE_ROLES = (Role.CAPTURES, Role.ARCHIVE)  # the roles of files that hold captures
_BudgetKey = tuple[str, str, str, int]  # path, section, unit and cap


def _has_adopted_loop(snapshot: Snapshot) -> bool:
    """Return whether the memory is meant to get an entry every day. Session notes and other tools' logs are not."""
    documents = snapshot.iter_by_role(Role.CAPTURES, Role.JOURNAL, Role.DAILY, Role.CARD)
    return any(document.role == Role.CAPTURES or document.layout == "chart" for document in documents)


def report_inactivity(scope: ReportScope) -> Iterator[ReportItem]:
    """Yield a question if the last two weeks have commits and no capture."""
    snapshot, start = scope.snapshot, scope.snapshot.today - _MAX_INACTIVITY
    logs, git = list(snapshot.iter_by_role(Role.CAPTURES)), snapshot.tree.git
    last_capture_date = max(
        (capture.day for log in snapshot.iter_by_role(*_CAPTURE_ROLES) for capture in log.captures), default=None
    )
    if not logs or not git or not git.repository.head:
        return
    if (last_capture_date or snapshot.history.get_last_edit_date(logs[0].path) or snapshot.today) > start:
        return
    log_lines = git.run_command("log", "--no-merges", "--format=%as %an <%ae>", f"--since={start} 00:00", "HEAD", "--")
    commits = [
        line
        for line in log_lines.splitlines()
        if str(start) < line[:10] <= str(snapshot.today) and not ("[bot]" in line and is_agent(line, snapshot.config))
    ]
    if not commits:
        return
    since = f"since {last_capture_date}" if last_capture_date else "yet"
    text = (
        f"Two weeks had {format_count(len(commits), 'commit')}, and there is no capture {since}. "
        "What did that work teach you?"
    )
    yield ReportItem("no-captures", text, ((logs[0].path, 1),), 'memlint capture shift "WHAT CHANGED"')


def _report_captures(scope: ReportScope) -> Iterator[ReportItem]:
    snapshot = scope.snapshot
    captures = [capture for _, capture in scope.list_captures(*_CAPTURE_ROLES)]
    weeks = [
        Counter(capture.type for capture in captures if 0 <= (snapshot.today - capture.day).days - 7 * weeks_ago < 7)
        for weeks_ago in range(_WEEK_COUNT)
    ]
    if any(snapshot.iter_by_role(Role.CAPTURES)):
        kinds = format_list([f"{weeks[0][kind]} {kind}" for kind in CAPTURE_TYPES if weeks[0][kind]] or ["none"], "and")
        text = (
            f"Captures in the last 7 days: {kinds}. "
            f"The weeks before had {format_list([str(week.total()) for week in weeks[1:]], 'and')}."
        )
        yield ReportItem("captures", text, figures={"weeks": [dict(week) for week in weeks]})


def _report_days_without_entries(scope: ReportScope) -> Iterator[ReportItem]:
    snapshot = scope.snapshot
    if not _has_adopted_loop(snapshot):
        return
    records = [
        document
        for document in snapshot.iter_by_role(Role.JOURNAL, Role.DAILY, Role.CARD, Role.DEBRIEF)
        if scope.is_visible(document.path, 1)
    ]
    records += [document for document, _ in scope.external_debriefs]
    active_days = {document.day for document in records} - {None}
    active_days |= {capture.day for _, capture in scope.list_captures(*_CAPTURE_ROLES)}
    days = [scope.since + timedelta(offset) for offset in range((snapshot.today - scope.since).days)]
    first_active_day = min(filter(None, active_days), default=snapshot.today)
    days = [day for day in days if day >= first_active_day]
    if empty_days := [day for day in days if day not in active_days]:
        day_list = (
            f": {format_list([f'{day:%a} {day:%m-%d}' for day in empty_days], 'and')}" if len(empty_days) <= 4 else ""
        )
        text = f"{len(empty_days)} of {format_count(len(days), 'day')} had no entry{day_list}."
        yield ReportItem("quiet-days", text, figures={"days": list(map(str, empty_days))})


def report_activity(scope: ReportScope) -> Iterator[ReportItem]:
    """Yield capture counts, days without entries, broken dual writes and unmerged branches."""
    snapshot = scope.snapshot
    yield from _report_captures(scope)
    yield from _report_days_without_entries(scope)
    for day in reversed(get_recorded_days(snapshot)):
        if day.status in ("mixed", "journal_only", "structured_only") and is_comparable(snapshot, day):
            facts = (*day.journal_only, *day.structured_only, *(journal_fact for journal_fact, _ in day.differing))
            fields = dict.fromkeys(fact.field for fact in facts)
            text = (
                f"The dual write of {day.day} is broken ({day.status.replace('_', ' ')}): "
                f"{truncate_text(', '.join(fields), 100)}."
            )
            yield ReportItem("dual-write", text, tuple((record.path, 1) for record in (day.journal, day.log) if record))
    if not snapshot.tree.git:
        return
    for branch, commit_date, paths in find_unmerged_branches(snapshot.tree.git, snapshot.could_be_memory):
        if "gardener/" not in branch:
            text = f"{branch} has had unmerged memory since {commit_date}, in {format_count(len(paths), 'file')}."
            yield ReportItem("stranded", text, figures={"branch": branch, "paths": paths})


def _measure_capped_files(snapshot: Snapshot) -> dict[_BudgetKey, Size]:
    """Return the usage of each cap, except on files that are written once and do not grow."""
    sizes = [(budget.path, budget.section, budget.size) for budget in get_budgets(snapshot)]
    sizes += [(load.path, "", load.size) for load in get_loaded_files(snapshot) if load.size.cap]
    return {
        (path, section, size.unit, size.cap): size
        for path, section, size in sizes
        if path in snapshot.documents
        and snapshot.documents[path].role not in (Role.CARD, Role.DEBRIEF, Role.DECISION, Role.GENERATED)
    }


def _compute_weekly_growth(snapshot: Snapshot, sizes: dict[_BudgetKey, Size]) -> dict[_BudgetKey, float]:
    """Return the growth per week over the last four weeks. A file under a week old has no rate."""
    start, ages = snapshot.today - timedelta(7 * _WEEK_COUNT), {}
    old_contents: dict[str, bytes | None] = {}
    for path in {path for path, *_ in sizes}:
        baseline = None
        for baseline in snapshot.history.iter_file_changes(path):
            if baseline.day <= start:
                break
        if baseline and baseline.commit and (age := (snapshot.today - max(baseline.day, start)).days) >= 7:
            for data in snapshot.history.read_versions([baseline.blob]):
                ages[path] = age
                if data != snapshot.tree.read_file(path):
                    old_contents[path] = data
    old_sizes = _measure_capped_files(snapshot.with_overlays(old_contents)) if old_contents else sizes
    # Where files share a cap, each one's part of it moves with the others, so the cap is no part of the match.
    old_usage = {key[:3]: size.used for key, size in old_sizes.items()}
    comparable_keys = [key for key in sizes if key[0] in ages and key[:3] in old_usage]
    return {key: (sizes[key].used - old_usage[key[:3]]) * 7 / ages[key[0]] for key in comparable_keys}


def _forecast_usage(size: Size, weekly_rate: float | None, today: date) -> tuple[str, date | None]:
    """Return the forecast as text, and the Monday of the week in which the cap is reached, if within a year."""
    if size.used >= size.cap:
        return "over its cap" if size.used > size.cap else "full", None
    if weekly_rate is None:
        return "too new to say when it will be full", None
    if weekly_rate <= 0:
        return "not growing", None
    if (week_count := (size.cap - size.used) / weekly_rate) > 52:
        return "over a year from full", None
    full_day = today + timedelta(week_count * 7)
    monday = full_day - timedelta(full_day.weekday())
    return f"full in the week of {monday} at this rate", monday


def report_budget_growth(scope: ReportScope) -> Iterator[ReportItem]:
    """Yield the caps that are half used or will be reached within a year, soonest first."""
    snapshot, sizes, dated_items = scope.snapshot, _measure_capped_files(scope.snapshot), []
    readable_sizes = {key: size for key, size in sizes.items() if snapshot.documents[key[0]].readable}
    rates = _compute_weekly_growth(snapshot, readable_sizes)
    for key, size in sizes.items():
        forecast, full_week = _forecast_usage(size, rates.get(key), snapshot.today)
        if not full_week and size.used < _MIN_REPORTED_USAGE * size.cap:
            continue
        path, section, *_ = key
        figures: dict[str, object] = {"used": size.used, "cap": size.cap, "unit": size.unit}
        figures |= {"per_week": round(rates.get(key, 0), 1), "full": full_week and str(full_week)}
        text = f"{path}{f' § {section}' if section else ''} has {size}: {forecast}."
        full_date = date.min if size.used >= size.cap else full_week or date.max
        dated_items.append((full_date, ReportItem("budget", text, ((path, 1),), figures=figures)))
    return (item for _, item in sorted(dated_items, key=lambda entry: entry[0]))
