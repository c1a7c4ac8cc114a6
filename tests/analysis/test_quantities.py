"""Comparison of the quantities in a why_brief and its claim."""

import pytest

from memlint.analysis.quantities import find_contradiction


@pytest.mark.parametrize(
    ("first", "second", "is_mismatch"),
    [
        ("about 5 hours", "about 8 hours", True),
        ("~5h", "roughly eight hours", True),
        ("around 20 min", "around 30 min", True),
        ("about 5 hours", "8 hours", True),
        ("about 5 hours", "about 6 hours", False),
        ("about 5 hours", "5.7 hours", False),
        ("about 5 hours", "about 4-8 hours", False),
        ("about 5 hours", "at least 3 hours", False),
    ],
)
def test_contradiction_applies_one_tolerance(first, second, is_mismatch):
    first, second = f"The half-life is {first}.", f"The half-life is {second}."
    assert bool(find_contradiction(first, second)) == bool(find_contradiction(second, first)) == is_mismatch
