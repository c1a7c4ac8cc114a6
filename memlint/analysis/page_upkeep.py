"""Finds signs that a page which agents read at every start is only ever appended to."""

from collections.abc import Iterator

from memlint.analysis.statements import get_statements
from memlint.analysis.text_size import Size, enumerate_lines, measure_lines
from memlint.model.enums import Role
from memlint.model.records import Document, Heading
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.util.globs import compile_globs
from memlint.workspace.snapshot import Snapshot

_HEADER_STATEMENT_COUNT = 6
_MAX_NOTE_CHARACTERS = 100_000  # about 25,000 tokens
_TOLERANCE = 1.25  # a stated size is a round figure
_SIZE = r"~?(\d{2,5})[- ](line|word)s?\b"
_STATED_SIZES = (
    compile_lazy_pattern(
        r"(?i)\b(?:keep (?:this(?: file| page| index)?|it)|this (?:file|page|index) (?:must|should) (?:stay|be))"
        rf"(?: short)?[ ,:(]+(?:under|below|to|at most|<=?|≤) ?{_SIZE}"
    ),
    compile_lazy_pattern(rf"(?i)^(?:an? )?(?=~){_SIZE}.{{0,30}}\b(?:summary|cache|brief|snapshot)\b"),
)
_IN_PROGRESS_HEADING = compile_lazy_pattern(r"(?i)\W*(?:in[ -](?:flight|progress)|current wip|active work)\W*$")
_FINISHED_MARK = compile_lazy_pattern(
    r"^(?:\[[xX]\]|✅)|(?<!NOT )(?<!not )\b(?:DONE|RELEASED|SHIPPED|MERGED|COMPLETED)\b"
)
_MIN_FINISHED_ENTRIES = 5
_TITLE_CHARACTERS = 200


def find_exceeded_size(snapshot: Snapshot, document: Document) -> tuple[int, Size] | None:
    """Return the line on which `document` states its own size limit, and its size, if it is well over."""
    for statement in get_statements(snapshot, document)[:_HEADER_STATEMENT_COUNT]:
        if match := next(filter(None, (pattern.search(statement.text) for pattern in _STATED_SIZES)), None):
            lines = enumerate_lines(snapshot.read_text(document.path))[document.body_line - 1 :]
            size = measure_lines(lines, f"{match[2].lower()}s", int(match[1]))
            return (statement.line, size) if size.used > size.cap * _TOLERANCE else None
    return None


def is_oversized_note(snapshot: Snapshot, document: Document) -> bool:
    """Return whether `document` is a very large note. Other roles have a budget or a load limit instead."""
    if document.role != Role.NOTE or compile_globs(snapshot.config.budgets)(document.path):
        return False
    return len(snapshot.read_text(document.path)) > _MAX_NOTE_CHARACTERS


def find_finished_work(snapshot: Snapshot, document: Document) -> Iterator[tuple[Heading, int]]:
    """Yield each "In progress" heading with its number of finished entries, if those are a third or more."""
    headings = [heading for heading in document.headings if _IN_PROGRESS_HEADING.match(heading.text)]
    statements = get_statements(snapshot, document) if headings else []
    marks: dict[int, list[bool]] = {heading.line: [] for heading in headings}
    previous_line = 0
    for statement in statements:
        starts_entry = statement.is_entry or statement.is_heading or statement.line > previous_line + 1
        if starts_entry and statement.parent_line in marks:
            marks[statement.parent_line].append(bool(_FINISHED_MARK.search(statement.text[:_TITLE_CHARACTERS])))
        previous_line = statement.line
    for heading in headings:
        finished_count = sum(marks[heading.line])
        if finished_count >= max(_MIN_FINISHED_ENTRIES, len(marks[heading.line]) / 3):
            yield heading, finished_count
