"""Compares long lists that differ in few positions."""

from collections.abc import Iterable
from itertools import compress, count
from operator import ne


def _count_equal_items[T](old_items: Iterable[T], new_items: Iterable[T], max_count: int) -> int:
    return min(next(compress(count(), map(ne, old_items, new_items, strict=False)), max_count), max_count)


def find_differing_slices[T](old_items: list[T], new_items: list[T]) -> tuple[slice, slice]:
    """Return the slice of each list between their common prefix and suffix. This is faster than hashing the items."""
    shorter_length = min(len(old_items), len(new_items))
    start = _count_equal_items(old_items, new_items, shorter_length)
    suffix_length = _count_equal_items(reversed(old_items), reversed(new_items), shorter_length - start)
    return slice(start, len(old_items) - suffix_length), slice(start, len(new_items) - suffix_length)
