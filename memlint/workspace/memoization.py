"""Memoizes a function of an immutable object for the lifetime of that object."""

from collections.abc import Callable
from functools import wraps
from typing import Protocol

from memlint.util.dependencies import DependencyTracker


class _Tracked(Protocol):
    tracker: DependencyTracker


def memoized[S: _Tracked, T](function: Callable[[S], T]) -> Callable[[S], T]:
    """Call `function` once for each source. Every caller depends on what that call read."""

    @wraps(function)
    def get_result(source: S) -> T:
        return source.tracker.get_or_compute(function, function, source)

    return get_result
