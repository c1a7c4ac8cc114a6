"""Compares texts by their words, so that layout and the targets of links make no difference."""

import re
from collections import Counter

from memlint.parsing.secrets import MASK

_TARGET = re.compile(r"\]\([^()\s]*\)|\]\(<[^<>]*>\)|^ *\[[^\]]+\]: \S+$|`[\w.-]*/[\w./-]*`", re.MULTILINE)
_WIKILINK = re.compile(r"\[\[[^\[\]|]*(?:\|([^\[\]]*))?\]\]")
_WORD = re.compile(rf"[^\W_]+|{MASK}+|[<>≤≥=+%$€£](?= ?\d)|(?<![\w-])-(?=\d)")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)|%%.*?%%|(`[^`\n]+`)")


def strip_comments(text: str) -> str:
    """Return `text` without HTML and Obsidian comments. A comment marker in inline code is text."""
    return _COMMENT.sub(lambda match: match[1] or "", text)


def normalize_words(text: str) -> str:
    return " ".join(_WORD.findall(_TARGET.sub(" ", text)))


def strip_link_names(text: str) -> str:
    """Return the words of `text` without wikilink targets, which change when a note moves."""
    return normalize_words(_WIKILINK.sub(lambda link: f" wikilink {link[1] or ''} ", text))


class LineMultiset:
    """The lines of `texts`, compared by their words. Each line can be removed once."""

    def __init__(self, texts: list[str]) -> None:
        self._lines = [line for text in texts for line in text.split("\n")]
        self._exact = Counter(map(normalize_words, self._lines))
        self._relinked = Counter(strip_link_names(line) for line in self._lines if "[[" in line)

    def remove_line(self, line: str) -> bool:
        """Remove one line that matches `line`, and return whether there was one."""
        words = normalize_words(line)
        for counts, key in ((self._exact, words), (self._relinked, strip_link_names(line))):
            if counts[key] > 0:
                counts[key] -= 1
                return True
        return not words or (MASK in words and self._has_redacted_line(words))

    def _has_redacted_line(self, words: str) -> bool:
        """Return whether some line equals `words` with each masked secret replaced or removed."""
        first, *middle, last = (part.strip() for part in re.split(f"{MASK}+", words))
        candidates = (line for line in self._exact if line.startswith(first) and line.endswith(last))
        return not first + last or any(all(part in line for part in middle) for line in candidates)


def compute_retained_ratio(text: str, others: list[str]) -> float:
    """Return the fraction of the word trigrams of `text` that occur in `others`."""

    words = normalize_words(text).lower()
    if 0 < len(words.split()) < 3:
        return float(any(f" {words} " in f" {normalize_words(other).lower()} " for other in others))

    def extract_trigrams(source: str) -> set[tuple[str, ...]]:
        tokens = normalize_words(source).lower().split()
        return set(zip(tokens, tokens[1:], tokens[2:], strict=False)) or {tuple(tokens)}

    missing_trigrams = extract_trigrams(text)
    total = len(missing_trigrams)
    for other in others:
        missing_trigrams -= extract_trigrams(other)
    return 1 - len(missing_trigrams) / total
