"""Finds live lines that give different values for one fact. Lines are grouped by subject, never compared in pairs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memlint.analysis.historical_text import LineKind, classify_line, get_line_contexts
from memlint.analysis.statements import Statement, get_statements
from memlint.model.enums import Role
from memlint.model.records import Document
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.workspace.snapshot import Snapshot

_VALUE = r"(?P<value>v?\d[\d.,:/-]*+(?<![.,:/-])|v?\d[\d.,:/-]*\d|\d)(?P<unit> ?[a-z%]{1,12})?"
_SENTENCE = compile_lazy_pattern(
    r"(?P<subject>[^\d:|]{6,80}? (?:is|are|(?:listens|runs) on|defaults to|expires after)"
    r"(?: set to| at| on| port){0,2})"
    rf" {_VALUE}\.?"
)
_FIELD = compile_lazy_pattern(rf"(?P<subject>[^\W\d][^:|()]{{5,60}}): {_VALUE}\.?(?: \([^()]*\))?")
_FILLER_WORDS = frozenset({"the", "a", "an", "our", "current", "score", "is", "are"})
_VAGUE_SUBJECT = compile_lazy_pattern(r"(?:it|this|that|these|they|there|if|when|its|their)\b")
_PACKAGE_MANAGERS = {
    "JavaScript": "npm|pnpm|yarn|bun",
    "Python": "pip|uv|poetry|pipenv|pdm",
}
_ORDER_START = compile_lazy_pattern(
    r"(?:(?:always |we |(?:this|the) (?:project|repo) )?uses? (?:only )?|package manager(?::| is) )", re.IGNORECASE
)
_MANAGER_ORDER = _ORDER_START.pattern + (
    r"({0})"
    r"(?: only| exclusively| (?:as (?:the|your) package manager|for (?:all )?(?:package|dependency) management))?"
    r"(?:[.!]?$|\. |,? \(?(?:not|never|instead of) (?:{0})\b)"
)
_TEST_COUNT = compile_lazy_pattern(
    r"(?<![\w.+#/-])(?<![–→>] )(\d{1,3}(?:,\d{3})|\d{2,5})\+? (?:(?:passing|total|unit|backend|frontend) )?"
    r"(?:tests\b|(?<=end )(?=\+))"
)
_WHOLE_SUITE_CUE = compile_lazy_pattern(
    r"\b(?:pass(?:ing|ed)?|total|suites?|framework|pytest|(?:npm|pnpm|yarn) test)\b"
)
_PARTIAL_SUITE_CUE = compile_lazy_pattern(
    r"\b(?:add(?:ed|s)?|new|phase|step|sprint|from|was|were|before|baseline|then|fail\w*)\b|→|->|\w/\w|\w\.[a-z]{2,4}\b"
)
_SUITE_NAME = compile_lazy_pattern(r"\b(?:backend|frontend|server|client|api|web|mobile|unit|integration|e2e)\b")
_MIN_SUITE_SIZE = 50
_MAX_SUITE_GROWTH = 2  # a count under half of another is more likely that of a part


class StatedValue(NamedTuple):
    path: str
    line: int
    subject: str
    value: str


class Conflict(NamedTuple):
    stated: StatedValue
    other: StatedValue


def _parse_fact(statement: Statement) -> tuple[str, str] | None:
    """Return the subject and the value of a line that says nothing else."""
    text = statement.text.lower()
    match = _SENTENCE.fullmatch(text) or _FIELD.fullmatch(text) if len(text) < 160 else None
    if not match or _VAGUE_SUBJECT.match(text) or re.search(r"\d{4}-\d\d", match["value"]):
        return None
    words = [word for word in re.findall(r"\w+", match["subject"]) if word not in _FILLER_WORDS]
    unit = (match["unit"] or "").strip()
    return (f"{' '.join(words)}|{unit}", match["value"].lstrip("v")) if len(words) > 1 else None


def _have_same_scope(first: Statement, second: Statement) -> bool:
    """Return whether the lines are about the same thing. Under different headings, one label may mean two things."""
    if first.is_heading != second.is_heading:
        return first.path == second.path
    if first.path == second.path:
        return first.parent_line == second.parent_line and not first.is_heading
    is_top_level = all(not item.headings or item.parent_line == item.headings[-1].line for item in (first, second))
    return is_top_level and first.section_title == second.section_title


def _is_live(snapshot: Snapshot, statement: Statement) -> bool:
    kind = classify_line(snapshot, snapshot.documents[statement.path], statement.line)
    return kind in (LineKind.CLAIM, LineKind.NEGATED)


def find_fact_conflicts(snapshot: Snapshot, documents: list[Document]) -> Iterator[Conflict]:
    """Yield each subject that has exactly two values. More than two are a series or a list."""
    groups: dict[str, list[tuple[Statement, str]]] = defaultdict(list)
    for document in documents:
        for statement in get_statements(snapshot, document):
            if fact := _parse_fact(statement):
                groups[fact[0]].append((statement, fact[1]))
    for key, group in groups.items():
        if len({value for _, value in group}) != 2:
            continue
        first, first_value = group[0]
        second, second_value = next(entry for entry in group if entry[1] != first_value)
        if _have_same_scope(first, second) and _is_live(snapshot, first) and _is_live(snapshot, second):
            subject = f'"{key.partition("|")[0]}"'
            yield Conflict(
                StatedValue(first.path, first.line, subject, first_value),
                StatedValue(second.path, second.line, subject, second_value),
            )


def find_package_manager_conflicts(snapshot: Snapshot, documents: list[Document]) -> Iterator[Conflict]:
    """Yield each unqualified order to use a package manager that differs from the first such order."""
    statements = [
        statement
        for document in documents
        for statement in get_statements(snapshot, document)
        if _ORDER_START.match(statement.text)
        and not any(_SUITE_NAME.search(heading.text.lower()) for heading in statement.headings[1:])
    ]
    for language, names in _PACKAGE_MANAGERS.items() if len(statements) > 1 else ():
        pattern = re.compile(_MANAGER_ORDER.format(names), re.IGNORECASE)
        orders = [
            StatedValue(statement.path, statement.line, f"the {language} package manager", match[1].lower())
            for statement in statements
            if (match := pattern.match(statement.text)) and _is_live(snapshot, statement)
        ]
        yield from (Conflict(order, orders[0]) for order in orders if order.value != orders[0].value)


def iter_test_counts(snapshot: Snapshot, document: Document) -> Iterator[StatedValue]:
    """Yield the sizes that `document` gives for a whole test suite."""
    lines, contexts = get_line_contexts(snapshot, document)
    for line_number in document.test_count_lines:
        if document.role == Role.NOTE and contexts[line_number - 1].fence_language is not None:
            continue  # the output of a past run
        text = re.sub(r"[*`]", "", lines[line_number - 1][:400]).lower()
        matches = list(_TEST_COUNT.finditer(text))
        if len(matches) != 1 or not _WHOLE_SUITE_CUE.search(text) or _PARTIAL_SUITE_CUE.search(text):
            continue
        count = int(matches[0][1].replace(",", ""))
        kind = classify_line(snapshot, document, line_number, matches[0].start() + 1)
        # "As of" dates a count that is still offered as the current one.
        if count >= _MIN_SUITE_SIZE and (kind == LineKind.CLAIM or (kind == LineKind.RECORD and "(as of" in text)):
            suite = _SUITE_NAME.search(text, 0, matches[0].end())
            subject = f"the number of {suite[0]} tests" if suite else "the number of tests"
            yield StatedValue(document.path, line_number, subject, str(count))


def find_test_count_conflicts(counts: Iterable[StatedValue], required_paths: set[str]) -> Iterator[Conflict]:
    """Yield, once for each file, a count below the largest one that required reading gives. Suites grow."""
    counts = list(counts)
    largest_counts = {
        count.subject: count
        for count in sorted(counts, key=lambda count: int(count.value))
        if count.path in required_paths
    }
    reported_paths = set()
    for count in counts:
        largest = largest_counts.get(count.subject)
        if not largest or count.path in reported_paths or count.path == largest.path:
            continue
        if int(count.value) < int(largest.value) <= int(count.value) * _MAX_SUITE_GROWTH:
            reported_paths.add(count.path)
            yield Conflict(count, largest)
