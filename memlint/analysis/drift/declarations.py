"""What the manifests declare now, and what they once declared."""

from collections.abc import Iterator

from memlint.analysis.drift.manifest_queries import Declaration, ManifestSummary, manifest_paths
from memlint.analysis.drift.outdating import Cause, iter_replaced_contents
from memlint.constants.code_files import FIXTURE_DIRECTORIES, VENDORED_DIRECTORIES, is_inside_directories
from memlint.git.log import GitFileChange
from memlint.parsing.manifests import parse_manifest, read_manifest
from memlint.parsing.manifests.model import Manifest
from memlint.parsing.secrets import mask_secrets
from memlint.util.formatting import truncate_text
from memlint.util.link_names import normalize_link_name
from memlint.workspace.snapshot import Snapshot

_MAX_VERSIONS = 200  # of one manifest
# When one of these is deleted, its tasks and dependencies go with it.
_MAIN_MANIFESTS = (
    "package.json",
    "Makefile",
    "justfile",
    "pyproject.toml",
    "requirements.txt",
    "deno.json",
    "deno.jsonc",
)


def _list_facts(manifest: Manifest) -> set[tuple[str, str, str]]:
    return {
        *(("dependency", name, value) for name, value in manifest.dependencies.items()),
        *(("runtime", name, value) for name, value in manifest.runtimes.items()),
        *(("task", name, "") for name in manifest.tasks),
        *([("release", "", manifest.version)] if manifest.version else ()),
    }


def _iter_former_facts(snapshot: Snapshot, path: str, current: Manifest) -> Iterator[Declaration]:
    """Yield each fact that an older version had, with the newest change that dropped it."""
    known_facts, newer = _list_facts(current), current
    for data, change in iter_replaced_contents(snapshot, snapshot.history.iter_file_changes(path), _MAX_VERSIONS):
        if not (older := parse_manifest(path, data)):
            continue
        # What left in a change that added an include has probably moved there.
        has_new_include = not set(newer.includes) <= set(older.includes)
        for kind, name, value in () if has_new_include else sorted(_list_facts(older) - known_facts):
            successor = _find_renamed_task(older, newer, name) if kind == "task" else ""
            yield Declaration(kind, name, value, path, change.commit, change.day, successor)
        known_facts |= _list_facts(older)
        newer = older


def _find_renamed_task(older: Manifest, newer: Manifest, name: str) -> str:
    """Return the task that replaced `name` at its position, if that is the only difference."""
    if len(older.tasks) != len(newer.tasks):
        return ""
    differences = {pair for pair in zip(older.tasks, newer.tasks, strict=True) if pair[0] != pair[1]}
    return dict(differences).get(name, "") if len(differences) == 1 else ""


def _summarize_manifest(snapshot: Snapshot, path: str) -> ManifestSummary:
    [data] = snapshot.get_tree(path).read_files([path])
    manifest = read_manifest(path, data) if isinstance(data, bytes) else f"it {data.problem}"
    if isinstance(manifest, str):
        return ManifestSummary(path, is_readable=False, problem=truncate_text(mask_secrets(manifest), 120))
    facts = [Declaration(*fact, path) for fact in sorted(_list_facts(manifest))]
    facts += _iter_former_facts(snapshot, path, manifest)
    return ManifestSummary(path, True, manifest.name, manifest.runner, manifest.has_unlisted_tasks, facts)


def _summarize_deleted_manifest(snapshot: Snapshot, path: str, change: GitFileChange) -> ManifestSummary:
    versions = snapshot.history.read_versions(change.parents[:1])
    manifest = (parse_manifest(path, versions[0]) if versions else None) or Manifest()
    facts = [Declaration(*fact, path, change.commit, change.day) for fact in sorted(_list_facts(manifest))]
    return ManifestSummary(path, True, "", manifest.runner, False, facts, is_deleted=True)


def iter_manifest_summaries(snapshot: Snapshot) -> Iterator[ManifestSummary]:
    for path in snapshot.evaluate_query(manifest_paths):
        yield _summarize_manifest(snapshot, path)
    for name in _MAIN_MANIFESTS:
        for path in snapshot.history.find_removed_paths(normalize_link_name(name)):
            change = snapshot.history.find_removal(path)
            is_own = not is_inside_directories(path, VENDORED_DIRECTORIES + FIXTURE_DIRECTORIES)
            if is_own and f"/{path}".endswith(f"/{name}") and change and change.status == "D" and change.parents:
                yield _summarize_deleted_manifest(snapshot, path, change)


def get_cause(declaration: Declaration) -> Cause | None:
    return Cause(declaration.commit, declaration.dropped_on) if declaration.dropped_on else None
