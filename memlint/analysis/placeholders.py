"""Finds a template whose placeholders were never filled in."""

from memlint.analysis.statements import Statement, get_statements
from memlint.model.records import Document
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.workspace.snapshot import Snapshot

_MIN_PLACEHOLDER_COUNT = 4
_MIN_PLACEHOLDER_RATIO = 0.5  # of the lines that are not headings
_LABEL = r"(?:\[[ x]\] )?(?:[^:：]{1,40}[:：] ?)?"
# A dummy name reads as a fact. A prompt to the writer does not.
_DUMMY = compile_lazy_pattern(
    rf"{_LABEL}(?:(?:(?i:feature|task|item|issue|goal|requirement|decision|component|step)|[^\x00-\x7f]{{2,5}})"
    r" (?:[A-CX-Z]|[1-3])|(?i:lorem ipsum).*)"
)
_PROMPT = compile_lazy_pattern(
    rf"{_LABEL}(?:\[[^\[\]]{{3,200}}\]|\{{\{{?[^{{}}]{{3,100}}\}}\}}?|<[^<>/=]{{3,100}}>|\.\.\.|TBD|TODO"
    r"|_?[(（](?:e\.g\.|例|(?i:describe|list|fill|add|pick|optional)\b).*[)）]_?)\.?"
)


def find_unfilled_placeholder(snapshot: Snapshot, document: Document) -> tuple[Statement, int] | None:
    """Return the most misleading placeholder and the number of all, if they make up most of `document`."""
    statements = [statement for statement in get_statements(snapshot, document) if not statement.is_heading]
    dummies = [statement for statement in statements if _DUMMY.fullmatch(statement.text)]
    placeholders = dummies + [statement for statement in statements if _PROMPT.fullmatch(statement.text)]
    if len(placeholders) < max(_MIN_PLACEHOLDER_COUNT, _MIN_PLACEHOLDER_RATIO * len(statements)):
        return None
    return placeholders[0], len(placeholders)
