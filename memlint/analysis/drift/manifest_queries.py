"""The queries over manifests. The readers are imported only when a result must be computed."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from memlint.constants.code_files import (
    FIXTURE_DIRECTORIES,
    MANIFEST_SUFFIXES,
    MAX_SOURCE_BYTES,
    VENDORED_DIRECTORIES,
    find_reader_name,
    is_inside_directories,
)
from memlint.constants.version_settings import SETTING_SUFFIXES, YAML_PATH_MARKERS
from memlint.util.dependencies import FILE_NAMES, VOLATILE
from memlint.workspace.queries import repository_query
from memlint.workspace.snapshot import Snapshot

_MAX_SETTING_FILES = 100
_YAML_SUFFIXES = (".yml", ".yaml")


class Declaration(NamedTuple):
    kind: str  # dependency, runtime, task, setting, or release for the package's own version
    name: str
    requirement: str
    path: str
    commit: str = ""  # that dropped it
    dropped_on: date | None = None  # None while it holds
    successor: str = ""  # the new name of a task


class ManifestSummary(NamedTuple):
    path: str
    is_readable: bool
    name: str = ""
    runner: str = ""
    has_unlisted_tasks: bool = False
    declarations: list[Declaration] = []  # noqa: RUF012 - never mutated
    is_deleted: bool = False
    problem: str = ""  # why it is not readable


@repository_query("manifest-paths", str)
def manifest_paths(snapshot: Snapshot) -> list[str]:
    tree = snapshot.get_tree(FILE_NAMES)
    return sorted(
        path
        for path in tree.non_markdown_paths
        if path.endswith(MANIFEST_SUFFIXES)
        and find_reader_name(path)
        and path not in tree.symlinks
        and not is_inside_directories(path, VENDORED_DIRECTORIES + FIXTURE_DIRECTORIES)
    )


@repository_query("manifests", ManifestSummary)
def manifest_summaries(snapshot: Snapshot) -> Iterator[ManifestSummary]:
    if snapshot.evaluate_query(manifest_paths):
        from memlint.analysis.drift.declarations import iter_manifest_summaries

        yield from iter_manifest_summaries(snapshot)


@repository_query("setting-paths", str)
def setting_paths(snapshot: Snapshot) -> list[str]:
    tree = snapshot.get_tree(FILE_NAMES)
    paths = [
        path
        for path in tree.non_markdown_paths
        if path.endswith(SETTING_SUFFIXES)
        and (not path.endswith(_YAML_SUFFIXES) or any(marker in path for marker in YAML_PATH_MARKERS))
        and path not in tree.symlinks
        and not is_inside_directories(path, VENDORED_DIRECTORIES + FIXTURE_DIRECTORIES)
    ]
    return sorted(paths, key=lambda path: (path.count("/"), path))[:_MAX_SETTING_FILES]


@repository_query("settings", Declaration)
def setting_declarations(snapshot: Snapshot) -> Iterator[Declaration]:
    """The versions that workflows, Dockerfiles and project files set now, those nearest to the root first."""
    if not (paths := snapshot.evaluate_query(setting_paths)):
        return
    from memlint.parsing.manifests.settings import read_settings

    for path, data in zip(paths, snapshot.get_tree(*paths).read_files(paths), strict=True):
        if isinstance(data, bytes) and len(data) <= MAX_SOURCE_BYTES:
            yield from (Declaration("setting", *setting, path) for setting in read_settings(data, path))


@repository_query("compose-keys", str)
def compose_keys(snapshot: Snapshot) -> list[str]:
    """The nested keys of all Compose files, among them the services. Empty if a file may have unlisted services."""
    paths = [
        path
        for path in snapshot.get_tree(FILE_NAMES).non_markdown_paths
        if "compose" in path and path.endswith(_YAML_SUFFIXES)
    ]
    snapshot.tracker.record_keys(*paths)
    text = "\n".join(snapshot.read_raw_text(path) for path in paths)
    if re.search(r"(?m)^include:|^services:[ \t]*+[^\s#]", text):
        return []
    return sorted(set(re.findall(r"""(?m)^[ \t]++["']?([\w.-]++)["']?:[ \t]*+(?:[&#{*].*)?\r?$""", text)))


@repository_query("default-branch-names", str)
def default_branch_names(snapshot: Snapshot) -> list[str]:
    """Those of main and master that the clone or its origin has."""
    git = snapshot.get_tree(VOLATILE).git
    refs = [f"refs/{prefix}/{name}" for prefix in ("heads", "remotes/origin") for name in ("main", "master")]
    found = git.run_command("for-each-ref", "--format=%(refname)", *refs).split() if git else []
    return sorted({ref.rpartition("/")[2] for ref in found if ref in refs})


@repository_query("tagged-versions", str)
def tagged_versions(snapshot: Snapshot) -> list[str]:
    git, head = snapshot.get_tree(VOLATILE).git, snapshot.history.head
    tags = git.run_command("tag", "--no-column", "--merged", head) if git and head else ""
    return re.findall(r"(?m)^v?(\d{1,9}\.\d{1,9}\.\d{1,9})$", tags)


@repository_query("unreadable-manifests", str)
def unreadable_manifests(snapshot: Snapshot) -> list[str]:
    return [summary.path for summary in snapshot.evaluate_query(manifest_summaries) if not summary.is_readable]
