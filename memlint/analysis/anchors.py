"""Converts headings to anchors."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_SLUG_CATEGORIES = frozenset({"Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc", "Me", "Nd", "Nl", "Pc"})


@lru_cache(maxsize=4096)
def slugify_heading(heading: str) -> str:
    """Return GitHub's anchor for `heading`."""
    if heading.isascii():
        return re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
    characters = (c for c in heading.strip().lower() if c in " -" or unicodedata.category(c) in _SLUG_CATEGORIES)
    return "".join(characters).replace(" ", "-")


def slugify_headings(headings: Iterable[str]) -> list[str]:
    """Return GitHub's anchors for the `headings` of one file. A duplicate gets the next unused numeric suffix."""
    repeat_counts: dict[str, int] = {}
    for heading in headings:
        base = unique = slugify_heading(heading)
        while unique in repeat_counts:
            repeat_counts[base] += 1
            unique = f"{base}-{repeat_counts[base]}"
        repeat_counts[unique] = 0
    return list(repeat_counts)


@lru_cache(maxsize=4096)
def normalize_anchor(anchor: str) -> str:
    """Return the letters and digits of `anchor`, since renderers disagree on punctuation and accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", anchor).casefold()))
