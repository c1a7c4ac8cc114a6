"""Measures each file and section that has a cap."""

from collections.abc import Iterator
from typing import NamedTuple

from memlint.analysis.anchors import slugify_heading
from memlint.analysis.text_size import Caps, Size, enumerate_lines, measure_lines
from memlint.constants.limits import DEFAULT_BUDGETS
from memlint.model.enums import Role
from memlint.model.records import INERT_ROLES, Document
from memlint.parsing.encoding import normalize_text
from memlint.util.errors import UnreadableError
from memlint.util.globs import compile_globs
from memlint.workspace.memoization import memoized
from memlint.workspace.queries import repository_query
from memlint.workspace.snapshot import Snapshot


class Budget(NamedTuple):
    path: str
    section: str
    size: Size
    declared: bool  # by the config, which makes it hard


def _find_item_lines(snapshot: Snapshot, document: Document) -> list[int]:
    """Return the first lines of a registry's open items, or of another file's top-level bullets and table rows."""
    if document.role == Role.REGISTRY:
        return [item.line for item in document.loops if not item.closed]
    from memlint.parsing.document import parse_body_outline

    try:
        outline = parse_body_outline(snapshot.read_text(document.path).split("\n"), document.body_line - 1)
    except UnreadableError:  # A generated or JSON file is readable without being within the Markdown limits.
        return []
    rows = [row for table in outline.tables for row in range(table.first + 2, table.last + 1)]
    return sorted([*rows, *(item.first for item in outline.items if not item.depth)])


def _normalize_title(title: str) -> str:
    """Return the slug of `title`, or its symbols if it has no letter or digit."""
    return slugify_heading(title).replace("\ufe0f", "").strip("-") or title.replace("\ufe0f", "").strip()


def _select_section_lines(document: Document, title: str, lines: list[tuple[int, str]]) -> list[tuple[int, str]] | None:
    for heading in document.headings:
        if _normalize_title(title) in map(_normalize_title, (heading.text, heading.text.partition(" (")[0])):
            body = lines[heading.line : document.get_section_end(heading, len(lines))]
            nonblank_indexes = [position for position, (_, line) in enumerate(body) if line.strip()]
            return body[nonblank_indexes[0] : nonblank_indexes[-1] + 1] if nonblank_indexes else []
    return None


def _measure_budgets(snapshot: Snapshot, document: Document, caps: Caps, declared: bool) -> Iterator[Budget]:
    lines = enumerate_lines(normalize_text(snapshot.read_raw_text(document.path)))
    for (section, unit), cap in caps.items():
        measured_lines = _select_section_lines(document, section, lines) if section else lines
        if measured_lines is not None and unit == "items":
            item_lines = set(_find_item_lines(snapshot, document)) if document.readable else set()
            measured_lines = [line for line in measured_lines if line[0] in item_lines]
        if measured_lines is not None:
            yield Budget(document.path, section, measure_lines(measured_lines, unit, cap), declared)


def _get_default_caps(document: Document) -> Caps:
    name = document.path.rpartition("/")[2].lower()
    for default in DEFAULT_BUDGETS:
        if default.role == document.role and default.layout in ("", document.layout) and default.name in ("", name):
            # OpenClaw's own limit is a finding already.
            return {} if document.layout == "openclaw" else {("", default.unit): default.cap}
    return {}


@repository_query("budgeted-paths", str)
def _list_budgeted_paths(snapshot: Snapshot) -> Iterator[str]:
    """The documents that a glob in `[budgets]` matches. An edit to a document does not rerun this scan."""
    return filter(compile_globs(snapshot.config.budgets), snapshot.documents)


@memoized
def get_budgets(snapshot: Snapshot) -> list[Budget]:
    """Return the usage of every cap, configured or default."""
    paths = set(snapshot.get_paths_by_role(*{default.role for default in DEFAULT_BUDGETS}))
    if snapshot.config.budgets:
        paths.update(snapshot.evaluate_query(_list_budgeted_paths))
    budgets: list[Budget] = []
    for document in snapshot.documents.get_documents(sorted(paths)):
        caps = {} if document.role in (Role.ARCHIVE, *INERT_ROLES) else snapshot.config.get_path_caps(document.path)
        if caps:
            budgets += _measure_budgets(snapshot, document, caps, declared=True)
        if all(section for section, _ in caps) and (default_caps := _get_default_caps(document)):
            budgets += _measure_budgets(snapshot, document, default_caps, declared=False)
    return budgets
