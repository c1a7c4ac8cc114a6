"""Plans session debriefs."""

import json
import os
import posixpath
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from memlint.analysis.debriefs import get_debrief_directory
from memlint.editing.text_edits import encode_preserving_format
from memlint.model.enums import Role
from memlint.operations.clock import get_write_time
from memlint.operations.file_edits import create_builder, read_text_file
from memlint.operations.pages import format_page, select_directory, split_title_and_body
from memlint.operations.sanitization import refuse_secrets
from memlint.operations.validation import build_validated_changes
from memlint.parsing.document import parse_body_outline
from memlint.parsing.encoding import decode_text, normalize_text
from memlint.parsing.frontmatter import read_front_matter
from memlint.storage.changeset import ChangeSet, ChangeSetBuilder
from memlint.util.errors import InvalidArgumentError, UnreadableError
from memlint.workspace.snapshot import Snapshot

MAX_DEBRIEF_LINES = 40


def _split_page(text: str) -> tuple[dict[str, str], dict[str, str]]:
    """Return the front matter's fields by key, and the sections by heading. The key of the introduction is ""."""
    lines, body_start = text.split("\n"), read_front_matter("", text).lines
    fields = re.split(r"\n(?=[^\s#-])", "\n".join(lines[1 : body_start - 1])) if body_start else []
    headings = parse_body_outline(lines, body_start).headings
    starts = [heading.line - 1 for heading in headings if lines[heading.line - 1].startswith("## ")]
    sections_by_heading: dict[str, str] = {}
    for index, (start, end) in enumerate(pairwise([body_start, *starts, len(lines)])):
        heading, section = lines[start].rstrip() if index else "", "\n".join(lines[start:end]).strip()
        # The text under a repeated heading joins the first section that has it.
        sections_by_heading[heading] = sections_by_heading.get(heading, heading) + section.removeprefix(heading)
    return {field.partition(":")[0]: field for field in fields}, sections_by_heading


def _update_page(old_content: bytes, page: str) -> bytes:
    """Return `page`, with the date of `old_content` and those of its fields and sections that `page` lacks."""
    old_fields, old_sections = _split_page(normalize_text(decode_text(old_content)))
    fields, sections = _split_page(page)
    if "date" in old_fields:
        fields["date"] = old_fields["date"]
    if "\n" not in sections[""] and (old_introduction := re.sub(r"\A# .*", "", old_sections[""]).strip()):
        sections[""] += f"\n\n{old_introduction}"
    front_matter, body = "\n".join((old_fields | fields).values()), "\n\n".join((old_sections | sections).values())
    return encode_preserving_format(old_content, f"---\n{front_matter}\n---\n{body}\n")


def _find_debrief_name(snapshot: Snapshot, directory: str, session: str) -> str | None:
    """Return the newest file name of `session` in `directory`, whether git ignores it or a sparse checkout hides it."""
    absolute_directory = os.path.join(snapshot.tree.root, directory)
    names = os.listdir(absolute_directory) if os.path.isdir(absolute_directory) else []
    names += [posixpath.basename(path) for path in snapshot.tree.files if posixpath.dirname(path) == directory]
    return max((name for name in names if name[10:] == f"-{session}.md"), default=None)


def _write_debrief(builder: ChangeSetBuilder, path: str, page: str) -> bytes:
    old_content = read_text_file(builder, path)  # Not from the snapshot, because git may ignore the file.
    try:
        content = _update_page(old_content, page) if old_content else page.encode()
    except UnreadableError as error:
        raise InvalidArgumentError(f"Nothing was written: the debrief {error.problem}.") from None
    builder.write_file(path, content)
    return content


def _write_external_debrief(directory: str, name: str, page: str) -> ChangeSet:
    builder = ChangeSetBuilder(directory)
    if (line_count := _write_debrief(builder, name, page).count(b"\n")) > MAX_DEBRIEF_LINES:
        raise InvalidArgumentError(
            f"Nothing was written: a debrief has at most {MAX_DEBRIEF_LINES} lines, and this has {line_count}."
        )
    return builder.build_change_set(f"Wrote {directory}/{name}")._replace(external_root=directory)


def plan_debrief(
    snapshot: Snapshot,
    text: str,
    *,
    session: str,
    did: Sequence[str] = (),
    decided: Sequence[str] = (),
    next_steps: Sequence[str] = (),
    gotchas: Sequence[str] = (),
    questions: Sequence[str] = (),
    harness: str = "",
    line: str = "",
    issues: Sequence[int] = (),
    prs: Sequence[int] = (),
    created_at: datetime | None = None,
) -> ChangeSet:
    """Plan the debrief of `session`, or the update of its existing one. `line` names the line of work."""
    title, body = split_title_and_body(text)
    session_slug = re.sub(r"[^\w-]+", "-", session).strip("-")[:40]
    if not session_slug:
        raise InvalidArgumentError("--session must contain letters or digits.")
    day, git = get_write_time(snapshot, created_at).date(), snapshot.tree.git
    front_matter = {
        "session": session,
        "date": day,
        "harness": harness,
        "repo": os.path.basename(snapshot.tree.root),
        "branch": git.run_command("branch", "--show-current").strip() if git else "",
        "line": " ".join(line.split()),
        "issues": list(issues),
        "prs": list(prs),
    }
    refuse_secrets(json.dumps(front_matter, default=str))
    sections = {"Did": did, "Decided": decided, "Next": next_steps, "Gotchas": gotchas, "Open questions": questions}
    page = format_page(front_matter, title, body, sections)
    external_directory = get_debrief_directory(snapshot)
    directory = external_directory or select_directory(snapshot, Role.DEBRIEF, "debriefs")
    name = _find_debrief_name(snapshot, directory, session_slug) or f"{day}-{session_slug}.md"
    if external_directory:
        return _write_external_debrief(external_directory, name, page)
    builder, path = create_builder(snapshot), posixpath.join(directory, name)
    _write_debrief(builder, path, page)
    return build_validated_changes(snapshot, builder).with_message(f"Wrote {path}")
