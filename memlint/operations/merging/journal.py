"""Merges a day's journal, and checks that the merged entries give each logged field its merged value."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from memlint.editing.text_edits import BOM, detect_line_ending, split_lines
from memlint.model.records import Fact, JournalEntry
from memlint.operations.merging.daily import Repeats
from memlint.operations.merging.lines import MergeResult, select_changed
from memlint.operations.merging.markdown import merge_text
from memlint.operations.merging.matching import Histories, KeyFactory, Record
from memlint.operations.merging.requests import NO_REQUESTS, AppliedRequests
from memlint.operations.merging.splitting import split_markdown
from memlint.operations.merging.totals import MergedTotal, merge_totals
from memlint.parsing.encoding import normalize_text
from memlint.parsing.fact_values import format_value, parse_counted_entries
from memlint.parsing.facts import COUNTED_FIELDS, LINE, REMOVAL_PREFIX, normalize_value
from memlint.parsing.journal import read_entries
from memlint.parsing.secrets import mask_secrets
from memlint.util.errors import MemlintError


class _Reading(NamedTuple):
    """The current value of a field that has one value a day, and the time of the entry that set it."""

    value: str = ""
    time: str = ""


class _DayState(NamedTuple):
    readings: dict[str, _Reading]
    counted_entries: dict[str, Counter[str]]


def _read_entries(text: str) -> list[JournalEntry]:
    return read_entries("", normalize_text(text).split("\n"))[0]


def split_journal(text: str) -> list[Record]:
    lines, entries = split_lines(text), _read_entries(text)
    boundaries = [*(entry.line - 1 for entry in entries), len(lines)]
    records = [replace(record, sort_key="") for record in split_markdown(lines[: boundaries[0]])]
    key_factory, day_offset, previous_time = KeyFactory(), 0, ""
    for entry, end in zip(entries, boundaries[1:], strict=True):
        # `log --date` appends the next morning's time, so a time that goes back belongs to a later day.
        day_offset += entry.time < previous_time
        previous_time = entry.time
        # One blank line separates entries. Any others are the entry's own.
        has_separator = end < len(lines) and not lines[end - 1].strip()
        entry_text = "".join(lines[entry.line - 1 : end - has_separator])
        line_above = lines[entry.line - 2] if entry.line > 1 else ""
        records.append(
            Record(
                key=key_factory.create_key(None, entry_text),
                text=entry_text,
                kind="entry",
                sort_key=f"{day_offset:06} {entry.time}",
                separator="" if line_above.strip() else line_above,
            )
        )
    return records


def _describe_counted_entry(fact: Fact, line: str) -> str:
    """Return a form of `fact` that is equal for two spellings of one entry of the daily JSON."""
    match = LINE.match(line)
    with suppress(MemlintError):
        entries = parse_counted_entries(fact.field, match[2].strip()) if match else []
        return "; ".join(format_value(entry) for entry in entries if entry["time"] == fact.value)
    return match[2].strip() if match else line


def _replay_facts(text: str) -> _DayState:
    text = text.removeprefix(BOM)
    lines = normalize_text(text).split("\n")
    state = _DayState(defaultdict(_Reading), defaultdict(Counter))
    for entry in _read_entries(text):
        for fact in entry.facts:
            if fact.field not in COUNTED_FIELDS and not fact.detail:
                state.readings[fact.field] = _Reading(fact.value, entry.time)
            elif fact.field in COUNTED_FIELDS and fact.complete:
                state.counted_entries[fact.field][_describe_counted_entry(fact, lines[fact.line - 1])] += 1
    return state


def _compare_times(ours: _Reading, theirs: _Reading) -> int | None:
    if not ours.time or not theirs.time or ours.time == theirs.time:
        return None
    return 0 if ours.time > theirs.time else 1


def find_later_side(field: str, values: tuple[str, str], journals: tuple[str, str]) -> int | None:
    """Return 0 if our journal logged its value of `field` in a later minute, 1 if theirs did, and otherwise None.

    `values` are those of the daily JSON. One that its journal does not have was edited by hand at an unknown time.
    """
    readings = [_replay_facts(journal).readings[field] for journal in journals]
    if [reading.value for reading in readings] != [normalize_value(field, value) for value in values]:
        return None
    return _compare_times(*readings)


def _get_expected_value(base: _Reading, ours: _Reading, theirs: _Reading) -> str | None:
    if len({base.value, ours.value, theirs.value}) < 3:
        return select_changed(base.value, ours.value, theirs.value)
    later_side = _compare_times(ours, theirs)
    return None if later_side is None else (ours, theirs)[later_side].value


def _find_disputed_fields(
    base: _DayState, ours: _DayState, theirs: _DayState, merged: _DayState, repeats: Repeats
) -> Iterator[str]:
    """Yield each field whose value in `merged` is not the three-way merge of its values.

    git runs no driver on a daily JSON that is identical on both sides or changed on only one, so its journal is the
    only file in which such a disagreement can be reported.
    """
    for field in sorted({*ours.readings, *theirs.readings}):
        expected = _get_expected_value(*(state.readings[field] for state in (base, ours, theirs)))
        if merged.readings[field].value != expected:
            yield field
    for field in COUNTED_FIELDS:
        if merged.counted_entries[field] != _merge_entries(field, base, ours, theirs) + repeats.get(field, Counter()):
            yield field


def _append_facts(text: str, lines: list[str]) -> str:
    if not lines:
        return text
    header = f"### {_read_entries(text.removeprefix(BOM))[-1].time} | Dashboard"
    return text + "\n".join(["", header, *lines, ""]).replace("\n", detect_line_ending(text))


def _merge_entries(field: str, *states: _DayState) -> Counter[str]:
    """Return the three-way merge of the entries of `field`, in which an addition of both sides counts once."""
    old, ours, theirs = (state.counted_entries[field] for state in states)
    return old + ((ours - old) | (theirs - old)) - ((old - ours) | (old - theirs))


def _count_repeats(base: _DayState, ours: _DayState, theirs: _DayState, merged: _DayState) -> Repeats:
    repeats = {}
    for field in COUNTED_FIELDS:
        old, our_entries, their_entries = (state.counted_entries[field] for state in (base, ours, theirs))
        surplus = merged.counted_entries[field] - _merge_entries(field, base, ours, theirs)
        repeats[field] = surplus & (our_entries - old) & (their_entries - old)
    return repeats


def find_repeats(journals: tuple[str, str, str], histories: Histories) -> Repeats:
    """Return the equal facts that the sides of `journals` (base, ours, theirs) logged in different entries.

    One entry that both sides have, as after a squash merge or for one inbox request, is not a repeat.
    """
    result = merge_text(journals, histories, split_journal, NO_REQUESTS)
    return {} if result.conflicts else _count_repeats(*map(_replay_facts, (*journals, result.text)))


def _retract_repeats(text: str, repeats: Repeats) -> MergeResult:
    """Append a removal for each of `repeats`, which the daily JSON has once, and ask whether it happened twice."""
    facts = [(field, entry) for field, entries in repeats.items() for entry in entries.elements()]
    lines = [f"[{field}] {REMOVAL_PREFIX} {entry} (logged on both branches)" for field, entry in facts]
    messages = (
        f"both sides logged {field} {mask_secrets(entry)}, and it counts once. If it happened twice, log it again."
        for field, entry in facts
    )
    return MergeResult(_append_facts(text, lines), tuple(messages))


def _settle_totals(text: str, totals: dict[str, MergedTotal]) -> MergeResult:
    """Append each of `totals` that the journal `text` does not end with."""
    readings, lines, conflicts = _replay_facts(text).readings, [], []
    for field, total in totals.items():
        if readings[field].value == normalize_value(field, total.merged):
            continue
        if total.ours == total.theirs:  # git may run no driver on the daily JSON, so the total cannot be put there.
            conflicts.append(f"both sides added to {field}. Run memlint log {field} {total.merged} --replace.")
        else:
            lines.append(f"[{field}] {total.merged}")
    return MergeResult(_append_facts(text, lines), tuple(conflicts))


def merge_journal(
    base: str,
    ours: str,
    theirs: str,
    histories: Histories = ((), ()),
    requests: AppliedRequests = NO_REQUESTS,
    summed_fields: Iterable[str] = (),
    is_daily_merged: bool = False,
) -> MergeResult:
    """Merge three versions of a journal entry by entry, with additions in order of time.

    A disputed field gets no conflict markers: the journal is append-only, so it is settled by logging the field again.
    `is_daily_merged` says that the driver also merges the day's JSON, and so adds each repeated fact to it.
    """
    result = merge_text((base, ours, theirs), histories, split_journal, requests)
    if result.conflicts:
        return result
    states = _replay_facts(base), _replay_facts(ours), _replay_facts(theirs)
    repeats = _count_repeats(*states, _replay_facts(result.text))
    if not is_daily_merged:
        result, repeats = _retract_repeats(result.text, repeats), {}
    totals = dict(merge_totals(summed_fields, (base, ours, theirs)))
    text, total_conflicts = _settle_totals(result.text, totals)
    messages = (
        f"the sides disagree on {field}. Log the right value with memlint log --replace."
        for field in _find_disputed_fields(*states, _replay_facts(text), repeats)
        if field not in totals
    )
    return MergeResult(text, (*result.conflicts, *total_conflicts, *messages))
