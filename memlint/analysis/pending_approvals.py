"""Finds an agent's proposals that await a person's approval."""

from datetime import date, timedelta

from memlint.analysis.retired_rules import compute_rule_id, get_retired_rules, normalize_rule_text
from memlint.diff.semantic_diff import CANON_CONFIDENCE_THRESHOLD
from memlint.model.enums import Role
from memlint.model.records import Capture, Document, Protocol
from memlint.workspace.snapshot import Snapshot


def is_pending(protocol: Protocol) -> bool:
    return protocol.confidence is not None and protocol.confidence < CANON_CONFIDENCE_THRESHOLD


def find_candidate_principles(snapshot: Snapshot, include_expired: bool = False) -> list[tuple[Document, Capture]]:
    """Return the principle captures that are neither in canon nor rejected, newest first.

    A reworded promotion leaves no record, so a candidate expires with the `captures` window.
    """
    since = date.min if include_expired else snapshot.today - timedelta(snapshot.config.windows["captures"])
    principles = [
        (log, capture)
        for log in snapshot.iter_by_role(Role.CAPTURES)
        for capture in log.captures
        if capture.type == "principle" and since <= capture.day <= snapshot.today
    ]
    if not principles:
        return []
    canon_texts = [snapshot.read_text(page.path) for page in snapshot.iter_by_role(Role.CANON)]
    canon_texts += [protocol.rule for protocol in snapshot.protocols if not is_pending(protocol)]
    canon, retired_rules = "\n".join(map(normalize_rule_text, canon_texts)), get_retired_rules(snapshot)
    candidates = [
        (log, capture)
        for log, capture in principles
        if normalize_rule_text(capture.text) not in canon and compute_rule_id(capture.text) not in retired_rules
    ]
    return sorted(candidates, key=lambda pair: pair[1].day, reverse=True)
