"""Recognizes notes that no longer hold, which no fix may present as current."""

from typing import Any

from memlint.analysis.supersession import get_superseded_decisions
from memlint.model.enums import Role
from memlint.parsing.document import RETIREMENT_NOTICE, find_opening_line
from memlint.parsing.encoding import compile_lazy_pattern
from memlint.workspace.snapshot import Snapshot

_STATES = "superseded|archived|deprecated|obsolete|retired|replaced|outdated|withdrawn"
RETIRED_STATE = compile_lazy_pattern(rf"(?i)\b(?:{_STATES}|archives?)\b")
_STATUS = compile_lazy_pattern(rf"(?i)[\W_]*(?:{_STATES})\b(?! in part)")
_STATUS_LINE = compile_lazy_pattern(rf"(?i)[\W_]*status[\W_]+(?:{_STATES})\b(?! in part)")
# The state alone, in brackets, or in capitals before a separator. "Deprecated APIs" is a topic.
_LABEL = compile_lazy_pattern(rf"(?i:{_STATES})$|[\[(](?i:{_STATES})[\])]|(?:{_STATES.upper()})(?::| [—–-] )")
_FLAG_KEY = compile_lazy_pattern(rf"(?i)(?:is[_-]?)?(?:{_STATES})(?:[_-]?(?:by|on|at))?")
_DIRECTORY = compile_lazy_pattern(rf"(?i)(?:^|/)[\d._-]*(?:{_STATES}|archives?|old|trash)/")
_FALSE_VALUES = ("false", "no", "off", "0", "none", "null", "n/a", "-", "", "[]")


def _is_marked_retired(front_matter: dict[str, Any]) -> bool:
    if any(_STATUS.match(str(front_matter.get(key))) for key in ("status", "state")):
        return True
    if any(_LABEL.match(str(front_matter.get(key))) for key in ("name", "title", "description")):
        return True
    return any(
        _FLAG_KEY.fullmatch(key) and str(value).lower() not in _FALSE_VALUES for key, value in front_matter.items()
    )


def is_retired(snapshot: Snapshot, path: str) -> bool:
    """Return whether `path` is superseded or archived, by its directory, front matter, first line or successor."""
    document = snapshot.documents.get(path)
    if _DIRECTORY.search(path) or (document and document.role == Role.ARCHIVE):
        return True
    if document is None:
        return False
    metadata = document.front_matter.get("metadata")
    if _is_marked_retired(document.front_matter) or (isinstance(metadata, dict) and _is_marked_retired(metadata)):
        return True
    if path in get_superseded_decisions(snapshot):
        return True
    opening_line = find_opening_line(snapshot.read_text(path).split("\n"), document.body_line - 1).replace("*", "")
    return bool(RETIREMENT_NOTICE.match(opening_line) or _STATUS_LINE.match(opening_line))
