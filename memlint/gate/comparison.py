"""Before-and-after checking: which findings a change adds, and which it fixes."""

from functools import cached_property

from memlint.engine.baseline import compare_findings
from memlint.engine.registry import RuleFlag, has_flag
from memlint.engine.runner import run_rules
from memlint.git.commits import get_changes_between
from memlint.git.tree import Tree
from memlint.model.enums import Severity
from memlint.model.records import Finding
from memlint.workspace.snapshot import Snapshot


class Comparison:
    """The result of `compare_snapshots`. The earlier side is evaluated only on demand."""

    def __init__(
        self,
        before: Snapshot | Tree,
        after: Snapshot,
        minimum_severity: Severity,
        renames: dict[str, str],
        preserve_strict: bool,
    ) -> None:
        self.after, self._before, self._preserve_strict = after, before, preserve_strict
        self._minimum_severity, self._given_renames = minimum_severity, renames
        self._after_findings = run_rules(after, minimum_severity)

    @cached_property
    def before(self) -> Snapshot:
        """The snapshot of the earlier side."""
        strict = self.after.strict if self._preserve_strict else None
        if isinstance(self._before, Tree):
            return self.after.derive_snapshot(self._before, strict=strict)
        if strict in (None, self._before.strict):
            return self._before
        return self._before.derive_snapshot(self._before.tree, strict=strict)

    @cached_property
    def _renames(self) -> dict[str, str]:
        git, old_source, new_source = self.after.tree.git, self.before.tree.source, self.after.tree.source
        if not git or old_source in ("", new_source) or self.after.has_all_paths_of(self.before):
            return self._given_renames
        arguments = {"index": ("--cached", old_source), "disk": (old_source,)}.get(new_source, (old_source, new_source))
        return {change.old_path: change.path for change in get_changes_between(git, *arguments)} | self._given_renames

    @cached_property
    def findings(self) -> list[Finding]:
        """All findings of `after`. Those that the change adds or makes worse have `new` set."""
        if not self._after_findings:
            return []
        baseline = run_rules(self.before, self._minimum_severity, {finding.rule for finding in self._after_findings})
        findings = compare_findings(self.before, baseline, self.after, self._after_findings, self._renames)
        return [self._demote_outdated_line(finding) for finding in findings]

    def _demote_outdated_line(self, finding: Finding) -> Finding:
        """Return a new error that only a change to code caused as a warning."""
        if (
            not finding.new
            or finding.severity != Severity.ERROR
            or not has_flag(finding.rule, RuleFlag.OUTDATED_BY_CODE)
        ):
            return finding
        is_edited = self.before.read_raw_text(finding.path) != self.after.read_raw_text(finding.path)
        return finding if is_edited else finding._replace(severity=Severity.WARNING)

    @property
    def new_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.new]

    @property
    def fixed_findings(self) -> list[Finding]:
        """The findings of `before` that `after` lacks. One whose weight only decreased is not fixed."""
        remaining, baseline = (
            [finding._replace(violation=finding.violation._replace(weight=0)) for finding in findings]
            for findings in (self._after_findings, run_rules(self.before, self._minimum_severity))
        )
        reverse_renames = {new_path: old_path for old_path, new_path in self._renames.items()}
        compared = compare_findings(self.after, remaining, self.before, baseline, reverse_renames)
        return [finding for finding in compared if finding.new]


def compare_snapshots(
    before: Snapshot | Tree,
    after: Snapshot | Tree,
    minimum_severity: Severity = Severity.WARNING,
    renames: dict[str, str] | None = None,
    *,
    preserve_strict: bool = True,
) -> Comparison:
    """Check both sides of a change.

    Pass the cached side as a `Snapshot` and the other as a `Tree`. The snapshot is evaluated first and the tree's
    snapshot is derived from it, so the second side costs only what differs. `renames` maps old paths to new ones, for
    moves that git does not know of. Pass two snapshots only if one is already derived from the other.

    With `preserve_strict`, both sides are as strict as `after`: the first capture makes registries strict, and is not
    responsible for the items that were closed before it.
    """
    if isinstance(after, Tree):
        if isinstance(before, Tree):
            raise TypeError("`before` or `after` must be a Snapshot; got two trees.")
        run_rules(before, minimum_severity)
        after = before.derive_snapshot(after)
    return Comparison(before, after, minimum_severity, renames or {}, preserve_strict)
