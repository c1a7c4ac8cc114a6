"""Separates Markdown markup from the characters that belong to a title."""

import re

from memlint.parsing.encoding import compile_lazy_pattern

# CommonMark lets these open emphasis, but authors mean them literally: 2*3*4, __init__.py, *.md, src/*, **/tests.
# A pair around letters, as in wal**rus**, is emphasis.
LITERAL_DELIMITER = compile_lazy_pattern(
    r"(?<=[A-Za-z0-9])(?!\*\*(?:[A-Za-z]{2,}+\*\*(?!\d)|[A-Za-z]\*\*(?![\w(-])))\*++(?=[A-Za-z0-9])"
    r"|__[a-z][a-z0-9]*(?:_[a-z0-9]+)*__(?!\w)"
    r"|\*(?=\.[a-z])|(?<=/)\*++(?!\w)|\*++(?=/\*|/\w+/|/\w+\.)"
)
_LINK = compile_lazy_pattern(r"\[([^\[\]]{1,300})\]\([^()]{0,500}\)")
_CODE_SPAN = compile_lazy_pattern(r"`+([^`]*)`+")
_PAIRED_MARKUP = compile_lazy_pattern(r"(?<![A-Za-z0-9/])(\*\*|~~)(?=[^\s/]|/\w+\1)(.+?)(?<=\S)\1")
# The other delimiter of the pair was cut off with the item's id or state.
_UNPAIRED_MARKUP = compile_lazy_pattern(r"^\W*?(?:\*\*|~~)(?![a-z/])|(?<=[^\s/])(?:\*\*|~~)(?![A-Za-z0-9])")
_WRAPPING_EMPHASIS = compile_lazy_pattern(r"^([*_]{1,2})(?=[^\W_])(.+?)\1(?!\w)")
_LEADING_SEPARATOR = compile_lazy_pattern(r"^(?:[\s:：;,—–|·]|[-*_]+(?=\s))+")
_TRAILING_SEPARATORS = " :：;,—–-|·(["
# Private-use characters stand in for the delimiters inside code spans while markup is removed.
_PROTECT, _RESTORE = str.maketrans("*_~", "\uf8f0\uf8f1\uf8f2"), str.maketrans("\uf8f0\uf8f1\uf8f2", "*_~")


def extract_title(source: str) -> str:
    """Return `source` without links, bold, strike-through, backticks and the separators at either end."""
    text = _LINK.sub(r"\1", source[:2000]).replace(r"\|", "|")
    text = _CODE_SPAN.sub(lambda span: span[1].translate(_PROTECT), text)
    text = re.sub("✅\ufe0f?", "", text)
    for _ in ("outer", "nested"):
        text = _PAIRED_MARKUP.sub(r"\2", text)
    text = _UNPAIRED_MARKUP.sub(lambda match: match[0][:-2], text)
    text = _LEADING_SEPARATOR.sub("", " ".join(text.split()))
    if not LITERAL_DELIMITER.match(text):
        text = _WRAPPING_EMPHASIS.sub(r"\2", text)
    return text.rstrip(_TRAILING_SEPARATORS).translate(_RESTORE)
