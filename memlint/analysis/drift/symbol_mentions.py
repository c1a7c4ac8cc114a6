"""Finds the functions, classes, constants, tables, flags and variables that a text names."""

import re
from collections.abc import Iterable, Iterator

from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import iter_word_matches

# A plain word would match too much, so a name needs an inner underscore or capital, two dashes, or parentheses.
_SYMBOL = compile_lazy_pattern(
    r"(?a)(?<![\w/\\-])(?<!\w@)(?:--[a-z][a-z0-9-]{2,60}+|(?=\w*?(?:[a-z0-9][A-Z]|[A-Za-z0-9]_[A-Za-z0-9]|[A-Z]{2}[a-z]{2}|\w\(\)))"
    r"[A-Za-z_]\w{3,80}+)(?![\w/\\<{-]|\*(?!\*)|\.(?:[a-z]{1,4}|svelte|swift|astro|proto|prisma)\b(?!\())"
)
_SYMBOL_CUE = compile_lazy_pattern(r"[A-Z_(-](?:(?<=\w[A-Z_])|(?<=--)|(?<=\()\))")  # one is in each name
_BOLD_START = compile_lazy_pattern(r"\*\*(?=[\w-])")
_WORD = compile_lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PLACEHOLDER_WORDS = frozenset({"x", "xx", "xxx", "xyz", "foo", "bar", "my", "your", "something", "name", "example"})


def split_words(name: str) -> list[str]:
    return _WORD.findall(name)


def is_placeholder_name(name: str) -> bool:
    return not _PLACEHOLDER_WORDS.isdisjoint(word.lower() for word in split_words(name))


def iter_symbol_mentions(line: str) -> Iterator[tuple[str, int]]:
    """Return each name in `line`, with its column."""
    return ((match[0], match.start() + 1) for match in iter_word_matches(_SYMBOL, line, _SYMBOL_CUE))


def iter_marked_mentions(line: str) -> Iterator[tuple[str, int]]:
    """Yield each name in `line` that is in backticks or follows "**", with its column. No other text is scanned."""
    start = 0
    for index, part in enumerate(line.split("`")):
        end = start + len(part)
        matches: Iterable[re.Match[str] | None] = ()
        if index % 2 and _SYMBOL_CUE.search(part):
            matches = _SYMBOL.finditer(line, start, end)
        elif "**" in part:
            matches = (_SYMBOL.match(line, mark.end(), end) for mark in _BOLD_START.finditer(line, start, end))
        for match in filter(None, matches):
            yield match[0], match.start() + 1
        start = end + 1


def find_symbol_names(text: str) -> set[str]:
    # Most words are plain, and testing each distinct word once is several times faster than scanning the text.
    return set(_SYMBOL.findall(" ".join(filter(_SYMBOL_CUE.search, set(text.split())))))


def is_in_backticks(line: str, column: int) -> bool:
    return line.count("`", 0, column - 1) % 2 == 1
