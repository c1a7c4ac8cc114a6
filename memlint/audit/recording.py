"""Stores verdicts: in the repository, or beside the transcript archive for memory that is outside it."""

import json
import os
import posixpath
import re
from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec import structs, to_builtins

from memlint.analysis.claims import Claim
from memlint.analysis.private_markers import is_marked_private
from memlint.analysis.verdicts import Verdict, VerdictKind, parse_verdict, parse_verdict_file, read_verdict_file
from memlint.audit.corpus import RELATED_COUNT, ClaimCorpus, RelatedClaim, is_external, load_corpus
from memlint.audit.tasks import Auditor, AuditTask, shorten_keys
from memlint.constants.layouts import VERDICTS_PATH
from memlint.operations.file_edits import create_builder, read_text_file
from memlint.operations.sanitization import sanitize_single_line
from memlint.parsing.encoding import decode_text, normalize_text
from memlint.search.archive_location import get_archive_directory
from memlint.storage.changeset import ChangeSet, ChangeSetBuilder, read_content
from memlint.util.errors import ConflictError, InvalidArgumentError, NotFoundError
from memlint.util.formatting import format_count, quote_text
from memlint.workspace.snapshot import Snapshot

_FILE_NAME = posixpath.basename(VERDICTS_PATH)
_ATTRIBUTES_PATH = posixpath.join(posixpath.dirname(VERDICTS_PATH), ".gitattributes")
_MERGE_ATTRIBUTE = f"{_FILE_NAME} merge=union"
_LISTED_TASKS_CACHE = "audit-tasks"


class TaskChangedError(ConflictError):
    """The claim, its related claims or its code changed after the task was listed. `task` is the new one."""

    def __init__(self, task_id: str, task: AuditTask) -> None:
        self.task = task
        super().__init__(
            f"Task {task_id} has changed, so nothing was recorded. It is now task {task.id}, "
            f"on {task.claim.location}: {quote_text(task.claim.text, 200)}"
        )


def _get_external_directory(snapshot: Snapshot) -> str:
    return os.path.join(get_archive_directory(snapshot.tree.root), "audit")


def create_auditor(snapshot: Snapshot) -> Auditor:
    """Return an auditor of all live memory. Its corpus has a warning for each damaged verdict line."""
    corpus, external_path = load_corpus(snapshot), os.path.join(_get_external_directory(snapshot), _FILE_NAME)
    corpus.load_analysis()
    external_file = parse_verdict_file((read_content(external_path) or b"").decode("utf-8-sig", "replace"))
    files = {VERDICTS_PATH: read_verdict_file(snapshot), external_path: external_file}
    for path, file in files.items():
        corpus.warnings += [f"{path}:{line} is damaged, and was skipped." for line in file.damaged_lines[:5]]
    return Auditor(corpus, [verdict for file in files.values() for verdict in file.verdicts])


def _load_listed_positions(snapshot: Snapshot) -> dict[str, tuple[str, int]]:
    return snapshot.cache.load_value(_LISTED_TASKS_CACHE, dict[str, tuple[str, int]]) or {}


def save_listed_positions(snapshot: Snapshot, tasks: list[AuditTask]) -> None:
    """Cache where each of `tasks` is, so that a verdict on a claim that was since edited can name its new task."""
    positions = {task.id: (task.claim.path, task.claim.line) for task in tasks}
    snapshot.cache.save_value(
        _LISTED_TASKS_CACHE, dict(list(_load_listed_positions(snapshot).items())[-1000:]) | positions
    )


def _find_task(auditor: Auditor, task_id: str) -> tuple[Claim, list[RelatedClaim]]:
    """Return the claim and related claims of `task_id`, which may also be a claim's PATH:LINE."""
    corpus, claim_key = auditor.corpus, task_id.partition("-")[0]
    if ":" in task_id:
        claim = _find_claim_at(corpus, task_id)
        return claim, corpus.find_related(corpus.claims.index(claim))
    path, line = _load_listed_positions(corpus.snapshot).get(task_id, ("", 0))
    indexes = [index for index, key in enumerate(corpus.keys) if key == claim_key]
    indexes.sort(key=lambda index: corpus.claims[index].path != path)
    for index in indexes:
        if auditor.compute_task_id(corpus.claims[index], related := corpus.find_related(index)) == task_id:
            return corpus.claims[index], related
    if not indexes and (claims := corpus.claims_by_path.get(path)):
        indexes = [corpus.claims.index(min(claims, key=lambda claim: abs(claim.line - line)))]
    if not indexes:
        raise NotFoundError(f"No live claim has the task id {task_id}. Run memlint audit for the current tasks.")
    raise TaskChangedError(task_id, auditor.build_task(indexes[0], corpus.find_related(indexes[0])))


def _find_claim_at(corpus: ClaimCorpus, location: str) -> Claim:
    if not (match := re.fullmatch(r"(.+):(\d{1,9})(?:-\d+)?", location)):
        raise InvalidArgumentError(f"A claim is named as PATH:LINE; got {location}.")
    path, line = os.path.expanduser(match[1]), int(match[2])
    if path not in corpus.claims_by_path:
        path = posixpath.normpath(path.replace("\\", "/").removeprefix(f"{corpus.snapshot.tree.root}/"))
    for claim in corpus.claims_by_path.get(path, ()):
        if claim.line <= line <= claim.end_line:
            return claim
    raise InvalidArgumentError(
        f"{location} is no claim in live memory. "
        "Where the code or another file disproves a claim, record it as outdated."
    )


def _is_replaced(old: Verdict, new: Verdict) -> bool:
    is_same_claim = (old.claim, old.path) == (new.claim, new.path)
    return is_same_claim and (VerdictKind.CONSISTENT in (old.verdict, new.verdict) or old.other == new.other)


def _write_verdicts(builder: ChangeSetBuilder, path: str, verdicts: list[Verdict]) -> None:
    """Add `verdicts` in place of those that they replace. Damaged lines and unknown keys are kept."""
    lines = [
        line
        for line in normalize_text(decode_text(read_text_file(builder, path))).split("\n")
        if line.strip() and not ((old := parse_verdict(line)) and any(_is_replaced(old, new) for new in verdicts))
    ]
    lines += [json.dumps(to_builtins(verdict), separators=(",", ":")) for verdict in verdicts]
    # Sorted by key, two branches' additions rarely touch, which matters where a host ignores merge=union.
    builder.write_file(path, "".join(f"{line}\n" for line in sorted(lines)).encode())


def _plan_storage(snapshot: Snapshot, verdicts: list[Verdict], is_outside: bool) -> ChangeSet:
    if is_outside:
        builder = ChangeSetBuilder(_get_external_directory(snapshot))
        _write_verdicts(builder, _FILE_NAME, verdicts)
        builder.read_file(".gitignore")
        builder.write_file(".gitignore", b"*\n")  # A home directory can be a git repository too.
        return builder.build_change_set()._replace(external_root=builder.root)
    builder = create_builder(snapshot)
    _write_verdicts(builder, VERDICTS_PATH, verdicts)
    attributes = read_text_file(builder, _ATTRIBUTES_PATH)
    if _FILE_NAME.encode() not in attributes:
        separator = b"\n" if attributes and not attributes.endswith(b"\n") else b""
        builder.write_file(_ATTRIBUTES_PATH, attributes + separator + f"{_MERGE_ATTRIBUTE}\n".encode())
    return builder.build_change_set()


def _has_private_claim(snapshot: Snapshot, claims: list[Claim]) -> bool:
    return any(is_marked_private(snapshot, snapshot.documents[path]) for path in {claim.path for claim in claims})


def plan_verdict(
    snapshot: Snapshot, task_ids: str | Sequence[str], verdict: str, reason: str, *, other: str | None = None
) -> ChangeSet:
    """Plan one `verdict` for each of `task_ids`. A conflict names the `other` claim as PATH:LINE."""
    task_ids = [task_ids] if isinstance(task_ids, str) else list(dict.fromkeys(task_ids))
    if verdict not in VerdictKind:
        raise InvalidArgumentError(f"The verdict must be consistent, conflict or outdated; got {verdict}.")
    if (verdict == VerdictKind.CONFLICT) != bool(other):
        raise InvalidArgumentError("A conflict needs --with PATH:LINE, and no other verdict takes it.")
    reason, auditor = sanitize_single_line(reason, "--reason"), create_auditor(snapshot)
    other_claims = [_find_claim_at(auditor.corpus, other)] if other else []
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    verdicts, storage_locations, warnings = [], set(), list(auditor.corpus.warnings)
    for claim, related in (_find_task(auditor, task_id) for task_id in task_ids):
        if claim in other_claims:
            raise InvalidArgumentError(f"--with must name another claim than the task's own, {claim.location}.")
        is_outside = any(map(is_external, (claim, *other_claims)))
        storage_locations.add(is_outside)
        entry = Verdict(claim.key, claim.path, VerdictKind(verdict), time, reason)
        shown_claims = [claim, *other_claims, *(entry.claim for entry in related[:RELATED_COUNT])]
        if not is_outside and _has_private_claim(snapshot, shown_claims):
            entry = structs.replace(entry, reason="")
            warnings.append(f"The task on {claim.location} draws on a private note, so its reason is not stored.")
        for other_claim in other_claims:
            entry = structs.replace(entry, other=other_claim.key, other_path=other_claim.path)
        if verdict == VerdictKind.CONSISTENT:
            keys, code_digest = shorten_keys(related), auditor.code.compute_code_digest(claim)
            entry = structs.replace(entry, related=keys[:RELATED_COUNT], nearby=keys[RELATED_COUNT:], code=code_digest)
        verdicts.append(entry)
    if len(storage_locations) != 1:
        raise InvalidArgumentError("Record the tasks on memory outside the repository in a command of their own.")
    change_set = _plan_storage(snapshot, verdicts, True in storage_locations)
    path = os.path.join(change_set.external_root, _FILE_NAME) if change_set.external_root else VERDICTS_PATH
    return change_set.with_message(f"Recorded {format_count(len(verdicts), 'verdict')} in {path}: {verdict}", *warnings)
