"""Reads decisions, and what each one replaces or was replaced by."""

import re
from collections.abc import Iterator

from memlint.constants.keywords import get_phrases
from memlint.model.enums import Role
from memlint.model.records import Decision, Document, SupersessionReference
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.parsing.frontmatter import FrontMatter
from memlint.parsing.items import parse_field, strip_markup
from memlint.parsing.markdown import Outline

DECISION_ID = compile_lazy_pattern(r"(?<![\w/-])((?:ADR|adr|DEC|DR|D)[- ]?\d{1,5}|[A-Z]{1,5}-\d{1,5})(?![\w]|\.\d)")
_NUMBERED_NAME = compile_lazy_pattern(r"(?i)(?:([a-z]{1,5})[-_]?)?(\d{1,5})(?![\d]|[-_.]\d)(?:[-_ .]|$)")
_PHRASE = compile_lazy_pattern(
    r"(?i)(?<![a-z])(supersedes|(?:superseded|replaced)(?: in part)?[ _-]by|replaces)[*_:：\s]+"
)
_TARGET = compile_lazy_pattern(
    rf"\[\[([^\[\]|#]++)[^\[\]]*\]\]|\[[^\[\]]*\]\(<?([^()#>]++)[^()]*\)|(?<![\w./-])([\w./-]+\.md)\b|{DECISION_ID.pattern}"
)
_PARTIAL = compile_lazy_pattern(
    r"(?i)partial|in part|partly|\bparts? of|\bonly\b|§|\bsection\b|\bclause\b|\bportion\b|'s "
)
_EMPTY_VALUE = compile_lazy_pattern(rf"(?i)[\W_]*(?:(?:{'|'.join(get_phrases('nothing'))}|no|false)\b.*)?")
_REPLACES_BY_KEY = {"supersedes": True, "superseded_by": False, "superseded-by": False, "supersededBy": False}
_STATUS_LABELS = frozenset(get_phrases("status"))
_MAX_SCAN_CHARACTERS = 2000  # characters of a line or value that may state a status or a reference


def parse_decision_id(text: str) -> tuple[str, int] | None:
    """Return the prefix and number at the start of `text`, such as ADR-8, adr008 or 0008-title."""
    match = _NUMBERED_NAME.match(text.replace(" ", "-", 1))
    return ((match[1] or "").upper(), int(match[2])) if match else None


def _find_targets(text: str) -> list[str]:
    return [next(group for group in match.groups() if group) for match in _TARGET.finditer(text)]


def _read_front_matter_references(front_matter: FrontMatter) -> Iterator[SupersessionReference]:
    for key, replaces in _REPLACES_BY_KEY.items():
        pending = [front_matter.values.get(key)]
        while pending:
            value = pending.pop(0)
            if isinstance(value, list):
                pending[:0] = value
            elif (
                value is not None
                and not isinstance(value, dict)
                and not _EMPTY_VALUE.fullmatch(text := str(value)[:_MAX_SCAN_CHARACTERS])
            ):
                reference_text = re.sub(r"\s*\([^()]*\)\s*$", "", text) if "](" not in text else text
                has_multiple_targets = "[" in reference_text or (
                    "," in reference_text and len(_find_targets(reference_text)) > 1
                )
                partial = bool(_PARTIAL.search(text.removeprefix(reference_text) if reference_text != text else ""))
                for target in (has_multiple_targets and _find_targets(reference_text)) or [reference_text.strip()]:
                    yield SupersessionReference(target, *front_matter.positions[key], replaces, partial)


def _read_body_references(outline: Outline, first: int, last: int) -> tuple[str, list[SupersessionReference]]:
    """Return the status and references on lines `first` to `last`, ignoring mentions within a sentence."""
    status, references, is_in_status_section = "", [], False
    for line_number in range(first, last + 1):
        line = outline.visible[line_number - 1][:_MAX_SCAN_CHARACTERS]
        label, value = parse_field(line)
        if line.startswith("#"):
            is_in_status_section = strip_markup(line.strip("# ")).lower() in _STATUS_LABELS
            continue
        is_status_line = label in _STATUS_LABELS or (is_in_status_section and bool(line.strip()))
        if is_status_line and not status:
            status = strip_markup(value if label in _STATUS_LABELS else line)
        for phrase in _PHRASE.finditer(line):
            if is_status_line or not re.search(r"[^\W_]", line[: phrase.start()]):
                remainder = re.split(r"[.;] |(?i:supersede)", line[phrase.end() :], maxsplit=1)[0]
                replaces, targets = phrase[1].lower().endswith("s"), _find_targets(remainder)
                # Prose before the name, as in "the retry rule of ADR-3", limits what is replaced.
                first_target = _TARGET.search(remainder)
                is_limited = replaces and first_target and len(remainder[: first_target.start()].split()) > 1
                partial = bool(_PARTIAL.search(line) or is_limited)
                if not _EMPTY_VALUE.fullmatch(remainder):
                    references += [
                        SupersessionReference(name, line_number, phrase.start() + 1, replaces, partial)
                        for name in targets
                    ]
    return status, references


def read_decisions(document: Document, outline: Outline, front_matter: FrontMatter) -> list[Decision]:
    """Return the decisions of a decision log, or the one decision that `document` is, if any."""
    path, name, line_count = document.path, document.path.rpartition("/")[2], len(outline.lines)
    if document.role == Role.DECISION and re.fullmatch(r"(?i)decisions?[-_ ]?(?:log)?\.md", name):
        return list(_read_decision_log(document, outline))
    references = list(_read_front_matter_references(front_matter))
    status = str(front_matter.values.get("status") or "")
    if document.role in (Role.DECISION, Role.ARCHIVE):
        body_status, body_references = _read_body_references(outline, front_matter.lines + 1, line_count)
        status, references = status or body_status, references + body_references
    if (
        "status" in front_matter.positions
        and (phrase := _PHRASE.search(status))
        and not phrase[1].lower().endswith("s")
    ):
        partial = bool(_PARTIAL.search(status))
        references += [
            SupersessionReference(target, *front_matter.positions["status"], False, partial)
            for target in _find_targets(status[phrase.end() :])
        ]
    number_match = _NUMBERED_NAME.match(name) if document.role != Role.NOTE else None
    decision_id = str(front_matter.values.get("id") or (number_match[0].rstrip("-_ .") if number_match else ""))
    if document.role != Role.DECISION and not references and not (document.role == Role.ARCHIVE and decision_id):
        return []
    return [Decision(decision_id, path, 1, line_count, document.title, status, tuple(references), True)]


def _read_decision_log(document: Document, outline: Outline) -> Iterator[Decision]:
    """Yield one decision for each heading that has an id or a date."""
    starts = [
        heading
        for heading in outline.headings
        if DECISION_ID.match(heading.text.lstrip("[")) or re.search(r"\d{4}-\d\d-\d\d", heading.text)
    ]
    ends = [heading.line - 1 for heading in starts[1:]] + [len(outline.lines)]
    for heading, end in zip(starts, ends, strict=False):
        id_match = DECISION_ID.match(heading.text.lstrip("["))
        status, references = _read_body_references(outline, heading.line + 1, end)
        title = heading.text.lstrip("[")[id_match.end() :].strip(" ]:：—–-") if id_match else heading.text
        yield Decision(
            id_match[1] if id_match else "", document.path, heading.line, end, title, status, tuple(references), False
        )
