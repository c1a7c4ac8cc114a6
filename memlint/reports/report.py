"""Builds the weekly report from the graph and the history."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from itertools import zip_longest
from typing import NamedTuple

from memlint.analysis.deadlines import get_deadlines
from memlint.analysis.debriefs import Debrief
from memlint.analysis.graph import Graph, filter_graph_edges, find_orphans, get_citations, get_graph, get_protocol_node
from memlint.analysis.private_markers import find_private_paths
from memlint.analysis.registry_items import iter_registry_items
from memlint.analysis.repeated_deadlines import find_repeated_deadlines
from memlint.analysis.stale_claims import find_stale_whys
from memlint.analysis.unreadable_files import find_unreadable_files
from memlint.analysis.visibility import VisibilityFilter
from memlint.engine.registry import RuleFlag, has_flag
from memlint.engine.runner import SEVERITY_RANK, run_rules
from memlint.gate.comparison import compare_snapshots
from memlint.git.tree import read_revision_tree
from memlint.model.enums import Door, Severity
from memlint.model.records import CLOSED_BY, Finding, Mechanism, Protocol
from memlint.reports.activity import report_activity, report_budget_growth
from memlint.reports.debriefs import report_debriefs
from memlint.reports.duplicates import find_candidates
from memlint.reports.orphans import report_orphans
from memlint.reports.period import get_window_end
from memlint.reports.questions import DECISIONS, find_questions
from memlint.reports.report_items import ReportItem, ReportScope
from memlint.reports.targets import report_targets
from memlint.util.formatting import format_count, format_list, quote_text
from memlint.workspace.snapshot import Snapshot

TITLES = {
    "unreadable": "Missing from this report",
    "decide": "Needs a decision",
    "debriefs": "From the debriefs",
    "github": "On GitHub",
    "targets": "Targets",
    "reasons": "Rules and their reasons",
    "findings": "Findings",
    "loops": "Closed loops",
    "budgets": "Budgets",
    "alive": "Is the loop alive?",
    "candidates": "Worth a glance",
}
# Other sections list these rules, so "Findings" only counts them.
_REPORTED_ELSEWHERE = RuleFlag.REPORTED_AS_REASON | RuleFlag.REPORTED_SEPARATELY
_MAX_DIAGRAM_DEFECTS = 10


class Report(NamedTuple):
    start: datetime
    end: datetime
    sections: dict[str, list[ReportItem]]
    defect_graph: Graph | None
    notes: list[str]

    @property
    def today(self) -> date:
        return self.end.date()


def _build_finding_item(kind: str, finding: Finding, prefix: str = "") -> ReportItem:
    figures: dict[str, object] = {"rule": finding.rule, "severity": finding.severity}
    return ReportItem(kind, prefix + finding.message, ((finding.path, finding.line),), figures=figures)


def _report_unreadable_files(scope: ReportScope) -> Iterator[ReportItem]:
    for file in find_unreadable_files(scope.snapshot):
        yield ReportItem("unreadable", file.format_notice(), ((file.path, 1),))
    for document, _ in scope.external_debriefs:
        if not document.readable:
            yield ReportItem("unreadable", f"{document.path} cannot be read.", ((document.path, 1),))


def _report_decisions(scope: ReportScope) -> Iterator[ReportItem]:
    deadlines = (
        deadline
        for deadline in get_deadlines(scope.snapshot)
        if scope.is_visible(deadline.document.path, deadline.marker.line)
    )
    repeated = {(deadline.document.path, deadline.marker.line) for deadline in find_repeated_deadlines(deadlines)}
    for item in find_questions(scope):
        if item.kind in DECISIONS and not (item.kind == "overdue" and item.evidence[0] in repeated):
            yield item


def _report_mechanisms(scope: ReportScope, findings: list[Finding]) -> Iterator[ReportItem]:
    snapshot = scope.snapshot
    yield from report_orphans(scope)
    defects = [finding for finding in findings if has_flag(finding.rule, RuleFlag.REPORTED_AS_REASON)]
    for finding in sorted(defects, key=lambda finding: (SEVERITY_RANK[finding.severity], finding.rule)):
        yield _build_finding_item(finding.rule, finding)
    if not snapshot.mechanisms:
        return
    source_graph = filter_graph_edges(snapshot, "supported_by")
    citation_counts = Counter(
        {
            name: sum(scope.is_visible(rule.path, rule.line) for rule in get_citations(snapshot).get(name, ()))
            for name, mechanism in snapshot.mechanisms.items()
            if scope.is_visible(mechanism.path, mechanism.line)
        }
    )
    rule_total = format_count(sum(scope.is_visible(rule.path, rule.line) for rule in snapshot.protocols), "rule")
    rankings = {
        "load-bearing": ("Most cited:", [name for name, count in citation_counts.most_common(3) if count > 1]),
        "single-source": (
            "One source alone supports",
            [name for name, count in citation_counts.most_common() if count and source_graph.out_degree(name) == 1],
        ),
    }
    for kind, (prefix, names) in rankings.items():
        if names:
            labels = [f"{name} ({citation_counts[name]} of {rule_total})" for name in names[:3]]
            if len(names) > 3:
                labels.append(f"{len(names) - 3} more")
            locations = tuple((snapshot.mechanisms[name].path, snapshot.mechanisms[name].line) for name in names[:3])
            yield ReportItem(kind, f"{prefix} {format_list(labels, 'and')}.", locations, figures={"ids": names})


def _load_baseline(snapshot: Snapshot, start: datetime) -> Snapshot | None:
    """Return the snapshot of the last commit before `start`, or None if that history is missing."""
    git = snapshot.tree.git
    if not git or not git.repository.head:
        return None
    commit = git.run_command(
        "rev-list", "-1", "--first-parent", f"--before={start.isoformat(timespec='seconds')}", "HEAD", "--"
    ).strip()
    if not commit and git.repository.shallow:
        return None
    return snapshot.derive_snapshot(read_revision_tree(git, commit), today=start.date(), strict=snapshot.strict)


def _report_findings(scope: ReportScope, findings: list[Finding], baseline: Snapshot | None) -> Iterator[ReportItem]:
    new_findings: list[Finding] = []
    fixed_findings: list[Finding] = []
    if baseline:
        comparison = compare_snapshots(baseline, scope.snapshot)
        new_findings = _filter_reportable(scope, comparison.new_findings)
        fixed_findings = _filter_reportable(scope, comparison.fixed_findings)
    new_violations = {finding.violation for finding in new_findings}
    open_counts = Counter(finding.rule for finding in findings if finding.violation not in new_violations)
    rule_counts = Counter(finding.rule for finding in findings)
    kinds = [f"{count} {rule}" for rule, count in rule_counts.most_common(4)]
    if len(rule_counts) > 4:
        kinds.append("others")
    text = f"{len(findings)} open"
    if baseline:
        text = f"{len(new_findings)} new, {len(fixed_findings)} mended, {text}"
    text += f": {format_list(kinds, 'and')}." if kinds else "."
    figures: dict[str, object] = {"new": len(new_findings), "mended": len(fixed_findings), "open": dict(open_counts)}
    yield ReportItem("summary", text if findings or fixed_findings else "The check finds nothing.", figures=figures)
    yield from (
        _build_finding_item("new", finding, "New: ")
        for finding in _interleave_by_rule(new_findings)
        if not has_flag(finding.rule, _REPORTED_ELSEWHERE)
    )
    for finding in _interleave_by_rule(fixed_findings):
        yield _build_finding_item("mended", finding, "Mended: ")._replace(evidence=((finding.path, 1),))
    open_findings = [
        finding
        for finding in findings
        if finding.violation not in new_violations and not has_flag(finding.rule, _REPORTED_ELSEWHERE)
    ]
    yield from (_build_finding_item("open", finding, "Open: ") for finding in _interleave_by_rule(open_findings))


def _interleave_by_rule(findings: Iterable[Finding]) -> list[Finding]:
    """Order `findings` round-robin by rule, errors first, so that a truncated list shows several rules."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: SEVERITY_RANK[finding.severity]):
        by_rule.setdefault(finding.rule, []).append(finding)
    return [finding for batch in zip_longest(*by_rule.values()) for finding in batch if finding]


def _filter_reportable(scope: ReportScope, findings: Iterable[Finding]) -> list[Finding]:
    """Return the visible `findings`, except brief-outdated: every report rebuilds the brief."""
    return [
        finding
        for finding in findings
        if finding.rule != "brief-outdated" and scope.is_visible(finding.path, finding.line)
    ]


def _report_closed_loops(scope: ReportScope, baseline: Snapshot | None) -> Iterator[ReportItem]:
    baseline_items = iter_registry_items(baseline) if baseline else ()
    was_open = {item.id or item.title for _, item in baseline_items if not item.closed}
    closed = [
        (registry.path, item)
        for registry, item in iter_registry_items(scope.snapshot)
        if item.closed and scope.is_visible(registry.path, item.line)
        if (item.id or item.title) in was_open
        or (item.closed_on and scope.since < item.closed_on <= scope.snapshot.today)
    ]
    if doors := Counter(CLOSED_BY[item.door] for _, item in closed):
        summary = format_list([f"{count} {door}" for door, count in doors.items()], "and")
        yield ReportItem("doors", f"{summary}.", figures=dict(doors))
    for path, item in sorted(closed, key=lambda entry: entry[1].door != Door.REJECTION):
        reason = f": {quote_text(item.reason, 100)}" if item.reason else "."
        outcome = "expired" if item.door == Door.EXPIRY else f"was {CLOSED_BY[item.door]}"
        yield ReportItem(CLOSED_BY[item.door], f"{item.mention} {outcome}{reason}", ((path, item.line),))


def _build_defect_graph(scope: ReportScope) -> Graph | None:
    """Return the subgraph of orphans, dangling citations and changed claims, or None if there are none."""
    snapshot = scope.snapshot

    def are_visible(*records: Protocol | Mechanism) -> bool:
        return all(scope.is_visible(record.path, record.line) for record in records)

    citing_protocols = [rule for rule in snapshot.protocols if rule.mechanism and are_visible(rule)]
    dangling = [rule for rule in citing_protocols if rule.mechanism not in snapshot.mechanisms][:_MAX_DIAGRAM_DEFECTS]
    stale = [
        stale_why for stale_why in find_stale_whys(snapshot) if are_visible(stale_why.protocol, stale_why.mechanism)
    ][: _MAX_DIAGRAM_DEFECTS - len(dangling)]
    orphans = list(filter(are_visible, find_orphans(snapshot)))[: _MAX_DIAGRAM_DEFECTS - len(dangling) - len(stale)]
    if not (dangling or stale or orphans):
        return None
    import networkx as nx

    graph: Graph = nx.MultiDiGraph()
    edges = [(rule, "missing") for rule in dangling] + [(stale_why.protocol, "changed") for stale_why in stale]
    for rule, state in edges:
        graph.add_node(get_protocol_node(rule), **get_graph(snapshot).nodes[get_protocol_node(rule)])
        graph.add_node(rule.mechanism, type="mechanism", label=f"{state}: {rule.mechanism.removeprefix('mech.')}")
        graph.add_edge(get_protocol_node(rule), rule.mechanism, "cites")
    for mechanism in orphans:
        graph.add_node(mechanism.id, type="mechanism", label=f"orphan: {mechanism.id.removeprefix('mech.')}")
    return graph


def build_report(
    snapshot: Snapshot,
    start: datetime,
    is_visible: VisibilityFilter,
    external_debriefs: tuple[Debrief, ...] = (),
    is_counted: VisibilityFilter | None = None,
) -> Report:
    """Return the report since `start`, without any item that is based on a line that `is_visible` rejects.

    The totals of findings cover the lines that `is_counted` accepts. It defaults to `is_visible`.
    """
    scope = ReportScope(snapshot, start.date(), is_visible, external_debriefs)
    counted_scope = ReportScope(snapshot, start.date(), is_counted or is_visible)
    findings = _filter_reportable(counted_scope, run_rules(snapshot, Severity.WARNING))
    baseline = _load_baseline(snapshot, start)
    items_by_section: dict[str, Iterable[ReportItem]] = {
        "unreadable": _report_unreadable_files(scope),
        "decide": _report_decisions(scope),
        "debriefs": report_debriefs(scope),
        "github": (),  # Only a command that was asked to use the network fills it.
        "targets": report_targets(scope),
        "reasons": _report_mechanisms(scope, findings),
        "findings": _report_findings(counted_scope, findings, baseline),
        "loops": _report_closed_loops(scope, baseline),
        "budgets": report_budget_growth(scope),
        "alive": report_activity(scope),
        "candidates": find_candidates(scope),
    }
    sections = {
        key: [item for item in items if all(scope.is_visible(*location) for location in item.evidence)]
        for key, items in items_by_section.items()
    }
    notes = []
    if not baseline or snapshot.history.is_incomplete:
        notes.append("Some history is missing here, so what depends on it is left out.")
    if external_debriefs:
        notes.append("This report draws on debriefs kept outside the repo: do not commit or publish what they say.")
    return Report(start, get_window_end(snapshot), sections, _build_defect_graph(scope), notes)


def build_report_without_private_notes(snapshot: Snapshot, start: datetime) -> Report:
    """Build the report for a commit or a pull request, which GitHub also sends out by email."""
    private_paths = find_private_paths(snapshot)
    # A fixed finding quotes the state at `start`, in which a note may have had another path.
    baseline = _load_baseline(snapshot, start)
    former_paths = find_private_paths(baseline) - snapshot.documents.keys() if baseline else set()
    omitted_paths = private_paths | former_paths
    report = build_report(snapshot, start, lambda path, line: path not in omitted_paths)
    if not private_paths:
        return report
    note = f"This leaves out {format_count(len(private_paths), 'private note')}. Run memlint report to see everything."
    return report._replace(notes=[*report.notes, note])
