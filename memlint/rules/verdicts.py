"""Rules that report the verdicts of an audit."""

from collections.abc import Iterator

from memlint.constants.layouts import VERDICTS_PATH
from memlint.engine.registry import RuleFlag, rule
from memlint.model.enums import Severity
from memlint.model.records import Violation
from memlint.util.errors import UnreadableError
from memlint.util.formatting import format_command, format_count, quote_text
from memlint.workspace.snapshot import Snapshot

_QUOTE_LENGTH = 100


def _iter_verdict_violations(snapshot: Snapshot, kind: str) -> Iterator[Violation]:
    if not snapshot.has_file(VERDICTS_PATH):
        return
    from memlint.analysis.verdicts import find_standing_verdicts
    from memlint.parsing.secrets import mask_secrets

    for verdict, (claim, *others) in find_standing_verdicts(snapshot):
        if verdict.verdict != kind:
            continue
        # The reason and the other claim may come from a private note, so they stay out of the message.
        command = f"{format_command('note', 'retire', claim.location)} --reason TEXT"
        problem, help_text = "was judged outdated", f"Correct it, or run {command}."
        for other in others:
            problem = f"conflicts with {other.location}"
            help_text = (
                f"That says {quote_text(other.text, _QUOTE_LENGTH)}. Ask which holds, and edit or retire the other, "
                f"as with {command}."
            )
        if verdict.reason:
            help_text += f" The audit's reason: {quote_text(mask_secrets(verdict.reason), 300)}"
        message = f"{quote_text(claim.text, _QUOTE_LENGTH)} {problem}."
        subject = " ".join(sorted((verdict.claim, verdict.other)))
        yield Violation(claim.path, claim.line, 1, message, help_text, subject)


@rule("claim-conflict", family="time", severity=Severity.WARNING, flags=RuleFlag.REPORTED_SEPARATELY)
def check_claim_conflict(snapshot: Snapshot) -> Iterator[Violation]:
    """An audit found that two live claims contradict each other, and neither has changed since."""
    return _iter_verdict_violations(snapshot, "conflict")


@rule("claim-outdated", family="time", severity=Severity.WARNING, flags=RuleFlag.REPORTED_SEPARATELY)
def check_claim_outdated(snapshot: Snapshot) -> Iterator[Violation]:
    """An audit found that a live claim is no longer true, and it has not changed since."""
    return _iter_verdict_violations(snapshot, "outdated")


@rule("verdict-damaged", family="damage", severity=Severity.WARNING, flags=RuleFlag.QUOTES_OWN_LINE)
def check_verdict_damaged(snapshot: Snapshot) -> Iterator[Violation]:
    """A line of the audit's verdict file cannot be read."""
    if not snapshot.has_file(VERDICTS_PATH):
        return
    from memlint.analysis.verdicts import read_verdict_file
    from memlint.parsing.encoding import decode_text

    try:
        decode_text(snapshot.get_tree(VERDICTS_PATH).read_file(VERDICTS_PATH))
    except UnreadableError as error:
        yield Violation(VERDICTS_PATH, 1, 1, f"This file {error.problem}, so no verdict holds.", error.remedy)
    if lines := read_verdict_file(snapshot).damaged_lines:
        others = f", nor can {format_count(len(lines) - 1, 'later line')}" if len(lines) > 1 else ""
        message = f"This line cannot be read as a verdict{others}. The other verdicts hold."
        help_text = "Restore it from git, or delete it: memlint audit then asks again."
        yield Violation(VERDICTS_PATH, lines[0], 1, message, help_text, weight=len(lines))
