"""Finds the few lines and words that a slow pattern must see. One search of a text is faster than one for each line."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ahocorasick_rs import BytesAhoCorasick, Implementation


def iter_matching_lines(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    """Yield each line in which a match of `pattern` starts, with its number. A line end starts the next line."""
    number, counted_offset, search_offset = 1, 0, 0
    while match := pattern.search(text, search_offset):
        start, end = text.rfind("\n", 0, match.start() + 1) + 1, text.find("\n", match.start() + 1)
        number += text.count("\n", counted_offset, start)
        counted_offset, search_offset = start, end if end >= 0 else len(text)
        yield number, text[start:search_offset]


def iter_word_matches(pattern: re.Pattern[str], line: str, cue: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """Yield the matches of `pattern` in the words of `line` that have a match of `cue`. Neither may match a space.

    If `cue` starts with a character class, this is several times faster than scanning `line` for `pattern`.
    """
    end = 0
    while cue_match := cue.search(line, end):
        start, end = line.rfind(" ", 0, cue_match.start()) + 1, line.find(" ", cue_match.start())
        end = end if end >= 0 else len(line)
        yield from pattern.finditer(line, start, end)


class KeywordSearch:
    """Finds any of `keywords`, which have no line end, and ignores the case of ASCII letters."""

    def __init__(self, keywords: Iterable[str]) -> None:
        self._keywords = keywords

    @cached_property
    def _searcher(self) -> BytesAhoCorasick:
        patterns = [keyword.encode().lower() for keyword in self._keywords]
        return BytesAhoCorasick(patterns, implementation=Implementation.DFA)

    def find_lines(self, text: str) -> list[tuple[int, str]]:
        """Return each line of `text` that has a keyword, with its number."""
        data = text.encode(errors="surrogatepass").lower()
        line_indexes: dict[int, None] = {}
        line_index = offset = 0
        for _, start, _ in self._searcher.find_matches_as_indexes(data):
            line_index += data.count(b"\n", offset, start)
            line_indexes[line_index], offset = None, start
        lines = text.split("\n") if line_indexes else []
        return [(index + 1, lines[index]) for index in line_indexes]
