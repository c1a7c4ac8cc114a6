"""Adds one line to the capture log."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, NamedTuple

from memlint.constants.layouts import DATE_PATTERN, DOMAIN_PATTERN
from memlint.editing.text_edits import apply_edits
from memlint.model.enums import Role
from memlint.model.records import CAPTURE_TYPES, Edit
from memlint.operations.brief_cache import update_briefs_from_cache
from memlint.operations.clock import get_write_time
from memlint.operations.entries import build_entry_changes, find_role_path
from memlint.operations.file_edits import create_builder, find_ignored_overlays, read_text_file
from memlint.operations.sanitization import sanitize_single_line
from memlint.parsing.encoding import decode_text, normalize_text
from memlint.parsing.line_patterns import CAPTURE
from memlint.storage.changeset import ChangeSet, ChangeSetBuilder
from memlint.util.errors import InvalidArgumentError
from memlint.util.formatting import format_list, format_suggestion

if TYPE_CHECKING:  # The prompt hook and `capture` do not load the model.
    from memlint.workspace.snapshot import Snapshot

CAPTURE_LOG_FILE = "memory/capture-log.md"


class _NewCapture(NamedTuple):
    day: date
    type: str
    domain: str
    text: str


class _Template(NamedTuple):
    """An existing capture, whose punctuation a new one copies."""

    line: int
    bullet: str
    match: re.Match[str]


def _find_last_capture(lines: list[str]) -> _Template | None:
    for index in reversed(range(len(lines))):
        line = lines[index]
        bullet = line[:2] if line[:2] in ("- ", "* ", "+ ", "| ") else ""
        match = CAPTURE.match(line[len(bullet) :]) if bullet or line[:1].isdigit() else None
        if match and (match["type"] or "").lower() in CAPTURE_TYPES:
            return _Template(index + 1, bullet, match)
    return None


def _format_domain(domain: str, match: re.Match[str]) -> str:
    if not domain:
        return ""
    if old_domain := match["domain"] or match["cell"]:
        return match.string[match.end("gap") : match.start("text")].replace(old_domain, domain)
    return f"({domain}) "


def _format_from_template(capture: _NewCapture, template: _Template) -> str:
    match, type_name, text = template.match, capture.type, capture.text
    prefix = re.sub(DATE_PATTERN + r"(?:[ T]\d\d:\d\d)?", str(capture.day), match.string[: match.start("type")])
    if match["type"].isupper():
        type_name = type_name.upper()
    elif match["type"].istitle():
        type_name = type_name.capitalize()
    domain = _format_domain(capture.domain, match)
    if template.bullet == "| ":
        domain, text = domain or ("| " if match["cell"] else ""), text.replace("|", r"\|") + " |"
    return f"{template.bullet}{prefix}{type_name}{match['close']}{match['gap']}{domain}{text}"


def _build_insertion(path: str, log_text: str, capture: _NewCapture) -> Edit:
    lines, day = log_text.split("\n"), str(capture.day)
    template = _find_last_capture(lines)
    headings = list(re.finditer(rf"(?m)^(?P<prefix>#+ [^\n\d]{{0,20}})(?P<day>{DATE_PATTERN})", log_text))
    if template and (template.match["date"] or headings):
        line = _format_from_template(capture, template)
    else:
        line = f"- {day} [{capture.type}] {f'({capture.domain}) ' if capture.domain else ''}{capture.text}"
    if headings and headings[-1]["day"] < headings[0]["day"] <= day:  # The newest day is at the top.
        heading_line = log_text.count("\n", 0, headings[0].start()) + 1
        if headings[0]["day"] != day:
            return Edit(path, heading_line, 1, 0, f"{headings[0]['prefix']}{day}\n\n{line}\n\n")
        has_blank_line = heading_line == len(lines) or not lines[heading_line].strip()
        return Edit(path, heading_line + (2 if has_blank_line else 1), 1, 0, f"{line}\n")
    if headings and headings[-1]["day"] != day:
        return Edit(path, len(lines) + 1, 1, 0, f"\n{headings[-1]['prefix']}{day}\n\n{line}\n")
    continues_list = template and template.line == log_text.rstrip().count("\n") + 1 and line[0] in "-*+|"
    separator = "" if continues_list or log_text.endswith("\n\n") else "\n"
    return Edit(path, len(lines) + 1, 1, 0, f"{separator}{line}\n")


def _resolve_domain(domain: str, configured_domains: Sequence[str]) -> str:
    """Return `domain` as `configured_domains` spells it."""
    if not domain:
        return ""
    domain = next((name for name in configured_domains if name.casefold() == domain.casefold()), domain)
    if configured_domains and domain not in configured_domains:
        raise InvalidArgumentError(
            f"{domain} is not a domain here. Use {format_list(configured_domains)}, or leave it out."
        )
    if not re.fullmatch(DOMAIN_PATTERN, domain):
        raise InvalidArgumentError("A domain is a word or two, such as health.")
    return domain


def _escape_leading_domain(capture_type: str, text: str) -> str:
    """Keep the first words of `text` from being parsed as a domain, which only "(career) Some text" intends."""
    match = CAPTURE.match(f"[{capture_type}] {text}")
    if match and match["cell"]:
        return re.sub(" (?=[|·] )", "  ", text, count=1)
    if match and match["domain"] and (text[0] == "[" or not match["text"].strip()):
        return f"\\{text}"
    return text


def _update_briefs(snapshot: Snapshot, builder: ChangeSetBuilder, log_path: str, content: bytes) -> None:
    if not any(path.lower().endswith("brief.md") for path in snapshot.tree.files):
        return
    tree = snapshot.tree.with_changes({snapshot.tree.resolve_symlinks(log_path) or log_path: content})
    if deletions := find_ignored_overlays(tree):
        tree = tree.with_changes(deletions)
    if update_briefs_from_cache(builder, tree, snapshot.config, snapshot.today):
        return
    from memlint.operations.brief import update_briefs

    update_briefs(builder, snapshot.derive_snapshot(tree))


def plan_capture(
    snapshot: Snapshot, type: str, text: str, *, domain: str = "", created_at: datetime | None = None
) -> ChangeSet:
    """Plan one line in the capture log, and the brief that includes it. `type` is one of `CAPTURE_TYPES`."""
    if (capture_type := type.lower()) not in CAPTURE_TYPES:
        suggestion = format_suggestion(capture_type, CAPTURE_TYPES)
        raise InvalidArgumentError(f"{capture_type} is not a type. {suggestion}Use {format_list(CAPTURE_TYPES)}.")
    text = sanitize_single_line(text, "A capture")
    domain = _resolve_domain(domain, snapshot.config.domains)
    if not domain:
        text = _escape_leading_domain(capture_type, text)
    capture = _NewCapture(get_write_time(snapshot, created_at).date(), capture_type, domain, text)
    builder, path = create_builder(snapshot), find_role_path(snapshot, Role.CAPTURES, CAPTURE_LOG_FILE)
    content = read_text_file(builder, path) or b"# Capture log\n"
    content = apply_edits(content, [_build_insertion(path, normalize_text(decode_text(content)), capture)])
    builder.write_file(path, content)
    build_entry_changes(snapshot, builder, Role.CAPTURES)
    _update_briefs(snapshot, builder, path, content)
    return builder.build_change_set(f"Captured in {path}.")
