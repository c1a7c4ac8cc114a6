"""The failed requests that Home shows. Their arguments are never published."""

from typing import NamedTuple

from memlint.analysis.inbox import Inbox, InboxEntry
from memlint.model.enums import Role
from site_plugin.chart.exclusions import mask_raw_text
from site_plugin.chart.findings import may_leak_private_text
from site_plugin.chart.visibility import Publication

_WITHHELD_REASON = "Its reason may quote private text. Run memlint inbox list to read it."
_RULE_ROLES = (Role.PROFILE, Role.CAPTURES, Role.ARCHIVE, Role.NOTE, Role.CANON)
# The roles of the files that a reason can quote, by the first word of the operation.
_QUOTED_ROLES = {
    "loop": (Role.REGISTRY,),
    "log": (Role.DAILY, Role.JOURNAL),
    "capture": (Role.CAPTURES,),
    "journal": (Role.JOURNAL,),
    "proposal": _RULE_ROLES,
    "protocol": _RULE_ROLES,
}


class Failure(NamedTuple):
    id: str
    operation: str
    day: str
    reason: str


def _has_private_source(publication: Publication, operation: str) -> bool:
    snapshot = publication.snapshot
    documents = snapshot.iter_by_role(*_QUOTED_ROLES.get(operation.split()[0], ()))
    return any(
        document.path not in publication.documents or publication.has_hidden_text(document.path)
        for document in documents
        if document.role != Role.NOTE or document.protocols
    )


def _create_failure(publication: Publication, entry: InboxEntry) -> Failure:
    request = entry.request
    operation, day = (request.operation, str(request.created_at.date())) if request else ("invalid request", "")
    is_private = _has_private_source(publication, operation) or may_leak_private_text(publication, entry.reason)
    return Failure(entry.id, operation, day, _WITHHELD_REASON if is_private else mask_raw_text(entry.reason))


def list_failures(publication: Publication, inbox: Inbox) -> list[Failure]:
    """Return the failed requests, newest first."""
    return [_create_failure(publication, entry) for entry in reversed(inbox.failed)]
