"""Cuts a document into claims: list entries, table rows, headings and paragraphs of at most six lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memlint.model.records import Document
from memlint.storage.cache import compute_digest

MAX_CLAIM_LINES = 6
_KEY_LENGTH = 10
_BLOCK_START = re.compile(r"[\s>]*(?:[-*+] |\d+[.)] |\||\*\*[^*]{1,60}(?::\*\*|\*\*:))")
_FENCE = re.compile(r"[\s>]*(?:`{3,}(?!.*`)|~{3,})")
_TABLE_RULE = re.compile(r"\s*\|?\s*:?-+:?\s*\|[\s|:-]*$")
_STATED_FIELD = re.compile(r"(?i)(?:status|state|description):\s*\S{2}")
_LETTER = re.compile(r"[^\W\d_]")
_LIST_MARKER = re.compile(r"[\s>]*(?:[-*+]|\d+[.)]) ")


class Claim(NamedTuple):
    path: str
    line: int
    end_line: int
    text: str  # with secrets masked
    heading: str  # the nearest one above it
    is_code: bool = False  # it stands in a fenced block

    @property
    def key(self) -> str:
        """A digest of the heading and the words, which survives rewrapping, renumbering and a move."""
        marker = _LIST_MARKER.match(self.text)
        return compute_digest(self.heading, *self.text[marker.end() if marker else 0 :].split())[:_KEY_LENGTH]

    @property
    def location(self) -> str:
        return f"{self.path}:{self.line}"


def _iter_blocks(document: Document, lines: list[str]) -> Iterator[tuple[int, int, bool]]:
    """Yield the first line, the last line and whether it is fenced, for each block of the body."""
    heading_lines = {heading.line for heading in document.headings}
    start, is_fenced, is_comment = 0, False, False
    for number, line in enumerate([*lines[document.body_line - 1 :], ""], document.body_line):
        is_fence = bool(_FENCE.match(line))
        is_comment = is_comment or (not is_fenced and line.lstrip().startswith("<!--"))
        is_table_header = "|" in line and number < len(lines) and bool(_TABLE_RULE.match(lines[number]))
        is_separator = is_fence or is_comment or is_table_header or not line.strip(" \t>|:-=*_") or number > len(lines)
        starts_block = number in heading_lines or start in heading_lines or _BLOCK_START.match(line)
        if start and (is_separator or starts_block or number - start >= MAX_CLAIM_LINES):
            yield start, number - 1, is_fenced
            start = 0
        start = start or (0 if is_separator else number)
        is_fenced ^= is_fence
        is_comment = is_comment and "-->" not in line


def _iter_markdown_claims(document: Document, lines: list[str]) -> Iterator[Claim]:
    for number, line in enumerate(lines[: document.body_line - 1], 1):
        if _STATED_FIELD.match(line):
            yield Claim(document.path, number, number, line.strip(), document.title)
    headings, heading = {heading.line: heading.text for heading in document.headings}, ""
    for first_line, last_line, is_code in _iter_blocks(document, lines):
        text = "\n".join(lines[first_line - 1 : last_line]).strip()
        title = headings.get(first_line)
        # A heading of one word only names a topic.
        if _LETTER.search(text) and (title is None or " " in title or not title.isascii()):
            yield Claim(document.path, first_line, last_line, text, heading if title is None else "", is_code)
        heading = heading if title is None else title


def split_claims(document: Document, text: str) -> list[Claim]:
    """Return the claims of `document`, whose masked content is `text`, in order. A protocol is one claim."""
    claims = []
    for protocol in document.protocols:
        line = protocol.get_position("why_brief")[0]
        statement = f"{protocol.rule} (why_brief: {protocol.why})" if protocol.why else protocol.rule
        claims.append(Claim(document.path, line, line, statement, protocol.topic))
    if not document.path.lower().endswith((".json", ".toml")):
        claims += _iter_markdown_claims(document, text.split("\n"))
    return sorted(claims)
