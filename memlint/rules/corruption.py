"""Rules for secrets, unreadable files and corrupted Markdown."""

from collections.abc import Iterator

from memlint.analysis.agent_settings import find_invalid_configs
from memlint.analysis.attachments import parse_attachments
from memlint.analysis.redirects import find_invalid_redirects
from memlint.engine.parser_rules import declare_parser_rule, get_parser_violations
from memlint.engine.registry import RuleFlag, rule
from memlint.model.enums import Severity
from memlint.model.records import Violation
from memlint.workspace.snapshot import Snapshot


@rule("secret", family="damage", severity=Severity.ERROR)
def check_secret(snapshot: Snapshot) -> list[Violation]:
    """A key, token or password stands in the memory."""
    attachment_violations = (violation for document in parse_attachments(snapshot) for violation in document.violations)
    return [
        *get_parser_violations(snapshot)["secret"],
        *(violation for rule_id, violation in attachment_violations if rule_id == "secret"),
    ]


declare_parser_rule(
    "conflict-marker",
    "A merge conflict's markers were left in a file.",
    family="damage",
    severity=Severity.ERROR,
    flags=RuleFlag.QUOTES_OWN_LINE,
)


@rule("unreadable", family="damage", severity=Severity.ERROR, flags=RuleFlag.QUOTES_OWN_LINE | RuleFlag.BOUND_TO_FILE)
def check_unreadable(snapshot: Snapshot) -> Iterator[Violation]:
    """A file is not UTF-8, is over a limit, is malformed config, or is a symlink to nothing."""
    yield from get_parser_violations(snapshot)["unreadable"]
    yield from find_invalid_configs(snapshot)
    yield from snapshot.evaluate_query(find_invalid_redirects)
    for path, target in snapshot.symlinks.items():
        if target is None:
            message = "This symlink leaves the repo, so it was not checked, and other clones lack its target."
            yield Violation(
                path, 1, 1, message, "Keep the file in the repo, or exclude the symlink.", severity=Severity.WARNING
            )
        elif (
            target not in snapshot.tree.files and target not in snapshot.tree.directories
        ) or target in snapshot.tree.symlinks:
            yield Violation(
                path, 1, 1, f"This symlink leads to {target}, which is no file.", "Point it at a file, or delete it."
            )


declare_parser_rule(
    "fence-unclosed",
    "A code fence is never closed, and swallows the text after it.",
    family="damage",
    severity=Severity.WARNING,
    flags=RuleFlag.QUOTES_OWN_LINE | RuleFlag.BLOCKS_WRITES,
)


declare_parser_rule(
    "table-split",
    "A blank line cuts a table in two.",
    family="damage",
    severity=Severity.WARNING,
    flags=RuleFlag.QUOTES_OWN_LINE,
)


declare_parser_rule(
    "paste-residue",
    "A paste or an agent's tool left line numbers, tags, garbled characters or a stand-in for the content.",
    family="damage",
    severity=Severity.WARNING,
)


declare_parser_rule(
    "hidden-text",
    "A file holds characters that a person cannot see, or a comment that never ends.",
    family="damage",
    severity=Severity.WARNING,
    flags=RuleFlag.QUOTES_OWN_LINE | RuleFlag.BLOCKS_WRITES,
)


declare_parser_rule(
    "block-unbalanced",
    "The begin and end comments of a tool's managed block do not pair up.",
    family="damage",
    severity=Severity.WARNING,
    flags=RuleFlag.QUOTES_OWN_LINE,
)


declare_parser_rule(
    "link-unportable",
    "A link is a file: URL or a Windows path, which works on one machine at most.",
    family="links",
    severity=Severity.WARNING,
    flags=RuleFlag.QUOTES_OWN_LINE,
)
