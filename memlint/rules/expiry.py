"""Rules for deadlines, expiry and staleness."""

import posixpath
from collections.abc import Iterator
from datetime import timedelta

from memlint.analysis import deadlines, freshness
from memlint.analysis.brief import build_brief, get_brief_expiry, iter_briefs
from memlint.analysis.brief_layout import get_caps
from memlint.analysis.move_visibility import find_visibility_changes
from memlint.analysis.visibility import show_all
from memlint.engine.parser_rules import get_parser_violations
from memlint.engine.registry import RuleFlag, Scope, rule
from memlint.model.enums import ItemShape, MarkerKind, Role, Severity
from memlint.model.records import Document, Fix, Item, Mechanism, Protocol, Violation
from memlint.parsing.dates import RELATIVE_PROBLEM, find_iso_date, make_date
from memlint.util.formatting import format_count, quote_text
from memlint.workspace.queries import document_query
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.tags import get_field_tag

_MIN_CONFIDENCE = 0.95
_MAX_FUTURE_DAYS = 300
_MIN_IMPORT_FILE_COUNT = 10


def _suggest_loop_commands(document: Document, item: Item) -> str:
    if document.role != Role.REGISTRY:
        return ""
    name = item.id if item.id.replace("-", "").isalnum() else "ID"
    return f" Run memlint loop resolve {name}, or memlint loop defer {name} --due DATE."


@rule(
    "deadman-overdue",
    family="time",
    severity=Severity.ERROR,
    flags=RuleFlag.QUOTES_OWN_LINE | RuleFlag.SURVIVES_REWORDING | RuleFlag.DEADLINE | RuleFlag.REPORTED_SEPARATELY,
)
def check_deadman_overdue(snapshot: Snapshot) -> Iterator[Violation]:
    """An open item is past its due date."""
    for deadline in deadlines.get_overdue_deadlines(snapshot):
        document, item, marker, day = deadline.document, deadline.item, deadline.marker, deadline.day
        delay = format_count((snapshot.today - (day or snapshot.today)).days, "day")
        message = (
            f"{item.mention} {'expired' if marker.kind == MarkerKind.EXPIRES else 'was due'} on {day}, {delay} ago."
        )
        help_text = "Close it as resolved, rejected or expired, or give it a new date."
        help_text += _suggest_loop_commands(document, item)
        if item.shape == ItemShape.PROSE:
            help_text = "Do it and say so, give it a new date, or remove the date if it no longer binds."
        is_certain = document.role in (Role.REGISTRY, Role.HOT, Role.STATE) and deadline.problem != RELATIVE_PROBLEM
        severity = None if is_certain else Severity.WARNING
        yield Violation(
            document.path, marker.line, marker.column, message, help_text, f"{item.id} {day}", severity
        ).with_range(marker.range)


def _build_expiry_fix(snapshot: Snapshot, deadline: deadlines.Deadline) -> Fix:
    from memlint.editing.open_loops import build_closing_fix

    return build_closing_fix(snapshot, deadline.document, deadline.item, f"expired {deadline.day}")


@rule(
    "item-expired",
    family="time",
    severity=Severity.ERROR,
    flags=RuleFlag.QUOTES_OWN_LINE | RuleFlag.SURVIVES_REWORDING | RuleFlag.DEADLINE | RuleFlag.REPORTED_SEPARATELY,
)
def check_item_expired(snapshot: Snapshot) -> Iterator[Violation]:
    """An item is open past its expiry, or has had no date and no change for 90 days."""
    for deadline in deadlines.get_deadlines(snapshot):
        document, item, marker, day = deadline.document, deadline.item, deadline.marker, deadline.day
        if deadline.closes and day and day < snapshot.today and deadline.problem != RELATIVE_PROBLEM:
            message = f"{item.mention} expired on {day}, and is still open."
            help_text = "Close it with memlint loop expire, or give it a new date."
            fix = None if deadline.problem else _build_expiry_fix(snapshot, deadline)
            yield Violation(
                document.path, marker.line, marker.column, message, help_text, f"{item.id} {day}", fix=fix
            ).with_range(marker.range)
    for document, item, since in deadlines.find_idle_items(snapshot):
        message = f"{item.mention} has no date, and has not changed since {since} or before."
        help_text = "Give it a due date, or close it as resolved, rejected or expired."
        help_text += _suggest_loop_commands(document, item)
        yield Violation(document.path, item.line, 1, message, help_text, item.label, Severity.WARNING)


@rule("card-expired", family="time", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE)
def check_card_expired(snapshot: Snapshot) -> Iterator[Violation]:
    """A card is over 30 days old or past its expiry, and not archived."""
    expiry_dates = {
        card.path: expiry_date
        for card in snapshot.iter_by_role(Role.CARD)
        # [roles] can declare an archived file a card, which would then be archived again and again.
        if (expiry_date := freshness.get_card_expiry(snapshot, card))
        and expiry_date < snapshot.today
        and "/archive/" not in f"/{card.path}"
    }
    if not expiry_dates:
        return
    moves = {
        path: posixpath.join(posixpath.dirname(path), "archive", posixpath.basename(path)) for path in expiry_dates
    }
    possible_moves = {
        path: destination
        for path, destination in moves.items()
        if destination not in snapshot.tree.files and snapshot.tree.resolve_symlinks(destination) == destination
    }
    unsafe_paths = find_visibility_changes(snapshot, possible_moves)
    for path, destination in moves.items():
        help_text = f"Capture what still holds, and move it to {posixpath.dirname(destination)}/."
        if path in unsafe_paths:
            help_text += " First make the ignore, attribute and exclude patterns treat both paths alike."
        fix = Fix(destination=destination) if path in possible_moves and path not in unsafe_paths else None
        yield Violation(path, 1, 1, f"This card expired on {expiry_dates[path]}.", help_text, fix=fix)


@rule("page-stale", family="time", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE)
def check_page_stale(snapshot: Snapshot) -> Iterator[Violation]:
    """A hot file is over 21 days old, or work has left an always-loaded index behind."""
    from memlint.analysis.staleness import find_stale_indexes, find_stale_pages, find_stale_progress_pages

    for page, updated, line, severity in (*find_stale_pages(snapshot), *find_stale_progress_pages(snapshot)):
        date_source = "is stamped" if page.last_updated else "last changed on"
        age_days = (snapshot.today - updated).days
        message = f"Agents read this page as current, but it {date_source} {updated}, {age_days} days ago."
        help_text = 'Bring it up to date, with a "Last updated" line, or archive it.'
        yield Violation(page.path, line, 1, message, help_text, severity=severity)
    for index, updated, line, _ in find_stale_indexes(snapshot):
        message = f"Agents load this index at every start, but work has gone on since it last changed, on {updated}."
        yield Violation(index.path, line, 1, message, "Check it and its notes against the code, and update them.")


@rule(
    "stamp-behind",
    family="time",
    severity=Severity.WARNING,
    scope=Scope.DOCUMENT,
    tags=(get_field_tag("last_updated"),),
    flags=RuleFlag.QUOTES_OWN_LINE,
)
def check_stamp_behind(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """A file changed over 7 days after its own "last updated" stamp."""
    grace_period = timedelta(snapshot.config.windows["stamp"])
    if not document.last_updated or document.last_updated[0] >= snapshot.today - grace_period:
        return
    stamp, line = document.last_updated
    if edit_date := freshness.find_rewording_date(snapshot, document, stamp + grace_period):
        severity = Severity.INFO if document.role == Role.NOTE else None
        message = f"The stamp says {stamp}, but the file changed on {edit_date}."
        yield Violation(document.path, line, 1, message, "Check the page, and update the stamp.", severity=severity)


@rule(
    "review-due", family="time", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE | RuleFlag.REPORTED_AS_REASON
)
def check_review_due(snapshot: Snapshot) -> Iterator[Violation]:
    """A rule or mechanism was last reviewed over 6 months ago."""
    cutoff = snapshot.today - timedelta(snapshot.config.windows["review"])
    records: list[tuple[str, Protocol | Mechanism, tuple[int, int]]]
    records = [
        (f"The rule {quote_text(record.rule)}", record, record.get_position("last_reviewed"))
        for record in snapshot.protocols
    ]
    records += [(name, record, (record.line, 1)) for name, record in snapshot.mechanisms.items()]
    help_text = "Check it against its sources, and set last_reviewed to today."
    for name, record, position in records:
        if record.reviewed and record.reviewed < cutoff:
            yield Violation(record.path, *position, f"{name} was last reviewed on {record.reviewed}.", help_text, name)
        elif record.confidence is not None and record.confidence < _MIN_CONFIDENCE:
            message = f"{name} has a confidence of {record.confidence}, which nominates it for review."
            yield Violation(record.path, *position, message, help_text, name, Severity.INFO)


@rule("brief-outdated", family="time", severity=Severity.WARNING, flags=RuleFlag.DEFERRED)
def check_brief_outdated(snapshot: Snapshot) -> Iterator[Violation]:
    """A generated brief no longer matches its sources."""
    for document, build_date in iter_briefs(snapshot):
        text, caps = snapshot.read_text(document.path), get_caps(snapshot.config, document.path)
        if build_date is None or text.split() != build_brief(snapshot, build_date, caps, show_all).split():
            problem = "no longer matches the loops, captures and cards that it was built from"
        elif (expiry_date := get_brief_expiry(snapshot, build_date)) < snapshot.today:
            problem = f"was built on {build_date}, and is not to be trusted after {expiry_date}"
        else:
            continue
        fix = Fix(rewrite=build_brief(snapshot, snapshot.today, caps, show_all))
        yield Violation(document.path, 1, 1, f"This brief {problem}.", "Run memlint brief.", fix=fix)


@document_query("yearless-weekdays", Violation, get_field_tag("weekday_dates"))
def _check_yearless_weekdays(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    for marker, problem in deadlines.iter_weekday_problems(snapshot, document):
        message, help_text = f'"{marker.written.text}" {problem}.', "Correct the weekday or the date, and add the year."
        yield Violation(document.path, marker.line, marker.column, message, help_text, marker.written.text).with_range(
            marker.range
        )


@rule("date-unclear", family="time", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE | RuleFlag.BLOCKS_WRITES)
def check_date_unclear(snapshot: Snapshot) -> Iterator[Violation]:
    """A deadline is impossible or ambiguous, a weekday contradicts its date, or a file name has the wrong year."""
    deadline_locations = {
        (deadline.document.path, deadline.marker.line) for deadline in deadlines.get_deadlines(snapshot)
    }
    weekday_violations = get_parser_violations(snapshot)["date-unclear"] + [
        violation
        for violation in snapshot.evaluate_query(_check_yearless_weekdays)
        if (violation.path, violation.line) not in deadline_locations
    ]
    yield from weekday_violations
    reported_locations = {(violation.path, violation.line) for violation in weekday_violations}
    for deadline in deadlines.get_deadlines(snapshot):
        document, marker, problem = deadline.document, deadline.marker, deadline.problem
        # Outside a registry, a relative date that git has resolved is left to deadman-overdue.
        if problem == RELATIVE_PROBLEM and deadline.day and document.role != Role.REGISTRY:
            continue
        if problem and (document.path, marker.line) not in reported_locations:
            message, help_text = f'"{marker.written.text}" {problem}.', "Write the date as YYYY-MM-DD."
            yield Violation(
                document.path, marker.line, marker.column, message, help_text, marker.written.text
            ).with_range(marker.range)
    yield from _find_wrong_years(snapshot)
    for log in snapshot.iter_by_role(Role.CAPTURES):
        # A day or two ahead may be another time zone, and --today may look back.
        for capture in log.captures:
            if (capture.day - snapshot.today).days > _MAX_FUTURE_DAYS:
                message = f"This capture is from the future: {capture.day}."
                yield Violation(log.path, capture.line, 1, message, "Correct the year.", str(capture.day))


def _find_wrong_years(snapshot: Snapshot) -> Iterator[Violation]:
    """Yield a violation for each record that was added a whole year away from the date in its name."""
    for document in snapshot.iter_by_role(Role.JOURNAL, Role.DAILY, Role.CARD, Role.DEBRIEF, Role.DECISION):
        name_date = find_iso_date(document.path.rpartition("/")[2])
        changes = list(snapshot.history.iter_file_changes(document.path)) if name_date else []
        if not name_date or not changes:
            continue
        addition = changes[-1]
        if addition.status != "A" or addition.day.year == name_date.year:
            continue
        years = (addition.day.year - 1, addition.day.year) if name_date.month == 12 else (addition.day.year,)
        for year in years:
            day = make_date(year, name_date.month, name_date.day)
            if not day or day == name_date or not 0 <= (addition.day - day).days <= 2:
                continue
            # An import of old records adds many at once, some of them exactly a year old.
            if snapshot.history.count_files_added_with(addition) < _MIN_IMPORT_FILE_COUNT:
                message = f"The name says {name_date}, but the file was written on {addition.day}."
                yield Violation(document.path, 1, 1, message, f"Rename it to {day}, if that is the day it is about.")
