"""Documents, findings and edits. Every record is immutable, and lines and columns start at 1."""

from datetime import date
from typing import Any, NamedTuple

from memlint.model.enums import Door, ItemShape, LinkKind, MarkerKind, Role, Severity
from memlint.util.formatting import quote_text

LIVE_ROLES = frozenset(
    {Role.ORDERS, Role.HOT, Role.INDEX, Role.REGISTRY, Role.CANON, Role.MECHANISMS, Role.PROFILE, Role.STATE, Role.NOTE}
)
CLOSED_BY = {Door.RESOLUTION: "resolved", Door.REJECTION: "rejected", Door.EXPIRY: "expired", None: "closed"}
INERT_ROLES = frozenset({Role.TEMPLATE, Role.RAW})
OWN_LAYOUTS = ("loop", "chart", "gardener")
CAPTURE_TYPES = ("hypothesis", "falsification", "principle", "bias", "question", "shift")
JOURNAL_ROLES = ("User", "Agent", "Dashboard", "System")
UNVERIFIED_PROMPT_ROLE = "System (unverified prompt)"  # A person or a program may have submitted it.
GENERATED_MARK = "<!-- memlint: generated"
REPORTS_DIRECTORY = "memory/reports"


class Range(NamedTuple):
    """A span of text. Columns count code points, and `end_column` is the one after the last character."""

    line: int
    column: int
    end_line: int
    end_column: int

    @property
    def is_empty(self) -> bool:
        return (self.line, self.column) == (self.end_line, self.end_column)


class FileClassification(NamedTuple):
    """A file's role, and the layout that assigns it."""

    role: Role
    layout: str
    # Recognized by convention and not listed in the config: it blocks no commit, and an unlocked chart omits it.
    is_advisory: bool = False


class Heading(NamedTuple):
    level: int
    text: str
    line: int


class Link(NamedTuple):
    kind: LinkKind
    target: str  # as written, without its anchor
    anchor: str
    line: int
    column: int
    end_line: int = 0  # 0 for a link that has no position in a file
    end_column: int = 0

    @property
    def range(self) -> Range:
        return Range(self.line, self.column, self.end_line, self.end_column)


class WrittenDate(NamedTuple):
    """A date as typed. A missing year or day is 0."""

    text: str
    year: int
    month: int
    day: int
    weekday: int = -1  # Monday is 0
    problem: str = ""  # why it cannot be read with certainty
    end_column: int = 0  # set on a marker's date, except in front matter and JSON

    @property
    def full_date(self) -> date | None:
        """The date, if it has a year and a day and is certain."""
        return date(self.year, self.month, self.day) if self.year and self.day and not self.problem else None


class DateMarker(NamedTuple):
    """A cue word and its date."""

    kind: MarkerKind
    written: WrittenDate
    line: int
    column: int

    @property
    def range(self) -> Range:
        return Range(self.line, self.column, self.line, self.written.end_column or self.column)


class Item(NamedTuple):
    """An open loop, or a deadline in prose."""

    id: str
    title: str
    shape: ItemShape
    line: int
    end_line: int
    closed: bool = False
    door: Door | None = None  # where the text names one
    reason: str = ""
    opened: date | None = None
    closed_on: date | None = None
    latest_date: date | None = None  # the newest full date in its text
    section: str = ""
    section_state: str = ""  # open, closed, or neither
    markers: tuple[DateMarker, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.id} {self.title}".strip()

    @property
    def mention(self) -> str:
        """The item's id and quoted title, for messages."""
        return f"{self.id} {quote_text(self.title) if self.title else ''}".strip()


class Capture(NamedTuple):
    day: date
    type: str
    domain: str
    text: str
    line: int


class Fact(NamedTuple):
    """One structured fact of a day."""

    field: str
    value: str  # normalized, or the time of a counted fact; empty if ambiguous
    line: int
    complete: bool = True  # false where the daily log could not hold it
    detail: bool = False  # it gives only a time or a count of the field, and not its value
    absence: str = ""  # "removed" on a retraction, "none" on a day without entries; either is incomplete

    @property
    def label(self) -> str:
        return f"{self.field} ({self.value})" if self.value else self.field


class JournalEntry(NamedTuple):
    """One journal entry. `line` is its header."""

    time: str
    role: str
    line: int
    end_line: int
    facts: tuple[Fact, ...] = ()
    is_verbatim: bool = False  # The body is a quoted prompt, so it is not parsed.


class Protocol(NamedTuple):
    path: str
    line: int
    topic: str
    rule: str
    confidence: float | None
    why: str | None
    mechanism: str
    reviewed: date | None
    positions: dict[str, tuple[int, int]]  # the line and column of each key

    def get_position(self, key: str) -> tuple[int, int]:
        return self.positions.get(key, (self.line, 1))


class Source(NamedTuple):
    text: str
    line: int
    column: int


class Mechanism(NamedTuple):
    id: str
    path: str
    line: int
    end_line: int
    title: str
    claim: str
    sources: tuple[Source, ...]
    reviewed: date | None
    confidence: float | None


class SupersessionReference(NamedTuple):
    """One end of a supersession, as written."""

    text: str
    line: int
    column: int
    replaces: bool  # true for "supersedes", false for "superseded by"
    partial: bool


class Decision(NamedTuple):
    """A decision, or any note that takes part in a supersession."""

    id: str
    path: str
    line: int
    end_line: int
    title: str
    status: str
    references: tuple[SupersessionReference, ...]
    whole_file: bool


class Edit(NamedTuple):
    """Replaces `length` characters at a position. A `line` past the end appends."""

    path: str
    line: int
    column: int
    length: int
    text: str


class LineMove(NamedTuple):
    """Moves whole lines, with any edits to them, to just after another line of the same file."""

    path: str
    first: int
    last: int
    after: int


class LineDeletion(NamedTuple):
    """Deletes whole lines, with their line ends."""

    path: str
    first: int
    last: int


class Fix(NamedTuple):
    edits: tuple[Edit, ...] = ()
    line_moves: tuple[LineMove, ...] = ()
    destination: str = ""  # the new path, if the file moves
    rewrite: str = ""  # the whole new text of a generated file
    line_deletions: tuple[LineDeletion, ...] = ()


class Violation(NamedTuple):
    """A problem that a rule or parser reports. The engine wraps it in a `Finding`."""

    path: str
    line: int
    column: int
    message: str
    help: str
    subject: str = ""  # identifies the violation independently of its position
    severity: Severity | None = None  # where it differs from the rule's own
    weight: int = 0  # increases when the same violation gets worse
    fix: Fix | None = None
    needs_trailer: bool = False  # a trailer in the commit message resolves it
    suggestion: str | None = None  # the name that was probably meant; it may come from any file, even a private one
    end_line: int = 0  # optional, with `end_column`
    end_column: int = 0

    @property
    def range(self) -> Range:
        """The offending text. If the rule gave no end, this is the empty range at `line` and `column`."""
        start = self.line, self.column
        return Range(*start, *max(start, (self.end_line, self.end_column)))

    def with_range(self, text_range: Range) -> Violation:
        """Return a copy that covers `text_range`."""
        return self._replace(**text_range._asdict())

    @property
    def full_help(self) -> str:
        """`help`, preceded by `suggestion` as a question."""
        return f"Did you mean {self.suggestion}? {self.help}" if self.suggestion else self.help


class Finding(NamedTuple):
    """A violation with its rule's id and its effective severity."""

    rule: str
    severity: Severity
    violation: Violation
    new: bool | None = None  # whether the checked change added it; None without a baseline

    @property
    def path(self) -> str:
        return self.violation.path

    @property
    def line(self) -> int:
        return self.violation.line

    @property
    def column(self) -> int:
        return self.violation.column

    @property
    def end_line(self) -> int:
        return self.violation.range.end_line

    @property
    def end_column(self) -> int:
        return self.violation.range.end_column

    @property
    def range(self) -> Range:
        return self.violation.range

    @property
    def message(self) -> str:
        return self.violation.message

    @property
    def help(self) -> str:
        return self.violation.full_help


class Suppression(NamedTuple):
    rule: str
    line: int
    first: int
    last: int


class Document(NamedTuple):
    """One parsed file: a pure function of its path, its classification and its bytes. It holds no secret's value."""

    path: str
    role: Role
    layout: str
    readable: bool = True  # if false, the absence of a record means nothing
    title: str = ""
    front_matter: dict[str, Any] = {}  # noqa: RUF012 - never mutated
    body_line: int = 1
    day: date | None = None  # the day that it is about, from its name or front matter
    last_updated: tuple[date, int] | None = None  # its "last updated" date, and the line of that
    headings: tuple[Heading, ...] = ()
    anchors: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    items: tuple[Item, ...] = ()
    captures: tuple[Capture, ...] = ()
    entries: tuple[JournalEntry, ...] = ()
    facts: tuple[Fact, ...] = ()
    protocols: tuple[Protocol, ...] = ()
    mechanisms: tuple[Mechanism, ...] = ()
    decisions: tuple[Decision, ...] = ()
    suppressions: tuple[Suppression, ...] = ()
    weekday_dates: tuple[DateMarker, ...] = ()  # dates with a weekday and no year
    test_count_lines: tuple[int, ...] = ()  # the lines that may state the size of a test suite
    violations: tuple[tuple[str, Violation], ...] = ()  # with rule ids; those that need no other file
    read_problem: str = ""  # completes "This file ...", if it could not be decoded or exceeds a limit

    @property
    def live(self) -> bool:
        return self.role in LIVE_ROLES

    @property
    def loops(self) -> list[Item]:
        """The open and closed loops. A dated sentence in prose is an item, and not a loop."""
        return [item for item in self.items if item.shape != ItemShape.PROSE]

    def get_field(self, key: str) -> Any:
        """Return the front matter value of `key`, from the top level or else from the `metadata` table, or None."""
        metadata = self.front_matter.get("metadata")
        return self.front_matter.get(key, metadata.get(key) if isinstance(metadata, dict) else None)

    def get_section_end(self, heading: Heading, line_count: int) -> int:
        """Return the last line under `heading`, including its subsections. The file has `line_count` lines."""
        ends = (other.line - 1 for other in self.headings if other.line > heading.line and other.level <= heading.level)
        return next(ends, line_count)
