"""The git merge driver: selects the merge for a file's role, in the memory that owns the file."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date
from functools import cache, cached_property
from pathlib import Path

from memlint.config import Config, read_config
from memlint.editing.text_edits import BOM
from memlint.git.client import Git
from memlint.git.filters import is_filtered_content
from memlint.git.merge_state import MergeInputs, MergeSides, find_merge_sides, is_trial_merge, run_trial_merge
from memlint.git.project_root import find_project_root
from memlint.git.tree import Tree, read_revision_tree, read_work_tree
from memlint.model.enums import Role
from memlint.model.records import GENERATED_MARK
from memlint.operations.merge_inputs import (
    clean_output,
    list_merged_revisions,
    read_side_histories,
    read_side_requests,
    smudge_input,
)
from memlint.operations.merging.daily import Repeats, merge_daily
from memlint.operations.merging.journal import find_later_side, find_repeats, merge_journal
from memlint.operations.merging.lines import MergeResult
from memlint.operations.merging.markdown import merge_markdown, merge_registry
from memlint.operations.merging.totals import MergedTotal, merge_totals
from memlint.parsing.dates import find_iso_date
from memlint.parsing.encoding import decode_text
from memlint.util.errors import MemlintError
from memlint.workspace.classifier import Classifier

_MERGES_BY_ROLE = {Role.CAPTURES: merge_markdown, Role.REGISTRY: merge_registry}


@contextmanager
def _open_owning_memory(repository_root: str, repository_path: str) -> Iterator[Git]:
    """Open git at the root of the memory that holds `repository_path`.

    A clone has one driver setting, which names the launcher of whichever memory was initialized first.
    """
    directory = next(parent for parent in Path(repository_root, repository_path).parents if parent.is_dir())
    with closing(find_project_root(str(directory)).require_git("merge")) as git:
        yield git


class _FileMerge:
    def __init__(self, git: Git, inputs: MergeInputs, today: date | None) -> None:
        self._git, self._inputs, self._today = git, inputs, today
        self._path = inputs.repository_path.removeprefix(git.prefix)
        input_files = (inputs.base, inputs.ours, inputs.theirs)
        self._contents = [smudge_input(git, self._path, name) for name in input_files]
        self._is_filtered = self._contents != [Path(name).read_bytes() for name in input_files]

    def encode_result(self, text: str) -> bytes:
        """Return the merged `text` in the form in which git passed the inputs."""
        return clean_output(self._git, self._path, text) if self._is_filtered else text.encode()

    @cached_property
    def _sides(self) -> MergeSides | None:
        return find_merge_sides(self._git, self._inputs)

    @cached_property
    def _tree(self) -> Tree:
        return read_work_tree(self._git.root, self._git).with_changes({self._path: self._contents[1]})

    @cached_property
    def _config(self) -> Config:
        return read_config(self._tree)

    @cached_property
    def _summed_fields(self) -> list[str]:
        return [f"metrics.{name}" for name, metric in self._config.metrics.items() if metric.sum]

    def _find_role(self) -> Role | None:
        classification = Classifier(self._tree, self._config).classifications.get(self._path)
        return Role(classification.role) if classification else None

    def _get_day_path(self, directory: str, suffix: str) -> str:
        """Return the path of the same day's file in `directory`, which is "daily" or "journal"."""
        chart_root = re.sub(r"(?s)(.*)/(?:daily|journal)/.*", r"\1", f"/{self._path}").removeprefix("/")
        return posixpath.join(chart_root, directory, f"{find_iso_date(posixpath.basename(self._path))}{suffix}")

    def _get_journal_path(self) -> str:
        return self._get_day_path("journal", ".md")

    def _read_text(self, commit: str, path: str) -> str:
        tree = read_revision_tree(self._git, commit, path)
        return decode_text(tree.read_file(path)) if path in tree.files else ""

    def _read_versions(self, path: str) -> tuple[str, str, str]:
        """Return the base, ours and theirs of `path`. They are empty if the revisions are unknown."""
        if self._sides is None:
            return "", "", ""
        base, ours, theirs = (self._read_text(commit, path) for commit in list_merged_revisions(self._git, self._sides))
        return base, ours, theirs

    def _is_daily_merged(self) -> bool:
        """Return whether git runs the driver on the day's JSON: it does only if all three versions differ."""
        return len(set(self._read_versions(self._get_day_path("daily", ".json")))) == 3

    def _merge_journal_facts(self) -> tuple[dict[str, MergedTotal], Repeats]:
        journals = self._read_versions(path := self._get_journal_path())
        repeats = find_repeats(journals, read_side_histories(self._git, path, self._sides))
        return dict(merge_totals(self._summed_fields, journals)), repeats

    def _read_same_day_journal(self, commit: str) -> str:
        """Return the day's journal in `commit`, or "" if its times may be those of a later day.

        `log --date` writes the current time into an earlier day's journal, so only the commit date reveals it.
        """
        day, path = find_iso_date(posixpath.basename(self._path)), self._get_journal_path()
        commit_date = self._git.run_command("log", "-1", "--format=%as", commit, "--", f":(literal){path}").strip()
        return self._read_text(commit, path) if commit_date <= str(day) else ""

    def _merge_daily(self, base: str, ours: str, theirs: str) -> MergeResult:
        @cache
        def find_later_value(field: str, values: tuple[str, str]) -> int | None:
            if self._sides is None or self._sides.is_revert:
                return None
            journals = self._read_same_day_journal("HEAD"), self._read_same_day_journal(self._sides.theirs)
            return find_later_side(field, values, journals)

        histories = read_side_histories(self._git, self._path, self._sides)
        return merge_daily(base, ours, theirs, find_later_value, histories, *self._merge_journal_facts())

    def _rebuild_brief(self, ours: str) -> MergeResult:
        """Build the brief from the merged memory. Where that is unknown, keep `ours` for brief-outdated to report."""
        from memlint.analysis.brief import encode_brief
        from memlint.workspace.snapshot import Snapshot

        if is_trial_merge() or self._sides is None:
            return MergeResult(ours)
        with suppress(MemlintError):
            tree = read_revision_tree(self._git, run_trial_merge(self._git, self._sides))
            tree.source = self._git.repository.head
            config = read_config(tree)
            return MergeResult(
                encode_brief(Snapshot(tree, config, self._today or config.get_today()), self._path).decode()
            )
        return MergeResult(ours)

    def merge_by_role(self) -> MergeResult | None:
        """Return the merged file, or None if it is not a memory file of records."""
        base, ours, theirs = (content.decode() for content in self._contents)
        role = self._find_role()
        if role is None or "\0" in base + ours + theirs or any(map(is_filtered_content, self._contents)):
            return None
        if all(text.removeprefix(BOM).startswith(GENERATED_MARK) for text in (ours, theirs)):
            return self._rebuild_brief(ours)
        if role == Role.DAILY:
            return self._merge_daily(base, ours, theirs)
        if role not in (*_MERGES_BY_ROLE, Role.JOURNAL):
            return None
        histories = read_side_histories(self._git, self._path, self._sides)
        requests = read_side_requests(self._git, self._path, self._sides)
        if role == Role.JOURNAL:
            return merge_journal(base, ours, theirs, histories, requests, self._summed_fields, self._is_daily_merged())
        return _MERGES_BY_ROLE[role](base, ours, theirs, histories, requests)


def _run_default_merge(git: Git, inputs: MergeInputs) -> tuple[str, ...]:
    """Merge as git does with no driver. It exits with the number of conflicts, or 255 for a binary file."""
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    try:
        git.run_command("merge-file", *labels, *map(os.path.abspath, (inputs.ours, inputs.base, inputs.theirs)))
    except MemlintError:
        return ("both sides changed the same lines.",)
    return ()


def run_merge_driver(repository_root: str, inputs: MergeInputs, today: date | None = None) -> tuple[str, ...]:
    """Merge into the file `inputs.ours`, and return a message for each conflict."""
    with _open_owning_memory(repository_root, inputs.repository_path) as git:
        try:
            file_merge = _FileMerge(git, inputs, today)
            result = file_merge.merge_by_role()
        except ValueError, RecursionError, MemlintError:  # The file or the config is unreadable.
            result = None
        if result is None:
            return _run_default_merge(git, inputs)
        Path(inputs.ours).write_bytes(file_merge.encode_result(result.text))
    return result.conflicts
