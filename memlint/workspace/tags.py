"""Tags: the properties by which documents are selected without being loaded. Each tag is also a dependency key."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from typing import Literal, get_args

from memlint.model.records import LIVE_ROLES, Document
from memlint.util.dependencies import get_name_key
from memlint.util.link_names import normalize_link_name

type TagIndex = dict[str, list[str]]  # the sorted paths that have each tag

# The fields of a Document that most documents leave empty.
SparseField = Literal[
    "captures",
    "decisions",
    "entries",
    "items",
    "last_updated",
    "mechanisms",
    "protocols",
    "suppressions",
    "test_count_lines",
    "violations",
    "weekday_dates",
]
_SPARSE_FIELDS = get_args(SparseField)
_ALIAS_KEYS = ("name", "title", "permalink", "aliases", "alias")
_BISECTION_COST = 32  # in set lookups
UNREADABLE_TAG = "/unreadable"
LAYOUT_TAG_PREFIX = "/layout/"


def get_role_tag(role: str) -> str:
    return f"/role/{role}"


LIVE_TAGS = tuple(map(get_role_tag, sorted(LIVE_ROLES)))


def get_field_tag(field: SparseField) -> str:
    return f"/field/{field}"


def iter_aliases(document: Document) -> Iterator[str]:
    """Yield each normalized name that the front matter of `document` gives it."""
    for value in map(document.front_matter.get, _ALIAS_KEYS):
        for name in value if isinstance(value, list) else [value]:
            if isinstance(name, str | int):
                yield normalize_link_name(str(name).strip("/"))


def get_tags(document: Document) -> set[str]:
    tags = {get_role_tag(document.role), LAYOUT_TAG_PREFIX + document.layout}
    tags.update(get_field_tag(field) for field in _SPARSE_FIELDS if getattr(document, field))
    if not document.readable:
        tags.add(UNREADABLE_TAG)
    if document.front_matter:
        # An alias that repeats the file name adds no way to reach the file.
        file_name = normalize_link_name(document.path.rpartition("/")[2])
        tags.update(get_name_key(alias) for alias in iter_aliases(document) if alias != file_name)
    return tags


def build_tag_index(documents: Iterable[Document]) -> TagIndex:
    """Index `documents`, which must be sorted by path."""
    index: TagIndex = {}
    for document in documents:
        for tag in get_tags(document):
            index.setdefault(tag, []).append(document.path)
    return index


def select_tagged(tagged_paths: list[str], paths: set[str]) -> set[str]:
    """Return those of `paths` that are among the sorted `tagged_paths`."""
    if len(tagged_paths) <= _BISECTION_COST * len(paths):
        return paths.intersection(tagged_paths)
    return {path for path in paths if tagged_paths[bisect_left(tagged_paths, path) % len(tagged_paths)] == path}


def _replace_paths(sorted_paths: list[str], old_paths: set[str], new_paths: list[str]) -> list[str]:
    """Return `sorted_paths` without `old_paths`, which it holds, and with `new_paths`."""
    if len(old_paths) + len(new_paths) > _BISECTION_COST:
        return sorted([*filterfalse(old_paths.__contains__, sorted_paths), *new_paths])
    paths = list(sorted_paths)
    for path in old_paths:
        del paths[bisect_left(paths, path)]
    for path in new_paths:
        insort(paths, path)
    return paths


def update_tag_index(index: TagIndex, changed_paths: set[str], changed_index: TagIndex) -> tuple[TagIndex, set[str]]:
    """Return `index` with `changed_paths` tagged as in `changed_index`, and the tags that gained or lost a path."""
    if not changed_paths:
        return index, set()
    updated_index, changed_tags = dict(index), set()
    affected_tags = {
        tag for tag, paths in index.items() if len(paths) > _BISECTION_COST or not changed_paths.isdisjoint(paths)
    }
    for tag in affected_tags | changed_index.keys():
        paths, new_paths = index.get(tag, []), changed_index.get(tag, [])
        if (old_paths := select_tagged(paths, changed_paths)) == set(new_paths):
            continue
        changed_tags.add(tag)
        updated_index[tag] = _replace_paths(paths, old_paths, new_paths)
        if not updated_index[tag]:
            del updated_index[tag]
    return updated_index, changed_tags
