"""Finds references to withheld files in text that is not rendered as a link: prose, commands and code blocks."""

import re
from collections.abc import Iterator

from memlint.model.records import Link
from memlint.parsing.links import parse_wikilink
from site_plugin.chart.exclusions import Exclusions

# Every alternative starts with a literal, so that `re` can skip other characters quickly.
_CANDIDATE = re.compile(r"/|\\|\.[^\W\d]|\[\[|\]\(")
_MENTION = re.compile(
    r"!?\[\[(?P<name>[^\[\]|\n]{1,300})(?:\|[^\[\]\n]{0,300})?\]\]"
    r"|\[[^\[\]\n]{0,300}\]\((?P<destination>[^()\s]{1,500})\)"
    r"|(?P<url>\b(?:https?|file|obsidian|vscode)://[^\s<>\"'`)\]]*[\w/])"
    r"|(?<![\w./\\~%+-])(?P<path>[\w~%+-]*+[./\\][\w./\\~%+-]*)(?:#[\w-]+)?"
)
_CODE_SPAN = re.compile(r"`([^`]+)`")
_MAX_PATH_LENGTH = 500
_MAX_NAME_WORDS = 8


def _find_path_start(exclusions: Exclusions, source: str, text: str, start: int, end: int) -> int | None:
    """Return where the withheld path that ends at `end` starts. A name of several words starts before `start`."""
    window_start = max(0, start - _MAX_PATH_LENGTH)
    if exclusions.has_multiword_paths and "." in text[start:end]:
        words = list(re.finditer(r"[\w./\\~][^\s`\"]*", text[window_start:start]))[-_MAX_NAME_WORDS:]
        for word in words:
            if exclusions.is_existing_path(text[window_start + word.start() : end]):
                return window_start + word.start()
    return start if exclusions.matches_path(source, text[start:end]) else None


def _find_mentions(exclusions: Exclusions, source: str, text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each reference to a withheld file in `text`, which is from the file `source`."""
    for match in _MENTION.finditer(text):
        if match["name"]:
            parts = parse_wikilink(match["name"], False)
            if parts and exclusions.matches_link(source, Link(*parts, 0, 0)):
                yield match.span()
        elif not match["path"]:
            if exclusions.matches_destination(source, match["destination"] or match["url"]):
                yield match.span()
        elif len(match["path"]) <= _MAX_PATH_LENGTH:
            # Underscores around a path are emphasis, and a final period ends the sentence.
            path = match["path"].rstrip("._")
            if path.isalnum():
                continue
            start = match.start() + (len(path) - len(path.lstrip("_")) if "_" in match["path"][len(path) :] else 0)
            path_end = match.start() + len(path)
            if (path_start := _find_path_start(exclusions, source, text, start, path_end)) is not None:
                yield path_start, path_end if match.end() == match.end("path") else match.end()


def find_reference_column(exclusions: Exclusions, source: str, text: str) -> int | None:
    """Return the column, from 1, of the first reference to a withheld file in the Markdown `text`, or None."""
    if exclusions.is_empty:
        return None
    starts = [start for start, _ in _find_mentions(exclusions, source, text)] if _CANDIDATE.search(text) else []
    if "`" in text:
        starts += [code.start() for code in _CODE_SPAN.finditer(text) if exclusions.matches_code(source, code[1])]
    return min(starts) + 1 if starts else None


def replace_mentions(exclusions: Exclusions, source: str, text: str, replacement: str) -> str:
    """Return `text` with `replacement` in place of each reference to a withheld file."""
    if exclusions.is_empty or not _CANDIDATE.search(text):
        return text
    parts, position = [], 0
    for start, end in _find_mentions(exclusions, source, text):
        parts += [text[position:start], replacement]
        position = end
    return "".join(parts) + text[position:]
