"""Reads debriefs, whether they are kept in the repo or outside it."""

import os
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from memlint.analysis.external_debriefs import get_external_directory, list_external_debriefs
from memlint.git.tree import Tree
from memlint.model.enums import Role
from memlint.model.records import Document, FileClassification
from memlint.parsing.dates import find_iso_date
from memlint.parsing.encoding import decode_text
from memlint.parsing.secrets import mask_secrets
from memlint.util.errors import UnreadableError
from memlint.workspace.snapshot import Snapshot


class Debrief(NamedTuple):
    document: Document  # Its path is absolute if the file is outside the repo.
    text: str  # with secrets masked; empty if the file is unreadable


def get_debrief_directory(snapshot: Snapshot) -> str | None:
    return get_external_directory(snapshot.tree.root, snapshot.config)


def read_external_debrief(path: str) -> Debrief:
    from memlint.parsing.document import parse_document

    directory, name = os.path.split(path)
    tree = Tree(directory, None, "disk")
    [data] = tree.read_files([name])
    text = ""
    with suppress(UnreadableError):  # The document records the cause.
        text = mask_secrets(decode_text(data)) if isinstance(data, bytes) else ""
    # This layout has no schema to validate.
    return Debrief(parse_document(name, FileClassification(Role.DEBRIEF, "status"), data)._replace(path=path), text)


def find_external_debriefs(snapshot: Snapshot) -> list[str]:
    """Return the paths in the `debriefs` directory, except files that the model holds because it is in the repo."""
    root_prefix = os.path.join(snapshot.tree.root, "")
    return [
        path
        for path in list_external_debriefs(snapshot.tree.root, snapshot.config)
        if path.removeprefix(root_prefix).replace(os.sep, "/") not in snapshot.documents
    ]


def read_recent_debriefs(snapshot: Snapshot, since: date, limit: int) -> list[Debrief]:
    """Return at most `limit` debriefs dated `since` or later, newest first."""
    dated_paths = [(document.day, document.path) for document in snapshot.iter_by_role(Role.DEBRIEF) if document.day]
    for path in find_external_debriefs(snapshot):
        if day := find_iso_date(os.path.basename(path)) or read_external_debrief(path).document.day:
            dated_paths.append((day, path))
    paths = [path for day, path in sorted(dated_paths, reverse=True)[:limit] if day >= since]
    return [
        Debrief(snapshot.documents[path], snapshot.read_text(path))
        if path in snapshot.documents
        else read_external_debrief(path)
        for path in paths
    ]
