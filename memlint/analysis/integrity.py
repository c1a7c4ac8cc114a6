"""Checks the dual write: each structured fact of a day has the same value in its JSON and in its journal."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from memlint.model.enums import Role
from memlint.model.records import Document, Fact
from memlint.parsing.facts import COUNTED_FIELDS
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot


class DayIntegrity(NamedTuple):
    day: date
    status: str
    journal: Document | None = None
    log: Document | None = None
    journal_only: tuple[Fact, ...] = ()
    structured_only: tuple[Fact, ...] = ()
    needs_input: tuple[Fact, ...] = ()
    differing: tuple[tuple[Fact, Fact], ...] = ()  # the journal's, and the log's


def _group_by_field(facts: Iterable[Fact]) -> dict[str, list[Fact]]:
    """Return all facts of each counted field, and the last fact of each other field."""
    groups: dict[str, list[Fact]] = defaultdict(list)
    for fact in facts:
        if fact.absence:
            continue
        if fact.field in COUNTED_FIELDS:
            groups[fact.field].append(fact)
        elif not fact.detail or fact.field not in groups:
            groups[fact.field] = [] if fact.value == "not reported" else [fact]
    return groups


def _find_unpaired_facts(longer: list[Fact], shorter: list[Fact]) -> list[Fact]:
    """Return the surplus facts of `longer`, preferring those whose time is not in `shorter`."""
    times = {fact.value for fact in shorter}
    return sorted(longer, key=lambda fact: (fact.value in times, -fact.line))[: len(longer) - len(shorter)]


def classify_day(day: date, today: date, journal: Document | None, log: Document | None) -> DayIntegrity:
    """Compare the facts in the `journal` and the `log` of `day`."""
    entries = journal.entries if journal else ()
    journal_fields = _group_by_field(fact for entry in entries for fact in entry.facts)
    log_fields = _group_by_field(log.facts if log else ())
    journal_only, structured_only, needs_input, differing = [], [], [], []
    for field in sorted({*journal_fields, *log_fields}):
        journal_facts, log_facts = journal_fields[field], log_fields[field]
        complete_facts = [fact for fact in journal_facts if fact.complete]
        if len(complete_facts) > len(log_facts):
            journal_only += _find_unpaired_facts(complete_facts, log_facts)
        elif len(log_facts) > len(journal_facts):
            structured_only += _find_unpaired_facts(log_facts, journal_facts)
        elif (
            journal_facts
            and log_facts
            and field not in COUNTED_FIELDS
            and journal_facts[0].value
            and log_facts[0].value not in ("", journal_facts[0].value)
        ):
            differing.append((journal_facts[0], log_facts[0]))
        incomplete_facts = [fact for fact in journal_facts if not fact.complete]
        needs_input += incomplete_facts[max(len(log_facts) - len(complete_facts), 0) :]
    has_absence = any(fact.absence for entry in entries for fact in entry.facts)
    has_facts = has_absence or any(journal_fields.values()) or any(log_fields.values())
    statuses = {
        "in_progress": day >= today,
        # Under Copilot and Cursor every prompt is unverified, so such a day is not known to be one of silence.
        "blackout": not has_facts and not any(entry.is_verbatim for entry in entries),
        "no_data": not has_facts,
        "mixed": differing or (journal_only and structured_only),
        "journal_only": journal_only,
        "structured_only": structured_only,
        "needs_input": needs_input,
        "matched": True,
    }
    status = next(name for name, applies in statuses.items() if applies)
    return DayIntegrity(
        day, status, journal, log, tuple(journal_only), tuple(structured_only), tuple(needs_input), tuple(differing)
    )


@memoized
def get_recorded_days(snapshot: Snapshot) -> list[DayIntegrity]:
    """Return the integrity of every day that has a journal or a log, for each root of the chart layout."""
    days: dict[tuple[date, str], dict[str, Document]] = defaultdict(dict)
    roots = sorted(snapshot.layout_roots.get("chart", []), key=len, reverse=True)
    for document in snapshot.iter_by_role(Role.JOURNAL, Role.DAILY):
        if document.day and (document.layout == "chart" or document.role == Role.DAILY):
            root = next((root for root in roots if document.path.startswith(f"{root}/")), "")
            days[document.day, root][document.role] = document
    return [
        classify_day(day, snapshot.today, documents.get(Role.JOURNAL), documents.get(Role.DAILY))
        for (day, _), documents in sorted(days.items())
    ]


def is_comparable(snapshot: Snapshot, day: DayIntegrity) -> bool:
    """Return False if a record of `day` is unreadable or archived, since it may hold the missing facts."""
    if not all(record.readable for record in (day.journal, day.log) if record):
        return False
    missing_name = f"{day.day}.json" if day.journal else f"{day.day}.md"
    return bool(day.journal and day.log) or missing_name not in _get_archived_names(snapshot)


@memoized
def _get_archived_names(snapshot: Snapshot) -> set[str]:
    return {
        document.path.rpartition("/")[2]
        for document in snapshot.iter_by_role(Role.ARCHIVE)
        if document.layout == "chart"
    }
