"""Rules whose violations are visible in one file alone. The parsers find those while they read."""

from collections import defaultdict

from memlint.analysis.historical_text import LineKind, classify_file, is_historical_file
from memlint.constants.sources import INSTRUCTION_LAYOUTS, ON_DEMAND_LAYOUTS
from memlint.engine.registry import RuleFlag, rule
from memlint.model.enums import Role, Severity
from memlint.model.records import OWN_LAYOUTS, Document, Violation
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

# No agent loads an archive, so damage to its layout misleads none.
_COSMETIC_RULE_IDS = ("fence-unclosed", "paste-residue", "table-split")


def _loses_minor_part(snapshot: Snapshot, document: Document, violation: Violation) -> bool:
    """Return whether the YAML comment at `violation` is shorter than the value that precedes it."""
    line = snapshot.read_text(document.path).split("\n")[violation.line - 1]
    return len(line[violation.column - 1 :]) < len(str(document.front_matter.get(violation.subject) or ""))


def _is_harmless(snapshot: Snapshot, document: Document, rule_id: str, violation: Violation) -> bool:
    """Return whether the agent that reads `document` understands it in spite of `violation`."""
    if document.role == Role.ARCHIVE and rule_id in _COSMETIC_RULE_IDS:
        return True
    if rule_id == "fence-unclosed":
        # A prompt's output template nests fences or runs to the end of the file, and a model reads it as meant.
        is_nested = violation.subject == "nested" and document.layout in INSTRUCTION_LAYOUTS
        return is_nested or document.layout in ON_DEMAND_LAYOUTS
    if rule_id == "link-unportable":
        return classify_file(document) != LineKind.CLAIM
    if rule_id == "paste-residue":
        return violation.subject == "escapes" and document.role == Role.JOURNAL and document.layout not in OWN_LAYOUTS
    if document.layout != "auto-memory":
        return False
    if rule_id == "frontmatter-invalid":
        # Only an unquoted colon has a fix. The agent reaches the note through the index, and reads it as text.
        return bool(violation.fix)
    is_description = rule_id == "frontmatter-truncated" and violation.subject == "description"
    return is_description and _loses_minor_part(snapshot, document, violation)


@memoized
def get_parser_violations(snapshot: Snapshot) -> dict[str, list[Violation]]:
    """Return the violations of all documents, by rule id."""
    violations: dict[str, list[Violation]] = defaultdict(list)
    for document in snapshot.iter_with_field("violations"):
        for rule_id, violation in document.violations:
            if _is_harmless(snapshot, document, rule_id, violation):
                violation = violation._replace(severity=Severity.INFO)
            if violation.fix and rule_id != "frontmatter-truncated" and is_historical_file(snapshot, document):
                violation = violation._replace(fix=None)  # History stays as written.
            violations[rule_id].append(violation)
    return violations


def declare_parser_rule(
    rule_id: str, summary: str, *, family: str, severity: Severity, flags: RuleFlag = RuleFlag.NONE
) -> None:
    """Declare a rule that reports what the parsers recorded under `rule_id`."""

    def get_violations(snapshot: Snapshot) -> list[Violation]:
        return get_parser_violations(snapshot)[rule_id]

    get_violations.__doc__ = summary
    rule(rule_id, family=family, severity=severity, flags=flags)(get_violations)
