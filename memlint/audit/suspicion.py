"""Estimates, from wording alone, how likely a claim is to be wrong."""

import re
from typing import NamedTuple

from memlint.analysis.claims import Claim

_NEGATION = re.compile(
    r"(?i)\b(?:no|not|never|none|avoid|without|instead of|rather than|stop(?:ped)?|dropped|removed|replaced|forbidden"
    r"|nicht|kein\w*|pas|jamais|nunca|não|не|нет)\b|n['’]t\b|不|禁止|ない|않"
)
_PENDING = re.compile(
    r"(?i)\[ \]|\b(?:to-?do|not yet|not implemented|in[ -]progress|in flight|planned|pending|proposed|blocked|blocks"
    r"|next|remaining|known (?:issue|gap|problem)s?|open (?:prs?|pull|issues?|items?)|current (?:focus|status|state)"
    r"|yet|wip|upcoming|awaiting|missing|future|still)\b|課題|次の|待办|計画"
)
_FINISHED = re.compile(
    r"(?i)\[x\]|✅|\b(?:done|complete[d]?|implemented|shipped|released|merged|landed|fixed|resolved|clean(?:ed)?|works"
    r"|accepted|migrated)\b|完了|完成"
)
_PRESENT_STATE = re.compile(r"(?i)\b(?:currently|current|status|for now|right now|at the moment|temporar\w+|latest)\b")
_NUMBER = r"(?<![\w.#/-])(?!20\d\d\b)(\d[\d,]*(?:\.\d+)?|two|three|four|five|six)"
_QUANTITY = re.compile(rf"(?i){_NUMBER}\+?\**(/\d+|(?: [a-z]+){{1,2}})")
_LABELLED_NUMBER = re.compile(rf"(?i)\b([a-z]{{3,}})\W{{1,5}}(?:is |of |to |at )?{_NUMBER}(?![\d-])")
_COUNT = re.compile(r"(?i)\b\d[\d,]*\+?\**(?: \w+)? (?:tests|files|endpoints|tables|modules|warnings|errors|suites)\b")
_MIN_CONTENT_WORDS, _MAX_TEXT_LENGTH = 3, 1000


def _extract_quantities(text: str) -> dict[str, str]:
    """Return each number in `text`, by the stems of the words beside it."""
    quantities = {word[:5]: number for number, words in _QUANTITY.findall(text) for word in words.split() if word[2:]}
    return {label[:5]: number for label, number in _LABELLED_NUMBER.findall(text)} | quantities


class Wording(NamedTuple):
    """What the words of one claim show."""

    is_negated: bool
    is_pending: bool
    is_finished: bool
    quantities: dict[str, str]
    substance: float  # a factor that discounts sample code, and labels too short to state anything
    expiry_score: float  # for the kinds of statement that expire: open work, a status and a count


class ConflictSign(NamedTuple):
    factor: float
    description: str


NO_SIGN = ConflictSign(1, "")


def read_wording(claim: Claim) -> Wording:
    text = claim.text[:_MAX_TEXT_LENGTH]
    headed_text = f"{claim.heading}\n{text}"
    is_pending = bool(_PENDING.search(headed_text))
    is_label = text.rstrip("*").endswith(":") or text.startswith("#")
    is_short = text.isascii() and len(text.split()) < _MIN_CONTENT_WORDS
    return Wording(
        bool(_NEGATION.search(text)),
        is_pending,
        bool(_FINISHED.search(headed_text)),
        _extract_quantities(text.lower()),
        0.6 if claim.is_code or is_label or is_short else 1,
        0.25 * is_pending + 0.25 * bool(_COUNT.search(text)) + 0.1 * bool(_PRESENT_STATE.search(headed_text)),
    )


def find_conflict_sign(wording: Wording, other: Wording) -> ConflictSign:
    """Return the strongest sign that a claim with `wording` disagrees with a similar one with `other`."""
    if wording.quantities and any(
        other.quantities.get(unit, value) != value for unit, value in wording.quantities.items()
    ):
        return ConflictSign(1.5, "gives another number")
    if wording.is_pending and other.is_finished and not other.is_pending:
        return ConflictSign(1.5, "speaks of finished work, and the claim of open work")
    return ConflictSign(1.3, "differs in a negation") if wording.is_negated != other.is_negated else NO_SIGN
