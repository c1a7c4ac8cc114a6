"""One list of pending protocols and captured principles, and the lookup of a rule by id or words."""

from collections.abc import Sequence
from typing import NamedTuple

from memlint.analysis.pending_approvals import find_candidate_principles, is_pending
from memlint.analysis.retired_rules import compute_rule_id, get_retired_rules, normalize_rule_text
from memlint.model.records import Protocol
from memlint.util.errors import ConflictError, InvalidArgumentError, NotFoundError
from memlint.util.formatting import format_list, quote_text
from memlint.workspace.snapshot import Snapshot

_MIN_QUERY_LENGTH = 4


class Proposal(NamedTuple):
    id: str
    kind: str  # "protocol" or "principle"
    text: str
    path: str
    line: int


def list_proposals(snapshot: Snapshot, include_expired: bool = False) -> list[Proposal]:
    """Return the unanswered proposals. `include_expired` adds principles from before the `captures` window."""
    records = [("protocol", rule.rule, rule.path, rule.line) for rule in snapshot.protocols if is_pending(rule)]
    records += [
        ("principle", capture.text, log.path, capture.line)
        for log, capture in find_candidate_principles(snapshot, include_expired)
    ]
    proposals: dict[str, Proposal] = {}
    for kind, text, path, line in records:
        if (rule_id := compute_rule_id(text)) not in get_retired_rules(snapshot):
            proposals.setdefault(rule_id, Proposal(rule_id, kind, text, path, line))
    return list(proposals.values())


def match_rule_texts(texts: Sequence[str], name: str) -> list[int]:
    """Return the indexes of the `texts` whose id or whole text is `name`, or else of those that contain it."""
    query, rule_ids = normalize_rule_text(name), (name.strip().capitalize(), compute_rule_id(name))
    exact_matches = [index for index, text in enumerate(texts) if compute_rule_id(text) in rule_ids]
    if exact_matches or len(query) < _MIN_QUERY_LENGTH:
        return exact_matches
    return [index for index, text in enumerate(texts) if query in normalize_rule_text(text)]


def _find_index(snapshot: Snapshot, texts: Sequence[str], name: str, noun: str) -> int:
    matches = match_rule_texts(texts, name)
    if len(matches) == 1:
        return matches[0]
    if matches:
        labels = [f"{compute_rule_id(texts[index])} {quote_text(texts[index], 40)}" for index in matches[:4]]
        raise InvalidArgumentError(f"{quote_text(name)} matches {format_list(labels, 'and')}. Give one id.")
    retired_rules = list(get_retired_rules(snapshot).values())
    for index in match_rule_texts([rule.text for rule in retired_rules], name):
        raise ConflictError(f"That {noun} is already closed: {retired_rules[index].mention}.")
    raise NotFoundError(f"No {noun} matches {quote_text(name)}. Run memlint {noun} list.")


def find_proposal(snapshot: Snapshot, name: str) -> Proposal:
    """Return the one unanswered proposal that `name` identifies."""
    proposals = list_proposals(snapshot, include_expired=True)
    return proposals[_find_index(snapshot, [proposal.text for proposal in proposals], name, "proposal")]


def find_protocol(snapshot: Snapshot, name: str) -> Protocol:
    """Return the one protocol that `name` identifies, by id, words or `PATH:LINE`."""
    protocols = snapshot.protocols
    if located := [rule for rule in protocols if name == f"{rule.path}:{rule.line}"]:
        return located[0]
    return protocols[_find_index(snapshot, [rule.rule for rule in protocols], name, "protocol")]


def format_proposal_command(text: str) -> str:
    """Return the commands that settle the proposal `text`."""
    rule_id = compute_rule_id(text)
    return f'memlint proposal approve {rule_id}  # or: reject {rule_id} "WHY"'
