"""The result of a check, which each formatter serializes."""

import os
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from memlint.analysis.drift.manifest_queries import manifest_summaries, unreadable_manifests
from memlint.engine.registry import RuleFlag, has_flag
from memlint.engine.runner import SEVERITY_RANK, get_sort_key
from memlint.model.enums import LoadFrequency, Severity
from memlint.model.records import Finding
from memlint.util.formatting import format_count
from memlint.util.terminal import sanitize_line
from memlint.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from memlint.workspace.auto_memory import MountedAutoMemory


class CheckResult(NamedTuple):
    findings: list[Finding]
    files: int
    today: date
    memory: Snapshot | None = None  # None if only a commit's own files were read
    change: str = ""  # the change that was checked, such as "this commit"; empty for a full check
    strict: bool = False
    prefix: str = ""  # the path from the repository root to the memory root
    auto_memory: MountedAutoMemory | None = None  # if `memory` includes it

    def read_source(self, finding: Finding) -> str:
        """Return the text of the file that `finding` is in, with secrets masked."""
        path = self.auto_memory.get_mounted_path(finding.path) if self.auto_memory else finding.path
        return self.memory.read_text(path) if self.memory else ""

    @property
    def failing(self) -> list[Finding]:
        threshold_rank = SEVERITY_RANK[Severity.WARNING if self.strict else Severity.ERROR]
        return [
            finding
            for finding in self.findings
            if SEVERITY_RANK[finding.severity] <= threshold_rank and finding.new is not False
            if not os.path.isabs(finding.path)  # The user's auto-memory is no part of the repository.
            if not self._is_advice(finding)
        ]

    def _is_advice(self, finding: Finding) -> bool:
        """Return whether `finding` only tells a change of the memory that it outdates, even in a strict check."""
        is_outdated_line = has_flag(finding.rule, RuleFlag.OUTDATED_BY_CODE)
        return bool(self.change) and is_outdated_line and finding.severity != Severity.ERROR

    @property
    def worst_first(self) -> list[Finding]:
        """The findings by severity, and then with those first that agents load at every start."""
        frequencies = self.get_load_frequencies()
        return sorted(
            self.findings,
            key=lambda finding: (
                finding.new is False,
                SEVERITY_RANK[finding.severity],
                frequencies.get(finding.path, LoadFrequency.ON_DEMAND),
                get_sort_key(finding),
            ),
        )

    def get_load_frequencies(self) -> dict[str, LoadFrequency]:
        """Return how often agents load each file with a current finding. A single file needs no ranking."""
        paths = {finding.path for finding in self.findings if finding.new is not False}
        if not self.memory or len(paths) < 2:
            return {}
        from memlint.analysis.load_frequency import get_load_frequency

        return {path: get_load_frequency(self.memory, path) for path in paths}

    @property
    def notes(self) -> list[str]:
        return self._get_manifest_notes() + self._get_history_notes()

    def _get_manifest_notes(self) -> list[str]:
        if not self.memory or not (paths := self.memory.evaluate_query(unreadable_manifests)):
            return []
        others = f", nor can {format_count(len(paths) - 1, 'other manifest')} be read" if len(paths) > 1 else ""
        problem = next(summary.problem for summary in self.memory.evaluate_query(manifest_summaries) if summary.problem)
        note = f"{paths[0]} does not parse ({problem}){others}, so some commands and versions were not checked."
        return [sanitize_line(note)]

    def _get_history_notes(self) -> list[str]:
        if not self.memory or not self.memory.history.is_incomplete:
            return []
        if self.memory.history.shallow:
            return ["This clone is shallow, so checks that need older history were skipped. Run git fetch --unshallow."]
        return ["This clone lacks some old files, so checks that need them were skipped."]
