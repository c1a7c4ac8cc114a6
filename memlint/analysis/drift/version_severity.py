"""Tells a version lag that changes how code is written from one that does not."""

from memlint.analysis.drift.dependency_index import normalize_name
from memlint.analysis.drift.manifest_queries import Declaration
from memlint.analysis.drift.version_ranges import Version, count_equal_parts, parse_lower_bound
from memlint.model.enums import Severity
from memlint.parsing.encoding import compile_lazy_pattern

_PIN_INSTRUCTION = compile_lazy_pattern(r"(?i)\b(?:install|pin(?:ned)?|exactly|must|required|locked)\b")
# These change their API in minor releases.
_FRAMEWORKS = ("rails", "django", "springboot", "kotlin", "symfonyframeworkbundle")
_MIN_MINOR_LAG = 5  # of a pinned library


def get_severity(version: Version, fact: Declaration, line: str) -> Severity | None:
    """Return INFO if the difference between `version`, which `line` gives, and `fact` rarely matters."""
    declared = parse_lower_bound(fact.requirement)
    equal_parts = count_equal_parts(version, declared)
    is_minor_significant = fact.kind == "runtime" or not version[0] or normalize_name(fact.name) in _FRAMEWORKS
    if equal_parts < (2 if is_minor_significant else 1):
        return None
    if not fact.requirement.lstrip("=")[:1].isdigit() or len(version) < 3:
        return Severity.INFO
    is_far_behind = equal_parts == 1 and len(declared) > 1 and abs(declared[1] - version[1]) >= _MIN_MINOR_LAG
    return None if is_far_behind or _PIN_INSTRUCTION.search(line) else Severity.INFO
