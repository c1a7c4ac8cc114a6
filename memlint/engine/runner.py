"""Runs rules, and applies the config and the suppression comments to their violations."""

from collections.abc import Container, Iterable
from fnmatch import filter as filter_names
from functools import partial
from typing import NamedTuple

from memlint.config import Config, create_config_error
from memlint.constants.sources import INSTRUCTION_LAYOUTS
from memlint.diff.revisions import Commit
from memlint.engine.plugins import FAILURE_RULE_ID, RuleError
from memlint.engine.registry import Rule, Scope, get_load_failures, get_rules
from memlint.model.enums import Severity
from memlint.model.records import Finding, Suppression, Violation
from memlint.util.formatting import format_suggestion
from memlint.util.progress import track_progress
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

SEVERITY_RANK: dict[str, int] = {severity: rank for rank, severity in enumerate(Severity)}  # 0 is the most severe
MIN_PARALLEL_FILE_COUNT = 40  # In a smaller tree, a fork costs more than it saves.


class RuleResult(NamedTuple):
    violations: list[Violation]
    failure: Violation | None = None


def _get_configured_severity(config: Config, declared: Rule, path: str | None = None) -> Severity:
    if declared.id == FAILURE_RULE_ID:
        # Only its exact id configures it, so that a glob such as "*" does not hide a failure.
        return Severity(config.rules.get(declared.id, declared.severity))
    return config.get_severity(declared.id, path) or declared.severity


def is_rule_enabled(config: Config, declared: Rule, minimum_severity: str = Severity.INFO) -> bool:
    """Return whether `config` lets the rule report at `minimum_severity` or above, for any path."""
    severities = [_get_configured_severity(config, declared), *config.get_override_severities(declared.id)]
    return any(SEVERITY_RANK[severity] <= SEVERITY_RANK[minimum_severity] for severity in severities)


def _create_finding(config: Config, declared: Rule, violation: Violation, new: bool | None = None) -> Finding:
    severity = _get_configured_severity(config, declared, violation.path)
    # The config never raises an info violation, which the rule considers uncertain.
    # A configured severity that equals the declared one leaves the rule's milder violations unchanged too.
    if severity != Severity.OFF and (violation.severity == Severity.INFO or severity == declared.severity):
        severity = violation.severity or severity
    return Finding(declared.id, severity, violation, new)


def get_sort_key(finding: Finding) -> tuple[str, int, int, str, str]:
    violation = finding.violation
    return violation.path, violation.line, violation.column, finding.rule, violation.message


def find_suppressions(snapshot: Snapshot, finding: Finding) -> list[Suppression]:
    """Return the suppression comments that cover `finding`."""
    violation = finding.violation
    return [
        suppression
        for suppression in _get_suppressions(snapshot).get(violation.path, ())
        if suppression.rule == finding.rule and suppression.first <= violation.line <= suppression.last
    ]


@memoized
def _get_suppressions(snapshot: Snapshot) -> dict[str, tuple[Suppression, ...]]:
    return {document.path: document.suppressions for document in snapshot.iter_with_field("suppressions")}


def _compute_rule_result(snapshot: Snapshot, declared: Rule) -> RuleResult:
    try:
        return RuleResult([] if declared.scope is Scope.COMMIT else snapshot.evaluate_query(declared.query))
    except RuleError as error:
        _ = snapshot.tree  # makes the calling query volatile, so that a failure is never cached
        return RuleResult([], error.violation)


def evaluate_rule(snapshot: Snapshot, declared: Rule) -> RuleResult:
    """Run one rule, at most once for each snapshot. A commit rule has no violations in a snapshot."""
    return snapshot.tracker.get_or_compute(declared.query, _compute_rule_result, snapshot, declared)


def get_rule_findings(snapshot: Snapshot, rule_id: str) -> list[Finding]:
    """Return the findings of one rule, including those that are suppressed or off."""
    declared = get_rules()[rule_id]
    violations = evaluate_rule(snapshot, declared).violations
    findings = [_create_finding(snapshot.config, declared, violation) for violation in violations]
    return [_limit_severity(snapshot, finding) for finding in findings]


def _limit_severity(snapshot: Snapshot, finding: Finding) -> Finding:
    """Lower an error in an advisory file to a warning. A secret stays an error, since a commit would publish it."""
    if finding.rule == "frontmatter-invalid" and finding.violation.subject == "yaml":
        # These agents read such front matter, as in `globs: *.ts`. `not-loaded` reports what they cannot.
        document = snapshot.documents.get(finding.path)
        if document and document.layout in INSTRUCTION_LAYOUTS:
            return finding._replace(severity=max(finding.severity, Severity.INFO, key=SEVERITY_RANK.__getitem__))
    if finding.severity == Severity.ERROR and finding.rule != "secret" and snapshot.documents.is_advisory(finding.path):
        return finding._replace(severity=Severity.WARNING)
    return finding


def _validate_rule_patterns(config: Config, table_keys: list[str], patterns: Iterable[str]) -> None:
    for pattern in sorted(patterns):
        if not filter_names(get_rules(), pattern):
            help_text = format_suggestion(pattern, get_rules()) or "memlint rules lists them."
            raise create_config_error(config.text, [*table_keys, pattern], f"There is no rule {pattern}. {help_text}")


def validate_rules(config: Config) -> Config:
    """Return `config`, or raise `ConfigError` if one of its rule ids or globs matches no rule."""
    # An unknown id may belong to a plugin that failed to load, which has its own finding.
    if not get_load_failures():
        _validate_rule_patterns(config, [], config.rules)
        for path_glob, severities in config.overrides.items():
            _validate_rule_patterns(config, [path_glob], severities)
    return config


def run_rules(
    snapshot: Snapshot, minimum_severity: str = Severity.INFO, only: Container[str] | None = None
) -> list[Finding]:
    """Return the findings at `minimum_severity` or above, sorted by location. `only` selects rules by id."""
    config = validate_rules(snapshot.config)
    rule_ids = [
        rule_id
        for rule_id, declared in get_rules().items()
        if (only is None or rule_id in only) and is_rule_enabled(config, declared, minimum_severity)
    ]
    if only is None and not snapshot.evaluator.states and len(snapshot.get_tree().files) >= MIN_PARALLEL_FILE_COUNT:
        from memlint.engine.parallel_rules import evaluate_in_parallel

        evaluate_in_parallel(snapshot, [get_rules()[rule_id] for rule_id in rule_ids], partial(evaluate_rule, snapshot))
    findings = [
        finding
        for rule_id in track_progress(rule_ids, len(rule_ids), "Checking")
        for finding in get_rule_findings(snapshot, rule_id)
        if SEVERITY_RANK[finding.severity] <= SEVERITY_RANK[minimum_severity]
        and not find_suppressions(snapshot, finding)
    ]
    snapshot.save_state()
    return sorted(findings, key=get_sort_key)


def run_commit_rules(commit: Commit, family: str = "") -> list[Finding]:
    """Return the findings of the commit rules. Suppression comments do not apply: a commit could add its own."""
    findings = []
    for declared in get_rules().values():
        if declared.scope is not Scope.COMMIT or not is_rule_enabled(commit.config, declared):
            continue
        # The gate runs the built-in families at different stages, and third-party rules with the "commit" family.
        if family and family != (declared.family if declared.is_builtin else "commit"):
            continue
        try:
            findings += [_create_finding(commit.config, declared, item, True) for item in declared.check(commit)]
        except RuleError as error:
            # A warning, because the commit did not cause the failure and must not be blocked by it.
            findings.append(Finding(FAILURE_RULE_ID, Severity.WARNING, error.violation, True))
    return [finding for finding in findings if finding.severity != Severity.OFF]
