"""Finds the lines of an append-only record that a commit changed, excluding permitted repairs."""

import re
from collections.abc import Iterator

from memlint.analysis.text_comparison import LineMultiset, normalize_words, strip_comments, strip_link_names
from memlint.diff.revisions import Commit, Revision, Version
from memlint.model.enums import Role
from memlint.parsing.encoding import normalize_text

_STATUS_LINE = re.compile(
    r"(?i)[\s>*_-]*(?:status|superseded[ _-]by|supersedes|replaced by|updated|last[ _]updated|pr)\b[*_ ]*[: ]"
)
_STATUS_WORD = re.compile(r"(?i)\W*(?:proposed|accepted|active|draft|deprecated|rejected|superseded)\b.{0,60}")
_MIN_REPAIR_SIMILARITY = 50


def _iter_protected_lines(version: Version) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of `version` that must not change. A decision's status lines are excluded."""
    is_decision, is_status_section = version.classification.role == Role.DECISION, False
    for number, line in enumerate(version.text.split("\n"), 1):
        is_status_section = normalize_words(line).lower() == "status" if line.startswith("#") else is_status_section
        if not (is_decision and (_STATUS_LINE.match(line) or (is_status_section and _STATUS_WORD.fullmatch(line)))):
            yield number, line


def _find_repairable_lines(commit: Commit, version: Version) -> set[int]:
    """Return the numbers of the lines that have a finding, and so may be repaired."""
    lines = version.text.split("\n")
    line_numbers = {
        violation.line for rule, violation in version.document.violations if rule not in ("secret", "unreadable")
    }
    if any(rule in ("frontmatter-invalid", "schema-invalid") for rule, _ in version.document.violations):
        line_numbers.update(range(1, version.document.body_line))
    forbidden = [word.lower() for word in commit.config.journal.forbidden]
    return line_numbers | {
        number
        for number, line in enumerate(lines, 1)
        if "\ufffd" in line or re.match(r"[<>=|]{7}| *\d+[|→]", line) or any(word in line.lower() for word in forbidden)
    }


def _is_repaired(line: str, added_lines: list[str]) -> bool:
    from rapidfuzz import fuzz, process

    marker = re.match(r"[<>=|]{7}", line)
    return bool(
        marker
        or process.extractOne(
            normalize_words(line), added_lines, scorer=fuzz.token_set_ratio, score_cutoff=_MIN_REPAIR_SIMILARITY
        )
    )


def _find_modified_user_entries(revision: Revision) -> Iterator[tuple[int, str]]:
    """Yield the header of each User entry that gained text. An entry is a quotation, so that is an edit."""

    def get_user_entries(version: Version) -> list[tuple[int, str, str]]:
        lines = version.text.split("\n")
        entries = (entry for entry in version.document.entries if entry.role == "User")
        return [
            (entry.line, lines[entry.line - 1], normalize_words("\n".join(lines[entry.line - 1 : entry.end_line])))
            for entry in entries
        ]

    if not revision.after.document.entries:
        return
    new_texts = {entry_text for _, _, entry_text in get_user_entries(revision.after)}
    for number, header, entry_text in get_user_entries(revision.before):
        is_changed = entry_text not in new_texts and "•" not in entry_text
        if is_changed and any(other.startswith(normalize_words(header)) for other in new_texts):
            yield number, header


def _find_hidden_lines(revision: Revision) -> list[tuple[int, str]]:
    """Return the old lines that remain in the file, but only inside a comment."""
    before, after = revision
    # A User entry is verbatim, so a comment marker in it hides nothing.
    if before.document.entries or (visible_text := strip_comments(after.text)) == after.text:
        return []
    old_visible, new_visible, new_text = (
        normalize_words(text) for text in (strip_comments(before.text), visible_text, after.text)
    )
    visible_lines = {normalize_words(line) for line in visible_text.split("\n")}
    candidates = ((number, line, normalize_words(line)) for number, line in _iter_protected_lines(before))
    return [
        (number, line)
        for number, line, key in candidates
        if key not in visible_lines and key not in new_visible and key in old_visible and key in new_text
    ]


def find_rewritten_lines(commit: Commit, revision: Revision) -> list[tuple[int, str]]:
    """Return the number and text of each old line that `revision` removes, edits or comments out."""
    before, after = revision
    if (
        after.data.startswith(before.data)
        and before.data.endswith(b"\n")
        and before.classification.role != Role.JOURNAL
    ):
        return []
    # Entries may move to an archive, so a line counts as retained in any memory file of the commit.
    retained_lines = LineMultiset(
        [other.after.text for other in commit.revisions if other.after.classification.role or other is revision]
    )
    removed_lines = [
        (number, line) for number, line in _iter_protected_lines(before) if not retained_lines.remove_line(line)
    ]
    if removed_lines and before.classification.role != Role.JOURNAL:
        unwrapped_text = f" {strip_link_names(after.text)} "
        repairable_lines = _find_repairable_lines(commit, before)
        # Rewrapping a decision, or joining a capture that ran over its line, keeps every word in order.
        joinable_lines = {
            number
            for number, _ in removed_lines
            if before.classification.role != Role.CAPTURES
            or not repairable_lines.isdisjoint(range(number - 9, number + 1))
        }
        removed_lines = [
            (number, line)
            for number, line in removed_lines
            if number not in joinable_lines or f" {strip_link_names(line)} " not in unwrapped_text
        ]
    if removed_lines:
        repairable_lines, old = _find_repairable_lines(commit, before), set(before.text.split("\n"))
        added_lines = [normalize_words(line) for line in after.text.split("\n") if line not in old]
        removed_lines = [
            (number, line)
            for number, line in removed_lines
            if number not in repairable_lines or not _is_repaired(line, added_lines)
        ]
    elif before.classification.role == Role.JOURNAL and not before.document.violations:
        removed_lines = list(_find_modified_user_entries(revision))
    removed_lines = removed_lines or _find_hidden_lines(revision)
    if removed_lines and _is_restoration(commit, revision):
        return []
    return [(number, line.strip()) for number, line in removed_lines]


def _is_restoration(commit: Commit, revision: Revision) -> bool:
    """Return whether `revision` reverts an earlier rewrite, by restoring a previous blob of the file."""
    git, retained_lines = commit.versions.end.git, LineMultiset([revision.before.text])
    if (
        git is None
        or not commit.parent
        or all(map(retained_lines.remove_line, normalize_text(revision.after.text).split("\n")))
    ):
        return False
    object_option = f"--find-object={revision.after.blob}"
    return bool(
        git.run_command("log", "-1", "--format=%H", object_option, commit.parent, "--", f":(literal){revision.path}")
    )
