"""A search of a whole text selects the lines that a search of each line would."""

import re

from hypothesis import given
from hypothesis import strategies as st

from memlint.parsing.line_search import KeywordSearch, iter_matching_lines, iter_word_matches

TEXTS = st.lists(st.sampled_from(["\n", "\n", "no", "No", " ", "ci", "é", "依存", "\udc80", "1", "."])).map("".join)


@given(TEXTS, st.sampled_from([r"\d\.\d", r"no\b", r"é+"]).map(re.compile))
def test_matching_lines(text, pattern):
    expected = [(number, line) for number, line in enumerate(text.split("\n"), 1) if pattern.search(line)]
    assert list(iter_matching_lines(pattern, text)) == expected


def test_match_may_start_with_the_previous_line_end():
    assert list(iter_matching_lines(re.compile(r"\nmake"), "a\nmake\nmake b\n")) == [(2, "make"), (3, "make b")]


@given(TEXTS)
def test_keyword_lines(text):
    expected = [(number, line) for number, line in enumerate(text.split("\n"), 1) if re.search("(?i)no ci|依存", line)]
    assert KeywordSearch(["No CI", "依存"]).find_lines(text) == expected


@given(TEXTS)
def test_word_matches(text):
    pattern, cue = re.compile(r"(?<!\w)\w*\.\w+"), re.compile(r"\.\w")
    expected = [match.span() for match in pattern.finditer(text)]
    assert [match.span() for match in iter_word_matches(pattern, text, cue)] == expected
