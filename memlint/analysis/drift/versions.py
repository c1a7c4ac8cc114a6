"""Finds the versions that a document gives and the manifests contradict."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from memlint.analysis.drift.declarations import get_cause
from memlint.analysis.drift.dependency_index import (
    find_key,
    index_declarations,
    index_families,
    is_in_stack,
    normalize_name,
)
from memlint.analysis.drift.manifest_queries import Declaration
from memlint.analysis.drift.outdating import Cause, is_untouched_claim
from memlint.analysis.drift.version_ranges import (
    Version,
    allows_version,
    parse_lower_bound,
    parse_version,
)
from memlint.analysis.drift.version_severity import get_severity
from memlint.analysis.historical_text import LineKind, classify_line, get_line_contexts
from memlint.constants.code_files import MAX_MENTIONS_PER_LINE
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.records import Document, Range, Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.line_search import iter_matching_lines
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_VERSION = compile_lazy_pattern(
    r"(?a)(\d(?<=[\s@^~=(`*v\"]\d)\d{0,2}(?:\.\d{1,4}){0,2})(?:\.x)*(?!\w|\.\d|[-–/:%]\w|%"
    r"|,\d)(\+| or (?:later|newer|higher|above))?"
)
_NUMBER_START = compile_lazy_pattern(r"[0-9](?<=[\s@^~=(`*v\"\[].)(?![0-9]{3})")  # also in a link's text
_NAME_BEFORE_VERSION = compile_lazy_pattern(
    r"(?a)(?<![\w@./-])((?:[\w@./-]++ ){0,2}[\w@./-]*\w)(?:[*`:\"]*+(?: \||"
    r"(?: [vV]ersion[*:]*+))? [*`(\"]*+| = (?:\{ version = )?\"|@|(?=[>=~]))([>=≥^~]*+ ?v?)$"
)
_CELL_BEFORE_VERSION = compile_lazy_pattern(r"\| [*`]*+([\w@./-]++)[^|]*+\| [*`]*+([>=^~v]*+)$")
_ENTRY_BEFORE_VERSION = compile_lazy_pattern(
    r"\s*+[-*] [*`]++([\w@./ -]{1,40}+)[*`:]++\D{0,80}?(?:\(|[vV]ersion:? )`?([>=^~v]*+)$"
)
_LINK = compile_lazy_pattern(r"\[([^\[\]]{1,100})\]\(http[^()\s]*+\)")
# "Since Django 4.2" speaks of the library, not of this project.
_GENERAL_STATEMENT = compile_lazy_pattern(
    r"(?i)\b(?:since|before|after|in|from|than|pre|to|under|for|if|when|vs|unlike|of|supports?)[ -][*`]*$"
)
_OTHER_MEANING = compile_lazy_pattern(r"(?i)\W{0,3}(?:driver|client)| (?:syntax|(?:language )?features)")
_REQUIREMENT_VERB = compile_lazy_pattern(r"(?i)\b(?:needs?|requires?) [*`]*$")  # its subject may be a library
HELP = "Correct the version, or point to the manifest instead of repeating it."
_FIXED_MAJOR_RUNTIMES = ("python", "go", "rust")
_LOWER_CASE_TOOLS = ("pnpm", "yarn", "bun")
_MAX_MAJOR_DISTANCE = 4  # between a bare number and the declared version, beyond which it is no version
_MAX_NAME_LENGTH = 70


class _Subject(NamedTuple):
    name: str
    key: str
    start: int
    operator: str
    is_adjacent: bool


class _VersionMention(NamedTuple):
    key: str
    text: str
    version: Version
    is_minimum: bool
    is_adjacent: bool  # the name stands alone, right before the version; else the version may be another's
    range: Range


def is_general_statement(version: re.Match[str]) -> bool:
    """Return whether `version` and the name before it speak of a product, and not of this project's use of it."""
    line = version.string
    before = re.sub(r"[\w.]++\W*+v?$", "", line[max(version.start() - _MAX_NAME_LENGTH, 0) : version.start()])
    return bool(_GENERAL_STATEMENT.search(before) or _OTHER_MEANING.match(line, version.end()))


def is_version_claim(snapshot: Snapshot, document: Document, number: int, column: int, cause: Cause | None) -> bool:
    """Return whether the line gives the version as current. That it speaks of a build's output changes nothing."""
    if classify_line(snapshot, document, number, column) in (LineKind.CLAIM, LineKind.GENERATED):
        return True
    return cause is not None and is_untouched_claim(snapshot, document, number, column, cause)


def format_mismatch(subject: str, fact: Declaration, cause: Cause | None) -> str:
    return f"This says {subject}, but {fact.path} has {fact.requirement}{f' {cause.format_phrase()}' if cause else ''}."


def _find_subject(index: dict[str, list[Declaration]], line: str, version: re.Match[str]) -> _Subject | None:
    """Return the declared package that `version` follows."""
    start_offset = max(version.start() - _MAX_NAME_LENGTH, 0)
    if not (prefix := _NAME_BEFORE_VERSION.search(line, start_offset, version.start())):
        return None
    words = prefix[1].split(" ")
    for first in range(len(words)):
        name = " ".join(words[first:])
        if words[first].strip("/.-") and (key := find_key(index, name)):
            start = prefix.end(1) - len(name)
            is_part = line[:start].endswith(" / ") or (first > 0 and words[first - 1].istitle() and "|" in prefix[0])
            return _Subject(name, key, start, prefix[2], not is_part)
    return None


def _find_entry_subject(index: dict[str, list[Declaration]], line: str, version: re.Match[str]) -> _Subject | None:
    """Return the declared package that opens the table cell or the list entry before `version`.

    Examples are `| Ktor (HTTP) | 3.1 |` and `- **Node.js**: the runtime (>=18.0)`.
    """
    start_offset = max(version.start() - _MAX_NAME_LENGTH, 0)
    entry = _CELL_BEFORE_VERSION.search(line, start_offset, version.start())
    entry = entry or _ENTRY_BEFORE_VERSION.match(line, 0, version.start())
    key = find_key(index, entry[1]) if entry and "." in version[1] else None
    return _Subject(entry[1], key, entry.start(1), entry[2], is_adjacent=False) if entry and key else None


def _mask_link(link: re.Match[str]) -> str:
    """Return the text of `link`, padded to its length. A version inside the text is in the title of a page."""
    return ("" if _VERSION.search(link[1]) else link[1]).rjust(len(link[0]))


def _iter_version_mentions(index: dict[str, list[Declaration]], line: str, number: int) -> Iterator[_VersionMention]:
    line = _LINK.sub(_mask_link, line) if "](" in line else line
    for match in islice(_VERSION.finditer(line), MAX_MENTIONS_PER_LINE):
        subject = _find_subject(index, line, match) or _find_entry_subject(index, line, match)
        if not subject or _OTHER_MEANING.match(line, match.end()):
            continue
        name, key, start, operator, is_adjacent = subject
        # "JUnit 5 (5.13)" is checked as JUnit 5, "SDK v2" may be any, and V8 is a JavaScript engine.
        is_product_part = name.rpartition(" ")[2].isdigit() or name.upper() in ("SDK", "API")
        if is_product_part or f"{name} {operator}{match[0]}".lower() in ("vitest v8", "jest v8"):
            continue
        is_bare_number = "." not in match[0] and not operator and line[match.start() - 1] != "@"
        is_count = line[match.start() - 1] == "(" and line.startswith(" ", match.end())  # "Router (2 routes)"
        is_ordinary_word = (name.islower() and name not in _LOWER_CASE_TOOLS) or name == "Next"
        if (is_bare_number and (is_count or is_ordinary_word)) or _GENERAL_STATEMENT.search(line[:start][-20:]):
            continue
        is_adjacent = is_adjacent and not _REQUIREMENT_VERB.search(line[:start][-20:])
        is_minimum = bool(match[2]) or ">" in operator or "≥" in operator
        text_range = Range(number, start + 1, number, match.end() + 1)
        yield _VersionMention(key, f"{name} {match[0]}", parse_version(match[1]), is_minimum, is_adjacent, text_range)


def _is_consistent(mention: _VersionMention, fact: Declaration, was_lower_bound: bool) -> bool:
    """`was_lower_bound` says that the manifest once had the very minimum that `mention` gives."""
    if allows_version(fact.requirement, mention.version):
        return True
    # "React 18+" holds for React 19. "Go 1.21+" does not hold where go.mod requires more.
    is_below = mention.version < parse_lower_bound(fact.requirement)
    is_local_pin = fact.path.rpartition("/")[2][0] == "." or fact.path.endswith("-wrapper.properties")
    return mention.is_minimum and is_below and not was_lower_bound and (fact.kind == "dependency" or is_local_pin)


def _check_version(
    snapshot: Snapshot, document: Document, mention: _VersionMention, facts: list[Declaration]
) -> Violation | None:
    current = [fact for fact in facts if not fact.dropped_on and parse_lower_bound(fact.requirement)]
    length = len(mention.version)
    former = [old for old in facts if old.dropped_on and parse_lower_bound(old.requirement)[:length] == mention.version]
    was_lower_bound = any(old.requirement.startswith(">") for old in former)
    # A range allows a later version, but a line that copied the manifest before a downgrade is still outdated.
    is_downgraded = (
        former and length > 1 and all(parse_lower_bound(fact.requirement)[:2] < mention.version[:2] for fact in current)
    )
    if not current or (any(_is_consistent(mention, fact, was_lower_bound) for fact in current) and not is_downgraded):
        return None
    fact = min(current, key=lambda fact: (fact.name not in {old.name for old in former}, fact.path.count("/")))
    cause = get_cause(max(former, key=lambda old: str(old.dropped_on))) if former else None
    max_distance = 0 if mention.key in _FIXED_MAJOR_RUNTIMES else _MAX_MAJOR_DISTANCE
    is_full_version = length == 3 and fact.kind == "dependency" and normalize_name(fact.name) == mention.key
    if (
        not cause
        and not is_full_version
        and abs(mention.version[0] - parse_lower_bound(fact.requirement)[0]) > max_distance
    ):
        return None
    if not is_version_claim(snapshot, document, mention.range.line, mention.range.column, cause):
        return None
    # A version that the project never had is often a library's own news. Skills are written for any project.
    line = get_line_contexts(snapshot, document)[0][mention.range.line - 1]
    is_newer = mention.version > parse_lower_bound(fact.requirement)
    is_json_key = line[: mention.range.column - 1].endswith('"')  # often in an example
    # "### Laravel 10 structure" and "Go 1.16+ `embed`" name a convention or a feature by its first version.
    is_feature = line.startswith("#") or (mention.is_minimum and line.startswith(" `", mention.range.end_column - 1))
    if not cause and (
        not mention.is_adjacent
        or is_feature
        or document.layout in ON_DEMAND_LAYOUTS
        or ((is_newer or is_json_key) and not is_in_stack(document, line, mention.range.line))
    ):
        return None
    message = format_mismatch(mention.text, fact, cause)
    violation = Violation(document.path, 0, 0, message, HELP, mention.text, get_severity(mention.version, fact, line))
    return violation.with_range(mention.range)


@memoized
def _index_versioned_names(snapshot: Snapshot) -> dict[str, list[Declaration]]:
    return index_declarations(snapshot) | index_families(snapshot)


def _select_family_facts(mention: _VersionMention, facts: list[Declaration]) -> list[Declaration]:
    """Omit the members of a family that have version numbers of their own. A bare "Material 3" is a product's name."""
    if len(mention.version) == 1 and not any(normalize_name(fact.name) == mention.key for fact in facts):
        return []
    return [fact for fact in facts if parse_lower_bound(fact.requirement) >= mention.version]


def find_version_mismatches(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    index, families = _index_versioned_names(snapshot), index_families(snapshot)
    for number, line in iter_matching_lines(_NUMBER_START, snapshot.read_text(document.path)):
        mentions = list(_iter_version_mentions(index, line, number))
        for mention in mentions:
            # A line with two versions of one package compares them.
            if any(other.key == mention.key and other.version != mention.version for other in mentions):
                continue
            is_family = mention.key in families
            facts = _select_family_facts(mention, families[mention.key]) if is_family else index[mention.key]
            subject = mention._replace(is_adjacent=False) if is_family else mention
            if violation := _check_version(snapshot, document, subject, facts):
                yield violation
