"""Identifies each record across the three versions of a file."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memlint.parsing.secrets import find_secrets, mask_secrets

MAX_COMPARISONS = 250_000  # records changed on both sides, times the records added on one
_EDIT_SIMILARITY = 0.75  # from this share of retained words, a record is certainly an edit of the base record
_RELATED_SIMILARITY = 0.5  # from this share it may be one, so a deletion on the other side is a conflict

type Key = Hashable
type Histories = tuple[Sequence[str], Sequence[str]]  # the earlier texts of a file on our side, and on theirs


class StructureConflictError(Exception):
    """The sides disagree on order or nesting, so the conflict is not confined to one record."""


@dataclass(frozen=True, slots=True)
class Record:
    """The unit of a merge: an entry, an item with its sub-bullets, a paragraph, or a heading that contains others."""

    key: Key
    text: str
    parent: Key = None
    kind: str = ""
    level: int = 0  # siblings are in descending order of level, or one would be parsed as the child of another
    is_container: bool = False
    sort_key: str = ""  # a date or time, which orders the additions of one side among those of the other
    item_id: str = ""
    separator: str = ""  # the blank lines before it


class KeyFactory:
    """Creates keys that are equal across versions for equal text under an equal parent."""

    def __init__(self) -> None:
        self._occurrences: Counter[Key] = Counter()

    def create_key(self, parent: Key, text: str) -> Key:
        """Return the key of the next record that has `text` under `parent`."""
        content = (parent, text.replace("\r\n", "\n").rstrip())
        self._occurrences[content] += 1
        return *content, self._occurrences[content]


type Version = dict[Key, Record]


class Successor(NamedTuple):
    """The record that replaced a base record on one side."""

    record: Record
    is_certain: bool


def _count_words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", re.sub(r"\d{4}-\d\d-\d\d", "", text).casefold()))


def find_redacted_additions(base: Version, side: Version, other_side: Version) -> Iterable[Record]:
    """Yield each addition of `side` that has a secret, and that `other_side` added with most of its other words."""
    other_additions = [record for key, record in other_side.items() if key not in base and key not in side]
    for key, record in side.items():
        if key in base or key in other_side or not any(find_secrets(record.text)):
            continue
        words = _count_words(record.text) & _count_words(mask_secrets(record.text))
        if any(
            (words & _count_words(other.text)).total() >= _EDIT_SIMILARITY * words.total() for other in other_additions
        ):
            yield record


def _find_anchors(version: Version, shared_keys: set[Key]) -> dict[Key, Key]:
    """Map each key of `version` to the nearest preceding key in `shared_keys`."""
    anchors: dict[Key, Key] = {}
    anchor: Key = None
    for key in version:
        anchors[key] = anchor
        if key in shared_keys:
            anchor = key
    return anchors


class SuccessorFinder:
    """Finds what one side made of the base records that it no longer has verbatim."""

    def __init__(self, base: Version, side: Version, other_side: Version) -> None:
        shared_keys = base.keys() & side.keys()
        self._base_anchors, self._side_anchors = _find_anchors(base, shared_keys), _find_anchors(side, shared_keys)
        self._additions = [record for key, record in side.items() if key not in base and key not in other_side]

    def is_replaced(self, container: Record) -> bool:
        """Return whether the side added a container of the same level at the position of `container`."""
        return any(
            record.is_container and record.level == container.level and self._is_at_position(record, container)
            for record in self._additions
        )

    def _is_at_position(self, record: Record, original: Record) -> bool:
        return self._side_anchors[record.key] == self._base_anchors[original.key]

    def _score_candidates(self, originals: list[Record]) -> Iterable[tuple[float, Record, Record]]:
        candidates = [(record, _count_words(record.text)) for record in self._additions if not record.is_container]
        if len(originals) * len(candidates) > MAX_COMPARISONS:
            raise StructureConflictError(f"both sides rewrote or deleted {len(originals):,} records")
        for original in originals:
            words = _count_words(original.text.replace(original.item_id, "", 1))
            for record, candidate_words in candidates:
                similarity = (words & candidate_words).total() / max(words.total(), 1)
                has_same_id = bool(original.item_id) and record.item_id == original.item_id
                if original.item_id and not has_same_id and similarity < 1:
                    similarity = min(similarity, _RELATED_SIMILARITY)
                if has_same_id or similarity >= _RELATED_SIMILARITY or self._is_at_position(record, original):
                    yield similarity + 0.01 * has_same_id, original, record

    def find_successors(self, originals: list[Record]) -> dict[Key, Successor]:
        """Pair `originals` with added records, the most similar first. An original with no pair was deleted."""
        scored = sorted(self._score_candidates(originals), key=lambda entry: -entry[0])
        tie_counts = Counter((score, record.key) for score, *pair in scored for record in pair)
        successors: dict[Key, Successor] = {}
        paired_keys: set[Key] = set()
        for score, original, record in scored:
            if original.key in successors or record.key in paired_keys:
                continue
            is_unique = tie_counts[score, original.key] == tie_counts[score, record.key] == 1
            successors[original.key] = Successor(record, is_unique and score >= _EDIT_SIMILARITY)
            paired_keys.add(record.key)
        return successors
