"""Tells how often agents load a file, which is how often a fault in it misleads them."""

import os

from memlint.analysis.agent_limits import get_loaded_files
from memlint.analysis.rule_activation import get_activation
from memlint.constants.sources import ON_DEMAND_LAYOUTS
from memlint.model.enums import LoadFrequency, Role
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_UNLOADED_ROLES = (Role.ARCHIVE, Role.TEMPLATE, Role.RAW)
_ENTRY_ROLES = (Role.HOT, Role.INDEX, Role.STATE, Role.PROFILE)  # each layout has its agent read these first


@memoized
def _get_start_paths(snapshot: Snapshot) -> set[str]:
    return {file.path for file in get_loaded_files(snapshot) if file.at_start}


def get_load_frequency(snapshot: Snapshot, path: str) -> LoadFrequency:
    """Return how often agents load `path`. The result sorts with `ALWAYS` first.

    An absolute `path` is a file of the user's auto-memory, as in a finding of `check`.
    """
    if os.path.isabs(path):
        is_loaded_at_start = path.endswith(("/MEMORY.md", "/.remember/now.md", "/.remember/recent.md"))
        return LoadFrequency.ALWAYS if is_loaded_at_start else LoadFrequency.ON_DEMAND
    if path in _get_start_paths(snapshot):
        return LoadFrequency.ALWAYS
    document = snapshot.documents.get(path)
    if document is None or document.role in _UNLOADED_ROLES:
        return LoadFrequency.NEVER
    if document.role == Role.ORDERS:
        if activation := get_activation(snapshot, document):
            return activation.frequency
        is_declared = document.layout == "config"
        is_at_root = "/" not in path and document.layout not in ("openclaw", *ON_DEMAND_LAYOUTS)
        return LoadFrequency.ALWAYS if is_declared or is_at_root else LoadFrequency.ON_DEMAND
    is_subordinate_index = document.role == Role.INDEX and (document.layout == "letta" or "agent-memory" in path)
    is_entry = (document.role in _ENTRY_ROLES and not is_subordinate_index) or document.layout == "memory-bank"
    return LoadFrequency.ALWAYS if is_entry and document.live else LoadFrequency.ON_DEMAND
