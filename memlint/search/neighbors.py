"""Finds the texts closest to a text, by weighted terms and by meaning, without comparing every pair."""

import math
import re
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING

from memlint.parsing.tokenizer import extract_terms, fold_text

if TYPE_CHECKING:  # It needs the semantic extra.
    from memlint.search.vectors import VectorIndex

_MAX_POSTINGS = 1500  # read for one lookup, rarest terms first
_CANDIDATE_COUNT = 80
_MAX_TEXT_LENGTH = 2000
_CONTEXT_WEIGHT = 0.15
_LENGTH_WEIGHT = 0.3  # of the other text's length, so that a long text with the same terms is not outranked
_MEANING_WEIGHT = 0.5
_MIN_MEANING = 0.4  # the cosine that relates two texts with no term in common
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")


def _extract_terms(text: str) -> tuple[str, ...]:
    return tuple(map(sys.intern, extract_terms(fold_text(_CAMEL_CASE_BOUNDARY.sub(" ", text[:_MAX_TEXT_LENGTH])))))


class NeighborIndex:
    """An inverted index of (text, context) entries. A context, such as a heading, counts for less than its text."""

    def __init__(self, entries: Iterable[tuple[str, str]], vectors: VectorIndex | None = None) -> None:
        extract_context_terms = lru_cache(maxsize=64)(_extract_terms)
        self._vectors = vectors
        # Parallel lists and arrays, since a tuple and an int object for each entry add up in a large memory.
        self._terms: list[tuple[str, ...]] = []
        self._context_terms: list[tuple[str, ...]] = []
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("I"))
        counts: Counter[str] = Counter()
        for index, (text, context) in enumerate(entries):
            terms, context_terms = _extract_terms(text), extract_context_terms(context)
            self._terms.append(terms)
            self._context_terms.append(context_terms)
            counts.update({*terms, *context_terms})
            for term in terms:
                self._postings[term].append(index)
        self._idf = {term: math.log1p(len(self._terms) / count) for term, count in counts.items()}
        self._get_weights = lru_cache(maxsize=20_000)(self._compute_weights)

    def _compute_weights(self, index: int) -> tuple[dict[str, float], float]:
        """Return the weight of each term of an entry, and the norm of those weights."""
        terms, context_terms = self._terms[index], self._context_terms[index]
        weights = {term: self._idf[term] * _CONTEXT_WEIGHT for term in context_terms}
        weights |= {term: self._idf[term] for term in terms}
        return weights, math.hypot(*weights.values()) or 1

    def _find_candidates(self, index: int) -> list[int]:
        weights = self._get_weights(index)[0]
        terms = sorted(weights, key=lambda term: (-weights[term], term))
        scores: dict[int, int] = {}
        budget = _MAX_POSTINGS
        for term in terms:
            weight, rows = round(weights[term] * self._idf[term] * 100), self._postings[term][:budget]
            for row in rows:
                scores[row] = scores.get(row, 0) + weight
            if (budget := budget - len(rows)) <= 0:
                break
        # For so few rows, sorting in C beats `heapq.nlargest`.
        return sorted(scores, key=scores.__getitem__, reverse=True)[:_CANDIDATE_COUNT]

    def compute_word_similarity(self, index: int, other: int) -> float:
        """Return about the cosine of two entries' weighted terms, or 0 if only their contexts share any."""
        (weights, norm), (other_weights, other_norm) = self._get_weights(index), self._get_weights(other)
        shared_terms = weights.keys() & other_weights.keys()
        if shared_terms.isdisjoint(chain(self._terms[index], self._terms[other])):
            return 0
        product = math.fsum([weights[term] * other_weights[term] for term in shared_terms])
        return product / (norm * (_LENGTH_WEIGHT * other_norm + (1 - _LENGTH_WEIGHT) * norm))

    def find_neighbors(self, index: int) -> list[tuple[float, int]]:
        """Return (similarity from 0 to about 1, index) for the entries that resemble entry `index`, closest first."""
        candidates = {*self._find_candidates(index), *(self._vectors.find_closest(index) if self._vectors else ())}
        scores = {other: self.compute_word_similarity(index, other) for other in candidates - {index}}
        if self._vectors:
            cosines = zip(scores, self._vectors.compute_cosines(index, list(scores)), strict=True)
            scores = {
                other: (1 - _MEANING_WEIGHT) * scores[other] + _MEANING_WEIGHT * max(cosine, 0)
                for other, cosine in cosines
                if scores[other] or cosine >= _MIN_MEANING
            }
        ranked = sorted((-score, other) for other, score in scores.items() if score > 0)
        return [(-score, other) for score, other in ranked]
