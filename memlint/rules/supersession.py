"""Rules for decisions that supersede other decisions."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from memlint.analysis.graph import filter_graph_edges
from memlint.analysis.historical_text import LineKind, classify_line
from memlint.analysis.link_resolver import get_resolver
from memlint.analysis.supersession import (
    get_superseded_decisions,
    get_supersessions,
    list_supersession_edges,
)
from memlint.constants.layouts import FRONT_PAGES
from memlint.engine.registry import RuleFlag, Scope, rule
from memlint.model.enums import LinkKind, Role, Severity
from memlint.model.records import Decision, Document, Link, Violation
from memlint.parsing.decisions import DECISION_ID, parse_decision_id
from memlint.util.formatting import quote_text
from memlint.util.link_names import normalize_link_name
from memlint.workspace.memoization import memoized
from memlint.workspace.queries import repository_query
from memlint.workspace.snapshot import Snapshot
from memlint.workspace.tags import LIVE_TAGS


@rule(
    "supersedes-dangling",
    family="links",
    severity=Severity.ERROR,
    flags=RuleFlag.QUOTES_OWN_LINE | RuleFlag.BLOCKS_WRITES,
)
def check_supersedes_dangling(snapshot: Snapshot) -> Iterator[Violation]:
    """A decision replaces, or is replaced by, one that does not exist."""
    for decision, reference, referenced_decision in get_supersessions(snapshot):
        if referenced_decision is None and snapshot.documents[decision.path].role != Role.ARCHIVE:
            # Several words may describe a practice that never had a record.
            severity = Severity.WARNING if " " in reference.text and not DECISION_ID.fullmatch(reference.text) else None
            message = f"No decision or note is named {quote_text(reference.text)}."
            help_text = "Name it by its file name or id. If it was deleted, restore it: a replaced decision is kept."
            yield Violation(
                decision.path, reference.line, reference.column, message, help_text, reference.text, severity
            )


@rule("supersedes-cycle", family="links", severity=Severity.ERROR, flags=RuleFlag.QUOTES_OTHER_RECORDS)
def check_supersedes_cycle(snapshot: Snapshot) -> Iterator[Violation]:
    """Decisions replace each other in a circle, so none is in force."""
    links = list_supersession_edges(snapshot)
    if {new for _, new, _ in links}.isdisjoint(old for _, _, old in links):
        return
    import networkx as nx

    graph = filter_graph_edges(snapshot, "supersedes").subgraph(name for _, *ends in links for name in ends)
    components = {
        name: component for component in map(sorted, nx.strongly_connected_components(graph)) for name in component
    }
    reported = set()
    for (decision, reference, _), new, old in links:
        component = components.get(new, [])
        if old in component and not reference.partial and component[0] not in reported:
            reported.add(component[0])
            names = [posixpath.basename(name) for name in component]
            message = (
                f"These replace each other: {', '.join(names[:6])}." if names[1:] else "This decision replaces itself."
            )
            help_text = "Remove the reference that points from the older decision to the newer as if it replaced it."
            yield Violation(decision.path, reference.line, reference.column, message, help_text, names[0])


def _select_candidate_links(document: Document, stems: set[str]) -> list[Link]:
    """Return the links that may resolve to a file with one of `stems`. A wikilink may use any alias."""
    return [
        link
        for link in document.links
        if link.kind == LinkKind.WIKI or normalize_link_name(link.target.rpartition("/")[2]) in stems
    ]


@repository_query("superseded-decisions", tuple[str, Decision, Decision])
def _iter_superseded_decisions(snapshot: Snapshot) -> Iterator[tuple[str, Decision, Decision]]:
    """A query of its own, so that an edit to a decision rechecks every document only if it changes this result."""
    return ((node, old, new) for node, (old, new) in get_superseded_decisions(snapshot).items())


class _SupersededIndex(NamedTuple):
    decisions: dict[str, tuple[Decision, Decision]]  # by node, each with its successor
    stems: set[str]
    nodes_by_id: dict[tuple[str, int], str]


@memoized
def _index_superseded_decisions(snapshot: Snapshot) -> _SupersededIndex:
    decisions = {node: (old, new) for node, old, new in snapshot.evaluate_query(_iter_superseded_decisions)}
    return _SupersededIndex(
        decisions,
        {normalize_link_name(posixpath.basename(node)) for node in decisions},
        {key: node for node, (old, _) in decisions.items() if (key := parse_decision_id(old.id))},
    )


def _is_directory_listing(document: Document) -> bool:
    is_front_page = normalize_link_name(posixpath.basename(document.path)) + ".md" in FRONT_PAGES
    return document.role == Role.INDEX or ("/" in document.path and is_front_page)


@rule(
    "superseded-cited",
    family="links",
    severity=Severity.WARNING,
    scope=Scope.DOCUMENT,
    flags=RuleFlag.QUOTES_OTHER_RECORDS,
    tags=LIVE_TAGS,
)
def check_superseded_cited(snapshot: Snapshot, document: Document) -> Iterator[Violation]:
    """A live file leans on a decision that was replaced."""
    superseded, stems, nodes_by_id = _index_superseded_decisions(snapshot)
    # A directory listing does not depend on the decisions that it lists.
    if not superseded or document.path in superseded or _is_directory_listing(document):
        return
    citation_columns = {
        (link.line, target.path): link.column
        for link, target in get_resolver(snapshot).resolve_links(document, _select_candidate_links(document, stems))
        if target.path in superseded
    }
    lines = snapshot.read_text(document.path).split("\n") if citation_columns or nodes_by_id else []
    for line_number, line in enumerate(lines, 1):
        for mention in DECISION_ID.finditer(line):
            key = parse_decision_id(mention[1]) or ("", 0)
            if name := nodes_by_id.get(key) or (nodes_by_id.get(("", key[1])) if key[0] == "ADR" else None):
                citation_columns.setdefault((line_number, name), mention.start() + 1)
    for (line_number, name), column in citation_columns.items():
        (old, new), line = superseded[name or ""], lines[line_number - 1]
        successor = new.id or posixpath.basename(new.path).removesuffix(".md")
        kind = classify_line(snapshot, document, line_number)
        mentions_replacement = successor in line or kind in (LineKind.RECORD, LineKind.PAST, LineKind.NEGATED)
        if new.path != document.path and not mentions_replacement:
            message = f"{old.id or old.path} was replaced by {new.id or new.path}."
            help_text = "Cite the newer decision, and check that this line still holds."
            yield Violation(document.path, line_number, column, message, help_text, name or "")
