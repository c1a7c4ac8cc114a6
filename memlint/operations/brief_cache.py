"""Lets a capture rebuild the brief without loading the memory.

The cache holds every row of the brief but the captures. It is valid while the day, the config, the file names and
the content of every source except the capture logs are unchanged. Otherwise the caller loads the memory.
"""

import json
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from memlint.analysis.brief_layout import CAPTURES, Row, get_caps, list_capture_rows, render_brief
from memlint.analysis.visibility import show_all
from memlint.config import Config
from memlint.editing.text_edits import encode_preserving_format
from memlint.git.blob_ids import compute_blob_id
from memlint.git.tree import Tree
from memlint.model.enums import Role
from memlint.model.records import GENERATED_MARK, Document, FileClassification
from memlint.parsing.encoding import decode_text
from memlint.storage.cache import Cache, compute_digest
from memlint.storage.changeset import ChangeSetBuilder
from memlint.util.errors import UnreadableError

if TYPE_CHECKING:
    from memlint.workspace.snapshot import Snapshot

_CACHE_NAME = "brief-inputs"
_SOURCE_SUFFIXES = (".md", ".json")


class _BriefInputs(NamedTuple):
    brief_paths: list[str]
    log_layouts: dict[str, str]  # by the path of each capture log
    extra_source_paths: list[str]  # those without one of `_SOURCE_SUFFIXES`
    unused_paths: list[str]  # journals and daily logs, which change all day and give no row
    head: str | None  # set where a deadline's year comes from history
    expiry: str
    rows: list[Row]


def _is_fully_parsed(log: Document) -> bool:
    """Otherwise the brief has a row that names `log` as unreadable, which must not outlive its repair."""
    return log.readable and "fence-unclosed" not in dict(log.violations)


def _compute_key(tree: Tree, config: Config, today: date, inputs: _BriefInputs) -> str:
    """A file has the same id before and after it is staged, so a commit does not change the key."""
    source_paths = {path for path in tree.files if path.lower().endswith(_SOURCE_SUFFIXES)}
    source_paths |= tree.files.keys() & {*inputs.extra_source_paths, *tree.symlinks}
    source_paths -= {*inputs.brief_paths, *inputs.log_layouts, *inputs.unused_paths}
    blob_ids = [
        tree.files[path] or compute_blob_id(tree.git, *tree.read_files([path])) for path in sorted(source_paths)
    ]
    head = tree.git.repository.head if tree.git and inputs.head is not None else ""
    return compute_digest(str(today), config.text, head, *sorted(tree.files), *sorted(tree.submodules), *blob_ids)


def save_brief_inputs(snapshot: Snapshot) -> None:
    from memlint.analysis.brief import get_brief_expiry, iter_briefs, list_rows
    from memlint.analysis.deadlines import get_deadlines

    logs, git = list(snapshot.iter_by_role(Role.CAPTURES)), snapshot.tree.git
    if git is None or not all(map(_is_fully_parsed, logs)):
        return
    inputs = _BriefInputs(
        [document.path for document, _ in iter_briefs(snapshot)],
        {log.path: log.layout for log in logs},
        [path for path in snapshot.documents if not path.lower().endswith(_SOURCE_SUFFIXES)],
        [document.path for document in snapshot.iter_by_role(Role.JOURNAL, Role.DAILY)],
        git.repository.head if any(not deadline.marker.written.year for deadline in get_deadlines(snapshot)) else None,
        str(get_brief_expiry(snapshot, snapshot.today)),
        [row for row in list_rows(snapshot, snapshot.today, show_all) if row.section != CAPTURES],
    )
    key = _compute_key(snapshot.tree, snapshot.config, snapshot.today, inputs)
    Cache(git).write_bytes(_CACHE_NAME, json.dumps([key, *inputs]).encode())


def _load_brief_inputs(tree: Tree, config: Config, today: date) -> _BriefInputs | None:
    if not (body := Cache(tree.git).read_bytes(_CACHE_NAME)):
        return None
    key, *fields = json.loads(body)
    inputs = _BriefInputs(*fields)
    if key != _compute_key(tree, config, today, inputs):
        return None
    rows = [Row(section, text, path, (rank[0], rank[1]), group) for section, text, path, rank, group in inputs.rows]
    return inputs._replace(rows=rows)


def _read_generated_brief(builder: ChangeSetBuilder, path: str) -> bytes | None:
    """Return None unless `path` is on disk, and is still text that memlint generated."""
    content = builder.read_file(path) or b""
    try:
        return content if decode_text(content).startswith(GENERATED_MARK) else None
    except UnreadableError:
        return None


def update_briefs_from_cache(builder: ChangeSetBuilder, tree: Tree, config: Config, today: date) -> bool:
    """Add the rebuild of each brief from `tree` to `builder`. Return False if the cache cannot decide it."""
    inputs = _load_brief_inputs(tree, config, today)
    if inputs is None:
        return False
    from memlint.parsing.capture_chunks import parse_with_chunk_cache

    logs = [
        parse_with_chunk_cache(
            path, FileClassification(Role.CAPTURES, layout), next(tree.read_files([path])), Cache(tree.git)
        )
        for path, layout in inputs.log_layouts.items()
    ]
    if not all(map(_is_fully_parsed, logs)):
        return False
    rows = inputs.rows + [row for log in logs for row in list_capture_rows(log, config, today, today, show_all)]
    for path in inputs.brief_paths:
        if (content := _read_generated_brief(builder, path)) is None:
            return False
        text = render_brief(rows, today, date.fromisoformat(inputs.expiry), get_caps(config, path), config.domains)
        builder.write_file(path, encode_preserving_format(content, text))
    return True
