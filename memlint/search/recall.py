"""Recalls the rejected and retired rules that a new one resembles."""

from memlint.analysis.retired_rules import RetiredRule, compute_rule_id, get_retired_rules
from memlint.parsing.tokenizer import extract_terms
from memlint.search.similarity import compute_overlap
from memlint.workspace.snapshot import Snapshot

_MIN_OVERLAP = 0.4
_MAX_MATCHES = 3


def find_similar_retired_rules(snapshot: Snapshot, text: str) -> list[RetiredRule]:
    """Return the rules that resemble `text`, most similar first."""
    terms, text_id = extract_terms(text), compute_rule_id(text)
    scored_rules = [
        (1 if rule_id == text_id else compute_overlap(terms, extract_terms(rule.text)), rule)
        for rule_id, rule in get_retired_rules(snapshot).items()
    ]
    return [rule for overlap, rule in sorted(scored_rules, reverse=True)[:_MAX_MATCHES] if overlap >= _MIN_OVERLAP]
