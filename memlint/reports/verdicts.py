"""The audit's conflicts and outdated claims, as questions for the report and the nudge."""

import shlex
from collections.abc import Iterator

from memlint.constants.layouts import VERDICTS_PATH
from memlint.model.enums import Severity
from memlint.reports.report_items import ReportItem, ReportScope
from memlint.util.formatting import quote_text


def iter_verdict_questions(scope: ReportScope) -> Iterator[ReportItem]:
    """Yield a question for each standing verdict. Its reason is left out: it may quote a note that is not shown."""
    if not scope.snapshot.has_file(VERDICTS_PATH):
        return
    from memlint.analysis.verdicts import find_standing_verdicts

    for verdict, claims in find_standing_verdicts(scope.snapshot):
        rule_id = f"claim-{verdict.verdict}"
        locations = [(claim.path, line) for claim in claims for line in range(claim.line, claim.end_line + 1)]
        is_off = scope.snapshot.config.get_severity(rule_id, claims[0].path) == Severity.OFF
        if is_off or not all(scope.is_visible(*location) for location in locations):
            continue
        quotes = " and ".join(quote_text(claim.text.lstrip("-*+# "), 120) for claim in claims)
        question = "conflict. Which holds?" if verdict.other else "was judged outdated. What is true now?"
        command = f'memlint note retire {shlex.quote(claims[0].location)} --reason "WHY"  # or edit it'
        if verdict.other:
            command = 'memlint note retire PATH:LINE --reason "WHY"  # or edit the one that is wrong'
        yield ReportItem(rule_id, f"{quotes} {question}", tuple((claim.path, claim.line) for claim in claims), command)
