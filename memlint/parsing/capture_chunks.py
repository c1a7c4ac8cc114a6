"""Parses a long capture log in chunks that are cached by content, so that an append costs one chunk.

Each chunk goes through `parse_document`, and ends with the first line of the next chunk. If that line is a capture on
both sides, it starts a top-level list item, so no Markdown block spans the boundary. A log with anything whose effect
could still cross a boundary is parsed whole.
"""

import hashlib
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from memlint.constants.limits import MAX_MARKUP_CHARACTERS
from memlint.model.enums import Role
from memlint.model.records import Document, FileClassification, Violation
from memlint.parsing.document import parse_document
from memlint.parsing.encoding import compile_lazy_pattern, decode_text, normalize_text
from memlint.parsing.markdown import count_markup_characters
from memlint.storage.cache import Cache, compute_digest
from memlint.util.errors import UnreadableError

CHUNK_BYTES = 64 * 2**10
# Without a cell delimiter, the line ends any table of passwords. Without "<", it has no HTML anchor to count twice.
_BOUNDARY_LINE = compile_lazy_pattern(rb"(?m)^[-*+] \d{4}-\d\d-\d\d[^|,;\t<\r\n]*+\r?\n")
_BRACKETED_LINE = compile_lazy_pattern(r"(?m)^(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*+\[")


class _Chunk(NamedTuple):
    document: Document | None  # None if the chunk cannot be parsed independently; lines count from the log's start
    markup_count: int = 0
    next_line_offset: int = 0


def parse_with_chunk_cache(
    path: str, classification: FileClassification, data: bytes | UnreadableError, cache: Cache
) -> Document:
    """Return the same document as `parse_document`, using `cache` if `data` is a capture log of several chunks."""
    if isinstance(data, bytes) and is_chunked(classification, data):
        return _merge_chunks(_load_chunks(path, classification, data, cache)) or parse_document(
            path, classification, data
        )
    return parse_document(path, classification, data)


def is_chunked(classification: FileClassification, data: bytes | UnreadableError) -> bool:
    """Return whether `data` is a capture log that is long enough to gain from the cache."""
    return classification.role == Role.CAPTURES and isinstance(data, bytes) and len(data) > 2 * CHUNK_BYTES


def _split_chunks(data: bytes) -> Iterator[tuple[bytes, bool]]:
    """Yield each chunk and whether it is the last. Appending to `data` moves no boundary."""
    start = 0
    while boundary := _BOUNDARY_LINE.search(data, start + CHUNK_BYTES):
        yield data[start : boundary.end()], False
        start = boundary.start()
    yield data[start:], True


def _load_chunks(path: str, classification: FileClassification, data: bytes, cache: Cache) -> list[_Chunk]:
    """Return the chunks of `data`, up to the first that cannot be parsed independently."""
    cache_name = f"capture-chunks-{compute_digest(path, classification.layout)[:16]}"
    cached_chunks = cache.load_value(cache_name, dict[str, _Chunk]) or {}
    chunks: dict[str, _Chunk] = {}
    line_offset = 0
    for content, is_last in _split_chunks(data):
        key = "last" if is_last else f"{line_offset} {hashlib.sha256(content).hexdigest()}"
        chunk = cached_chunks.get(key) or _parse_chunk(path, classification, content, line_offset, is_last)
        chunks[key], line_offset = chunk, chunk.next_line_offset
        if chunk.document is None:
            break
    # The last chunk changes with every capture, so saving it would rewrite the cache each time.
    complete_chunks = {key: chunk for key, chunk in chunks.items() if key != "last"}
    if complete_chunks.keys() - cached_chunks.keys():
        cache.save_value(cache_name, complete_chunks)
    return list(chunks.values())


def _parse_chunk(
    path: str, classification: FileClassification, content: bytes, line_offset: int, is_last: bool
) -> _Chunk:
    document = parse_document(path, classification, content)
    if not document.readable:
        return _Chunk(None)
    text = normalize_text(decode_text(content))
    line_count = text.count("\n")
    capture_lines = {capture.line for capture in document.captures}
    has_valid_start = line_offset == 0 or 1 in capture_lines
    has_valid_end = is_last or line_count in capture_lines
    if not (has_valid_start and has_valid_end and _is_self_contained(document, text)):
        return _Chunk(None)
    last_line = line_count + 1 if is_last else line_count - 1
    document = _offset_lines(document, line_offset, last_line)
    return _Chunk(document, count_markup_characters(text.encode()), line_offset + last_line)


def _is_self_contained(document: Document, text: str) -> bool:
    """Return whether `document`, parsed from the chunk `text`, neither affects another chunk nor depends on one."""
    may_define_link = "]:" in text and _BRACKETED_LINE.search(text)
    has_open_front_matter = text.startswith("---") and document.body_line == 1
    # Whether front matter is read for a supersession depends on the words of the whole file.
    may_be_superseded = document.decisions or "status" in document.front_matter
    if may_define_link or has_open_front_matter or may_be_superseded or document.suppressions or "%%" in text:
        return False
    return all(_is_line_local(rule_id, violation) for rule_id, violation in document.violations)


def _is_line_local(rule_id: str, violation: Violation) -> bool:
    """An undated capture depends on the heading above it, and other rules count lines over the whole file."""
    return rule_id == "capture-invalid" and bool(re.match(r"\d{4}-\d\d-\d\d", violation.subject))


def _offset_lines(document: Document, offset: int, last_line: int) -> Document:
    """Return `document` without the records after `last_line`, and with `offset` added to each line number."""
    return document._replace(
        headings=tuple(heading._replace(line=heading.line + offset) for heading in document.headings),
        captures=tuple(
            capture._replace(line=capture.line + offset) for capture in document.captures if capture.line <= last_line
        ),
        links=tuple(
            link._replace(line=link.line + offset, end_line=link.end_line + offset)
            for link in document.links
            if link.line <= last_line
        ),
        violations=tuple(
            (rule_id, violation._replace(line=violation.line + offset)) for rule_id, violation in document.violations
        ),
    )


def _merge_chunks(chunks: list[_Chunk]) -> Document | None:
    """Return None if only a parse of the whole log gives the right document."""
    documents = [chunk.document for chunk in chunks if chunk.document]
    if len(documents) < len(chunks) or sum(chunk.markup_count for chunk in chunks) > MAX_MARKUP_CHARACTERS:
        return None
    headings = tuple(chain.from_iterable(document.headings for document in documents))
    if headings and not documents[0].headings:  # The first heading may be the title.
        return None
    return documents[0]._replace(
        headings=headings,
        anchors=tuple(chain.from_iterable(document.anchors for document in documents)),
        links=tuple(chain.from_iterable(document.links for document in documents)),
        captures=tuple(chain.from_iterable(document.captures for document in documents)),
        violations=tuple(chain.from_iterable(document.violations for document in documents)),
    )
