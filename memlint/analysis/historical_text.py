"""Tells a claim about the present from a record, a denial or an example. Every rule asks `classify_line`."""

import posixpath
import re
from collections.abc import Callable
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

from memlint.constants import record_cues
from memlint.model.records import Document
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.item_state import get_section_state
from memlint.util.globs import compile_globs
from memlint.workspace.snapshot import Snapshot


class LineKind(StrEnum):
    CLAIM = "claim"  # says how things are now
    RECORD = "record"  # dated, ticked, struck, or in a log
    PAST = "past"  # says itself that something was removed, or how it used to be
    EXAMPLE = "example"  # an example or a counter-example
    EXTERNAL = "external"  # speaks of another repository
    CONDITIONAL = "conditional"  # "if it exists", or a plan
    NEGATED = "negated"  # "never use X": a live order, but no claim that X exists
    GENERATED = "generated"  # speaks of what a build or a run creates


# Structs, since a check creates one for most lines, and a class or a NamedTuple is several times slower to create.
class _Scope(Struct, dict=True):
    """A file, section, paragraph or list entry. It is classified on demand, since few lines are ever looked up."""

    depth: int  # 0 for the file, 1 to 6 for a heading, 7 for a paragraph, and more for a list entry
    text: str
    classify_text: Callable[[str], LineKind]

    @cached_property
    def kind(self) -> LineKind:
        return self.classify_text(self.text)


class LineContext(Struct, frozen=True):
    """What the surrounding structure says of one line."""

    scopes: tuple[_Scope, ...]  # that enclose it, outermost first
    opening_line: str  # of its paragraph or list entry
    first_index: int  # of the first line of its paragraph or list entry
    fence_language: str | None  # None outside a fenced block
    heading: str  # the nearest one, as written

    @property
    def kind(self) -> LineKind:
        """That of its section, list parent or lead-in."""
        if _LOG_LINE.match(self.opening_line):
            return LineKind.RECORD
        return next((scope.kind for scope in self.scopes if scope.kind != LineKind.CLAIM), LineKind.CLAIM)


_LOG_LINE = compile_lazy_pattern(
    r"[\s>]*(?:[-*+|]|\d+\.)?[\s*_]*(?:\[[xX]\]|✅|~~|[\[(]?\d{4}[-/]\d\d[-/]\d\d"
    r"|(?:(?i:done|fixed|added|shipped|completed|implemented|resolved|released)\b|Created |Updated )"
    r"|[^`:|]{0,70}\([^()]{0,25}\d{4}-\d\d-\d\d[^()]{0,40}\)[*_]*(?:[:.]| [—–-]|\s*$))"
)
_DATE = compile_lazy_pattern(
    r"(?i)\d{4}[-/年]\d\d?[-/月]\d|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? (?:\d\d?,? )?20\d\d\b"
)
_CURRENT = compile_lazy_pattern(r"(?i)\b(?:current|as of|updated|verified|status|state)\b")
_LOG_FILE = compile_lazy_pattern(
    r"(?i)(?:.*[-_ ])?(?:(?:change|work|decision|dev|update)?log|history|journal"
    r"|completed?|investigation|findings)\.\w+$"
    r"|.*(?:log|session|update|report|summary)s?[-_ ]?20\d\d-?[01]\d-?[0-3]\d"
    r"|.*(?:review|report|audit|analysis)[-_ ]20\d\d[-_][01]\d"
)
_PLAN_FILE = compile_lazy_pattern(r"(?i)(?:^|[-_ /])(?:plans?|proposals?|roadmap)(?:[-_ /]|\.\w+$)")
_SPECIFICATION_FILE = compile_lazy_pattern(
    r"(?i)(?:^|[-_ /])(?:tasks?|todos?|stor(?:y|ies)|specs?|prd|requirements|backlogs?)(?:[-_ /]|\.\w+$)"
)
_BLOCK_START = compile_lazy_pattern(r"(\s*)(?:>\s*)*(?:[-*+] |\d+[.)] |\||#+ )")
_FENCE = compile_lazy_pattern(r"[\s>]*(`{3,}(?!.*`)|~{3,})\s*([\w+-]*)")
_NAME = compile_lazy_pattern(r"`[^`]*`|\]\([^)\s]*\)|(?<![\w/.-])[\w.-]*+[/_][\w/.-]++|(?<![\w-])[\w-]++\.[a-z]{1,5}\b")
_SENTENCE_END = compile_lazy_pattern(r"(?<!e\.g)(?<!i\.e)[.!?][*_)]*\s|。")
_CLAUSE_END = compile_lazy_pattern(r"(?<!e\.g)[.!?;]\s|\):\s|\s[—–-]\s|[。；]|, (?:but|so|and)\b")
_RENAME_ARROW = compile_lazy_pattern(r"[•\d\]]\s*(?:→|->|=>)\s*v?[•\d\[]")
_ARROW_CHAIN = compile_lazy_pattern(r"(?:→|->)[^,;.→>]*+(?:→|>)")
_RECORD_HEADING = compile_lazy_pattern(record_cues.RECORD_HEADING, re.IGNORECASE)
_EXAMPLE_HEADING = compile_lazy_pattern(record_cues.EXAMPLE_HEADING, re.IGNORECASE)
_SAMPLE_LABEL = compile_lazy_pattern(record_cues.SAMPLE_LABEL, re.IGNORECASE)
_COUNTER_EXAMPLE = _Scope(0, "", lambda _: LineKind.EXAMPLE)
_OUTSIDE_PATH = compile_lazy_pattern(r"(?<![\w/])(?:~|\$HOME)/[\w./-]*/(?![\w.])")
_PLAN_HEADING = compile_lazy_pattern(record_cues.PLAN_HEADING, re.IGNORECASE)
_REMOVAL = compile_lazy_pattern(record_cues.REMOVAL, re.IGNORECASE)
_EXTERNAL = compile_lazy_pattern(record_cues.EXTERNAL, re.IGNORECASE)
_CREATION_ORDER = compile_lazy_pattern(record_cues.CREATION_ORDER, re.IGNORECASE)
_CREATION_VERB = compile_lazy_pattern(record_cues.CREATION_VERB, re.IGNORECASE)
_CUES = tuple(
    (kind, compile_lazy_pattern(pattern, re.IGNORECASE), boundary)
    for kind, pattern, boundary in (
        (LineKind.PAST, record_cues.PAST, _SENTENCE_END),
        (LineKind.EXAMPLE, record_cues.EXAMPLE, _SENTENCE_END),
        (LineKind.CONDITIONAL, record_cues.CONDITION, _SENTENCE_END),
        (LineKind.NEGATED, record_cues.NEGATION, _CLAUSE_END),
        (LineKind.GENERATED, record_cues.GENERATED, _CLAUSE_END),
    )
)
_ASIDE = compile_lazy_pattern(r"\([^()]*\)")
_NAME_ASIDE = compile_lazy_pattern(r"[\w•*]*+ ?\(([^()]{0,30})\)")
_STATEMENT_END = compile_lazy_pattern(r"(?<!e\.g)(?<!i\.e)[.!?;][*_)]*\s|[。；]")
_ATTACHED_CUES = tuple(
    compile_lazy_pattern(pattern, re.IGNORECASE)
    for pattern in (record_cues.PAST, record_cues.EXISTENCE_CONDITION, record_cues.PLAN)
)
_NEGATION = compile_lazy_pattern(record_cues.NEGATION, re.IGNORECASE)
_DENIAL = compile_lazy_pattern(record_cues.DENIAL, re.IGNORECASE)
_CUE_DISTANCE = 240  # characters on each side of a name
_MAX_WRAPPED_LINES = 3  # on each side of a line


def compile_common_patterns() -> None:
    """Compile the patterns that most calls of `classify_line` need, so that forked processes inherit them."""
    _classify_heading("")
    for pattern in (_LOG_LINE, _LOG_FILE, _NAME, _REMOVAL, _SENTENCE_END, _CLAUSE_END, *(cue[1] for cue in _CUES)):
        pattern.search("")


def is_historical_file(snapshot: Snapshot, document: Document) -> bool:
    """Return whether all of `document` is history: a journal, capture log, debrief, decision, card or archive."""
    return not document.live or compile_globs(snapshot.config.append_only)(document.path)


def is_claim(snapshot: Snapshot, document: Document, line_number: int, column: int = 0) -> bool:
    """Return whether the line says that what it names at `column` exists or holds now."""
    return classify_line(snapshot, document, line_number, column) == LineKind.CLAIM


def classify_line(snapshot: Snapshot, document: Document, line_number: int, column: int = 0) -> LineKind:
    """Return what kind of statement the line makes. With a `column`, only the words around that position count."""
    if is_historical_file(snapshot, document):
        return LineKind.RECORD
    lines, contexts = get_line_contexts(snapshot, document)
    index = min(line_number, len(lines)) - 1
    if contexts[index].kind != LineKind.CLAIM:
        return contexts[index].kind
    before, after = _get_surrounding_text(lines, contexts, index, column)
    text = before + after
    if _REMOVAL.search(text) or _is_rename(text):
        return LineKind.PAST
    if _EXTERNAL.search(text):
        return LineKind.EXTERNAL
    for kind, pattern, boundary in _CUES:
        if pattern.search(boundary.split(before)[-1] + boundary.split(after)[0] if column else text):
            return kind
    return (
        LineKind.GENERATED
        if _CREATION_VERB.search(_CLAUSE_END.split(before)[-1] if column else text)
        else LineKind.CLAIM
    )


def is_claim_in_own_clause(snapshot: Snapshot, document: Document, line_number: int, column: int) -> bool:
    """Like `is_claim`, but a cue counts only if it is about the name at `column`, and not merely near it.

    That is enough for text that is older than the name's removal, since such text cannot be telling of it.
    """
    lines, contexts = get_line_contexts(snapshot, document)
    if is_historical_file(snapshot, document) or contexts[line_number - 1].kind != LineKind.CLAIM:
        return False
    before, after = _get_surrounding_text(lines, contexts, line_number - 1, column)
    before, after = _ASIDE.sub("", before), _ASIDE.sub("", _NAME_ASIDE.sub(r"• \1", after, count=1))
    statement = _STATEMENT_END.split(before)[-1] + _STATEMENT_END.split(after)[0]
    if _is_rename(statement) or _REMOVAL.search(statement) or _EXTERNAL.search(statement):
        return False
    before, after = _CLAUSE_END.split(before)[-1].rpartition("→")[2], _CLAUSE_END.split(after)[0].partition("→")[0]
    if _NEGATION.search(before) or _DENIAL.search(after):
        return False
    return not any(cue.search(before + after) for cue in _ATTACHED_CUES)


def is_creation_order(snapshot: Snapshot, document: Document, line_number: int, column: int) -> bool:
    """Return whether the heading, or the line up to `column`, says what to make, and so need not name what exists."""
    lines, contexts = get_line_contexts(snapshot, document)
    before = _mask_names(lines[line_number - 1][: column - 1][-_CUE_DISTANCE:])
    return bool(_CREATION_ORDER.search(f"{contexts[line_number - 1].heading} {before}"))


def is_prompt_template(document: Document) -> bool:
    """Return whether `document` is a slash command, which often describes the code that it has an agent generate."""
    return "/.claude/commands/" in f"/{document.path}"


def is_specification(document: Document) -> bool:
    """Return whether `document` may name what was never built. What it names and git saw removed is still outdated."""
    return bool(_SPECIFICATION_FILE.search(document.path))


def _is_rename(text: str) -> bool:
    """Return whether `text` has "a → b". In a chain, "a → b → c", the arrows are a flow."""
    return bool(_RENAME_ARROW.search(text)) and not _ARROW_CHAIN.search(text)


def get_entry_lines(snapshot: Snapshot, document: Document, line_number: int) -> list[str]:
    """Return the line, and the lines near it of the same paragraph or list entry."""
    lines, contexts = get_line_contexts(snapshot, document)
    return [lines[index].strip() for index in _get_wrapped_indexes(contexts, line_number - 1)]


def _get_wrapped_indexes(contexts: list[LineContext], index: int) -> list[int]:
    first_index = contexts[index].first_index
    nearby = range(max(first_index, index - _MAX_WRAPPED_LINES), min(len(contexts), index + _MAX_WRAPPED_LINES + 1))
    return [other for other in nearby if contexts[other].first_index == first_index]


def _get_surrounding_text(lines: list[str], contexts: list[LineContext], index: int, column: int) -> tuple[str, str]:
    """Return the text before and after `column`, with names masked, since a word in a name is no cue."""
    if not column:
        return "", _mask_names(lines[index])
    wrapped = _get_wrapped_indexes(contexts, index)
    offset = sum(len(lines[other]) + 1 for other in wrapped if other < index) + column - 1
    start = max(offset - 8 * _CUE_DISTANCE, 0)
    text = _mask_names(" ".join(lines[other] for other in wrapped)[start : offset + 8 * _CUE_DISTANCE])
    offset -= start
    return text[max(offset - _CUE_DISTANCE, 0) : offset], text[offset : offset + _CUE_DISTANCE]


def _mask_names(text: str) -> str:
    return _NAME.sub(lambda name: name[0] if name[0] in ("e.g", "i.e") else "•" * len(name[0]), text)


def get_line_contexts(snapshot: Snapshot, document: Document) -> tuple[list[str], list[LineContext]]:
    """Return the lines of `document`, and the context of each."""
    return snapshot.tracker.get_or_compute((get_line_contexts, document.path), _read_contexts, snapshot, document)


def _classify_heading(text: str) -> LineKind:
    text = text[:200]
    is_dated = _DATE.search(text) and not _CURRENT.search(text)
    if is_dated or _RECORD_HEADING.match(text) or get_section_state(text) not in ("", "open"):
        return LineKind.RECORD
    if _EXAMPLE_HEADING.match(text):
        return LineKind.EXAMPLE
    if _EXTERNAL.search(text) or _OUTSIDE_PATH.search(text):
        return LineKind.EXTERNAL
    return LineKind.CONDITIONAL if _PLAN_HEADING.match(text) else LineKind.CLAIM


def _classify_lead_in(line: str) -> LineKind:
    """Return the kind that `line` passes on to the entries or the fenced block below it."""
    if _LOG_LINE.match(line):
        return LineKind.RECORD
    label = line.strip(" \t*_-")
    if not label.endswith((":", "：")) and not (line.lstrip(" -").startswith("**") and line.rstrip().endswith("**")):
        return LineKind.CLAIM
    label = _mask_names(label[-200:])
    return LineKind.PAST if _REMOVAL.search(label) else _classify_heading(label)


def classify_file(document: Document) -> LineKind:
    """Return the kind that the path of `document` gives to all its lines."""
    name = posixpath.basename(document.path)
    if _LOG_FILE.match(name) or (document.day and ("session" in name.lower() or _DATE.search(name))):
        return LineKind.RECORD
    is_plan = _PLAN_FILE.search(document.path) and not _CURRENT.search(name)
    return LineKind.CONDITIONAL if is_plan else LineKind.CLAIM


def _read_contexts(snapshot: Snapshot, document: Document) -> tuple[list[str], list[LineContext]]:
    lines = snapshot.read_text(document.path).split("\n")
    headings = {heading.line - 1: heading for heading in document.headings}
    scopes = [_Scope(0, "", lambda _: classify_file(document))]
    contexts: list[LineContext] = []
    fence, language, heading_line, first_index = "", "", "", 0

    def open_scope(scope: _Scope) -> None:
        while scopes[-1].depth >= scope.depth:
            scopes.pop()
        scopes.append(scope)

    enclosing_scopes, opening_line = tuple(scopes), ""
    for index, line in enumerate(lines):
        marker = _FENCE.match(line) if "```" in line or "~~~" in line else None
        if fence or marker:
            if not fence and marker:
                fence, language, enclosing_scopes = marker[1], marker[2].lower(), tuple(scopes)
            elif marker and marker[1].startswith(fence) and not marker[2]:
                fence = ""
            elif line.lstrip().startswith(("#", "//")) and (label := _SAMPLE_LABEL.match(line)):
                enclosing_scopes = (*scopes, _COUNTER_EXAMPLE) if label["wrong"] else tuple(scopes)
            contexts.append(LineContext(enclosing_scopes, "", index, language, heading_line))
            continue
        if heading := headings.get(index):
            is_title = heading.level == 1 and heading is document.headings[0]
            open_scope(_Scope(heading.level, "" if is_title else heading.text, _classify_heading))
            enclosing_scopes, opening_line, heading_line, first_index = tuple(scopes), "", line, index
        elif not line.strip():
            first_index = index
        elif (block := _BLOCK_START.match(line)) or _starts_paragraph(lines, index):
            indent = len(line) - len(line.lstrip())
            open_scope(_Scope(8 + indent if block or indent else 7, line, _classify_lead_in))
            enclosing_scopes, opening_line, first_index = tuple(scopes[:-1]), line, index
        contexts.append(LineContext(enclosing_scopes, opening_line, first_index, None, heading_line))
    return lines, contexts


def _starts_paragraph(lines: list[str], index: int) -> bool:
    previous = lines[index - 1].strip() if index else ""
    return not previous or previous.startswith(("#", "```", "~~~", "---")) or lines[index].startswith("**")
