"""Splits text in any script into terms for search and similarity."""

import re
import unicodedata
from functools import lru_cache

from memlint.parsing.encoding import compile_lazy_pattern

# Scripts that put no space between words, and Korean, which joins particles on: Thai, Lao, Myanmar, Khmer, kana, Han.
_UNSPACED_SCRIPTS = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
)
JOINED_RUN = compile_lazy_pattern(f"[{_UNSPACED_SCRIPTS}]+")
_WORD = compile_lazy_pattern(r"[^\W_]{2,}")
_STOP_WORD_TEXT = (
    "the and for are but not you all can had was one our out has have this that with from they will would there their"
    " what when which into than then them these some its any also only should must use used using does did how why who"
    " is it in of to on or an as at be by do if we my me no so up more too about after before just now new"
)
_STOP_WORDS = frozenset(_STOP_WORD_TEXT.split())
_QUESTION_WORD_TEXT = (
    "a i he she him her his hers us your am were been being where whom whose could might shall anything something"
    " know tell said say likely kind type ever"
)
QUERY_STOP_WORDS = (_STOP_WORDS - {"new", "one"}).union(_QUESTION_WORD_TEXT.split())
# Accents, the vowel signs that Hebrew and Arabic mostly leave out, and the selectors that follow emoji.
_IGNORED_MARKS = "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]"
_PUNCTUATION_TO_SPACE = bytes(code if chr(code).isalnum() else 32 for code in range(256))


def fold_text(text: str) -> str:
    """Return `text` in lower case, without the accents and marks that queries usually omit."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", re.sub(_IGNORED_MARKS, "", unicodedata.normalize("NFKD", text).casefold()))


def get_bigrams(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(len(run) - 1, 1))]


def segment_text(text: str) -> str:
    """Replace each run of an unspaced script with its bigrams and last character, so that any part matches."""
    if text.isascii():
        return text
    return JOINED_RUN.sub(
        lambda run: f" {' '.join(get_bigrams(run[0]))} {run[0][1:][-1:]} ", unicodedata.normalize("NFKC", text)
    )


@lru_cache(maxsize=2**16)
def _stem_word(word: str) -> str:
    return "" if len(word) < 2 or word in _STOP_WORDS else word.removesuffix("s")[:6] if word.isalpha() else word


def extract_terms(text: str) -> frozenset[str]:
    """Return the stems of the words in `text`, without stop words."""
    text = segment_text(text).lower()
    # A report reads every note, and on ASCII a split is several times quicker than the pattern.
    words = text.encode().translate(_PUNCTUATION_TO_SPACE).decode().split() if text.isascii() else _WORD.findall(text)
    return frozenset(filter(None, map(_stem_word, set(words))))
