"""Selects, in one pass over a file, the candidate lines for each slower pattern."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, Implementation

from memlint.constants import secrets
from memlint.constants.keywords import get_name_indexes, get_phrases

type KeywordOffsets = dict[str, list[int]]

_INVISIBLE = [chr(code) for code in (*range(1, 9), 11, 12, 27, 0x200B, 0x202D, 0x202E, 0x2060, 0x2066, 0x2067, 0xFEFF)]
# Each pattern adds to the start-up time of a commit check, so "day" stands for the English names.
_WEEKDAYS = [name for name in get_name_indexes("weekdays") if not name.endswith("day")]
_SHORT_WEEKDAYS = [name for name in _WEEKDAYS if name.isascii() and 2 < len(name) < 6]
_LONG_WEEKDAYS = [name.removesuffix("-feira") for name in _WEEKDAYS if not name.isascii() or len(name) >= 6]
_TAG_CHARACTERS = b"\xf3\xa0"
_MIN_DFA_BYTES = 500_000  # a DFA searches twice as fast as an NFA, which repays its 5 ms of construction from here on

_KEYWORDS = {
    "secret": [
        *(keyword for token in secrets.TOKENS for keyword in token.keywords),
        *secrets.KEY_LABELS,
        *secrets.PASSWORD_LABELS,
        *secrets.PASSWORD_KEYWORDS,
        *(keyword for keywords, _ in secrets.PASSWORD_COMMANDS for keyword in keywords),
        "basic ",
        "@",
    ],
    "deadline": get_phrases("due", "expires"),
    "stamp": get_phrases("stamp"),
    "year": ["201", "202", "203"],
    "conflict": ["<<<<<<<", ">>>>>>>"],
    "elision": ["unchanged", "the same", "existing content", "previous content", "rest of", "omitted", "保持不变"],
    "garbled": ["\ufffd"],
    "mojibake": ["Ã", "Â", "â", "ðŸ", "Ð", "ä¸", "çš", "ã€", "ãƒ", "ã\x81", "ï¼", "ì\x9d", "Ø§", "Î±"],
    "tool_tag": ["</content", "</invoke", "</param", "</func", "</antml", "</write_", "</fi", "</tool_", "</new_str"],
    "truncation": ["showing lines", "more lines", "truncated", "output capped", "warning: memory.md"],
    "reply": [
        "sorry",
        "i apologi",
        "i can",
        "unable to",
        "t see a",
        "t see the",
        "as an ai",
        "api error",
        " is too lo",
    ],
    "record": ["candidate: "],
    "escape": ["\\n", "\\`\\`\\`"],
    "machine_link": ["](file:", "](<file:", "](\\", "](.\\", "](..\\", *(f"]({drive}:" for drive in "cdef")],
    "test_count": [" tests", " backend +"],
    "weekday": ["day", *_LONG_WEEKDAYS, *(name + end for name in _SHORT_WEEKDAYS for end in " ,)")],
    "invisible": _INVISIBLE,
    "supersede": ["supersede", "replaced by", "replaces"],
    "mechanism": ["mech."],
}


@cache
def _build_searcher(uses_dfa: bool) -> tuple[BytesAhoCorasick, list[str]]:
    # bytes.lower() folds only ASCII, so other scripts are listed in each case.
    pairs = {
        (variant.encode().lower(), kind)
        for kind, keywords in _KEYWORDS.items()
        for keyword in keywords
        for variant in (keyword, keyword.capitalize(), keyword.upper())
    }
    patterns, kinds = zip(*pairs, (_TAG_CHARACTERS, "invisible"), strict=True)
    implementation = Implementation.DFA if uses_dfa else Implementation.ContiguousNFA
    return BytesAhoCorasick(patterns, implementation=implementation), list(kinds)


_searched_byte_count = 0


def find_triggers(text: str) -> dict[str, list[int]]:
    """Return the numbers of the lines of `text` that contain a keyword, by kind of keyword."""
    global _searched_byte_count
    data = text.encode(errors="surrogatepass").lower()
    _searched_byte_count += len(data)
    searcher, kinds = _build_searcher(_searched_byte_count >= _MIN_DFA_BYTES)
    lines_by_kind: dict[str, list[int]] = {}
    line, offset = 1, 0
    # Matches come in the order of their ends, and none spans a line end.
    for pattern_index, _, end in searcher.find_matches_as_indexes(data, overlapping=True):
        line += data.count(b"\n", offset, end)
        offset = end
        lines = lines_by_kind.setdefault(kinds[pattern_index], [])
        if not lines or lines[-1] != line:
            lines.append(line)
    return lines_by_kind


@cache
def _build_secret_searcher() -> tuple[AhoCorasick, list[str]]:
    keywords = sorted(set(_KEYWORDS["secret"]))
    return AhoCorasick(keywords, implementation=Implementation.ContiguousNFA), keywords


def find_secret_keywords(folded_line: str) -> KeywordOffsets:
    """Return the offsets of each secret keyword in the lower-case `folded_line`."""
    searcher, keywords = _build_secret_searcher()
    offsets: KeywordOffsets = {}
    # The searcher refuses a lone surrogate, which a file name or a command-line argument may hold.
    text = folded_line if folded_line.isascii() else folded_line.encode(errors="replace").decode()
    for index, start, _ in searcher.find_matches_as_indexes(text, overlapping=True):
        offsets.setdefault(keywords[index], []).append(start)
    return offsets


def iter_keyword_matches(
    pattern: re.Pattern[str], line: str, offsets: KeywordOffsets, keywords: Iterable[str]
) -> Iterator[re.Match[str]]:
    """Yield what `pattern.finditer(line)` would, for a `pattern` whose matches all start with one of `keywords`."""
    end = 0
    for start in sorted(start for keyword in offsets.keys() & keywords for start in offsets[keyword]):
        if start >= end and (match := pattern.match(line, start)):
            end = match.end()
            yield match
