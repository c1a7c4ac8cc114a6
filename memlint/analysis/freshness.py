"""Dates the last change to the content of a page, and computes when pages and cards expire."""

import re
from collections import Counter
from datetime import date, timedelta

from memlint.analysis.split_pointers import is_split_pointer
from memlint.model.enums import Role
from memlint.model.records import Document
from memlint.parsing import dates
from memlint.parsing.encoding import compile_lazy_pattern, normalize_text
from memlint.util.globs import compile_globs
from memlint.workspace.snapshot import Snapshot

_REFERENCE = compile_lazy_pattern(r"\[\[[^\[\]]*\]\]|\]\([^()]*\)|`[^`\n]*/[^`\n]*`")


def read_blob_texts(snapshot: Snapshot, blobs: tuple[str, ...]) -> list[str]:
    return [normalize_text(data.decode("utf-8-sig", "replace")) for data in snapshot.history.read_versions(blobs)]


def _extract_body_lines(text: str) -> set[str]:
    return set(re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", re.sub(r"(?s)\A---\n.*?\n---\n", "", text)).split("\n"))


def _has_added_words(old: set[str], new: set[str]) -> bool:
    added = _REFERENCE.sub(" ", "\n".join(line for line in new - old if not is_split_pointer(line)))
    added_words, removed_words = (Counter(re.findall(r"[^\W_]+", text)) for text in (added, "\n".join(old - new)))
    return bool(added_words - removed_words)


def find_rewording_date(snapshot: Snapshot, document: Document, day: date) -> date | None:
    """Return the last date after `day` on which `document` gained words outside links, comments and front matter."""
    for change in snapshot.history.iter_file_changes(document.path):
        if change.day <= day:
            break
        if change.is_edit and len(change.parents) == 1:
            current_lines = _extract_body_lines(normalize_text(snapshot.read_raw_text(document.path)))
            if any(
                _has_added_words(_extract_body_lines(old), current_lines)
                for old in read_blob_texts(snapshot, change.parents)
            ):
                return change.day
    return None


def _count_content_lines(text: str) -> Counter[str]:
    """Count the lines of `text` without what a repair writes: pointers, and the targets of references."""
    lines = (line for line in text.split("\n") if line.strip() and not is_split_pointer(line))
    return Counter(_REFERENCE.sub(" ", line) if "]" in line or "`" in line else line for line in lines)


def find_content_date(snapshot: Snapshot, document: Document) -> date | None:
    """Return the date of the last edit that added or reworded a line. Moving text out refreshes nothing."""
    current_lines, edit_date = _count_content_lines(normalize_text(snapshot.read_raw_text(document.path))), None
    for change in snapshot.history.iter_file_changes(document.path):
        if change.status == "A":
            return change.day
        if change.is_edit:
            edit_date, old_texts = change.day, read_blob_texts(snapshot, change.parents)
            if all(current_lines - _count_content_lines(old_text) for old_text in old_texts):
                break
    return edit_date


def get_last_updated(snapshot: Snapshot, document: Document) -> date | None:
    """Return the update date that `document` declares, or else the date on which git last shows new content."""
    return document.last_updated[0] if document.last_updated else find_content_date(snapshot, document)


def _is_durable(snapshot: Snapshot, document: Document) -> bool:
    """Return whether `document` is OpenClaw's user profile or a memory bank's project brief. Neither is a status."""
    directory, _, name = document.path.rpartition("/")
    if name.lower() == "brief.md" and directory and document.layout == "status":
        is_declared_hot = compile_globs(snapshot.config.roles.get(Role.HOT, ()))(document.path)
        return directory in snapshot.layout_roots.get("memory-bank", []) and not is_declared_hot
    return name.lower().endswith("user.md") and document.layout == "openclaw"


def get_freshness_expiry(snapshot: Snapshot, document: Document) -> date | None:
    """Return the last date on which a hot file is fresh, or None for other roles and for a durable file."""
    if _is_durable(snapshot, document):
        return None
    updated = get_last_updated(snapshot, document) if document.role == Role.HOT and document.readable else None
    return updated and updated + timedelta(snapshot.config.windows["stale"])


def get_card_expiry(snapshot: Snapshot, card: Document) -> date | None:
    """Return the last date on which `card` is live."""
    written = card.day or snapshot.history.get_last_edit_date(card.path)
    expiry_dates = [
        dates.find_iso_date(card.front_matter.get("expires")),
        written and written + timedelta(snapshot.config.windows["card"]),
    ]
    return min(filter(None, expiry_dates), default=None)
