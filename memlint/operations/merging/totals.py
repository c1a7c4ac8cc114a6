"""Merges a metric that is a daily sum. Each side's additions count, and one entry that both have counts once."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from memlint.operations.fact_edits import ADDITION_REMARK, REQUEST_REMARK, format_total
from memlint.parsing.encoding import normalize_text
from memlint.parsing.fact_values import parse_single_value
from memlint.parsing.journal import read_entries
from memlint.util.errors import MemlintError


class MergedTotal(NamedTuple):
    ours: float
    theirs: float
    merged: str


class _Change(NamedTuple):
    time: str
    amount: float
    is_replacement: bool
    request_remarks: tuple[str, ...]


def _read_changes(field: str, journal: str) -> tuple[Counter[_Change], float]:
    """Return the changes to the total of `field` in `journal`, and the last total."""
    lines = normalize_text(journal).split("\n")
    remark_pattern = re.compile(re.escape(ADDITION_REMARK.format(field=field)) + "(.+)")
    changes: Counter[_Change] = Counter()
    total = 0.0
    for entry in read_entries("", lines)[0]:
        for fact in (fact for fact in entry.facts if fact.field == field and not fact.detail):
            previous_total, total = total, float(fact.value)
            body = lines[entry.line : entry.end_line]
            remark = remark_pattern.search("\n".join(body))
            amount = parse_single_value(field, remark[1])["value"] if remark else round(total - previous_total, 9)
            request_remarks = tuple(line for line in body if line.startswith(REQUEST_REMARK))
            changes[_Change(entry.time, amount, bool(changes) and not remark, request_remarks)] += 1
    return changes, total


def _merge_total(field: str, journals: Iterable[str]) -> MergedTotal | None:
    versions = (_read_changes(field, journal) for journal in journals)
    (old_changes, base), (our_changes, ours), (their_changes, theirs) = versions
    exclusive_changes = (our_changes - their_changes - old_changes, their_changes - our_changes - old_changes)
    has_two_replacements = all(any(change.is_replacement for change in side) for side in exclusive_changes)
    if base in (ours, theirs) or not our_changes or not their_changes or has_two_replacements:
        return None
    shared_amount = sum(change.amount for change in ((our_changes & their_changes) - old_changes).elements())
    return MergedTotal(ours, theirs, format_total(ours + theirs - base - shared_amount))


def merge_totals(fields: Iterable[str], journals: tuple[str, str, str]) -> Iterator[tuple[str, MergedTotal]]:
    """Yield each of `fields` that both sides of `journals` (base, ours, theirs) changed, with its merged total."""
    for field in fields:
        with suppress(ValueError, TypeError, MemlintError):  # A value that is no number merges like any other.
            if total := _merge_total(field, journals):
                yield field, total
