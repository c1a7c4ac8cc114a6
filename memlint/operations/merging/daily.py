"""Merges a day's JSON."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from memlint.editing.json_edits import APPEND, remove_value, set_value
from memlint.editing.text_edits import BOM
from memlint.operations.merging.lines import MergeResult, mark_differences, normalize_format, restore_format
from memlint.operations.merging.matching import Histories, KeyFactory, Record, StructureConflictError
from memlint.operations.merging.records import merge_records
from memlint.operations.merging.totals import MergedTotal
from memlint.parsing.fact_values import format_value, parse_single_value
from memlint.parsing.json_reader import Pointer

# Given a field with our value and theirs, returns the index of the later value, or None if that is not certain.
type LaterValueFinder = Callable[[str, tuple[str, str]], int | None]
# For each counted field, the entries that the sides logged separately with equal values, by their journal text.
type Repeats = Mapping[str, Counter[str]]

_MISSING: Any = object()
_VALUE_KEYS = ("status", "done", "value")


def _serialize_value(value: Any) -> str:
    """Return a form to compare values in, since `True == 1` in Python."""
    return "" if value is _MISSING else json.dumps(value, sort_keys=True, ensure_ascii=False)


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) != len(pairs):
        raise ValueError("an object has a duplicate key")
    return members


def _parse_json(text: str) -> Any:
    return json.loads(text.removeprefix(BOM), object_pairs_hook=_reject_duplicate_keys) if text else _MISSING


def _get_fact_value(fact: Any) -> str:
    if isinstance(fact, dict):
        return next((str(fact[key]) for key in _VALUE_KEYS if key in fact), "")
    return "" if fact is _MISSING else str(fact)


def _has_value(fact: Any, value: float) -> bool:
    return isinstance(fact, dict) and fact.get("value") == value


def _create_records(entries: list[Any]) -> list[Record]:
    key_factory = KeyFactory()
    return [
        Record(key_factory.create_key(None, _serialize_value(entry)), json.dumps(entry, ensure_ascii=False))
        for entry in entries
    ]


def _find_earlier_records(history: Sequence[str], pointer: Pointer) -> Iterator[Record]:
    """Yield the entries of the array at `pointer` in each version in `history` that has one."""
    for text in history:
        with suppress(ValueError, LookupError, TypeError):
            value = _parse_json(text)
            for key in pointer:
                value = value[key]
            yield from _create_records(value)


class _ValueMerger:
    """Merges JSON values, and takes the side with index `preferred_side` (0 is ours) wherever they conflict."""

    def __init__(
        self,
        preferred_side: int,
        find_later_value: LaterValueFinder,
        histories: Histories,
        totals: Mapping[str, MergedTotal],
    ) -> None:
        self._histories, self._totals = histories, totals
        self._preferred_side, self._find_later_value = preferred_side, find_later_value
        self.conflicts: list[Pointer] = []

    def _record_conflict(self, pointer: Pointer, sides: tuple[Any, Any]) -> Any:
        self.conflicts.append(pointer)
        return sides[self._preferred_side]

    def _merge_objects(self, pointer: Pointer, *versions: dict[str, Any]) -> dict[str, Any]:
        members = (
            (key, self.merge_values((*pointer, key), *(version.get(key, _MISSING) for version in versions)))
            for key in versions[1] | versions[2]
        )
        return {key: value for key, value in members if value is not _MISSING}

    def _merge_arrays(self, pointer: Pointer, base: list[Any], ours: list[Any], theirs: list[Any]) -> Any:
        try:
            earlier_records = (_find_earlier_records(history, pointer) for history in self._histories)
            merged = merge_records(
                _create_records(base), _create_records(ours), _create_records(theirs), *earlier_records
            )
        except StructureConflictError:
            return self._record_conflict(pointer, (ours, theirs))
        texts = (self._record_conflict(pointer, conflict) if conflict else record.text for record, conflict in merged)
        return [json.loads(text) for text in texts if text]

    def merge_values(self, pointer: Pointer, base: Any, ours: Any, theirs: Any) -> Any:
        """Return the merged value at `pointer`, or `_MISSING` if it is deleted."""
        base_form, our_form, their_form = map(_serialize_value, (base, ours, theirs))
        if their_form in (base_form, our_form):
            return ours
        if our_form == base_form:
            return theirs
        is_fact = len(pointer) == 3 and pointer[0] == "log"
        values = _get_fact_value(ours), _get_fact_value(theirs)
        if is_fact and values[0] != values[1]:
            field = f"{pointer[1]}.{pointer[2]}"
            if (total := self._totals.get(field)) and _has_value(ours, total.ours) and _has_value(theirs, total.theirs):
                return ours | parse_single_value(field, total.merged)
            # A value and its scale, time or duration come from one side together.
            later_side = self._find_later_value(field, values)
            return self._record_conflict(pointer, (ours, theirs)) if later_side is None else (ours, theirs)[later_side]
        present = [value for value in (base, ours, theirs) if value is not _MISSING]
        is_deleted = ours is _MISSING or theirs is _MISSING
        if all(isinstance(value, dict) for value in present) and not (is_deleted and len(pointer) > 2):
            merged = self._merge_objects(
                pointer, *({} if value is _MISSING else value for value in (base, ours, theirs))
            )
        elif all(isinstance(value, list) for value in present):
            merged = self._merge_arrays(
                pointer, *([] if value is _MISSING else value for value in (base, ours, theirs))
            )
        else:
            return self._record_conflict(pointer, (ours, theirs))
        return _MISSING if is_deleted and not merged else merged


def _add_repeats(daily: Any, repeats: Repeats) -> Any:
    """Return `daily` with a second entry for each of `repeats`, which the merge of its arrays has kept once."""
    for field, descriptions in repeats.items():
        for description in descriptions.elements():
            with suppress(LookupError, TypeError):  # `integrity` reports a fact that the JSON lacks.
                entries = daily["log"][field]
                candidates = [entry for entry in entries if format_value(entry) == description]
                # An entry that was written by hand may be worded differently from its journal line.
                candidates = candidates or [entry for entry in entries if entry["time"] in description]
                daily = daily | {"log": daily["log"] | {field: [*entries, candidates[-1]]}}
    return daily


def _find_edits(pointer: Pointer, old: Any, new: Any) -> Iterator[tuple[Pointer, Any]]:
    """Yield the smallest edits that turn `old` into `new`, so that the other bytes are kept."""
    if _serialize_value(old) == _serialize_value(new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new | old:
            yield from _find_edits((*pointer, key), old.get(key, _MISSING), new.get(key, _MISSING))
    elif isinstance(old, list) and isinstance(new, list) and _serialize_value(new[: len(old)]) == _serialize_value(old):
        yield from (((*pointer, APPEND), entry) for entry in new[len(old) :])
    else:
        yield pointer, new


def _apply_value(text: str, value: Any) -> str:
    for pointer, member in _find_edits((), _parse_json(text), value):
        text = remove_value(text, pointer) if member is _MISSING else set_value(text, pointer, member)
    return text


def merge_daily(
    base: str,
    ours: str,
    theirs: str,
    find_later_value: LaterValueFinder,
    histories: Histories = ((), ()),
    totals: Mapping[str, MergedTotal] = {},
    repeats: Repeats | None = None,
) -> MergeResult:
    """Merge three versions of a day's JSON. Either side of a conflict is valid JSON with all other changes applied.

    Raises ValueError if `ours` or `theirs` is not a JSON object, or if a version is invalid JSON.
    """
    values = [_parse_json(text) for text in (base, ours, theirs)]
    if not all(isinstance(value, dict) for value in values[1:]):
        raise ValueError("the top level is not an object")
    mergers = [_ValueMerger(side, find_later_value, histories, totals) for side in (0, 1)]
    our_text, their_text = (
        _apply_value(normalize_format(ours), _add_repeats(merger.merge_values((), *values), repeats or {}))
        for merger in mergers
    )
    fields = dict.fromkeys(".".join(map(str, pointer)) for pointer in mergers[0].conflicts)
    return MergeResult(
        restore_format(mark_differences(our_text, their_text), (base, ours, theirs)),
        tuple(f"both sides changed {name}. Keep one value, and log it with memlint log --replace." for name in fields),
    )
