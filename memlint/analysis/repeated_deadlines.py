"""Recognizes one deadline that several files name, so that a list counts it once."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from memlint.analysis.deadlines import Deadline
from memlint.model.enums import Role

_WORD = re.compile(r"[^\W_]+")
_FILLER_WORDS = frozenset({"a", "an", "the", "to", "of", "is", "by", "on", "due", "deadline", "expires", "todo"})
# Beyond this many deadlines on one day, only identical wording is recognized.
_MAX_COMPARISONS = 100


class _Wording(NamedTuple):
    path: str
    item_id: str
    words: frozenset[str]


def _extract_wording(deadline: Deadline) -> _Wording:
    title = deadline.item.title.replace(deadline.marker.written.text, " ")
    words = frozenset(_WORD.findall(title.casefold())) - _FILLER_WORDS
    return _Wording(deadline.document.path, deadline.item.id.casefold(), words)


def _is_same_task(first: _Wording, second: _Wording) -> bool:
    if first.path == second.path:
        return False
    if first.item_id and second.item_id:
        return first.item_id == second.item_id and bool(first.words & second.words)
    if first.item_id in second.words or second.item_id in first.words:
        return True
    shorter, longer = sorted((first.words, second.words), key=len)
    return len(shorter) > 1 and shorter <= longer


def find_repeated_deadlines(deadlines: Iterable[Deadline]) -> list[Deadline]:
    """Return those of `deadlines` that repeat one in another file. A registry's entry counts as the original."""
    originals: dict[date, list[_Wording]] = defaultdict(list)
    paths_by_wording: dict[tuple[date, frozenset[str]], str] = {}
    repeated = []
    for deadline in sorted(deadlines, key=lambda deadline: deadline.document.role != Role.REGISTRY):
        if not (day := deadline.day):
            continue
        wording = _extract_wording(deadline)
        is_identical = wording.words and paths_by_wording.setdefault((day, wording.words), wording.path) != wording.path
        if is_identical or any(_is_same_task(other, wording) for other in originals[day][:_MAX_COMPARISONS]):
            repeated.append(deadline)
        else:
            originals[day].append(wording)
    return repeated
