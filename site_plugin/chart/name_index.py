"""File names, indexed so that other spellings and near misses of them are found."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_NUMBER = re.compile(r"\d+")
# Links often omit the type or date that starts a file name.
_PREFIX = re.compile(r"^(?:user|feedback|project|reference|\d{4} \d\d \d\d) (?=\D)")
# Many directories have a file of such a name, so the name alone identifies none.
_GENERIC_NAMES = frozenset({"", "readme", "index", "skill", "changelog", "license"})
_MIN_TYPO_LENGTH = 5
_MIN_TWO_TYPOS_LENGTH = 10


@lru_cache(maxsize=1024)  # One lookup normalizes its name for several indexes.
def normalize_name(name: str) -> str:
    """Return the words of `name`, without letter case, accents or `.md`."""
    folded = _ACCENT.sub("", unicodedata.normalize("NFKD", name).casefold())
    return " ".join(_WORD.findall(folded.removesuffix(".md")))


class NameIndex:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = set(map(normalize_name, names)) - _GENERIC_NAMES
        # Names with different numbers, such as two dates, are not misspellings of each other.
        self._names_by_numbers: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in self._names | {_PREFIX.sub("", name) for name in self._names}:
            self._names_by_numbers[tuple(_NUMBER.findall(name))].append(name)

    def __contains__(self, name: str) -> bool:
        return normalize_name(name) in self._names

    def get_typo_count(self, name: str) -> int | None:
        """Return the edit distance from `name` to the nearest indexed name, or None if none is near."""
        name = normalize_name(name)
        max_distance = sum(len(name) >= length for length in (_MIN_TYPO_LENGTH, _MIN_TWO_TYPOS_LENGTH))
        candidates = self._names_by_numbers.get(tuple(_NUMBER.findall(name)), [])
        nearest = process.extractOne(name, candidates, scorer=OSA.distance, score_cutoff=max_distance)
        return int(nearest[1]) if nearest else None
