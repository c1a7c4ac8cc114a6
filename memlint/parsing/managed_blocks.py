"""Checks that the comments which delimit a tool's managed block pair up."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from memlint.model.records import Violation
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.markdown import Outline

# Capitals or a joining character tell a marker from a remark such as "start here".
_MARKERS = (
    compile_lazy_pattern(r"(?P<edge>BEGIN|START|END)[ :_-]+(?!OF\b|HERE\b)(?P<name>\w.*)"),
    compile_lazy_pattern(r"(?P<name>[\w:./-]+?)[:_-](?P<edge>(?i:begin|start|end))(?: .*)?"),
    compile_lazy_pattern(r"(?P<name>\w[\w :./-]*) (?P<edge>BEGIN|START|END)"),
)
_MAX_MARKER_CHARACTERS = 200


class _Marker(NamedTuple):
    key: str  # the first word of the name: a begin marker often has attributes that its end marker lacks
    is_end: bool
    line: int


def _iter_markers(outline: Outline) -> Iterator[_Marker]:
    for comment, line, _ in outline.comments:
        text = comment[:_MAX_MARKER_CHARACTERS].removeprefix("<!--").removesuffix("-->").strip()
        match = next(filter(None, (pattern.fullmatch(text) for pattern in _MARKERS)), None)
        if match and match["name"].lower() not in ("front", "back"):
            yield _Marker(
                re.split(r"[\s(]", match["name"])[0].rstrip(":").lower(), match["edge"].lower() == "end", line
            )


def _find_unpaired_marker(markers: list[_Marker]) -> _Marker | None:
    open_markers = []
    for marker in markers:
        if not marker.is_end:
            open_markers.append(marker)
        elif open_markers:
            open_markers.pop()
        else:
            return marker
    return open_markers[0] if open_markers else None


def find_unbalanced_blocks(path: str, outline: Outline) -> Iterator[Violation]:
    """Yield a violation for the first unpaired marker of each block name."""
    markers = list(_iter_markers(outline))
    if not _find_unpaired_marker(markers):
        return  # Some tools word the two markers of a block differently.
    markers_by_key = defaultdict(list)
    for marker in markers:
        markers_by_key[marker.key].append(marker)
    comment_text = " ".join(comment for comment, _, _ in outline.comments).lower()
    has_other_end = len(re.findall(r"(?<![a-z])end(?![a-z])|<!--\s*/", comment_text)) > sum(m.is_end for m in markers)
    for key, group in markers_by_key.items():
        unpaired = _find_unpaired_marker(group)
        if not unpaired or (not unpaired.is_end and has_other_end):
            continue
        # A lone end marker may close a block whose first comment is free text.
        if unpaired.is_end and len(group) == 1 and outline.comments[0][1] < unpaired.line and len(markers) == 1:
            continue
        problem = (
            "ends a managed block that never began" if unpaired.is_end else "begins a managed block that never ends"
        )
        help_text = "Keep one begin marker and one end marker, around the text that the tool maintains."
        yield Violation(path, unpaired.line, 1, f"This marker {problem}.", help_text, key)
