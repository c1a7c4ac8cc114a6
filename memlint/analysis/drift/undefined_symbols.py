"""Finds the names that a document gives as this project's own, and that the code neither holds nor ever defined.

Most absent names belong to a library or an example. So a name counts only where its neighbors show that it is ours.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from memlint.analysis.drift.symbol_mentions import (
    is_placeholder_name,
    iter_marked_mentions,
    split_words,
)
from memlint.analysis.drift.symbol_search import find_absent_names, find_defined_in_code
from memlint.analysis.drift.symbols import find_removed_definitions
from memlint.analysis.historical_text import get_line_contexts, is_claim, is_creation_order
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE, is_own_source
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.enums import Role
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.util.dependencies import FILE_NAMES
from memlint.workspace.snapshot import Snapshot

_ENTRY_START = compile_lazy_pattern(r"(\s*)(?:[-*|]|\d+\.) +(?:\*\*`?|`)")
_ENTRY_NAME_END = compile_lazy_pattern(r"(?:\([^`]*\))?[*`]+(?::| +[|—–:-] | *$)")
_OWNER = compile_lazy_pattern(r"`([A-Z]\w*[a-z][A-Z]\w*|I[A-Z]\w+)(?:\.|::|#)$")
_MIN_FAMILY_SIZE = 3  # source files whose names start alike
_MAX_WITNESSES = 12
_MAX_CACHED_NAMES = 2**14


class _Claim(NamedTuple):
    name: str
    line: int
    column: int
    witnesses: tuple[str, ...] = ()  # if the code defines enough of these, `name` is its own too
    min_defined_count: float = 0


@lru_cache(_MAX_CACHED_NAMES)
def _get_prefix(name: str) -> str:
    """Return the first two words of a longer name, without the I of an interface."""
    words = split_words(re.sub(r"^I(?=[A-Z][a-z])", "", name))
    return "".join(words[:2]).lower() if len(words) > 2 else ""


def find_name_prefixes(snapshot: Snapshot) -> list[str]:
    """Return each prefix that the names of several source files share."""
    paths = filter(is_own_source, snapshot.get_tree(FILE_NAMES).non_markdown_paths)
    counts = Counter(_get_prefix(posixpath.basename(path).partition(".")[0]) for path in paths)
    return sorted(prefix for prefix, count in counts.items() if prefix and count >= _MIN_FAMILY_SIZE)


@lru_cache(_MAX_CACHED_NAMES)
def _is_distinctive(name: str) -> bool:
    return bool(re.search(r"[a-z][A-Z]|[^\W_]_[^\W_]", name)) and not is_placeholder_name(name)


def _iter_marked_names(text: str) -> Iterator[tuple[str, int, int, str]]:
    """Yield each name in backticks or bold, with its line number, column and line."""
    for number, line in enumerate(text.split("\n"), 1):
        mentions = iter_marked_mentions(line) if "`" in line or "**" in line else ()
        for name, column in islice(mentions, MAX_MENTIONS_PER_LINE):
            is_category = name[0].isupper() and name.endswith("s") and line.endswith("**", 0, column - 1)
            if _is_distinctive(name) and not is_category and f"/{name}." not in line:
                yield name, number, column, line


def _get_neighbors(names: list[str], index: int) -> tuple[str, ...]:
    nearby = names[max(index - _MAX_WITNESSES // 2, 0) :][: _MAX_WITNESSES + 1]
    return tuple(name for name in dict.fromkeys(nearby) if name != names[index])


def _iter_claims(snapshot: Snapshot, document: Document) -> Iterator[_Claim]:
    """Yield each marked name, once for each kind of neighbor that could show it to be ours, and once with none."""
    mentions = list(_iter_marked_names(snapshot.read_text(document.path)))
    names = [name for name, *_ in mentions]
    entries: dict[int, list[_Claim]] = defaultdict(list)  # by indent
    for index, (name, number, column, line) in enumerate(mentions):
        before, after = line[max(column - 100, 0) : column - 1], line[column - 1 + len(name) :][:200]
        yield _Claim(name, number, column)
        if owner := _OWNER.search(before):
            yield _Claim(name, number, column, (owner[1],), 1)
        elif document.role == Role.ORDERS and before.endswith("`") and after.startswith("("):
            witnesses = _get_neighbors(names, index)
            yield _Claim(name, number, column, witnesses, max(3, len(witnesses) / 2))
        if (start := _ENTRY_START.fullmatch(before)) and _ENTRY_NAME_END.match(after):
            entries[len(start[1])].append(_Claim(name, number, column))
    for claims in entries.values():
        names = [claim.name for claim in claims]
        for index, claim in enumerate(claims):
            witnesses = _get_neighbors(names, index)
            yield claim._replace(witnesses=witnesses, min_defined_count=max(3, len(witnesses) * 0.6))


def find_claimed_names(snapshot: Snapshot, document: Document) -> list[tuple[str, bool]]:
    """Return each name that `document` may be giving as the project's own, and whether it has witnesses."""
    if document.layout in ON_DEMAND_LAYOUTS:
        return []
    claims = _iter_claims(snapshot, document)
    return sorted(
        {(claim.name, bool(claim.witnesses)) for claim in claims if claim.witnesses or _get_prefix(claim.name)}
    )


def _is_live(snapshot: Snapshot, document: Document, claim: _Claim) -> bool:
    is_prose = get_line_contexts(snapshot, document)[1][claim.line - 1].fence_language is None
    position = claim.line, claim.column
    return is_prose and not is_creation_order(snapshot, document, *position) and is_claim(snapshot, document, *position)


def select_own_names(names_by_path: Mapping[str, list[tuple[str, bool]]], prefixes: Set[str]) -> set[str]:
    """`names_by_path` is from `find_claimed_names`, and `prefixes` from `find_name_prefixes`."""
    rows = (row for rows in names_by_path.values() for row in rows)
    return {name for name, has_witnesses in rows if has_witnesses or _get_prefix(name) in prefixes}


def find_undefined_symbols(
    snapshot: Snapshot, names: list[str], names_by_path: Mapping[str, list[tuple[str, bool]]], prefixes: Set[str]
) -> Iterator[Violation]:
    """`names` is what `select_own_names` gives for the other arguments."""
    absent_names = find_absent_names(snapshot, names)
    absent_names -= {name for name, _, _ in find_removed_definitions(snapshot, absent_names)} if absent_names else set()
    if not absent_names or snapshot.history.shallow:
        return
    documents = [
        snapshot.documents[path]
        for path, rows in names_by_path.items()
        if any(name in absent_names for name, _ in rows)
    ]
    claims = [
        (document.path, claim)
        for document in documents
        for claim in _iter_claims(snapshot, document)
        if claim.name in absent_names
        and (claim.witnesses or _get_prefix(claim.name) in prefixes)
        and _is_live(snapshot, document, claim)
    ]
    defined_names = find_defined_in_code(snapshot, {name for _, claim in claims for name in claim.witnesses})
    own_claims = {
        (path, claim.line, claim.name): claim
        for path, claim in claims
        if len(defined_names.intersection(claim.witnesses)) >= claim.min_defined_count
    }
    # A settings library derives SHOP_PORT from a field and the prefix "SHOP_".
    variable_prefixes = {name: name.partition("_")[0] + "_" for _, _, name in own_claims if name.isupper()}
    unused_prefixes = find_absent_names(snapshot, set(variable_prefixes.values()))
    for (path, number, name), claim in own_claims.items():
        is_derived = name in variable_prefixes and variable_prefixes[name] not in unused_prefixes
        # A list of errors mixes the project's own with those of the language.
        if is_derived or name.endswith(("Error", "Exception")):
            continue
        message = f"{name} is not in the code, and git shows no definition of it."
        violation = Violation(path, 0, 0, message, "Name what the code has, or say that it is planned.", name)
        yield violation.with_range(Range(number, claim.column, number, claim.column + len(name)))
