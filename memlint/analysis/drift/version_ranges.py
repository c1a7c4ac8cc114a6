"""Compares a version in prose with a manifest's requirement, in the notations that package managers share."""

import re

type Version = tuple[int, ...]

_REQUIREMENT = r"\s*+(\^|~>|~=|~|>=|>|===?|=)?\s*+v?(\d{1,9}(?:\.\d{1,9})*)"


def parse_version(text: str) -> Version:
    return tuple(int(part) for part in text.split(".") if part.isdecimal())


def _compare_prefixes(first: Version, second: Version) -> int:
    length = min(len(first), len(second))
    return (first[:length] > second[:length]) - (first[:length] < second[:length])


def starts_with_version(declared: Version, stated: Version) -> bool:
    """Return whether `stated` is `declared`, or the first parts of it. 18.0 and 18 are the same version."""
    return bool(declared) and (*declared, 0, 0)[: len(stated)] == stated


def _find_lower_bound(requirement: str) -> re.Match[str] | None:
    """Match the first clause of `requirement`, or a later one if the first is an upper bound or an exclusion."""
    return re.match(rf"(?:\s*+(?:<=?|!=)\s*+[\w.*]++,?)*+{_REQUIREMENT}", requirement)


def parse_lower_bound(requirement: str) -> Version:
    """Return the lowest version that `requirement` allows, or () if it names none."""
    match = _find_lower_bound(requirement)
    return parse_version(match[2]) if match else ()


def _count_fixed_parts(operator: str, lower_bound: Version) -> int:
    if operator == "^":
        return 1 if lower_bound[0] else 2
    if operator in ("~>", "~="):
        return max(len(lower_bound) - 1, 1)
    return {"~": 2, ">=": 0, ">": 0}.get(operator, len(lower_bound))


def _allows_version(alternative: str, version: Version) -> bool:
    alternative = re.sub(r"^\s*+(v?\d\S*+) ++- ++", r">=\1 <=", alternative)  # a hyphen range
    if not (match := _find_lower_bound(alternative)):
        return True
    lower_bound = parse_version(match[2])
    fixed_parts = lower_bound[: _count_fixed_parts(match[1] or "", lower_bound)]
    if _compare_prefixes(version, lower_bound) < 0 or _compare_prefixes(version, fixed_parts):
        return False
    if not (match := re.search(r"<(=?)\s*+v?(\d{1,9}(?:\.\d{1,9})*)", alternative)):
        return True
    upper_bound = parse_version(match[2])
    if match[1]:
        return _compare_prefixes(version, upper_bound) <= 0
    return (*version, 0, 0)[: len(upper_bound)] < upper_bound


def allows_version(requirement: str, version: Version) -> bool:
    """Return whether some release that starts with `version` meets `requirement`. An unknown notation allows all."""
    return any(_allows_version(alternative, version) for alternative in re.split(r"\|\|?", requirement))


def count_equal_parts(first: Version, second: Version) -> int:
    return next(
        (index for index, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]), len(first)
    )
