"""Finds a quantity that two sentences disagree on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memlint.parsing.encoding import compile_lazy_pattern

_SMALL_NUMBER_NAMES = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBER_WORDS = {word: float(value) for value, word in enumerate(_SMALL_NUMBER_NAMES.split())}
_NUMBER_WORDS |= {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
_NUMBER_WORDS |= {"forty-five": 45, "twenty-four": 24, "half an": 0.5, "an": 1}
_SCALES: dict[str, dict[str, float]] = {
    "time": {"sec secs second seconds": 1 / 60, "min mins minute minutes": 1, "h hr hrs hour hours": 60}
    | {"day days": 1440, "week weeks": 10_080, "month months": 43_800, "year years": 525_600},
    "mass": {"mcg µg": 0.001, "mg": 1, "g gram grams": 1000, "kg": 1e6},
    "volume": {"ml": 1, "l litre litres liter liters": 1000},
    "share": {"% percent": 1},
    "celsius": {"°c": 1},
    "fahrenheit": {"°f": 1},
    "light": {"lux": 1},
    "energy": {"kcal": 1},
}
_UNITS = {
    unit: (kind, scale) for kind, table in _SCALES.items() for units, scale in table.items() for unit in units.split()
}
_NUMBER = (
    rf"\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{1,9}}(?:\.\d{{1,9}})?|{'|'.join(sorted(_NUMBER_WORDS, key=len, reverse=True))}"
)
_QUANTITY = compile_lazy_pattern(
    rf"(?<![\w.:])({_NUMBER})(?:(?: ?[-–~] ?| to | and | or )({_NUMBER}))?[ -]?"
    rf"({'|'.join(sorted(_UNITS, key=len, reverse=True))})(?![\w/])"
)
_HEDGES = frozenset(re.split(" ", "about around roughly approximately nearly almost some"))
_BOUNDS = compile_lazy_pattern(r"(?:[<>≤≥]|\b(?:least|most|over|under|than|up to|within)\b)[\s~]*$")
_STOP_WORDS = _HEDGES | frozenset(re.split(" ", "a an the of is are has have its it s for in at by to with only just"))
_CONJUNCTIONS = frozenset(re.split(" ", "before after and or so but per from on when if that which ago later"))


class Quantity(NamedTuple):
    text: str
    kind: str
    low: float
    high: float
    tolerance: float  # as a share of the value
    context_words: frozenset[str]  # the words on either side, which say what is measured


def _get_context_word(words: list[str]) -> list[str]:
    """Return the first of `words` that is not a stop word, in the singular, or [] if that is a conjunction."""
    word = next((word for word in words if word not in _STOP_WORDS), None)
    return [word.removesuffix("s")] if word and word not in _CONJUNCTIONS else []


def _iter_quantities(text: str) -> Iterator[Quantity]:
    for clause in re.split(r"[;:()—]|[.,](?!\d)", text.lower().replace("half life", "half-life")):
        for match in _QUANTITY.finditer(clause):
            before, after = clause[max(match.start() - 80, 0) : match.start()], clause[match.end() : match.end() + 80]
            kind, scale = _UNITS[match[3]]
            values = [
                (_NUMBER_WORDS[number] if number in _NUMBER_WORDS else float(number.replace(",", ""))) * scale
                for number in match.groups()[:2]
                if number
            ]
            preceding_words = re.findall(r"[a-z][a-z-]*", before)
            tolerance = 0.25 if "~" in before[-2:] or _HEDGES.intersection(preceding_words[-1:]) else 0.02
            # A bound such as "at least" leaves room for any other figure.
            low, high = (0, float("inf")) if _BOUNDS.search(before) else (min(values), max(values))
            context_words = _get_context_word(preceding_words[::-1]) + _get_context_word(
                re.findall(r"[a-z][a-z-]*", after)
            )
            yield Quantity(match[0], kind, low, high, tolerance, frozenset(context_words))


def _is_within_tolerance(quantity: Quantity, other: Quantity) -> bool:
    """Only the tolerance of `quantity` applies: with both, "about 5" would overlap "about 8"."""
    return quantity.low * (1 - quantity.tolerance) <= other.high and other.low <= quantity.high * (
        1 + quantity.tolerance
    )


def find_contradiction(brief: str, claim: str) -> tuple[str, str] | None:
    """Return a quantity in `brief` that no quantity in `claim` allows, and the one in `claim` that it contradicts."""
    claimed = list(_iter_quantities(claim))
    for stated in _iter_quantities(brief[:2000]):
        comparable = [other for other in claimed if other.kind == stated.kind]
        if not any(_is_within_tolerance(stated, other) or _is_within_tolerance(other, stated) for other in comparable):
            for other in comparable:
                if other.context_words & stated.context_words:
                    return stated.text, other.text
    return None
