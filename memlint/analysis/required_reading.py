"""Selects the files that an agent reads at the start of every session."""

import posixpath

from memlint.analysis.agent_limits import get_loaded_files
from memlint.model.enums import Role
from memlint.workspace.memoization import memoized
from memlint.workspace.snapshot import Snapshot

_MEMORY_DIRECTORIES = ("", "memory", "memories", ".ai", ".agent", ".agents")
_MEMORY_BANK_FILES = ("projectbrief.md", "productContext.md", "systemPatterns.md", "techContext.md", "progress.md")


@memoized
def get_paths_by_agent(snapshot: Snapshot) -> dict[str, list[str]]:
    """Return the readable documents that each agent loads at start, in the order of loading."""
    paths_by_agent: dict[str, list[str]] = {}
    for load in get_loaded_files(snapshot):
        document = snapshot.documents.get(load.path) if load.at_start else None
        if document and document.readable and document.live:
            paths_by_agent.setdefault(load.agent, []).append(load.path)
    return {agent: list(dict.fromkeys(paths)) for agent, paths in paths_by_agent.items()}


@memoized
def get_required_paths(snapshot: Snapshot) -> list[str]:
    """Return what any agent loads at start, the hot files, the main memory file, and a memory bank's core files."""
    paths = [path for agent_paths in get_paths_by_agent(snapshot).values() for path in agent_paths]
    paths += snapshot.get_paths_by_role(Role.HOT)
    # In an OpenClaw workspace the main file is hot already, and any namesake is a stray copy.
    if not snapshot.layout_roots.get("openclaw"):
        paths += [posixpath.join(root, name) for root in _MEMORY_DIRECTORIES for name in ("MEMORY.md", "memory.md")]
    roots = snapshot.layout_roots.get("memory-bank", [])
    paths += [posixpath.join(root, name) for root in roots for name in _MEMORY_BANK_FILES]
    documents = snapshot.documents.get_documents(list(dict.fromkeys(paths)))
    return [document.path for document in documents if document.readable and document.live]
