"""Reads mechanism records: an id, a claim, and a trailing line of sources."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from memlint.model.records import Mechanism, Source, Violation
from memlint.parsing.dates import find_iso_date
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.frontmatter import FrontMatter
from memlint.parsing.markdown import Outline
from memlint.parsing.schema import get_builtin_validator, validate_against_schema

_MAX_TITLE_CHARACTERS = 1000  # characters: each id on a heading's line gets a copy
_ID = compile_lazy_pattern(r"(?<![\w.])mech\.[\w.-]*\w")
_LABEL = compile_lazy_pattern(
    r"(?i)(?<![^\W_])[*_]{0,3}(sources?|last[ _-]reviewed|reviewed|confidence|domain|id)[*_]*\s*[:：=][*_]*\s*"
)
_KEY_ALIASES = {"source": "sources", "reviewed": "last_reviewed"}
_SOURCE = compile_lazy_pattern(r"(?:\([^()]*\)|\[[^\[\]]*\]|[^;·|])+")
_POINTERS = compile_lazy_pattern(r",\s*(?=journal:)")
_NO_SOURCE = compile_lazy_pattern(r"(?i)[\W_]*+(?:none|tbd|todo|n/a|unknown|null)?[\W_]*")


def _parse_sources(text: str, line: int, column: int) -> Iterator[Source]:
    text = _POINTERS.sub(lambda comma: ";".ljust(len(comma[0])), text)
    for part in _SOURCE.finditer(text):
        if not _NO_SOURCE.fullmatch(part[0]):
            yield Source(part[0].strip(" ,`"), line, column + part.start() + len(part[0]) - len(part[0].lstrip(" `")))


class _MechanismBuilder:
    def __init__(self, path: str, mechanism_id: str, line: int) -> None:
        self.path, self.line = path, line
        self.values: dict[str, Any] = {"id": mechanism_id}
        self.positions: dict[Any, tuple[int, int]] = {}
        self.sources: list[Source] = []
        self.claim: list[str] = []

    def read_lines(self, outline: Outline, first: int, last: int, skipped_lines: set[int]) -> None:
        continuation = ""  # "quote" or "list" while a list of sources continues
        for line_number in range(first, last + 1):
            line = outline.visible[line_number - 1]
            content = line.lstrip(" >-*+_")
            if line_number in skipped_lines or not re.sub(r"</?a\b[^<>]*>", "", content).strip():
                continue
            if re.fullmatch(r"""\[[^\[\]^]+\]: +\S+(?: +["'(].*)? *""", line):
                continue  # A link's definition is no part of the claim.
            labels = list(_LABEL.finditer(line))
            is_quoted = line.lstrip().startswith(">")
            if labels and (is_quoted or labels[0].start() <= len(line) - len(content)):
                if is_quoted and continuation:
                    self.sources += _parse_sources(line[: labels[0].start()].replace(">", " "), line_number, 1)
                continuation = self._read_fields(line, line_number, labels)
            elif continuation and (is_quoted if continuation == "quote" else re.match(r"\s*(?:[-*+]|\d+\.) ", line)):
                self.sources += _parse_sources(content, line_number, len(line) - len(content) + 1)
            else:
                continuation = ""
                source_label = next((label for label in labels if label[1].lower().startswith("source")), None)
                if source_label:
                    self._read_fields(line.rstrip(" .)"), line_number, labels[labels.index(source_label) :])
                self.claim.append(line[: source_label.start() if source_label else None].lstrip(" >").rstrip(" ("))

    def _read_fields(self, line: str, line_number: int, labels: list[re.Match[str]]) -> str:
        key = value = ""
        for label, end in zip(labels, [*(label.start() for label in labels[1:]), len(line)], strict=True):
            key, value = re.sub("[ -]", "_", label[1].lower()), line[label.end() : end]
            key = _KEY_ALIASES.get(key, key)
            if key == "sources":
                self.sources += _parse_sources(value, line_number, label.end() + 1)
            elif key != "id":
                self.positions[key] = line_number, label.start() + 1
                self.values[key] = _parse_field_value(key, value.strip(" ·|;,*_`").removesuffix("."))
        if key != "sources":
            return ""
        return "quote" if line.lstrip().startswith(">") else "" if value.strip() else "list"

    def build_mechanism(self, title: str, end: int) -> tuple[Mechanism, list[Violation]]:
        claim = " ".join(" ".join(self.claim).split()) or self.values.get("claim") or title
        values = self.values | {"claim": claim}
        confidence = values.get("confidence")
        mechanism = Mechanism(
            id=values["id"],
            path=self.path,
            line=self.line,
            end_line=end,
            title=title or values["id"],
            claim=str(claim),
            sources=tuple(self.sources),
            reviewed=find_iso_date(values.get("last_reviewed")),
            confidence=float(confidence) if isinstance(confidence, int | float) else None,
        )

        def get_position(pointer: tuple[str | int, ...]) -> tuple[int, int]:
            return self.positions.get(pointer[0] if pointer else "", (self.line, 1))

        violations = validate_against_schema(get_builtin_validator("mechanism"), values, self.path, get_position)
        return mechanism, [
            violation._replace(subject=f"{mechanism.id} {violation.subject}") for violation in violations
        ]


def _parse_field_value(key: str, value: str) -> str | float:
    """Return the number or date at the start of `value`, which a remark may follow."""
    if key == "confidence" and (number := re.match(r"(-?\d*[.,]?\d+)(%?)", value)):
        return float(number[1].replace(",", ".")) / (100 if number[2] else 1)
    return value[:10] if key == "last_reviewed" and re.match(r"\d{4}-\d\d-\d\d\b", value) else value


def _find_record_starts(outline: Outline, by_heading: bool) -> list[tuple[int, str]]:
    starts = [(line, name) for name, line in outline.anchors if name.startswith("mech.")]
    if not by_heading:
        return sorted(starts)
    anchor_lines = {name: line for line, name in starts}
    for heading in outline.headings:
        id_match = _ID.search(heading.text)
        if id_match and (id_match[0] not in anchor_lines or abs(anchor_lines[id_match[0]] - heading.line) > 2):
            starts.append((heading.line, id_match[0]))
    return sorted(starts)


def read_mechanisms(path: str, outline: Outline, by_heading: bool) -> Iterator[tuple[Mechanism, list[Violation]]]:
    """Yield each mechanism with its schema violations. If `by_heading` is set, an id in a heading starts one."""
    starts, headings, lines = _find_record_starts(outline, by_heading), outline.headings, outline.visible
    heading_lines = {heading.line for heading in headings}
    nonblank_counts = [0, *accumulate(1 if text.strip() else 0 for text in lines)]  # non-blank lines up to each line
    limits = [line - 1 for line, _ in starts[1:]] + [len(lines)]
    for (line, mechanism_id), limit in zip(starts, limits, strict=False):
        # Its own heading is on the anchor's line, or just below it, or else just above it.
        heading_index = bisect_right(headings, line - 1, key=lambda heading: heading.line)
        has_heading = heading_index < len(headings) and headings[heading_index].line <= max(limit, line)
        if not has_heading or nonblank_counts[headings[heading_index].line - 1] > nonblank_counts[line]:
            heading_index -= 1
            has_heading = (
                heading_index >= 0 and nonblank_counts[line - 1] <= nonblank_counts[headings[heading_index].line]
            )
        own_heading = headings[heading_index] if has_heading else None
        end = limit
        for index in range(heading_index + 1, len(headings)):
            if headings[index].line > limit or not own_heading or headings[index].level <= own_heading.level:
                end = min(headings[index].line - 1, limit)
                break
        builder = _MechanismBuilder(path, mechanism_id, line)
        builder.read_lines(outline, line, end, heading_lines)
        title = _ID.sub("", own_heading.text[:_MAX_TITLE_CHARACTERS]) if own_heading else ""
        yield builder.build_mechanism(re.sub(r"\{#\s*\}|\(\s*\)", "", title).strip(" —–:-"), end)


def read_mechanism_file(
    path: str, outline: Outline, front_matter: FrontMatter, title: str
) -> tuple[Mechanism, list[Violation]]:
    """Read a note whose front matter has an `id` that starts with "mech."."""
    builder = _MechanismBuilder(path, front_matter.values["id"], front_matter.positions["id"][0])
    builder.read_lines(
        outline, front_matter.lines + 1, len(outline.lines), {heading.line for heading in outline.headings}
    )
    builder.values |= {
        key: front_matter.values[key] for key in ("claim", "last_reviewed", "confidence") if key in front_matter.values
    }
    builder.positions |= front_matter.positions
    if front_matter.values.get("claim"):
        builder.claim = []
    for key in ("sources", "source"):
        sources = front_matter.values.get(key)
        if not sources:
            continue
        for source in sources if isinstance(sources, list) else [sources]:
            builder.sources += [
                parsed._replace(column=1) for parsed in _parse_sources(str(source), *front_matter.positions[key])
            ]
    return builder.build_mechanism(title, len(outline.lines))
