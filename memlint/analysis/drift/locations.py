"""Checks where a document says that a name is, and how long it says that a source file is."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from memlint.analysis.drift.outdating import Cause
from memlint.analysis.drift.path_lookup import find_existing_paths, normalize_path
from memlint.analysis.drift.source_file import SourceFile, get_source_file
from memlint.analysis.drift.symbol_mentions import is_placeholder_name
from memlint.analysis.drift.symbols import find_removed_definitions
from memlint.analysis.historical_text import is_claim, is_claim_in_own_clause
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE, SOURCE_SUFFIXES
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.enums import Severity
from memlint.model.records import Document, Edit, Fix, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import iter_matching_lines, iter_word_matches
from memlint.workspace.snapshot import Snapshot

type LocationFinding = tuple[Violation, str]  # with the name that it is about, if any

_SUFFIX = "|".join(suffix[1:] for suffix in SOURCE_SUFFIXES)
_HAS_SOURCE_FILE = compile_lazy_pattern(rf"(?a)\.(?:{_SUFFIX})\b")
_LOCATION = compile_lazy_pattern(
    rf"(?a)(?<![\w./@:{{}}<>-])(?<!(?<!\*)\*)(?P<path>[\w@./-]{{1,200}}\.(?:{_SUFFIX}))(?![\w/]|\.\w)"
    r"(?:(?::L?|#L)(?P<line>\d{1,6})(?:[-–]L?(?P<last_line>\d{1,6}))?(?!\d)|(?:::?|#)(?!line)(?P<member>[A-Za-z_]\w{2,80}))?"
)
_NAME = (
    r"\**`(?:(?:pub |async )?(?:fn|def|func|function|class|struct|enum|trait|interface|type|const) )?"
    r"(?:\w++(?:\.|::|#))*+(?P<name>[A-Za-z_]\w{2,80}+)(?P<call>\([^`]{0,80}\))?`\**"
)
_NAME_BEFORE = compile_lazy_pattern(
    rf"{_NAME}(?:(?P<explicit>\]\(|(?: [a-z]++)??(?: is| [(—–-])? ?"
    r"(?:defined |declared |implemented |lives |located )?(?:in|at|from) )| ?[(—–:|-] ?)[*`\[]*$"
)
_NAME_AFTER = compile_lazy_pattern(rf"[*`]*+(?: ?[(—–:|-] ?|, |,? and | [/+] ){_NAME}")
_LENGTH = compile_lazy_pattern(
    r"[*`]*+(?: is| has| ?[(—–:|,-])? ?(?:about |~|≈)?(?P<count>\d{1,2}[,.]\d{3}|\d{3,5})(?P<plus>\+?) ?"
    r"(?:lines|LOC|Zeilen|líneas|lignes|行|줄)"
)
_MOVED_HELP = "Name the file that holds it now, or what replaced it."
_LINE_TOLERANCE = 20
_LENGTH_FACTOR = 1.5
_MIN_LENGTH_DIFFERENCE = 100
_MAX_NAME_DISTANCE = 200  # characters before a path


class _Name(NamedTuple):
    text: str
    is_explicit: bool  # a word such as "in" ties it to the file, and not punctuation alone


class _Location(NamedTuple):
    document: Document
    line_number: int
    match: re.Match[str]
    source: SourceFile

    def create_finding(self, message: str, help_text: str, name: str = "", fix: Fix | None = None) -> LocationFinding:
        text_range = Range(self.line_number, self.match.start() + 1, self.line_number, self.match.end() + 1)
        violation = Violation(self.document.path, 0, 0, message, help_text, f"{self.match[0]} {name}", fix=fix)
        return violation.with_range(text_range), name


def _is_identifier(match: re.Match[str]) -> bool:
    """Return whether the name in `match` can be no plain word or file name."""
    is_file_name = f".{match['name']}`" in match[0] and f".{match['name']}" in (*SOURCE_SUFFIXES, ".json", ".html")
    has_keyword = " " in match[0].split("`")[1].partition("(")[0]
    return (
        not is_file_name
        and not is_placeholder_name(match["name"])
        and bool(match["call"] or has_keyword or re.search(r"[a-z][A-Z]|\w_\w", match["name"]))
    )


def _find_names(location: re.Match[str]) -> list[_Name]:
    """Return the names that the line places at `location`: one before it, or else a list after it."""
    line = location.string
    if location["member"]:
        return [] if is_placeholder_name(location["member"]) else [_Name(location["member"], is_explicit=True)]
    before = _NAME_BEFORE.search(line, max(location.start() - _MAX_NAME_DISTANCE, 0), location.start())
    if before and _is_identifier(before):
        return [_Name(before["name"], bool(before["explicit"]))]
    names: list[_Name] = []
    position = location.end()
    while len(names) < MAX_MENTIONS_PER_LINE and (after := _NAME_AFTER.match(line, position)):
        if not names and after[0].lstrip("*`").startswith((",", " and")):
            break
        position = after.end()
        names += [_Name(after["name"], is_explicit=False)] if _is_identifier(after) else []
    return names[:1] if location["line"] else names


def _find_last_removal(snapshot: Snapshot, path: str, name: str) -> Cause | None:
    """Return the change that took the definition of `name` out of `path`."""
    causes = [cause for _, old_path, cause in find_removed_definitions(snapshot, [name]) if old_path == path]
    return causes[-1] if causes else None


def _check_absent_name(snapshot: Snapshot, location: _Location, name: _Name) -> LocationFinding | None:
    if location.source.may_provide(name.text):
        return None
    if cause := _find_last_removal(snapshot, location.source.path, name.text):
        message = f"{name.text} is no longer in {location.source.path} {cause.format_phrase()}."
        return location.create_finding(message, _MOVED_HELP, name.text)
    if name.is_explicit and is_claim(snapshot, location.document, location.line_number, location.match.start() + 1):
        return location.create_finding(f"{name.text} is not in {location.source.path}.", _MOVED_HELP, name.text)
    return None


def _check_line_number(snapshot: Snapshot, location: _Location, name: str) -> LocationFinding | None:
    source, match = location.source, location.match
    first, last = int(match["line"]), int(match["last_line"] or match["line"])
    indexes = source.find_mentions(name) if name else []
    if any(first - _LINE_TOLERANCE <= index + 1 <= last + _LINE_TOLERANCE for index in indexes):
        return None
    definitions = source.find_definitions(name) if name else []
    if any(source.is_inside_definition(index, first - 1) for index in definitions):
        return None
    help_text = "Correct the number, or leave it out: a name stays right when lines move."
    if len(definitions) == 1:
        number = str(definitions[0] + 1)
        edit = Edit(location.document.path, location.line_number, match.start("line") + 1, len(match["line"]), number)
        # Where the file also uses the name, the number may have meant a use.
        fix = Fix((edit,)) if indexes == definitions and not match["last_line"] else None
        message = f"{name} is at line {number} of {source.path}, not at line {first}."
        violation, _ = location.create_finding(message, help_text, name, fix)
        # The name still leads an agent to the right line.
        return violation._replace(severity=Severity.INFO), name
    if name and not definitions and (cause := _find_last_removal(snapshot, source.path, name)):
        message = f"{name} is no longer defined in {source.path} {cause.format_phrase()}."
        return location.create_finding(message, _MOVED_HELP, name)
    if first > len(source.lines):
        return location.create_finding(f"{source.path} has {len(source.lines)} lines, so no line {first}.", help_text)
    return None


def _check_length(location: _Location, length: re.Match[str]) -> LocationFinding | None:
    stated, actual = int(re.sub(r"\D", "", length["count"])), len(location.source.lines)
    is_too_high = stated > actual * _LENGTH_FACTOR
    is_too_low = actual > stated * _LENGTH_FACTOR and not length["plus"]
    if abs(stated - actual) < _MIN_LENGTH_DIFFERENCE or not (is_too_high or is_too_low):
        return None
    message = f"{location.source.path} has {actual} lines, not {length['count']}{length['plus']}."
    return location.create_finding(message, "Check that what is said of the file still holds.")


def _resolve_file(snapshot: Snapshot, document: Document, written: str) -> str | None:
    """Return the only file that `written` can mean."""
    path = normalize_path(document, written)
    if "/" in path and snapshot.has_file(path):
        return path
    paths = find_existing_paths(snapshot, path)
    return paths[0] if len(paths) == 1 and posixpath.basename(paths[0]) == posixpath.basename(path) else None


def _check_location(
    snapshot: Snapshot, document: Document, number: int, match: re.Match[str]
) -> Iterator[LocationFinding | None]:
    names, length = _find_names(match), _LENGTH.match(match.string, match.end())
    if not (names or length or match["line"]) or not (path := _resolve_file(snapshot, document, match["path"])):
        return
    source = get_source_file(snapshot, path)
    if not source or not is_claim_in_own_clause(snapshot, document, number, match.start() + 1):
        return
    location = _Location(document, number, match, source)
    absent_names = list(filter(None, (_check_absent_name(snapshot, location, name) for name in names)))
    yield from absent_names
    if match["line"] and not absent_names:
        yield _check_line_number(snapshot, location, names[0].text if names else "")
    elif length and not match["line"] and not names:
        yield _check_length(location, length)


def find_outdated_locations(snapshot: Snapshot, document: Document) -> Iterator[LocationFinding]:
    if document.layout in ON_DEMAND_LAYOUTS:
        return
    for number, line in iter_matching_lines(_HAS_SOURCE_FILE, snapshot.read_text(document.path)):
        for match in islice(iter_word_matches(_LOCATION, line, _HAS_SOURCE_FILE), MAX_MENTIONS_PER_LINE):
            yield from filter(None, _check_location(snapshot, document, number, match))
