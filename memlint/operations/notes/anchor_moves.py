"""Computes the file and name that each anchor has after a relocation."""

import re

from memlint.analysis.anchors import slugify_headings
from memlint.operations.notes.relocation import Relocation
from memlint.parsing.document import parse_body_outline
from memlint.workspace.snapshot import Snapshot

type Anchor = tuple[str, str]  # path and name
type AnchorMoves = dict[Anchor, Anchor]

_BLOCK_ID = re.compile(r"(\^[\w-]+)[ |]*$")


def _list_anchors(snapshot: Snapshot, path: str) -> dict[tuple[int, str], str]:
    """Return the anchors of `path` by line and explicit id. The id is "" for a heading, whose slug may change."""
    document = snapshot.documents.get(path)
    if document is None:
        return {}
    outline = parse_body_outline(snapshot.read_text(path).split("\n"), document.body_line - 1)
    slugs = slugify_headings(heading.text for heading in outline.headings)
    anchors = {(heading.line, ""): slug for heading, slug in zip(outline.headings, slugs, strict=True)}
    anchors |= {(line, name): name for name, line in outline.anchors}
    for number, line in enumerate(outline.lines, 1):
        if "^" in line and (block_id := _BLOCK_ID.search(line)):
            anchors[number, block_id[1]] = block_id[1]
    return anchors


def find_anchor_moves(relocation: Relocation, draft: Snapshot) -> AnchorMoves:
    """Return the anchors that do not simply follow their file. `draft` has the lines in their new locations."""
    locations: dict[tuple[str, int], tuple[str, int]] = {}
    for output_path, lines in relocation.outputs.items():
        for number, line in enumerate(lines, 1):
            if line.path and not line.is_copy:
                locations[line.path, line.number] = output_path, number
    new_anchors = {path: _list_anchors(draft, path) for path in relocation.outputs}
    moves: AnchorMoves = {}
    for path in dict.fromkeys(path for path, _ in locations):
        default_path = relocation.get_reference_target(path)
        successor_names = set(new_anchors[default_path].values()) if path in relocation.successors else set()
        for (number, explicit_id), name in _list_anchors(relocation.snapshot, path).items():
            if name in successor_names or (path, number) not in locations:
                continue
            new_path, new_number = locations[path, number]
            new_name = new_anchors[new_path].get((new_number, explicit_id), name)
            if (new_path, new_name) != (default_path, name):
                moves[path, name] = new_path, new_name
    return moves
