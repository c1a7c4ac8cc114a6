"""Finds the dependencies that a document gives as in use, and that no manifest declares."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

from memlint.analysis.drift.declarations import get_cause
from memlint.analysis.drift.dependency_index import (
    find_key,
    index_declarations,
    index_dropped_dependencies,
    is_in_stack,
    may_list_stack,
    normalize_name,
)
from memlint.analysis.drift.manifest_queries import Declaration, manifest_summaries
from memlint.analysis.drift.outdating import is_untouched_claim, was_written_before
from memlint.analysis.drift.symbol_search import find_absent_names
from memlint.analysis.historical_text import get_line_contexts, is_claim
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import KeywordSearch
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_WORD = compile_lazy_pattern(r"(?a)(?<![\w./@-])@?[A-Za-z][\w./-]*+")
_PACKAGE_NOUN = compile_lazy_pattern(r"[`*]*+ (?:crate|gem|package|library)\b")
# A package opens an entry, a table cell or an item after a label or comma, and a version or a remark may follow it.
_ENTRY = compile_lazy_pattern(
    r"""(?am)(?:^[ \t]*+(?:[-*] ++|(?="))|\| ++|[:,]\** ++)[*`"]*+(?P<name>@?[A-Za-z][\w./-]*+)"""
    r"""(?=[*`"]*+(?:(?: \||:| =)? ?[*`"(]*+(?:\{ version = ")?[@=>~^v]*+\d++\.\d|[:,]| [|—–(-]| *$))"""
)
_NO_PACKAGE = compile_lazy_pattern(r"\.|^[^@].*/|^v\d")  # a file, a path or a version
_HELP = "Name what replaced it, or remove it here."
_MIN_DECLARED_COUNT = 3
_MIN_DECLARED_RATIO = 0.7


class _Entry(NamedTuple):
    name: str
    line: int
    column: int


def _create_violation(document: Document, name: str, number: int, column: int, message: str) -> Violation:
    text_range = Range(number, column, number, column + len(name))
    return Violation(document.path, 0, 0, message, _HELP, name).with_range(text_range)


def _names_package(document: Document, number: int, word: re.Match[str], fact: Declaration) -> bool:
    """Return whether `word` means the package. Outside a list of the stack, it may be an ordinary word."""
    name, line, start = word[0].rstrip("."), word.string, word.start()
    is_quoted = line[start - 1 : start] == "`" == line[word.end() : word.end() + 1]
    if name == fact.name and (
        name.startswith("@") or (is_quoted and "-" in name) or _PACKAGE_NOUN.match(line, word.end())
    ):
        return True
    is_marked = line[start - 1 : start] in ("`", "*") or re.search(r"(?:^\s*-|[:,|+]\**) $", line[:start])
    return bool(is_marked) and is_in_stack(document, line, number)


def _check_line(snapshot: Snapshot, document: Document, line: str, number: int) -> Iterator[Violation]:
    dropped = index_dropped_dependencies(snapshot)
    for word in islice(_WORD.finditer(line), 10 * MAX_MENTIONS_PER_LINE):
        name, column = word[0].rstrip("."), word.start() + 1
        fact = dropped.get(normalize_name(name))
        if not fact or not (cause := get_cause(fact)) or not _names_package(document, number, word, fact):
            continue
        is_outdated = is_claim(snapshot, document, number, column) and was_written_before(
            snapshot, document, name, cause
        )
        if is_outdated or is_untouched_claim(snapshot, document, number, column, cause):
            message = f"{name} is no longer a dependency: it left {fact.path} {cause.format_phrase()}."
            yield _create_violation(document, name, number, column, message)


@memoized
def _create_dropped_name_search(snapshot: Snapshot) -> KeywordSearch:
    dropped = index_dropped_dependencies(snapshot).values()
    return KeywordSearch(
        {word for fact in dropped for word in re.findall(r"[^-_.]+", fact.name.rpartition("/")[2])[:1]}
    )


def find_dropped_dependencies(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    if index_dropped_dependencies(snapshot):
        for number, line in _create_dropped_name_search(snapshot).find_lines(snapshot.read_text(document.path)):
            yield from _check_line(snapshot, document, line, number)


def _iter_entries(text: str) -> Iterator[_Entry]:
    number, offset = 1, 0
    for match in _ENTRY.finditer(text):
        number += text.count("\n", offset, match.start())
        offset = match.start()
        column = match.start("name") - text.rfind("\n", 0, offset + 1)
        yield _Entry(match["name"].rstrip("."), number, column)


def _is_spelled_as_package(entry: _Entry, line: str) -> bool:
    """A word after a comma may be any word, so it needs backticks or a version."""
    before, after = line[: entry.column - 1], line[entry.column - 1 + len(entry.name) :]
    if not entry.name.islower() or _NO_PACKAGE.search(entry.name) or before.count("(") > before.count(")"):
        return False
    return before.endswith("`") or bool(re.fullmatch(r'[\s*"-]*', before) or re.match(r"\W{1,4}v?\d+\.\d", after))


def _select_unknown_entries(snapshot: Snapshot, document: Document, section: list[_Entry]) -> list[_Entry]:
    """Return the entries that are spelled as packages and that no manifest had, if the manifests have most others."""
    index, lines = index_declarations(snapshot), get_line_contexts(snapshot, document)[0]
    packages = [
        entry
        for entry in section
        if find_key(index, entry.name) or _is_spelled_as_package(entry, lines[entry.line - 1])
    ]
    unknown = [entry for entry in packages if not find_key(index, entry.name)]
    if len(packages) - len(unknown) < max(_MIN_DECLARED_COUNT, _MIN_DECLARED_RATIO * len(packages)):
        return []
    return [
        entry
        for entry in unknown
        if is_in_stack(document, lines[entry.line - 1], entry.line)
        and is_claim(snapshot, document, entry.line, entry.column)
    ]


def find_undeclared_dependencies(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """Yield each entry of a list of the stack that no manifest ever declared, and that the code does not name."""
    summaries = snapshot.evaluate_query(manifest_summaries)
    text = snapshot.read_text(document.path)
    if document.layout in ON_DEMAND_LAYOUTS or not may_list_stack(document, text) or snapshot.history.shallow:
        return
    if not all(summary.is_readable for summary in summaries):
        return
    contexts = get_line_contexts(snapshot, document)[1]
    sections = (
        list(group) for _, group in groupby(_iter_entries(text), lambda entry: contexts[entry.line - 1].heading)
    )
    entries = [entry for section in sections for entry in _select_unknown_entries(snapshot, document, section)]
    # The code names a tool, a module of the standard library or an indirect dependency that it uses.
    absent_words = find_absent_names(snapshot, {_get_search_word(entry) for entry in entries})
    for entry in entries:
        if _get_search_word(entry) in absent_words:
            message = f"{entry.name} is listed as a dependency, but neither a manifest nor the code has it."
            yield _create_violation(document, entry.name, entry.line, entry.column, message)


def _get_search_word(entry: _Entry) -> str:
    return entry.name.rpartition("/")[2]
